"""One head, for one query: the best score so far, and the value at the position that has it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from uhaverify.models.attention import Mask, Side
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, TRUE, Circuit


class _Region(NamedTuple):
    """The positions before i, i itself, or those after it."""

    reaches: list[int]  # For each level: some position here scores at least that.
    values: list[int]  # At the position that would be picked here; false if there is none.


def attend(
    circuit: Circuit, side: Side, mask: Mask, levels: Sequence[int], values: Sequence[int]
) -> tuple[int, list[int]]:
    """Whether a position is picked, and each of `values` there (false if none is).

    `levels` are the scores from best to worst; a position with none of them is never picked.
    """
    at_least = list(accumulate(levels, circuit.disj)) or [FALSE]
    regions = []
    if mask.sees_before:
        regions.append(_scan(circuit, FORWARD, side is Side.LEFTMOST, at_least, values))
    if mask.sees_self:
        regions.append(_Region(at_least, [circuit.conj(at_least[-1], value) for value in values]))
    if mask.sees_after:
        regions.append(_scan(circuit, BACKWARD, side is Side.RIGHTMOST, at_least, values))
    best, *others = regions if side is Side.LEFTMOST else reversed(regions)
    for other in others:
        wins = _beats(circuit, other.reaches, best.reaches)
        best = _Region(
            list(map(circuit.disj, best.reaches, other.reaches, strict=True)),
            [
                circuit.disj(circuit.conj(wins, new), circuit.conj(wins ^ 1, old))
                for new, old in zip(other.values, best.values, strict=True)
            ],
        )
    return best.reaches[-1], best.values


def _scan(
    circuit: Circuit, direction: int, first_wins: bool, at_least: list[int], values: Sequence[int]
) -> _Region:
    # A better level implies the worse ones; saying so spares the engines from finding it out.
    reaches = list(accumulate((circuit.once(direction, x) for x in at_least), circuit.disj))
    update = _beats(circuit, at_least, reaches if first_wins else [FALSE, *reaches[:-1]])
    written_once = first_wins and len(at_least) == 1
    hold = TRUE if written_once else update ^ 1
    return _Region(
        reaches,
        [
            reaches[-1]
            if value in (TRUE, at_least[-1])
            else circuit.latch(direction, hold, circuit.conj(update, value))
            for value in values
        ],
    )


def _beats(circuit: Circuit, new: list[int], old: list[int]) -> int:
    """Some level is reached by `new` and not by `old`."""
    return circuit.any_of(circuit.conj(a, b ^ 1) for a, b in zip(new, old, strict=True))
