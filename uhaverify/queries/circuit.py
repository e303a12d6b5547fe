"""An and-inverter circuit that is evaluated at every position of a word.

A literal is twice a node's number, plus one if it is negated. A latch carries one bit from each
position to its neighbour, `set | (hold & itself)`, and is false where it starts: at the first
position if it runs forward, at the last if it runs backward.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from copy import copy
from typing import NamedTuple

FALSE, TRUE = 0, 1

Clause = tuple[int, ...]

# Kinds of node. Inputs are one-hot symbols, the marker that stands outside the word, and guesses.
INPUT, GATE, FORWARD, BACKWARD = range(4)


class Circuit:
    """Hash-consed nodes. `left` and `right` are a gate's operands, or a latch's hold and set.

    Operands precede their node, except the `set` of a register.
    """

    def __init__(self, symbols: int) -> None:
        self.symbols = symbols
        self.marker = 2 * (symbols + 1)
        self.kinds = [INPUT] * (symbols + 2)
        self.left = [FALSE] * (symbols + 2)
        self.right = [FALSE] * (symbols + 2)
        self.registers: set[int] = set()
        self._gates: dict[int, int] = {}
        self._latches: dict[tuple[int, int, int], int] = {}

    def __len__(self) -> int:
        return len(self.kinds)

    def copy(self) -> Circuit:
        twin = Circuit(self.symbols)
        vars(twin).update({name: copy(value) for name, value in vars(self).items()})
        return twin

    def nodes(self) -> Iterator[tuple[int, int, int, int]]:
        """Each node's number, kind, left and right."""
        return zip(range(len(self)), self.kinds, self.left, self.right, strict=True)

    def symbol(self, index: int) -> int:
        return 2 * (index + 1)

    def guess(self, hold: int = FALSE, set_: int = FALSE) -> int:
        """A free input. If it stands for `hold U set`, simulation can guess right."""
        return self._add(INPUT, hold, set_)

    @property
    def guesses(self) -> list[int]:
        return [node for node in range(self.symbols + 2, len(self)) if self.kinds[node] == INPUT]

    @property
    def latches(self) -> list[int]:
        return [node for node, kind in enumerate(self.kinds) if kind >= FORWARD]

    def conj(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE:
            return b if a else FALSE
        if a >> 1 == b >> 1:
            return a if a == b else FALSE
        if b <= self.marker + 1 and not a & b & 1:  # At most one of these inputs holds.
            return a if b & 1 else b if a & 1 else FALSE
        if self.kinds[node := b >> 1] == GATE:
            x, y = self.left[node], self.right[node]
            if a ^ 1 in (x, y):
                return a if b & 1 else FALSE
            if a in (x, y):
                return self.conj(a, (x + y - a) ^ 1) if b & 1 else b
        gate = self._gates.get(key := a << 32 | b)
        if gate is None:
            gate = self._gates[key] = self._add(GATE, a, b)
        return gate

    def disj(self, a: int, b: int) -> int:
        return self.conj(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        return self.disj(self.conj(a, b ^ 1), self.conj(a ^ 1, b))

    def all_of(self, literals: Iterable[int]) -> int:
        result = TRUE
        for literal in literals:
            result = self.conj(result, literal)
        return result

    def any_of(self, literals: Iterable[int]) -> int:
        return self.all_of(literal ^ 1 for literal in literals) ^ 1

    def latch(self, direction: int, hold: int, set_: int) -> int:
        """`hold S set` if it runs forward, `hold U set` if it runs backward."""
        if set_ == FALSE:
            return FALSE
        # Where `set` holds, `hold` does not matter.
        if set_ in (TRUE, hold ^ 1):
            hold = TRUE
        elif hold == set_:
            hold = FALSE
        elif not hold & 1 and self.kinds[hold >> 1] == GATE:
            x, y = self.left[hold >> 1], self.right[hold >> 1]
            if set_ ^ 1 in (x, y):
                hold = x + y - (set_ ^ 1)
        latch = self._latches.get(key := (direction, hold, set_))
        if latch is None:
            latch = self._latches[key] = self._add(*key)
        return latch

    def once(self, direction: int, literal: int) -> int:
        """`P literal` if it runs forward, `F literal` if it runs backward."""
        return self.latch(direction, TRUE, literal)

    def register(self, direction: int) -> int:
        """A latch whose next value may depend on later nodes. `drive` gives it."""
        self.registers.add(len(self))
        return self._add(direction, FALSE, FALSE)

    def drive(self, register: int, value: int) -> None:
        self.right[register >> 1] = value

    def cone(self, roots: Iterable[int], through_latches: bool = True) -> list[int]:
        """The nodes that these literals depend on, in order."""
        kinds, left, right = self.kinds, self.left, self.right
        stack = list({root >> 1 for root in roots})
        seen = set(stack)
        while stack:
            node = stack.pop()
            if through_latches or kinds[node] == GATE:
                if (operand := left[node] >> 1) not in seen:
                    seen.add(operand)
                    stack.append(operand)
                if (operand := right[node] >> 1) not in seen:
                    seen.add(operand)
                    stack.append(operand)
        return sorted(seen)

    def conjuncts(self, literal: int, whole: Container[int] = ()) -> list[int]:
        """The literals whose conjunction this is. A gate is split unless negated or in `whole`."""
        found: dict[int, None] = {}
        seen, stack = {TRUE}, [literal]
        while stack:
            if (literal := stack.pop()) not in seen:
                seen.add(literal)
                if literal & 1 or self.kinds[literal >> 1] != GATE or literal in whole:
                    found[literal] = None
                else:
                    stack += self.right[literal >> 1], self.left[literal >> 1]
        return list(found)

    def passed_on(self, latch: int) -> int:
        """The next value of the latch with this number."""
        return self.disj(self.right[latch], self.conj(self.left[latch], 2 * latch))

    def passed_on_by(self, gate: int) -> int | None:
        """The latch whose next value, `set | (hold & itself)`, is the negation of this gate."""
        unset, unheld = self.left[gate], self.right[gate]
        hold, latch = TRUE, unheld ^ 1
        if self.kinds[latch >> 1] == GATE and not latch & 1:
            hold, latch = self.left[latch >> 1], self.right[latch >> 1]
        key = self.kinds[latch >> 1], hold, unset ^ 1
        return latch if self._latches.get(key) == latch else None

    def substitute(
        self, roots: list[int], leaf: Callable[[int], int], into: Circuit | None = None
    ) -> list[int]:
        """The roots' gates rebuilt, with `leaf(node)` for each input and latch below them."""
        target = self if into is None else into
        image: dict[int, int] = {}
        for node in self.cone(roots, through_latches=False):
            if self.kinds[node] == GATE:
                a, b = self.left[node], self.right[node]
                image[node] = target.conj(image[a >> 1] ^ a & 1, image[b >> 1] ^ b & 1)
            else:
                image[node] = leaf(node) if node else FALSE
        return [image[root >> 1] ^ root & 1 for root in roots]

    def _add(self, kind: int, left: int, right: int) -> int:
        self.kinds.append(kind)
        self.left.append(left)
        self.right.append(right)
        return 2 * len(self.kinds) - 2


class Query(NamedTuple):
    """Is there a word on which `bad` holds?

    `bad` reads only latches, each once it has passed over the whole word. `facts` are clauses
    over latches of one direction that are known to hold everywhere. `unanswered` is the part of
    `bad` that says that a model gives NaN or leaves its tables.
    """

    circuit: Circuit
    bad: int
    facts: tuple[Clause, ...] = ()
    unanswered: int = FALSE
