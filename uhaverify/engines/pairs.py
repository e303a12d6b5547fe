"""Finds which values two latches can have together, and gives that to PDR as facts.

The search goes on only from states that show a new pair of values (Lipovetzky and Geffner 2012), so
it gets deep with few states. The pairs that it never saw are proved impossible by induction, after
dropping those that stand in the way (Houdini: Flanagan and Leino 2001).
"""

from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from itertools import count

from uhaverify.engines import pdr
from uhaverify.engines.reachability import has_few_inputs
from uhaverify.engines.sat import Solver
from uhaverify.engines.value_pairs import ValuePairs
from uhaverify.queries.circuit import Clause
from uhaverify.queries.cnf import Frame
from uhaverify.queries.machine import Machine, pruned
from uhaverify.queries.verdicts import Finding, Proved, Refuted

_MAX_LATCHES, _MAX_STATES = 1500, 1 << 17
_BEAM = 8
"""At each depth, so many states with no new pair go on too: those with the most latches on."""


def check(machine: Machine) -> Iterator[Finding]:
    circuit = machine.circuit
    if len(circuit.latches) > _MAX_LATCHES or not has_few_inputs(circuit):
        return
    machine = pruned(machine)
    pairs = ValuePairs(circuit.latches)
    search = _NoveltySearch(machine, pairs)
    if (word := search.run([0], beam_depth=len(circuit.latches))) is not None:
        yield Refuted(machine.word(word))
        return
    while escapes := list(_escapes(machine, pairs, clauses := pairs.clauses())):
        search.run(escapes)  # No word may lead to these, so a way on from them refutes nothing.
    for finding in pdr.check(machine._replace(facts=(*machine.facts, *clauses))):
        if isinstance(finding, Proved):
            finding = replace(finding, clauses=(*clauses, *finding.clauses), pruned=True)
        yield finding


class _NoveltySearch:
    def __init__(self, machine: Machine, pairs: ValuePairs) -> None:
        from uhaverify.queries.states import Stepper  # numpy loads here, off the others' time.

        self._symbols, self._stepper, self._pairs = machine.circuit.symbols, Stepper(machine), pairs
        self._came_from: dict[int, tuple[int, int]] = {}

    def run(self, sources: list[int], beam_depth: int = 0) -> list[int] | None:
        """Adds the pairs that these states lead to. Stops at a bad state, with the way there."""
        stepper, came_from, level = self._stepper, self._came_from, sources
        size = len(stepper.start)
        while level:
            novel, others = list[int](), list[int]()
            for offset in range(0, len(level), stepper.batch):
                if len(came_from) > _MAX_STATES:
                    return None
                batch = level[offset : offset + stepper.batch]
                bad, successors = stepper.step([x.to_bytes(size, "little") for x in batch])
                if bad is not None:
                    return self._way_to(batch[bad], set(sources))
                for packed, index in dict(zip(successors, count())).items():
                    if packed and (state := int.from_bytes(packed, "little")) not in came_from:
                        parent = batch[index % len(batch)]
                        came_from[state] = parent, index // len(batch) % self._symbols
                        (novel if self._pairs.add(state, parent) else others).append(state)
            beam_depth -= 1
            level = novel + nlargest(_BEAM if beam_depth > 0 else 0, others, key=int.bit_count)
        return None

    def _way_to(self, state: int, sources: set[int]) -> list[int]:
        symbols = []
        while state not in sources:
            state, symbol = self._came_from[state]
            symbols.append(symbol)
        return symbols[::-1]


def _escapes(machine: Machine, pairs: ValuePairs, clauses: list[Clause]) -> Iterator[int]:
    """States that break one of the clauses a step after all held. They are added to `pairs`."""
    solver = Solver(many_easy_calls=True)
    frame = Frame(solver, machine.circuit)
    frame.assume([*machine.facts, *clauses, [machine.constraint]])
    after = [frame.next(2 * node) for node in machine.circuit.latches]
    for clause in clauses:
        if not pairs.has_broken(clause) and solver.solve([-frame.next(x) for x in clause]):
            pairs.add(state := sum(solver.holds(x) << k for k, x in enumerate(after)))
            yield state
