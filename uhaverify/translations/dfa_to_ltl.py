"""Counter-free automaton to LTL: each bit of a cascade of resets is one `S`.

The conditions under which a bit is set or held are fitted to the cases that can occur, which keeps
them short. `P` records that an absorbing state was reached.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import product, starmap
from operator import and_
from typing import NamedTuple

from uhaverify.automata.cycle import Counter
from uhaverify.automata.reachable import GONE, live_table
from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.ltl import Formula, past, since
from uhaverify.models.terms import FALSE, TRUE, Term, all_of, any_of, symbol
from uhaverify.translations.reset_cascade import Level, live_pairs, reset_cascade, tabulate

MAX_CUBES = 2000


class _Condition(NamedTuple):
    """`rows` has bit `state * symbols + k` set if the term holds in that state at symbol k."""

    term: Term
    rows: int


def dfa_to_ltl(automaton: Automaton) -> Formula | Counter:
    """A past formula, read at `end`, for a minimal automaton; or the counter that rules it out."""
    if len(automaton.next) == 1:
        return Formula(automaton.alphabet, Readout.END, TRUE if automaton.accepting else FALSE)
    levels = reset_cascade(automaton)
    if isinstance(levels, Counter):
        return levels
    tracker = _Tracker(automaton)
    for level in levels:
        tracker.add(level)
    return Formula(automaton.alphabet, Readout.END, tracker.acceptance())


class _Tracker:
    """The automaton run beside the bits so far. A state is its own state and their values."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton, self.symbols = automaton, len(automaton.alphabet)
        self.bits: list[Term] = []
        self.table = live_table(automaton)
        self.states = [(state, 0) for state in range(len(self.table))]
        self._extend([])

    def add(self, level: Level) -> None:
        below = {pair[0]: pair[1] for pair in live_pairs(self.table, level.below)}
        live = self._rows(lambda s, k: self.table[s][k] != GONE and (below[s], k) in level.writes)
        held = live & self._rows(lambda s, k: level.writes.get((below[s], k)) is None)
        atoms, added = self._letters() + self._bits(), []
        written = [level.writes.get((below[s], k)) or 0 for s, k in self._moves()]
        for bit in range(max(written).bit_length()):
            ones = live & _as_bits(tile >> bit & 1 for tile in written)
            hold = _fitted(atoms, held, live & ~held & ~ones)
            added.append((hold, _fitted(atoms, ones, live & ~ones)))
        self._extend(added)

    def acceptance(self) -> Term:
        table, accepting = self.automaton.next, self.automaton.accepting
        everything = self._rows(lambda *_: True)
        absorbed = self._rows(lambda s, k: self.table[s][k] == GONE)
        good = self._rows(lambda s, k: table[self.states[s][0]][k] in accepting)
        accepts = self._rows(lambda s, _: self.states[s][0] in accepting)
        atoms = self._letters() + self._bits()
        wins, loses = (
            _fitted(atoms, x, everything & ~x).term for x in (absorbed & good, absorbed & ~good)
        )
        # After either, the bits mean nothing, so only the first counts.
        alive = ~past(loses)
        ends_well = _fitted(self._bits(), accepts, everything & ~accepts).term
        return past(wins & alive) | (alive & ends_well)

    def _extend(self, added: list[tuple[_Condition, _Condition]]) -> None:
        old, size = self.states, len(self.states) * self.symbols
        columns = [[f"{x.rows % (1 << size):0{size}b}"[::-1] for x in pair] for pair in added]

        def successors(state: tuple[int, int]) -> Iterator[tuple[int, int] | None]:
            number, values = state
            for row, target in enumerate(self.table[number], number * self.symbols):
                after = sum(
                    1 << bit
                    for bit, (hold, set_) in enumerate(columns)
                    if set_[row] == "1" or (hold[row] == "1" and values >> bit & 1)
                )
                yield None if target == GONE else (target, after)

        pairs, self.table = tabulate((0, 0), successors)
        self.states = [(old[s][0], old[s][1] | values << len(self.bits)) for s, values in pairs]
        self.bits += [since(hold.term, set_.term) for hold, set_ in added]

    def _moves(self) -> Iterator[tuple[int, int]]:
        return product(range(len(self.states)), range(self.symbols))

    def _rows(self, holds: Callable[[int, int], object]) -> int:
        return _as_bits(starmap(holds, self._moves()))

    def _letters(self) -> list[_Condition]:
        first, names = self._rows(lambda _, k: k == 0), self.automaton.alphabet
        return [_Condition(symbol(name), first << k) for k, name in enumerate(names)]

    def _bits(self) -> list[_Condition]:
        rows = [self.states[s][1] for s, _ in self._moves()]
        return [_Condition(f, _as_bits(x >> k & 1 for x in rows)) for k, f in enumerate(self.bits)]


def _as_bits(flags: Iterable[object]) -> int:
    return int("".join(["1" if flag else "0" for flag in flags])[::-1], 2)


def _fitted(atoms: list[_Condition], on: int, off: int) -> _Condition:
    """A short condition that holds on the rows `on` and on none of `off`."""
    literals = [*atoms, *(_Condition(~term, ~rows) for term, rows in atoms)]
    direct, inverse = _cubes(literals, on, off), _cubes(literals, off, on)
    negated = sum(map(len, inverse)) < sum(map(len, direct))
    rows, terms = 0, []
    for cube in inverse if negated else direct:
        rows |= _rows_of(cube)
        terms.append(all_of(literal.term for literal in cube))
    return _Condition(~any_of(terms), ~rows) if negated else _Condition(any_of(terms), rows)


def _cubes(literals: list[_Condition], on: int, off: int) -> list[list[_Condition]]:
    """Covers `on` greedily: a cube starts from one row, and takes literals until `off` is out."""
    cubes: list[list[_Condition]] = []
    while on:
        usable = [literal for literal in literals if literal.rows & on & -on]
        cube: list[_Condition] = []
        while wrong := off & (inside := _rows_of(cube)):
            useful = [literal for literal in usable if wrong & ~literal.rows]
            kept = on & inside
            gains = [(kept & x.rows).bit_count() * (wrong & ~x.rows).bit_count() for x in useful]
            cube.append(useful[gains.index(max(gains))])
        for literal in list(cube):
            if not off & _rows_of(other for other in cube if other is not literal):
                cube.remove(literal)
        cubes.append(sorted(cube, key=lambda x: literals.index(x) % (len(literals) // 2)))
        on &= ~_rows_of(cube)
        if len(cubes) > MAX_CUBES:
            raise LimitError(f"a condition of the formula would have more than {MAX_CUBES:,} cases")
    return cubes


def _rows_of(cube: Iterable[_Condition]) -> int:
    return reduce(and_, [literal.rows for literal in cube], -1)
