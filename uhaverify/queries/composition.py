"""Checks a proof that gives each part of a circuit its automata, from the symbols up to `bad`."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby

import numpy as np

from uhaverify.queries.circuit import FORWARD, GATE, TRUE, Query
from uhaverify.queries.signals import (
    Numbers,
    Signal,
    Signals,
    aligned,
    arriving,
    conjunction,
    leaving,
)
from uhaverify.queries.verdicts import InvalidEvidence, Part

_STATE = np.dtype("<i4")


def stored(node: int, at_end: bool, conjuncts: Sequence[int], signal: Signal) -> Part:
    left, right = (table.astype(_STATE).tobytes() for table in (signal.left, signal.right))
    return Part(node, at_end, tuple(conjuncts), left, right, signal.values.tobytes())


def verify_parts(query: Query, parts: Sequence[Part]) -> None:
    signals = Signals(query)
    try:
        for (node, at_end), group in groupby(parts, lambda part: (part.node, part.at_end)):
            _verify_node(signals, node, at_end, group)
        bad = signals.of(signals.bad, at_end=True)
    except KeyError:
        raise InvalidEvidence("a signal is used before it has its automata") from None
    if bad.values.any():
        raise InvalidEvidence("the automata admit a bad state")


def _verify_node(signals: Signals, node: int, at_end: bool, parts: Iterable[Part]) -> None:
    circuit = signals.circuit
    if node not in range(len(circuit)) or node in circuit.registers:
        raise InvalidEvidence(f"there is no node {node} that automata could stand for")
    kind, so_far, conjuncts = circuit.kinds[node], signals.of(TRUE), set[int]()
    for part in parts:
        claimed = _loaded(part, circuit.symbols)
        if kind == GATE:
            operands = (signals.of(literal, at_end) for literal in part.conjuncts)
            fits = _agree(claimed, reduce(conjunction, operands, so_far))
            conjuncts.update(part.conjuncts)
        elif at_end:
            fits = kind == signals.along and _agree(claimed, signals.last_value(node))
        else:
            fits = kind >= FORWARD and _is_latch(claimed, *signals.operands(node))
        if not fits:
            raise InvalidEvidence(f"the automata of node {node} give other values than it has")
        so_far = claimed
    if kind == GATE and set(circuit.conjuncts(2 * node, conjuncts)) != conjuncts:
        raise InvalidEvidence(f"node {node} is not the conjunction that the proof says")
    if kind == GATE or at_end:
        signals.known[node, at_end] = so_far
    else:
        signals.add_latch(node, so_far)


def _agree(claimed: Signal, actual: Signal) -> bool:
    """Whether `claimed` is `actual` with some states merged, and has the same values."""
    rows, columns = _images(actual.left, claimed.left), _images(actual.right, claimed.right)
    return bool(
        (rows[actual.left] == claimed.left[rows]).all()
        and (columns[actual.right] == claimed.right[columns]).all()
        and (actual.values == claimed.values[rows][:, :, columns]).all()
    )


def _images(table: Numbers, merged: Numbers) -> Numbers:
    """For each state of `table`, the state of `merged` after a word that leads to it.

    The first is 0. The rest are right if the states are numbered by their distance from it.
    """
    images, done, found = np.zeros(len(table), np.int32), 0, 1
    while done < found:
        images[targets := table[done:found]] = merged[images[done:found]]
        done, found = found, max(found, int(targets.max()) + 1)
    images[0] = 0
    return images


def _is_latch(between: Signal, hold: Signal, set_: Signal) -> bool:
    """Whether it starts false, whatever is to come, and then follows the rule of a latch."""
    _, _, (held, sets, before, after) = aligned(hold, set_, arriving(between), leaving(between))
    return not between.values[0].any() and bool((after == sets | held & before).all())


def _loaded(part: Part, symbols: int) -> Signal:
    malformed = InvalidEvidence(f"the tables of node {part.node} are no automata")
    try:
        left, right = (
            np.frombuffer(x, _STATE).reshape(-1, symbols) for x in (part.left, part.right)
        )
        values = np.frombuffer(part.values, np.uint8).reshape(len(left), -1, len(right)) != 0
    except ValueError:
        raise malformed from None
    closed = all(table.min() >= 0 and table.max() < len(table) for table in (left, right))
    if not closed or values.shape[1] not in (1, symbols):
        raise malformed
    return Signal(left, right, values)
