"""Decides C-RASP: do counters determine the state in each strongly connected component?

A counter gives each state a number, whose change on a move depends only on the symbol and on the
earlier counters. The rule follows Yang, Veseli and others (arXiv 2608.13433).
"""

from collections import defaultdict
from fractions import Fraction
from math import gcd, lcm

from uhaverify.automata.partial_order import components
from uhaverify.automata.words import access_word
from uhaverify.errors import LimitError
from uhaverify.languages.counting_evidence import (
    Amount,
    Change,
    Counters,
    Counting,
    Move,
    Stalemate,
    Values,
    check_counters,
    check_stalemate,
)
from uhaverify.models.automaton import Automaton

MAX_STEPS = 400_000
"""The arithmetic operations allowed for one component, which take about a second."""

_Kind = tuple[Values, int]
"""The earlier counters' values and a symbol. Moves of one kind change a counter alike."""


def counted_states(automaton: Automaton) -> tuple[bool | None, Counting | None]:
    """Whether a minimal automaton is in C-RASP, with evidence; None if it is too large to tell."""
    cyclic = [sorted(states) for states in components(automaton) if len(states) > 1]
    found: list[Counters] = []
    for states in sorted(cyclic, key=len):
        try:
            result = _Component(automaton, states).refined()
        except LimitError:
            continue
        if isinstance(result, Counters):
            found.append(result)
            continue
        pair = next(block for block in result.blocks if len(block) > 1)[:2]
        alike = access_word(automaton, pair[0]), access_word(automaton, pair[1])
        check_stalemate(automaton, result, alike)
        return False, Counting((), alike)
    if len(found) < len(cyclic):
        return None, None
    check_counters(automaton, found)
    return True, Counting(tuple(found), None)


class _Flow:
    """An amount on each move, and the total for each kind of move. Zeros are left out."""

    def __init__(self) -> None:
        self.moves: dict[Move, Amount] = {}
        self.totals: dict[_Kind, Amount] = {}


class _Component:
    def __init__(self, automaton: Automaton, states: list[int]) -> None:
        self._automaton, self._root, self._steps = automaton, states[0], 0
        self._values: dict[int, Values] = dict.fromkeys(states, ())
        self._cycles: dict[_Kind, _Flow] = {}
        """Closed flows in reduced echelon form. A counter changes by 0 around each."""

    def refined(self) -> Counters | Stalemate:
        counters: list[tuple[Change, ...]] = []
        while len(set(self._values.values())) < len(self._values):
            ways, known = self._ways(), len(counters)
            values = self._values
            for kind in sorted({kind for way in ways.values() for kind in way.totals}):
                changes, scale = self._counter(kind)
                finer = {
                    q: (*values[q], int(scale * way.totals.get(kind, 0))) for q, way in ways.items()
                }
                if len(set(finer.values())) > len(set(values.values())):
                    values = finer
                    counters.append(changes)
                self._spend(len(ways) * (1 + len(counters) // 16))
            if len(counters) == known:
                blocks = defaultdict(list)
                for state in sorted(values):
                    blocks[values[state]].append(state)
                return Stalemate(list(blocks.values()), {q: way.moves for q, way in ways.items()})
            self._values = values
        return Counters(access_word(self._automaton, self._root), tuple(counters))

    def _ways(self) -> dict[int, _Flow]:
        """A flow from the root to each state, less all that the cycles explain."""
        self._cycles, ways, queue = {}, {self._root: _Flow()}, [self._root]
        for state in queue:
            for symbol, target in enumerate(self._automaton.next[state]):
                if target not in self._values:
                    continue
                flow = _Flow()
                flow.moves[state, symbol] = flow.totals[self._values[state], symbol] = 1
                self._add(flow, ways[state], 1)
                if target in ways:
                    self._add(flow, ways[target], -1)
                    self._note_cycle(self._reduced(flow))
                else:
                    ways[target] = flow
                    queue.append(target)
        return {state: self._reduced(way) for state, way in ways.items()}

    def _note_cycle(self, flow: _Flow) -> None:
        if flow.totals:
            kind, cycle = max(flow.totals), _Flow()
            inverse = Fraction(1) / flow.totals[kind]
            self._add(cycle, flow, int(inverse) if inverse.denominator == 1 else inverse)
            for other in self._cycles.values():
                self._add(other, cycle, -other.totals.get(kind, 0))
            self._cycles[kind] = cycle

    def _reduced(self, flow: _Flow) -> _Flow:
        for kind in [kind for kind in flow.totals if kind in self._cycles]:
            self._add(flow, self._cycles[kind], -flow.totals[kind])
        return flow

    def _counter(self, free: _Kind) -> tuple[tuple[Change, ...], Fraction]:
        """The counter that changes on this kind of move and no other free one, with its scale."""
        changes = {kind: -x.totals[free] for kind, x in self._cycles.items() if free in x.totals}
        changes[free] = 1
        denominators, numerators = zip(
            *((x.denominator, x.numerator) for x in changes.values()), strict=True
        )
        scale, alphabet = Fraction(lcm(*denominators), gcd(*numerators)), self._automaton.alphabet
        ordered = sorted(changes.items())
        return tuple(Change(alphabet[k], when, int(scale * x)) for (when, k), x in ordered), scale

    def _add(self, flow: _Flow, other: _Flow, factor: Amount) -> None:
        self._spend(1 + bool(factor) * (len(other.moves) + len(other.totals)))
        if factor:
            _add_to(flow.moves, other.moves, factor)
            _add_to(flow.totals, other.totals, factor)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise LimitError("the component is too large")


def _add_to[Key](sums: dict[Key, Amount], terms: dict[Key, Amount], factor: Amount) -> None:
    for key, amount in terms.items():
        sums[key] = sums.get(key, 0) + factor * amount
        if not sums[key]:
            del sums[key]
