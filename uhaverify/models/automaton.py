"""Complete deterministic automata."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

from uhaverify.errors import LimitError
from uhaverify.models.base import Model

MAX_STATES = 1_000_000

State = TypeVar("State", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Automaton(Model):
    """`next[state][k]` follows `alphabet[k]`."""

    kind = "dfa"

    readout: None = field(default=None, init=False, repr=False)
    start: int
    accepting: frozenset[int] = field(repr=False)
    next: tuple[tuple[int, ...], ...] = field(repr=False)

    def states(self, word: Sequence[str]) -> list[int]:
        """The state before the word and after each of its symbols."""
        index = {symbol: k for k, symbol in enumerate(self.alphabet)}
        states = [self.start]
        for symbol in word:
            states.append(self.next[states[-1]][index[symbol]])
        return states

    def accepts(self, word: Sequence[str]) -> bool:
        return self.states(word)[-1] in self.accepting

    def widened(self, symbols: Iterable[str]) -> Self:
        """The same language over more symbols, which lead to a new rejecting state."""
        added = tuple(symbol for symbol in symbols if symbol not in self.alphabet)
        if not added:
            return self
        sink = len(self.next)
        rows = (*self.next, (sink,) * len(self.alphabet))
        table = tuple(row + (sink,) * len(added) for row in rows)
        return self.changed(alphabet=self.alphabet + added, next=table)


def explore(
    start: State, successors: Callable[[State], Iterable[State]]
) -> tuple[list[State], tuple[tuple[int, ...], ...]]:
    """The reachable states, breadth first, and the table of their successors' numbers."""
    states = [start]
    numbers = {start: 0}
    table = []
    for state in states:
        row = []
        for successor in successors(state):
            number = numbers.setdefault(successor, len(states))
            if number == len(states):
                states.append(successor)
            row.append(number)
        table.append(tuple(row))
        if len(states) > MAX_STATES:
            raise LimitError(f"the automaton would have more than {MAX_STATES:,} states")
    return states, tuple(table)
