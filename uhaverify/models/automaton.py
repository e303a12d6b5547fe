"""Complete deterministic automata."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from uhaverify.models.base import Model


@dataclass(frozen=True, eq=False)
class Automaton(Model):
    """A complete DFA. `next[state][k]` is the state after the symbol `alphabet[k]`."""

    kind = "dfa"

    readout: None = field(default=None, init=False, repr=False)
    start: int
    accepting: frozenset[int] = field(repr=False)
    next: tuple[tuple[int, ...], ...] = field(repr=False)

    @classmethod
    def from_lists(
        cls, alphabet: tuple[str, ...], table: Iterable[Iterable[int]], accepts: Iterable[bool]
    ) -> Self:
        """The automaton with this table, where `accepts` has a flag per state. It starts in 0."""
        accepting = frozenset(state for state, accepted in enumerate(accepts) if accepted)
        return cls(alphabet, 0, accepting, tuple(map(tuple, table)))

    @cached_property
    def _column(self) -> dict[str, int]:
        return {symbol: k for k, symbol in enumerate(self.alphabet)}

    def states(self, word: Sequence[str]) -> list[int]:
        """The state before the word and after each of its symbols."""
        states = [self.start]
        for symbol in word:
            states.append(self.next[states[-1]][self._column[symbol]])
        return states

    def table(self, alphabet: Sequence[str]) -> list[list[int]]:
        """`next`, with its columns in the order of these symbols."""
        columns = list(map(self.alphabet.index, alphabet))
        return [[row[k] for k in columns] for row in self.next]

    def absorbing(self) -> set[int]:
        """The states that no symbol leaves."""
        return {state for state, row in enumerate(self.next) if set(row) == {state}}

    def after(self, state: int, word: Iterable[str]) -> int:
        for symbol in word:
            state = self.next[state][self._column[symbol]]
        return state

    def accepts(self, word: Sequence[str]) -> bool:
        return self.after(self.start, word) in self.accepting

    def widened(self, symbols: Iterable[str]) -> Self:
        """The same language over more symbols, which lead to a new rejecting state."""
        added = tuple(symbol for symbol in symbols if symbol not in self.alphabet)
        if not added:
            return self
        sink = len(self.next)
        rows = (*self.next, (sink,) * len(self.alphabet))
        table = tuple(row + (sink,) * len(added) for row in rows)
        return self.changed(alphabet=self.alphabet + added, next=table)

    def over(self, alphabet: tuple[str, ...]) -> Self:
        columns = [x if x in self.alphabet[:-1] else self.alphabet[-1] for x in alphabet]
        return replace(self, alphabet=alphabet, next=tuple(map(tuple, self.table(columns))))

    def without_synonyms(self) -> Self:
        """The automaton over fewer symbols: of those with the same moves, only the first stays."""
        columns: dict[tuple[int, ...], str] = {}
        for symbol, column in zip(self.alphabet, zip(*self.next, strict=True), strict=True):
            columns.setdefault(column, symbol)
        if len(columns) == len(self.alphabet):
            return self
        table = tuple(zip(*columns, strict=True))
        return self.changed(alphabet=tuple(columns.values()), next=table)
