"""Finds the reachable values of a few latches at a time, in the order in which they can turn on.

In a long chain of stages, each latch turns on once and depends on the stage before. The whole has
too many states, and its two spellings may share no signal, yet a few neighbours have a few values.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from uhaverify.engines.cubes import Facts
from uhaverify.engines.sat import Solver
from uhaverify.queries.circuit import FORWARD, Circuit, Clause
from uhaverify.queries.cnf import Frame
from uhaverify.queries.machine import Machine
from uhaverify.queries.unrolling import constraint_clauses, earliest
from uhaverify.queries.verdicts import Proved

_SPANS = (1, 2, 3)
"""How many neighbouring stages are taken together, in each attempt."""
_MAX_LATCHES, _MAX_VALUES = 16, 200
_MIN_STAGES, _MAX_STAGE_WIDTH = 16, 8


def is_chain(circuit: Circuit) -> bool:
    """Whether it has many stages of a few latches, most of which stay on."""
    stages, latches = _stages(circuit), circuit.latches
    lasting = sum(bool(circuit.left[node]) for node in latches)
    return _MIN_STAGES <= len(stages) >= len(latches) / _MAX_STAGE_WIDTH and 2 * lasting > len(
        latches
    )


def check(machine: Machine) -> Iterator[Proved]:
    circuit = machine.circuit
    stages, required = _stages(circuit), defaultdict(list)
    for clause in constraint_clauses(machine):
        for node in _latches_under(circuit, clause)[-1:]:
            required[node].append(clause)
    known = Facts(machine.facts)
    for span in _SPANS:
        found: list[list[Clause]] = []
        for number, stage in enumerate(stages):
            operands = (x for node in stage for x in (circuit.left[node], circuit.right[node]))
            neighbours = stages[max(0, number + 1 - span) : number + 1]
            latches = sorted({*chain(*neighbours), *_latches_under(circuit, operands)})
            if len(latches) <= _MAX_LATCHES:
                given = (chain(known.about[node], required[node]) for node in latches)
                found.append(_invariant(circuit, latches, chain(*found[-span - 1 :], *given)))
        clauses = tuple(dict.fromkeys(chain(*found)))
        frame = Frame(Solver(), circuit)
        frame.assume([*machine.facts, *clauses])
        if not frame.cnf.solve([frame[machine.bad]]):
            yield Proved(clauses=clauses)
            return


def _stages(circuit: Circuit) -> list[list[int]]:
    """The latches, grouped by the fewest symbols after which they can be on."""
    times, stages = earliest(circuit), defaultdict(list)
    for node in circuit.latches:
        stages[times[2 * node]].append(node)
    return [stages[time] for time in sorted(stages)]


def _latches_under(circuit: Circuit, literals: Iterable[int]) -> list[int]:
    return [x for x in circuit.cone(literals, through_latches=False) if circuit.kinds[x] == FORWARD]


def _invariant(circuit: Circuit, latches: Sequence[int], given: Iterable[Clause]) -> list[Clause]:
    """Clauses for the values that these latches reach, if the others do all that `given` allows."""
    solver = Solver(many_easy_calls=True)
    frame = Frame(solver, circuit)
    frame.assume(given)
    before, after = [frame[2 * x] for x in latches], [frame.next(2 * x) for x in latches]
    reached = [[False] * len(latches)]
    solver.add(after)
    for value in reached:
        state = [x if on else -x for x, on in zip(before, value, strict=True)]
        while solver.solve(state):
            if len(reached) == _MAX_VALUES:
                return []
            reached.append(successor := list(map(solver.holds, after)))
            solver.add([-x if on else x for x, on in zip(after, successor, strict=True)])
    missed = (1 << (1 << len(latches))) - 1
    for value in reached:
        missed ^= 1 << sum(on << k for k, on in enumerate(value))
    cubes, _ = _cover(missed, missed, len(latches))
    return [tuple(2 * latches[k] + on for k, on in cube) for cube in cubes]


_Cube = tuple[tuple[int, bool], ...]
"""Variables by their numbers, each with a value."""


@lru_cache(1 << 12)
def _cover(least: int, most: int, variables: int) -> tuple[tuple[_Cube, ...], int]:
    """Few cubes whose union is between two truth tables, and that union (Minato and Morreale)."""
    if not least:
        return (), 0
    if most.bit_count() == 1 << variables:
        return ((),), most
    top = variables - 1
    half = 1 << top
    (least_on, least_off), (most_on, most_off) = divmod(least, 1 << half), divmod(most, 1 << half)
    off, when_off = _cover(least_off & ~most_on, most_off, top)
    on, when_on = _cover(least_on & ~most_off, most_on, top)
    either, always = _cover(least_off & ~when_off | least_on & ~when_on, most_off & most_on, top)
    cubes = [(*cube, (top, value)) for part, value in ((off, False), (on, True)) for cube in part]
    return (*cubes, *either), when_off | always | (when_on | always) << half
