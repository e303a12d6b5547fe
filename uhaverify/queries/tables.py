"""A question about automata alone, which needs no circuit."""

from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

States = tuple[int, ...]


class Acceptor(NamedTuple):
    next: Sequence[Sequence[int]]
    start: int
    accepting: Container[int]


class Product(NamedTuple):
    """Is there a word on which `fails` holds of the automata's answers?"""

    tables: tuple[Acceptor, ...]
    fails: Callable[[list[bool]], bool]

    @property
    def start(self) -> States:
        return tuple(table.start for table in self.tables)

    def successors(self, states: States) -> Iterator[States]:
        rows = [table.next[state] for table, state in zip(self.tables, states, strict=True)]
        return zip(*rows, strict=True)

    def is_bad(self, states: States) -> bool:
        return self.fails([q in x.accepting for x, q in zip(self.tables, states, strict=True)])
