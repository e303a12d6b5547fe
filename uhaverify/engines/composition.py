"""Builds minimal automata for each part of a circuit, from the symbols up to `bad`.

It forgets at each step what no longer matters, and needs no guesses where a formula looks both
ways. So it suits formulas whose subformulas have few states, however many latches they have.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from uhaverify.automata.exploration import Rows, explore, way_to
from uhaverify.errors import LimitError
from uhaverify.queries.circuit import FORWARD, GATE, TRUE, Query
from uhaverify.queries.composition import stored
from uhaverify.queries.machine import Machine
from uhaverify.queries.signals import (
    TOO_LARGE,
    Bits,
    Signal,
    Signals,
    aligned,
    conjunction,
    numbered,
)
from uhaverify.queries.verdicts import Bounded, Finding, Part, Proved, Refuted

_MAX_PROOF_BYTES = 40 << 20
_MAX_SUBSETS = 1 << 17
_MAX_ROUNDS_UNCOUNTED = 6


def check(machine: Machine) -> Iterator[Finding]:
    with suppress(LimitError):
        composer = _Composer(machine.query)
        table, _, is_bad = composer.build()
        if is_bad.any():
            word = way_to(table, int(is_bad.argmax()))
            yield Refuted(machine.word(word))
            yield Bounded(len(word) - 1)
        else:
            yield Proved(parts=tuple(composer.parts))


class _Composer:
    def __init__(self, query: Query) -> None:
        self.signals = Signals(query)
        self.circuit, self.bad = self.signals.circuit, self.signals.bad
        self.parts: list[Part] = []
        self._bytes = 0

    def build(self) -> Signal:
        """The minimal automaton of the bad words, with its states numbered by their distance."""
        top = self.circuit.cone([self.bad], through_latches=False)
        latches = [2 * node for node in top if self.circuit.kinds[node] >= FORWARD]
        self._build_up_to(latches, at_end=False)
        self._build_up_to([self.bad], at_end=True)
        return self.signals.of(self.bad, at_end=True)

    def _build_up_to(self, roots: list[int], at_end: bool) -> None:
        circuit, signals = self.circuit, self.signals
        nodes = circuit.cone(roots, through_latches=not at_end)
        wanted, built = self._kept_whole(roots, nodes, at_end), set[int]()
        for node in nodes:
            kind = circuit.kinds[node]
            if kind == GATE and 2 * node in wanted:
                self._conjoin(node, at_end, circuit.conjuncts(2 * node, built))
                built.add(2 * node)
            elif kind >= FORWARD and at_end:
                signals.known[node, True] = self._minimal(node, True, signals.last_value(node))
            elif kind >= FORWARD:
                signals.add_latch(node, self._minimal(node, False, _latch(*signals.operands(node))))

    def _kept_whole(self, roots: list[int], nodes: list[int], at_end: bool) -> set[int]:
        """The signals that need automata of their own: all but the parts of one conjunction."""
        circuit, uses = self.circuit, Counter(2 * [root & ~1 for root in roots])
        for node in nodes:
            if (is_gate := circuit.kinds[node] == GATE) or not at_end:
                for literal in (circuit.left[node], circuit.right[node]):
                    uses[literal & ~1] += 1 if is_gate and not literal & 1 else 2
        return {literal for literal, count in uses.items() if count > 1}

    def _conjoin(self, node: int, at_end: bool, literals: list[int]) -> None:
        operands = {literal: self.signals.of(literal, at_end) for literal in literals}
        literals.sort(key=lambda literal: _lateness(operands[literal]))
        so_far, taken = self.signals.of(TRUE), []
        for literal in literals:
            before, so_far = _states(so_far), conjunction(so_far, operands[literal])
            taken.append(literal)
            if literal == literals[-1] or _states(so_far) > max(before, _states(operands[literal])):
                so_far, taken = self._minimal(node, at_end, so_far, taken), []
        self.signals.known[node, at_end] = so_far

    def _minimal(
        self, node: int, at_end: bool, signal: Signal, conjuncts: Sequence[int] = ()
    ) -> Signal:
        """Minimises the signal's automata, and adds them to the proof."""
        signal = _merged(_merged(signal).mirrored()).mirrored()
        self.parts.append(part := stored(node, at_end, conjuncts, signal))
        self._bytes += len(part.left) + len(part.right) + len(part.values)
        if self._bytes > _MAX_PROOF_BYTES:
            raise LimitError(TOO_LARGE)
        return signal


