"""The product of automata: several of them reading the same word."""

from collections.abc import Callable, Iterator, Sequence
from operator import getitem

Transitions = Sequence[Sequence[int]]
"""`table[state][k]` is the state after symbol k."""

States = tuple[int, ...]


def in_step(*tables: Transitions) -> Callable[[States], Iterator[States]]:
    """The product's successor function: from one state per table, the next such tuple per symbol.

    The tables must have the same symbols in the same order.
    """
    return lambda states: zip(*map(getitem, tables, states, strict=True), strict=True)
