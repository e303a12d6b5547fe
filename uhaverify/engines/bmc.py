"""Bounded model checking: one more symbol at a time, so the first counterexample is a shortest."""

from collections.abc import Iterator

from uhaverify.engines.sat import Solver
from uhaverify.queries.cnf import FALSE, Frame
from uhaverify.queries.machine import Machine, unrolling
from uhaverify.queries.verdicts import Bounded, Refuted


def check(machine: Machine) -> Iterator[Bounded | Refuted]:
    solver = Solver()
    earlier: list[Frame] = []
    for frame in unrolling(machine, solver):
        if (bad := frame[machine.bad]) != FALSE and solver.solve([bad]):
            yield Refuted(machine.word(list(map(solver.symbol, earlier))))
            return
        yield Bounded(len(earlier))
        solver.add([-bad])
        earlier.append(frame)
