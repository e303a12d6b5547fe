"""A SAT solver that holds copies of a circuit, one for each position."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from pysat.solvers import Cadical195

from uhaverify.queries.circuit import GATE, Circuit

TRUE, FALSE = 1, -1


class Solver:
    """Literals are DIMACS integers. Gates are shared and constants folded as they are added."""

    def __init__(self) -> None:
        self._solver = Cadical195()
        self._variables = TRUE
        self._gates: dict[tuple[int, int], int] = {}
        self._model: list[int] = []
        self.add = self._solver.add_clause
        self.add([TRUE])

    def variable(self) -> int:
        self._variables += 1
        return self._variables

    def conj(self, a: int, b: int) -> int:
        if a in (TRUE, b):
            return b
        if b == TRUE:
            return a
        if a == FALSE or b == FALSE or a == -b:
            return FALSE
        gate = self._gates.get(key := (a, b) if a < b else (b, a))
        if gate is None:
            gate = self._gates[key] = self.variable()
            self.add([-gate, a])
            self.add([-gate, b])
            self.add([gate, -a, -b])
        return gate

    def disj(self, a: int, b: int) -> int:
        return -self.conj(-a, -b)

    def one_of(self, count: int) -> list[int]:
        """New literals of which exactly one holds."""
        if count <= 2:
            return [TRUE] if count == 1 else [first := self.variable(), -first]
        literals = [self.variable() for _ in range(count)]
        self.add(literals)
        if count <= 8:
            for a, b in combinations(literals, 2):
                self.add([-a, -b])
        else:
            earlier = FALSE
            for literal in literals:
                self.add([-earlier, -literal])
                earlier = self.disj(earlier, literal)
        return literals

    def solve(self, assumptions: Sequence[int]) -> bool:
        if FALSE in assumptions:
            return False
        satisfiable = bool(self._solver.solve(assumptions))
        self._model = self._solver.get_model() if satisfiable else []
        return satisfiable

    def holds(self, literal: int) -> bool:
        """In the last model. A variable that no clause mentions is false."""
        variable = abs(literal)
        return (variable <= len(self._model) and self._model[variable - 1] > 0) == (literal > 0)


class Frame:
    """The circuit at one position, with fresh inputs and the given values of its latches."""

    def __init__(self, solver: Solver, circuit: Circuit, state: Iterable[tuple[int, int]]) -> None:
        self.solver, self.circuit = solver, circuit
        self.symbols = solver.one_of(circuit.symbols)
        values = self.values = [FALSE, *self.symbols] + [FALSE] * (
            len(circuit) - 1 - circuit.symbols
        )
        for node in circuit.guesses:
            values[node] = solver.variable()
        for node, literal in state:
            values[node] = literal
        conj = solver.conj
        for node, (kind, a, b) in enumerate(
            zip(circuit.kinds, circuit.left, circuit.right, strict=True)
        ):
            if kind == GATE:
                x, y = values[a >> 1], values[b >> 1]
                values[node] = conj(-x if a & 1 else x, -y if b & 1 else y)

    def __getitem__(self, literal: int) -> int:
        value = self.values[literal >> 1]
        return -value if literal & 1 else value

    def next(self, latch: int) -> int:
        """The value that the latch passes on."""
        kept = self.solver.conj(self[self.circuit.left[latch]], self.values[latch])
        return self.solver.disj(self[self.circuit.right[latch]], kept)

    def symbol(self) -> int:
        """In the last model."""
        return next(k for k, literal in enumerate(self.symbols) if self.solver.holds(literal))
