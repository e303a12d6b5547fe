"""Frames of a machine in a row, whose latches get their values from the frames before them."""

from collections.abc import Iterator
from itertools import count

from uhaverify.queries import cnf
from uhaverify.queries.circuit import FALSE, GATE, INPUT, TRUE, Circuit, Clause
from uhaverify.queries.cnf import Cnf, Frame, Wanted
from uhaverify.queries.machine import Machine
from uhaverify.queries.verdicts import EVERY_LENGTH

Delays = dict[int, tuple[int, int]]
"""For each latch that only repeats a literal some steps later: that literal, and the steps."""


def delays(circuit: Circuit) -> Delays:
    found: Delays = {}
    for node in circuit.latches:
        if circuit.left[node] == FALSE and node not in circuit.registers:
            source = circuit.right[node]
            origin, steps = (source, 0) if source & 1 else found.get(source >> 1, (source, 0))
            found[node] = origin, steps + 1
    return found


def earliest(circuit: Circuit) -> list[int]:
    """For each literal of a machine, a number of symbols that must be read before it can hold."""
    times = [EVERY_LENGTH] + [0] * (2 * len(circuit) - 1)
    for node, kind, a, b in circuit.nodes():
        if kind == GATE:
            times[2 * node] = max(times[a], times[b])
            times[2 * node + 1] = min(times[a ^ 1], times[b ^ 1])
        elif kind != INPUT:
            times[2 * node] = 1 if node in circuit.registers else times[b] + 1
    return times


def constraint_clauses(machine: Machine) -> list[Clause]:
    """The constraint as clauses, which need fewer variables than its gates would."""
    circuit, clauses = machine.circuit, list[Clause]()
    for part in circuit.conjuncts(machine.constraint):
        if circuit.kinds[node := part >> 1] == GATE:
            excuse, ruled_out = circuit.left[node] ^ 1, circuit.right[node]
            clauses += [(excuse, x) for x in circuit.conjuncts(ruled_out ^ 1)]
        else:
            clauses.append((part,))
    return clauses


class Unrolling:
    """The states after 0, 1, 2, … symbols. Asking for one adds the step that leads to it."""

    def __init__(self, machine: Machine, solver: Cnf) -> None:
        self.machine, self.solver = machine, solver
        self.earliest, self.delays = earliest(machine.circuit), delays(machine.circuit)
        self.frames: list[Frame] = []

    def __iter__(self) -> Iterator[Frame]:
        required = constraint_clauses(self.machine)
        for time in count():
            if time:
                self.frames[-1].assume(required)
            self.solver.forget_gates()
            self.frames.append(_Reached(self, time))
            yield self.frames[-1]


class _Reached(Frame):
    """The circuit after `time` symbols."""

    def __init__(self, unrolling: Unrolling, time: int) -> None:
        super().__init__(unrolling.solver, unrolling.machine.circuit)
        self._unrolling, self._time = unrolling, time

    def latch(self, node: int) -> int | Wanted:
        unrolling, circuit = self._unrolling, self.circuit
        if self._time < unrolling.earliest[2 * node]:
            return cnf.FALSE
        if node in unrolling.delays:
            origin, steps = unrolling.delays[node]
            then = unrolling.frames[self._time - steps]
            return then.lacking(origin) or then[origin]
        before = unrolling.frames[self._time - 1]
        return before.lacking(circuit.right[node], circuit.left[node], 2 * node) or before.next(
            2 * node
        )


class Remembering(Frame):
    """Any reachable state, in which each delay is tied to the earlier position that it repeats.

    At those earlier positions, all inputs and all other latches are free.
    """

    def __init__(self, solver: Cnf, circuit: Circuit, later: Remembering | None = None) -> None:
        super().__init__(solver, circuit)
        self._delays: Delays = later._delays if later else delays(circuit)
        self._history: list[Remembering] = later._history if later else []
        self._age = len(self._history)
        self._history.append(self)
        self._started = solver.variable()  # Whether a symbol was read before this position.
        if later:
            solver.add([-self._started, later._started])

    def latch(self, node: int) -> int | Wanted:
        history = self._history
        if node in self._delays:
            origin, steps = self._delays[node]
            while len(history) <= self._age + steps:
                Remembering(self.cnf, self.circuit, history[-1])
            then, exists = history[self._age + steps], history[self._age + steps - 1]._started
            if wanted := then.lacking(origin):
                return wanted
            value = self.cnf.conj(exists, then[origin])
        elif self.circuit.right[node] == TRUE:
            value = self._started
        else:
            return super().latch(node)
        self.leaves.append(node)
        return value