def _states(signal: Signal) -> int:
    return len(signal.left) * len(signal.right)


def _lateness(signal: Signal) -> int:
    """Conjuncts that can fail for good come early, since they leave the others fewer states."""
    if _states(signal) == 1:
        return 0
    stays = (signal.left == np.arange(len(signal.left))[:, None]).all(axis=1)
    return 2 if signal.values[stays].any(axis=(1, 2)).all() else 1


def _latch(hold: Signal, set_: Signal) -> Signal:
    """A state of `left` also knows the latch's value for each state that `right` may be in."""
    left, right, (held, sets) = aligned(hold, set_)
    held, sets = (np.broadcast_to(x, (*left.shape, len(right))) for x in (held, sets))
    if len(right) == 1:  # Then a state is a number, which is much faster.
        moves = np.stack([2 * left + x[:, :, 0] for x in (sets, sets | held)], axis=1)
        moves = moves.reshape(2 * len(left), -1)
        keys, table = numbered(moves.__getitem__, *moves.shape)
        return Signal(table, right, (keys % 2 == 1)[:, None, None])

    def unpacked(rows: Rows) -> Bits:
        return np.unpackbits(rows[:, 4:], axis=1, count=len(right)).view(bool)

    def step(rows: Rows) -> Rows:
        states = rows[:, :4].copy().view(np.int32)[:, 0]
        values = sets[states] | held[states] & unpacked(rows)[:, right.T]
        after = left[states].astype(np.int32)[:, :, None].view(np.uint8)
        return np.concatenate([after, np.packbits(values, axis=2)], axis=2)

    most = min(_MAX_SUBSETS, _MAX_PROOF_BYTES // (right.size + 4 * left.shape[1]))
    rows, table = explore(np.zeros(4 + (len(right) + 7) // 8, np.uint8), step, most)
    return Signal(table, right, unpacked(rows)[:, None])


def _merged(signal: Signal) -> Signal:
    """Merges the states of `left` that no word tells apart: Moore's method, on hashes."""
    table, right, values = signal
    if len(table) == 1:
        return signal
    outputs = np.packbits(values.reshape(len(table), -1), axis=1)
    weights = _weights(table.shape[1] + 1)
    hashes = outputs @ _weights(outputs.shape[1])
    count, fewer, rounds = _distinct(hashes), 0, 1
    while fewer < count < len(table):
        for _ in range(rounds):
            hashes ^= hashes >> np.uint64(29)
            hashes = hashes[table] @ weights[1:] + hashes * weights[0]
        fewer, count, rounds = count, _distinct(hashes), min(rounds + 1, _MAX_ROUNDS_UNCOUNTED)
    if count == len(table):
        return signal
    _, first, ranks = np.unique(hashes, return_index=True, return_inverse=True)
    kept = np.sort(first)
    classes = np.searchsorted(kept, first).astype(np.int32)[ranks]
    moves, like = classes[table], kept[classes]
    if (moves != moves[like]).any() or (outputs != outputs[like]).any():
        raise LimitError("two different states have one hash")
    return Signal(moves[kept], right, values[kept])


def _distinct(hashes: NDArray[np.uint64]) -> int:
    ordered = np.sort(hashes)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


@lru_cache(64)
def _weights(count: int) -> NDArray[np.uint64]:
    return np.frombuffer(Random(0).randbytes(8 * count), np.uint64) | np.uint64(1)
