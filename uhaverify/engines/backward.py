"""Backward reachability, depth first, with inductive generalisation.

Every state that leads to a bad one is assumed unreachable at once, and the assumption is then
discharged. With no frames, a long chain of latches costs one visit each, where PDR needs one for
each frame; but a cycle of states can lead it far astray.
"""

from collections.abc import Callable, Iterator
from math import inf

from uhaverify.engines.cubes import Cube, Obligation, Steps, has_start, negation
from uhaverify.engines.simulation import Samples
from uhaverify.queries.circuit import Clause
from uhaverify.queries.cnf import Frame
from uhaverify.queries.machine import Machine
from uhaverify.queries.unrolling import Remembering, delays
from uhaverify.queries.verdicts import Finding, Proved, Refuted

_ROOTS = 3
"""Bad cubes that are assumed together, since each half of an equality needs the other."""


def check(machine: Machine, max_calls: float = inf, remembers: bool = False) -> Iterator[Finding]:
    """With `remembers`, the solver knows that `Y` repeats the past, which no clause need say."""
    samples = Samples.of_circuit(machine.circuit, machine.constraint)
    steps = Steps.of(machine, samples, Remembering if remembers else Frame)
    outcome = search(steps, machine.bad, max_calls)
    if isinstance(outcome, Obligation):
        yield Refuted(machine.word(outcome.symbols()))
    elif outcome is not None:
        yield Proved(clauses=tuple(outcome), remembers=remembers)


def check_with_history(machine: Machine) -> Iterator[Finding]:
    if delays(machine.circuit):
        yield from check(machine, remembers=True)


def search(
    steps: Steps, bad: int, max_calls: float = inf, is_source: Callable[[Cube], bool] = has_start
) -> list[Clause] | Obligation | None:
    """Inductive clauses that exclude `bad`, or a way to it from a source; None if out of calls."""
    clauses: list[Clause] = []
    stack: list[Obligation] = []
    while steps.calls < max_calls:
        steps.recycled()
        if not stack:
            while len(stack) < _ROOTS and (root := steps.cube_of(bad)):
                if is_source(root.cube):
                    return root
                stack.append(root)
                steps.exclude(root.cube)
            if not stack:
                return clauses
        elif steps.enters(stack[-1].cube):
            stack.append(steps.predecessor(stack[-1]))
            if is_source(stack[-1].cube):
                return stack[-1]
            steps.exclude(stack[-1].cube)
        else:
            blocked = stack.pop().cube
            if (cube := steps.generalised(blocked)) != blocked:
                steps.exclude(cube)
            clauses.append(negation(cube))
    return None
