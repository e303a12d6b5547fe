"""Bounded model checking: one more symbol at a time, so the first counterexample is a shortest."""

from collections.abc import Iterator

from uhaverify.engines.sat import Solver
from uhaverify.queries.cnf import FALSE
from uhaverify.queries.machine import Machine
from uhaverify.queries.unrolling import Unrolling
from uhaverify.queries.verdicts import Bounded, Refuted

_MAX_VARIABLES = 1_000_000


def check(
    machine: Machine, max_variables: int = _MAX_VARIABLES, max_conflicts: int | None = None
) -> Iterator[Bounded | Refuted]:
    """Yields ever greater bounds, until it has that many variables, or conflicts at one length."""
    solver = Solver()
    unrolling = Unrolling(machine, solver)
    if least := min(unrolling.earliest[machine.bad], _MAX_VARIABLES):
        yield Bounded(least - 1)
    if least >= max_variables:  # The unrolling would end before it had anything to ask.
        return
    for length, frame in enumerate(unrolling):
        if length >= least:
            bad = frame[machine.bad]
            if (found := bad != FALSE and solver.solve_within(max_conflicts, [bad])) is None:
                return
            if found:
                read = [solver.symbol(frame.symbols) for frame in unrolling.frames[:-1]]
                yield Refuted(machine.word(read))
                return
            yield Bounded(length)
            solver.add([-bad])
        if max(solver.variables, length) > max_variables:
            return
