"""IC3, or property directed reachability (Bradley 2011; Een, Mishchenko and Brayton 2011).

Invariant: no state within k steps of the start is in a cube of `blocked[k:]`.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import chain, count

from uhaverify.engines.cubes import Cube, Obligation, Steps, has_start, negation
from uhaverify.queries.machine import Machine
from uhaverify.queries.verdicts import Bounded, Finding, Proved, Refuted


def check(machine: Machine) -> Iterator[Finding]:
    steps = Steps.of(machine, samples=None)
    frames = _Frames(steps)
    for depth in count():
        while obligation := steps.cube_of(machine.bad, frames.within(depth)):
            if started := frames.block(obligation, depth):
                yield Refuted(machine.word(started.symbols()))
                return
        yield Bounded(depth)
        if (invariant := frames.extend()) is not None:
            yield Proved(clauses=tuple(map(negation, invariant)))
            return


class _Frames:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self.blocked: list[dict[Cube, frozenset[int]]] = [{}]
        self._load()

    def _load(self) -> None:
        """Gives a new solver the frames, each under a switch that turns on the later ones too."""
        steps = self.steps
        start = [[-steps.frame[2 * node]] for node in steps.circuit.latches]
        self.switches = [steps.solver.implying(start)]
        for cubes in self.blocked[1:]:
            self._add_switch()
            for cube in cubes:
                steps.exclude(cube, -self.switches[-1])

    def _add_switch(self) -> None:
        self.switches.append(self.steps.solver.variable())
        self.steps.solver.add([-self.switches[-2], self.switches[-1]])

    def within(self, level: int) -> list[int]:
        return [self.switches[level]]

    def block(self, first: Obligation, depth: int) -> Obligation | None:
        """Blocks the cube at `depth`, or returns a way to it from the start."""
        steps, order = self.steps, count(0, -1)
        queue, newest = [(depth, next(order), first)], first
        while queue:
            if steps.recycled():
                self._load()
            level, _, obligation = queue[0]
            if has_start(obligation.cube):
                return obligation
            if obligation is not newest and self._is_blocked(obligation.cube, level):
                heappop(queue)
            elif steps.enters(obligation.cube, self.within(level - 1), from_outside=True):
                newest = steps.predecessor(obligation)
                heappush(queue, (level - 1, next(order), newest))
            else:
                heappop(queue)
                cube = steps.generalised(obligation.cube, self.within(level - 1))
                while level < depth and not steps.enters(cube, self.within(level), True):
                    level += 1
                self._add(cube, level)
                if level < depth:
                    heappush(queue, (level + 1, next(order), obligation))
        return None

    def extend(self) -> list[Cube] | None:
        """Opens a frame and pushes cubes forward. If a frame empties, the rest is inductive."""
        self._add_switch()
        self.blocked.append({})
        for level in range(1, len(self.blocked) - 1):
            for cube in list(self.blocked[level]):
                if cube in self.blocked[level] and not self.steps.enters(cube, self.within(level)):
                    self._add(cube, level + 1)
            if not self.blocked[level]:
                return [cube for cubes in self.blocked[level:] for cube in cubes]
        return None

    def _is_blocked(self, cube: Cube, level: int) -> bool:
        members = chain.from_iterable(map(dict.values, self.blocked[level:]))
        return any(map(frozenset(cube).issuperset, members))

    def _add(self, cube: Cube, level: int) -> None:
        literals = frozenset(cube)
        for cubes in filter(None, self.blocked[1 : level + 1]):
            for subsumed in [other for other, members in cubes.items() if literals <= members]:
                del cubes[subsumed]
        self.blocked[level][cube] = literals
        self.steps.exclude(cube, -self.switches[level])
