"""Merges equal signals, one at a time in the order in which they depend on each other.

Simulation suggests which earlier signal a latch, or a gate over latches, may equal. Induction on
the few gates that the two read settles it, with whatever clauses that takes. Each merge lets the
gates above be shared, so a translation collapses onto its source.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from uhaverify.engines.backward import search
from uhaverify.engines.cubes import Facts, Steps, negation
from uhaverify.engines.simulation import Samples
from uhaverify.queries.circuit import FALSE, FORWARD, GATE, TRUE, Clause, Query
from uhaverify.queries.copying import Copy, equality, simplified
from uhaverify.queries.verdicts import Lemma

_PARTNERS = 3
_READERS = 24
_MAX_GATES = 2000
_MIN_SAMPLES = 8
"""A gate that is seldom true, or seldom false, looks like too many others."""

_CALLS, _FEW_CALLS, _FREE_CALLS = 200, 20, 5
_SPARE_CALLS = 1000
"""After this many more calls on long failures than on proofs, each attempt gets only a few."""


def lemmas(query: Query, samples: Samples) -> tuple[Lemma, ...]:
    sweep = _Sweep(query, samples)
    sweep.copy.run(range(len(query.circuit)), sweep.latch, sweep.settled)
    return tuple(Lemma(tuple(clauses), tuple(equal)) for _, clauses, equal in sweep.lemmas)


class _Sweep:
    """Works on the merged copy, and states its lemmas about the nodes of the query."""

    def __init__(self, query: Query, samples: Samples) -> None:
        self.copy = Copy(query.circuit)
        self.circuit = self.copy.target
        self.lemmas: list[tuple[int, list[Clause], list[tuple[int, int]]]] = []
        self._source_samples = samples
        self._samples = Samples({FALSE: 0, TRUE: samples.everywhere}, samples.width)
        self._origin = {FALSE: FALSE, TRUE: TRUE}  # From each signal to the query's literal.
        self._direction: dict[int, int] = {}  # Of each node that reads only latches of one.
        self._alike: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._readers: dict[int, list[int]] = defaultdict(list)
        self._reads: dict[int, frozenset[int]] = {}
        self._signals: set[int] = set()  # The query's nodes that read only latches.
        self._merged: dict[int, int] = {}
        self._facts = Facts()
        self._spare = _SPARE_CALLS

    def latch(self, node: int) -> int:
        """The copy of a latch. A register becomes a free input, as its next value comes later."""
        return self.circuit.guess() if node in self.copy.source.registers else self.copy.latch(node)

    def settled(self, node: int, image: int) -> int:
        """The literal for `node`: an earlier signal proved equal to it, or its copy `image`."""
        source = self.copy.source
        kind, operands = source.kinds[node], {source.left[node] >> 1, source.right[node] >> 1}
        if node in source.registers or (kind == GATE and not operands <= self._signals):
            return self._merged.get(image, image)
        self._signals.add(node)
        if image in self._origin:  # Built like an earlier one.
            if kind != GATE:
                first, second = 2 * node, self._origin[image]
                self._state(kind, equality(first, second), (first, second))
            return self._merged.get(image, image)
        if not self._admit(node, image) or (reads := self._latches_read(image)) is None:
            return image
        direction, signature = self._direction[image >> 1], self._samples.of[image]
        signal = image ^ signature & 1  # Of it and its negation, the one that starts false.
        alike = self._alike[direction, hash(self._samples.of[signal])]
        for partner in self._partners(signal, reads, alike):
            if self._prove(signal, partner):
                return self._merged[image]
        self._reads[signal] = reads
        alike.append(signal)
        for read in reads:
            self._readers[read].append(signal)
        self._mine(signal, reads)
        return image

    def _mine(self, latch: int, reads: frozenset[int]) -> None:
        """Proves what implications it can between a latch and those that it reads."""
        direction = self._direction[latch >> 1]
        cubes = [
            cube
            for other in sorted(reads)[-_READERS:]
            if self._direction.get(other >> 1) == direction
            for cube in ((other ^ 1, latch), (other, latch ^ 1), (other, latch))
            if not self._samples.meet(cube)
        ]
        if not cubes:
            return
        steps = Steps(self.circuit, self._facts, None, direction)
        for cube in cubes:
            if not steps.enters(cube, from_outside=True):
                steps.exclude(cube)
                self._facts.extend([negation(cube)])
                self._state(direction, [self._stated(negation(cube))])

    def _admit(self, node: int, image: int) -> bool:
        """Gives a new signal its samples, and says whether it is worth comparing."""
        circuit, of, everywhere = self.circuit, self._samples.of, self._samples.everywhere
        own = image >> 1
        if circuit.kinds[own] >= FORWARD:
            direction, signature = circuit.kinds[own], self._source_samples.of[2 * node]
        else:
            a, b = circuit.left[own], circuit.right[own]
            direction = self._direction.get(a >> 1, 0)
            if not direction or direction != self._direction.get(b >> 1):
                return False
            signature = of[a] & of[b]
        self._direction[own] = direction
        of[2 * own], of[2 * own + 1] = signature, signature ^ everywhere
        self._origin |= {image: 2 * node, image ^ 1: 2 * node + 1}
        if circuit.kinds[own] == GATE:
            return _MIN_SAMPLES <= signature.bit_count() <= self._samples.width - _MIN_SAMPLES
        return True

    def _partners(self, signal: int, reads: frozenset[int], alike: list[int]) -> list[int]:
        """The signals to compare `signal` with. Those that read the same latches come first."""
        of, right = self._samples.of, self.circuit.right
        readers = (self._readers[read][-_READERS:] for read in reads)
        nearby = [reads, *readers] if alike[1:] else []
        candidates = {
            other
            for other in chain(alike[:1], alike[-_PARTNERS:], *nearby)
            if other in self._reads
            and self._direction[other >> 1] == self._direction[signal >> 1]
            and of[other] == of[signal]
        }

        def distance(other: int) -> tuple[bool, int, int]:
            return right[other >> 1] != right[signal >> 1], len(reads ^ self._reads[other]), other

        closest = sorted(candidates, key=distance)[:_PARTNERS]
        if of[signal]:
            return closest
        # Deep latches are never true in the samples, so there the structure has to decide.
        if self._spare > 0:
            return [*closest, FALSE]
        return [other for other in closest if not all(distance(other)[:2])]

    def _prove(self, signal: int, partner: int) -> bool:
        direction = self._direction[signal >> 1]
        steps = Steps(self.circuit, self._facts, self._samples, direction)
        promising = self._spare > 0 and self._samples.of[signal]
        differ = self.circuit.xor(signal, partner)
        clauses = search(steps, differ, _CALLS if promising else _FEW_CALLS, steps.is_reachable)
        if not isinstance(clauses, list):
            self._spare -= max(0, steps.calls - _FREE_CALLS)
            return False
        self._spare += steps.calls
        self._merged |= {signal: partner, signal ^ 1: partner ^ 1}
        # A latch that equals a gate stays in its clauses, where nothing reads it any more.
        renamed = self._merged if self.circuit.kinds[partner >> 1] != GATE else {}
        self._facts.extend(simplified([renamed.get(x, x) for x in clause] for clause in clauses))
        first, second = self._stated((signal, partner))
        self._state(direction, map(self._stated, clauses), (first & ~1, second ^ first & 1))
        return True

    def _latches_read(self, signal: int) -> frozenset[int] | None:
        """The latches that `signal` reads, or None if it reads too much for a quick proof."""
        circuit = self.circuit
        stack = [circuit.left[signal >> 1] >> 1, circuit.right[signal >> 1] >> 1]
        seen: set[int] = set()
        if circuit.kinds[signal >> 1] == GATE:
            return frozenset()
        while stack and len(seen) < _MAX_GATES:
            if (node := stack.pop()) not in seen:
                seen.add(node)
                if circuit.kinds[node] == GATE:
                    stack += circuit.left[node] >> 1, circuit.right[node] >> 1
        return None if stack else frozenset(2 * x for x in seen if circuit.kinds[x] >= FORWARD)

    def _stated(self, literals: Clause) -> Clause:
        return tuple([self._origin[literal] for literal in literals])

    def _state(self, direction: int, clauses: Iterable[Clause], *equal: tuple[int, int]) -> None:
        """Records proved facts. Consecutive ones about one direction go into one lemma."""
        if not self.lemmas or self.lemmas[-1][0] != direction:
            self.lemmas.append((direction, [], []))
        self.lemmas[-1][1].extend(clauses)
        self.lemmas[-1][2].extend(equal)
