"""A counter-free automaton as a cascade of resets (Krohn and Rhodes, by the holonomy method).

Each state of the cascade so far leaves a set of the automaton's states possible. A level takes the
largest such sets. A symbol either shrinks one, and so tells which of a few tiles the state is in,
or maps it one-to-one onto another. Without a counter, those maps never permute a set, so the tile
stays as it is. The level is therefore a register that is either overwritten or held.

Absorbing states are left out: once there, nothing more needs to be known.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import networkx as nx

from uhaverify.automata.cycle import Counter
from uhaverify.automata.minimise import quotient
from uhaverify.automata.product import States, in_step
from uhaverify.automata.reachable import GONE, live_table, reachable
from uhaverify.automata.search import BreadthFirst, Successors
from uhaverify.automata.words import access_word, telling_word
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word

MAX_STATES = 50_000
_TOO_MANY = "the cascade of resets would have more than {:,} states"

Table = list[list[int]]


def counter_at(automaton: Automaton, state: int, v: Word) -> Counter:
    """The counter that `v` makes at `state`, which it must take round two or more states."""
    cycle = [state]
    while (moved := automaton.after(cycle[-1], v)) != state:
        cycle.append(moved)
    z = telling_word(automaton, cycle[0], cycle[1])
    return Counter(access_word(automaton, state), v, z, len(cycle))


class Level(NamedTuple):
    """A register that starts at 0, on top of the automaton `below`.

    At a state of `below` and a symbol, `writes` gives the number written, or None if the register
    is held. Where it has no entry, the register does not matter.
    """

    below: Table
    writes: dict[tuple[int, int], int | None]


def tabulate[State: Hashable](
    start: State, successors: Successors[State]
) -> tuple[list[State], Table]:
    """The reachable states and their table, under the limit for cascades."""
    return reachable(start, successors, MAX_STATES, _TOO_MANY)


def live_pairs(first: Table, second: Table) -> list[States]:
    """The pairs of states that some word leads to without `first` reaching `GONE`."""
    step = in_step(first, second)
    start: States = (0, 0)
    return tabulate(start, lambda pair: [None if x[0] == GONE else x for x in step(pair)])[0]


def reset_cascade(automaton: Automaton) -> list[Level] | Counter:
    """Levels that track a minimal automaton's state until it is absorbed, or else a counter."""
    live = live_table(automaton)
    cascade = [[0] * len(automaton.alphabet)]
    levels: list[Level] = []
    while True:
        cascade, possible = _with_knowledge(live, cascade)
        if max(map(len, possible)) == 1:
            return levels
        level = _Refinement(automaton, live, cascade, possible).level()
        if isinstance(level, Counter):
            return level
        levels.append(level)
        cascade = _stacked(level)


def _with_knowledge(live: Table, cascade: Table) -> tuple[Table, list[frozenset[int]]]:
    """The cascade minimised, and for each of its states the automaton's states possible there."""
    possible = defaultdict(set)
    for state, known in live_pairs(live, cascade):
        possible[known].add(state)
    end = len(cascade)
    rows = [
        [x if any(live[q][k] != GONE for q in possible[c]) else end for k, x in enumerate(row)]
        for c, row in enumerate([*cascade, cascade[0]])
    ]
    kept, table = quotient(rows, [frozenset(possible[c]) for c in range(end + 1)])
    old, table = tabulate(0, lambda c: (x if possible[kept[x]] else None for x in table[c]))
    return table, [frozenset(possible[kept[c]]) for c in old]


def _stacked(level: Level) -> Table:
    def successors(state: tuple[int, int]) -> Iterable[tuple[int, int] | None]:
        below, tile = state
        for k, target in enumerate(level.below[below]):
            written = level.writes.get((below, k), 0)
            yield None if target == GONE else (target, tile if written is None else written)

    return tabulate((0, 0), successors)[1]


class _Refinement:
    def __init__(
        self, automaton: Automaton, live: Table, cascade: Table, possible: list[frozenset[int]]
    ) -> None:
        self.automaton, self.live, self.cascade, self.possible = automaton, live, cascade, possible
        largest = max(map(len, possible))
        self.images = {
            (c, k): frozenset(live[q][k] for q in possible[c]) - {GONE}
            for c, row in enumerate(cascade)
            for k, target in enumerate(row)
            if target != GONE and len(possible[target]) == largest
        }
        self.one_to_one = {move for move, image in self.images.items() if len(image) == largest}
        self.graph: nx.DiGraph[int] = nx.DiGraph()
        self.graph.add_nodes_from(c for c, states in enumerate(possible) if len(states) == largest)
        self.graph.add_edges_from((c, cascade[c][k]) for c, k in self.one_to_one)

    def level(self) -> Level | Counter:
        """Refines each component that no other maps onto, so that every way in is a reset."""
        components = nx.condensation(self.graph)
        entries = defaultdict(list)
        for c, k in self.images:
            entries[components.graph["mapping"][self.cascade[c][k]]].append((c, k))
        writes: dict[tuple[int, int], int | None] = {}
        for number in (number for number, degree in components.in_degree if not degree):
            members = components.nodes[number]["members"]
            names = self._common_names(members)
            if isinstance(names, Counter):
                return names
            resets = {
                (c, k): frozenset(names[self.cascade[c][k]][q] for q in self.images[c, k])
                for c, k in entries[number]
                if (c, k) not in self.one_to_one
            }
            first = [frozenset([names[0][0]])] if 0 in members else []
            sets = list(dict.fromkeys([*first, *resets.values()]))
            tiles = [tile for tile in sets if not any(tile < other for other in sets)]
            tiles.sort(key=lambda tile: not all(start <= tile for start in first))
            tile_of = {s: next(k for k, tile in enumerate(tiles) if s <= tile) for s in sets}
            writes |= dict.fromkeys(entries[number]) | {m: tile_of[s] for m, s in resets.items()}
        return Level(self.cascade, writes)

    def _inside(self, members: set[int], c: int) -> list[int | None]:
        """The successors of c along one-to-one maps in its component, and None for the others."""
        row = enumerate(self.cascade[c])
        return [x if (c, k) in self.one_to_one and x in members else None for k, x in row]

    def _search(self, members: set[int], start: int) -> BreadthFirst[str, int]:
        return BreadthFirst(self.automaton.alphabet, start, lambda c: self._inside(members, c))

    def _common_names(self, members: set[int]) -> dict[int, dict[int, int]] | Counter:
        """Names each possible state by the one that maps onto it from the component's first set."""
        root = min(members)
        names = {root: {q: q for q in self.possible[root]}}
        for c in self._search(members, root):
            for k, target in enumerate(self._inside(members, c)):
                if target is None:
                    continue
                mapped = {self.live[q][k]: name for q, name in names[c].items()}
                if names.setdefault(target, mapped) != mapped:
                    return self._counter(members, c, k)
        return names

    def _counter(self, members: set[int], c: int, k: int) -> Counter:
        """The counter that exists when two paths from the first set map its states differently."""
        automaton, root, target = self.automaton, min(members), self.cascade[c][k]

        def way(start: int, goal: int) -> Word:
            return self._search(members, start).shortest_word(goal.__eq__)

        loops = way(root, target), (*way(root, c), automaton.alphabet[k])
        state, v = next(
            (q, v)
            for v in (loop + way(target, root) for loop in loops)
            for q in sorted(self.possible[root])
            if automaton.after(q, v) != q
        )
        return counter_at(automaton, state, v)
