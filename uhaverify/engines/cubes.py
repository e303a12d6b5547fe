"""What the engines that work back from the bad states share. A cube is a set of latch literals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Self

from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples
from uhaverify.queries.circuit import FORWARD, GATE, TRUE, Circuit, Clause
from uhaverify.queries.cnf import Frame
from uhaverify.queries.machine import Machine

Cube = tuple[int, ...]

_SETTLING_CALLS = 200
_FAILURES = 3
"""After this many literals in a row that a cube cannot do without, the rest are kept untried."""


class Obligation(NamedTuple):
    """From every state of `cube`, `symbol` leads into `then`; or they are bad, if that is None."""

    cube: Cube
    symbol: int = 0
    then: Obligation | None = None

    def symbols(self) -> list[int]:
        """The symbols that lead from `cube` to a bad state."""
        symbols, step = [], self
        while step.then:
            symbols.append(step.symbol)
            step = step.then
        return symbols


class Facts:
    """Proved clauses, indexed by each of their latches."""

    def __init__(self, clauses: Iterable[Clause] = ()) -> None:
        self.about: dict[int, list[Clause]] = defaultdict(list)
        self.extend(clauses)

    def extend(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            for literal in clause:
                self.about[literal >> 1].append(clause)


def negation(cube: Cube) -> Clause:
    return tuple([literal ^ 1 for literal in cube])


def has_start(cube: Iterable[int]) -> bool:
    return all(literal & 1 for literal in cube)


class Steps:
    """One step of the latches of `direction`, in a solver that holds only what is asked about.

    Latches of the other direction are free. `within` always names solver literals that narrow
    the states from which the step starts.
    """

    def __init__(
        self,
        circuit: Circuit,
        facts: Facts,
        samples: Samples | None,
        direction: int = FORWARD,
        constraint: int = TRUE,
        framing: type[Frame] = Frame,
    ) -> None:
        self.circuit, self.calls = circuit, 0
        self._facts, self._samples = facts, samples
        self._direction, self._constraint = direction, constraint
        self._framing, self._excluded = framing, Facts()
        self._start_afresh()

    @classmethod
    def of(cls, machine: Machine, samples: Samples | None, framing: type[Frame] = Frame) -> Self:
        facts = Facts(machine.facts)
        return cls(machine.circuit, facts, samples, FORWARD, machine.constraint, framing)

    def exclude(self, cube: Cube, *unless: int) -> None:
        self.solver.add([*unless, *[-self.frame[literal] for literal in cube]])
        if not unless:
            self._excluded.extend([negation(cube)])

    def recycled(self) -> bool:
        """Starts a new solver if this one has many variables that the search has left behind.

        Every model has to value them. If it returns True, all earlier solver literals are void.
        """
        if self.calls < self._fresh_at + _SETTLING_CALLS:
            self._working_set = self.solver.variables
        elif self.solver.variables > 2 * self._working_set + _SETTLING_CALLS:
            self._start_afresh()
            return True
        return False

    def cube_of(self, bad: int, within: Sequence[int] = ()) -> Obligation | None:
        """Some states that are not yet excluded and in which `bad` holds."""
        return Obligation(self._lifted([bad])) if self._solve([*within, self.frame[bad]]) else None

    def enters(self, cube: Cube, within: Sequence[int] = (), from_outside: bool = False) -> bool:
        """Whether a step leads into the cube."""
        after = [self._next.get(x) or self._next.setdefault(x, self.frame.next(x)) for x in cube]
        step = [self.frame[self._constraint], *within]
        if not from_outside:
            return self._solve(step + after)
        self.exclude(cube, -(switch := self.solver.variable()))
        entered = self._solve([*step, switch, *after])
        self.solver.retire(switch)
        return entered

    def predecessor(self, obligation: Obligation) -> Obligation:
        """States with a step into the obligation's cube. Call it once `enters` returned True."""
        circuit, holds, frame = self.circuit, self.solver.holds, self.frame
        needed = [self._constraint]
        for literal in obligation.cube:
            latch = literal & ~1
            hold, set_ = circuit.left[latch >> 1], circuit.right[latch >> 1]
            if literal & 1:
                needed += set_, latch if holds(frame[hold]) else hold
            else:
                needed += [set_] if holds(frame[set_]) else [hold, latch]
        return Obligation(self._lifted(needed), self.solver.symbol(frame.symbols), obligation)

    def generalised(self, cube: Cube, within: Sequence[int] = ()) -> Cube:
        """A smaller set of literals that no step enters. Call it once `enters` returned False."""
        cube, failures = self._core(cube), 0
        for literal in reversed(cube):
            if literal not in cube:
                continue
            smaller = tuple([other for other in cube if other != literal])
            if self.is_reachable(smaller):
                continue
            if not self.enters(smaller, within, from_outside=True):
                cube, failures = self._core(smaller), 0
            elif (failures := failures + 1) == _FAILURES:
                break
        return cube

    def is_reachable(self, cube: Sequence[int]) -> bool:
        """Whether the start state or a sampled one is in the cube."""
        return has_start(cube) or (self._samples is not None and self._samples.meet(cube))

    def _start_afresh(self) -> None:
        self.solver = Solver(many_easy_calls=True)
        self.frame = self._framing(self.solver, self.circuit)
        self._next: dict[int, int] = {}
        self._loaded: set[int] = set()
        self._fresh_at, self._working_set = self.calls, 0

    def _solve(self, assumptions: list[int]) -> bool:
        self.calls += 1
        for node in self.frame.leaves[len(self._loaded) :]:
            self._loaded.add(node)
            facts = chain(self._facts.about.get(node, ()), self._excluded.about.get(node, ()))
            self.frame.assume(c for c in facts if all(x >> 1 in self._loaded for x in c))
        return self.solver.solve(assumptions)

    def _core(self, cube: Cube) -> Cube:
        """The literals of the solver's core, and enough others to exclude all sampled states."""
        core = self.solver.core()
        kept = [literal for literal in cube if self._next[literal] in core]
        for literal in sorted(set(cube).difference(kept), key=lambda literal: literal & 1):
            if not self.is_reachable(kept):
                break
            kept.append(literal)
        return tuple(sorted(kept))

    def _lifted(self, roots: list[int]) -> Cube:
        """Latch values of the last model that, with its inputs, give the roots their values."""
        kinds, left, right = self.circuit.kinds, self.circuit.left, self.circuit.right
        model, values = self.solver.model(), self.frame.values
        stack, seen, cube = [root >> 1 for root in roots], set(), []
        while stack:
            if (node := stack.pop()) in seen:
                continue
            seen.add(node)
            is_true = model[abs(values[node])] == values[node]
            if kinds[node] == GATE:
                a, b = left[node] >> 1, right[node] >> 1
                if is_true:
                    stack += a, b
                elif (model[abs(values[a])] == values[a]) != left[node] & 1 or (
                    b in seen and (model[abs(values[b])] == values[b]) == right[node] & 1
                ):  # One false operand is enough, and one that is already needed costs nothing.
                    stack.append(b)
                else:
                    stack.append(a)
            elif kinds[node] == self._direction:
                cube.append(2 * node + (not is_true))
        return tuple(sorted(cube))
