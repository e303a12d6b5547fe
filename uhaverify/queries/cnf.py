"""Copies of a circuit as clauses, for whichever solver takes them. Literals are DIMACS integers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

from uhaverify.queries.circuit import GATE, INPUT, Circuit

TRUE, FALSE = 1, -1


class Cnf(ABC):
    """Gates are shared and constants folded as they are added."""

    def __init__(self, add: Callable[[list[int]], object]) -> None:
        self.add = add
        self.variables = TRUE
        self._gates: dict[tuple[int, int], int] = {}
        add([TRUE])

    @abstractmethod
    def solve(self, assumptions: Sequence[int]) -> bool:
        """Whether the clauses are satisfiable together with these literals."""

    def variable(self) -> int:
        self.variables += 1
        return self.variables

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

    def forget_gates(self) -> None:
        """Saves memory where new gates will seldom be like the old."""
        self._gates.clear()

    def disj(self, a: int, b: int) -> int:
        return -self.conj(-a, -b)

    def choice(self, condition: int, then: int, otherwise: int) -> int:
        return self.disj(self.conj(condition, then), self.conj(-condition, otherwise))

    def implying(self, clauses: Iterable[Iterable[int]]) -> int:
        """A new literal that, when it is assumed, makes the clauses hold."""
        switch = self.variable()
        for clause in clauses:
            self.add([-switch, *clause])
        return switch


Wanted = tuple["Frame", list[int]]
"""Nodes that another frame must encode first."""


class Frame:
    """The circuit at one position. A node is encoded when it is first asked for.

    All inputs are free, and so are the latches, unless a subclass ties them to other frames.
    """

    def __init__(self, cnf: Cnf, circuit: Circuit) -> None:
        self.cnf, self.circuit = cnf, circuit
        self.values = {0: FALSE, circuit.marker >> 1: FALSE}
        self.leaves: list[int] = []  # The free latches and guesses that were asked for.
        self.symbols: dict[int, int] = {}  # Those asked for. If none holds, another does.
        self._some_symbol = FALSE

    def __getitem__(self, literal: int) -> int:
        value = self.values.get(literal >> 1) or self._encode(literal >> 1)
        return -value if literal & 1 else value

    def next(self, literal: int) -> int:
        """The value that a latch, or its negation, passes on."""
        node, circuit = literal >> 1, self.circuit
        value = self[circuit.right[node]]
        if hold := circuit.left[node]:
            value = self.cnf.disj(value, self.cnf.conj(self[hold], self[2 * node]))
        return -value if literal & 1 else value

    def assume(self, clauses: Iterable[Iterable[int]]) -> None:
        for clause in clauses:
            self.cnf.add([self[literal] for literal in clause])

    def lacking(self, *literals: int) -> Wanted | None:
        """Those of these literals that are not yet encoded, if there are any."""
        nodes = [literal >> 1 for literal in literals if literal >> 1 not in self.values]
        return (self, nodes) if nodes else None

    def latch(self, node: int) -> int | Wanted:
        """The value of a latch, or else what is needed for it."""
        return self._leaf(node)

    def _encode(self, root: int) -> int:
        # Frames may depend on each other to a greater depth than Python's stack has.
        waiting: list[Wanted] = [(self, [root])]
        while waiting:
            frame, stack = waiting[-1]
            if wanted := frame._encode_until_stuck(stack):
                waiting.append(wanted)
            else:
                waiting.pop()
        return self.values[root]

    def _encode_until_stuck(self, stack: list[int]) -> Wanted | None:
        values, conj = self.values, self.cnf.conj
        kinds, left, right = self.circuit.kinds, self.circuit.left, self.circuit.right
        while stack:
            node = stack[-1]
            if kinds[node] != GATE:
                if node not in values:
                    value = self._leaf(node) if kinds[node] == INPUT else self.latch(node)
                    if not isinstance(value, int):
                        return value
                    values[node] = value
                stack.pop()
                continue
            a, b = left[node], right[node]
            if (x := values.get(a >> 1)) is None:
                stack.append(a >> 1)
            elif (x := -x if a & 1 else x) == FALSE:
                values[stack.pop()] = FALSE
            elif (y := values.get(b >> 1)) is None:
                stack.append(b >> 1)
            else:
                values[stack.pop()] = conj(x, -y if b & 1 else y)
        return None

    def _leaf(self, node: int) -> int:
        cnf, count = self.cnf, self.circuit.symbols
        if self.circuit.kinds[node] != INPUT or node > count:
            self.leaves.append(node)
            return cnf.variable()
        if len(self.symbols) == count - 1:
            literal = -self._some_symbol
        else:
            literal = cnf.variable()
            cnf.add([-literal, -self._some_symbol])
            self._some_symbol = cnf.disj(self._some_symbol, literal)
        self.symbols[node - 1] = literal
        return literal
