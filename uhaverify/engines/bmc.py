"""Bounded model checking: one more symbol at a time, so the first counterexample is a shortest."""

from collections.abc import Iterator

from uhaverify.engines.sat import Solver
from uhaverify.queries.cnf import FALSE
from uhaverify.queries.machine import Machine, unrolling
from uhaverify.queries.verdicts import Bounded, Refuted

_MAX_VARIABLES = 1_000_000


def check(machine: Machine) -> Iterator[Bounded | Refuted]:
    """Yields a finding for each length, until the solver would take too much memory."""
    solver = Solver()
    read: list[dict[int, int]] = []
    for frame in unrolling(machine, solver):
        if (bad := frame[machine.bad]) != FALSE and solver.solve([bad]):
            yield Refuted(machine.word(list(map(solver.symbol, read))))
            return
        yield Bounded(len(read))
        if max(solver.variables, len(read)) > _MAX_VARIABLES:
            return
        solver.add([-bad])
        read.append(frame.symbols)
