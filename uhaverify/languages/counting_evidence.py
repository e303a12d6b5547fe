"""The evidence for and against C-RASP, and its checks, which solve no equations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from uhaverify.automata.partial_order import components
from uhaverify.errors import InternalError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word

Amount = Fraction | int
"""An exact number. Whole ones stay integers, which are much faster."""

Values = tuple[int, ...]
Move = tuple[int, int]
"""A state, and the number of a symbol."""


class Change(NamedTuple):
    """Reading `symbol` adds `by` to a counter, if the first counters have the values `when`."""

    symbol: str
    when: Values
    by: int


class Counters(NamedTuple):
    """Counters that tell a component's states apart. All are 0 after the prefix `after`."""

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


def check_counters(automaton: Automaton, found: Sequence[Counters]) -> None:
    """Raises `InternalError` unless the counters determine the state in every component."""
    cyclic = [states for states in components(automaton) if len(states) > 1]
    component = {state: states for states in cyclic for state in states}
    roots = [automaton.after(automaton.start, after) for after, _ in found]
    _require(sorted(min(component.get(root, [-1])) for root in roots) == list(map(min, cyclic)))
    for root, (_, counters) in zip(roots, found, strict=True):
        states, queue, values = component[root], [root], {root: (0,) * len(counters)}
        tables = [{(x.symbol, x.when): x.by for x in counter} for counter in counters]
        widths = [len(counter[0].when) for counter in counters]
        _require(all(width <= k for k, width in enumerate(widths)))
        for state in queue:
            old = values[state]
            for symbol, target in zip(automaton.alphabet, automaton.next[state], strict=True):
                if target in states:
                    rules = zip(old, tables, widths, strict=True)
                    new = tuple(x + table.get((symbol, old[:k]), 0) for x, table, k in rules)
                    queue += [target] * (target not in values)
                    _require(values.setdefault(target, new) == new)
        _require(len(set(values.values())) == len(states))


def check_stalemate(automaton: Automaton, stalemate: Stalemate, alike: tuple[Word, Word]) -> None:
    """Raises `InternalError` unless no counter tells the two prefixes' states apart."""
    block_of = {state: k for k, block in enumerate(stalemate.blocks) for state in block}
    p, q = (automaton.after(automaton.start, word) for word in alike)
    _require(set(block_of) in components(automaton) and block_of.keys() >= {p, q})
    _require(p != q and block_of[p] == block_of[q])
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


def _require(holds: bool) -> None:
    if not holds:
        raise InternalError("the evidence about C-RASP does not hold")
