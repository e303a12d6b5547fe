"""The evidence for and against C-RASP, and its checks, which solve no equations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from uhaverify.errors import InternalError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word

Amount = Fraction | int
"""Whole numbers stay integers, which are much faster."""

Values = tuple[int, ...]
Move = tuple[int, int]
"""A state, and the number of a symbol."""


class Change(NamedTuple):
    """Reading `symbol` adds `by` to a counter, if the first counters have the values `when`."""

    symbol: str
    when: Values
    by: int


class Counters(NamedTuple):
    """They are 0 after the prefix `after`, and tell apart the states from which it can recur."""

    after: Word
    counters: tuple[tuple[Change, ...], ...]


class Counting(NamedTuple):
    """Counters for each component of several states, or two prefixes that none tells apart."""

    components: tuple[Counters, ...]
    alike: tuple[Word, Word] | None


class Stalemate(NamedTuple):
    """Blocks of a component's states that no counter splits.

    Each state has a flow to it from one root. Those of a block put equal totals on each symbol in
    each block, so every counter changes equally along them.
    """

    blocks: list[list[int]]
    flows: Mapping[int, Mapping[Move, Amount]]


def check_counters(automaton: Automaton, components: Sequence[Counters]) -> None:
    """Raises `InternalError` unless they determine the state in every component."""
    leader = list(range(len(automaton.next)))
    for after, counters in components:
        root = automaton.after(automaton.start, after)
        states, queue, values = _component(automaton, root), [root], {root: (0,) * len(counters)}
        tables = [{(x.symbol, x.when): x.by for x in counter} for counter in counters]
        widths = [len(counter[0].when) for counter in counters]
        _require(all(width <= k for k, width in enumerate(widths)))
        for state in queue:
            leader[state], old = root, values[state]
            for symbol, target in zip(automaton.alphabet, automaton.next[state], strict=True):
                if target in states:
                    rules = zip(old, tables, widths, strict=True)
                    new = tuple(x + table.get((symbol, old[:k]), 0) for x, table, k in rules)
                    queue += [target] * (target not in values)
                    _require(values.setdefault(target, new) == new)
        _require(len(set(values.values())) == len(states))
    order: TopologicalSorter[int] = TopologicalSorter()
    for state, row in enumerate(automaton.next):
        order.add(leader[state], *{leader[target] for target in row} - {leader[state]})
    try:
        order.prepare()
    except CycleError:
        _require(False)


def check_stalemate(automaton: Automaton, stalemate: Stalemate, alike: tuple[Word, Word]) -> None:
    """Raises `InternalError` unless no counter tells the two prefixes' states apart."""
    block_of = {state: k for k, block in enumerate(stalemate.blocks) for state in block}
    p, q = (automaton.after(automaton.start, word) for word in alike)
    _require(
        p != q and set(block_of) == _component(automaton, p) and block_of[p] == block_of.get(q)
    )
    for first, *others in stalemate.blocks:
        for state in others:
            # What is left over at each state, and on each symbol in each block.
            left: dict[object, Amount] = defaultdict(int, {first: 1, state: -1})
            for end, sign in ((state, 1), (first, -1)):
                for (source, symbol), amount in stalemate.flows[end].items():
                    target = automaton.next[source][symbol]
                    _require(source in block_of and target in block_of)
                    left[source] -= sign * amount
                    left[target] += sign * amount
                    left[block_of[source], symbol] += sign * amount
            _require(not any(left.values()))


def _component(automaton: Automaton, state: int) -> set[int]:
    """The states that it leads to and that lead back to it."""
    ahead, sources = [state], {state: set[int]()}
    for source in ahead:
        for target in automaton.next[source]:
            ahead += [target] * (target not in sources)
            sources.setdefault(target, set()).add(source)
    found, queue = {state}, [state]
    for target in queue:
        queue += sources[target] - found
        found |= sources[target]
    return found


def _require(holds: bool) -> None:
    if not holds:
        raise InternalError("the evidence about C-RASP does not hold")
