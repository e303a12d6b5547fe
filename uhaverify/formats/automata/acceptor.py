"""What the files of other automata tools share: arcs between named states, and their labels."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from uhaverify.automata.reachable import automaton_of
from uhaverify.errors import InputError, Place
from uhaverify.models.automaton import Automaton

GREEK_EPSILONS = frozenset("εϵλ")
_EPSILONS = GREEK_EPSILONS | {"eps", "epsilon", "<eps>", "<epsilon>", "@0@", "@_epsilon_symbol_@"}

NOT_AN_ACCEPTOR = "only finite acceptors can be read"

Subset = tuple[int, ...]


def is_epsilon(spelling: str) -> bool:
    return (spelling.lower() if spelling.isascii() else spelling) in _EPSILONS


def doubtful_epsilon(spellings: Iterable[str]) -> tuple[str, str] | None:
    """If ε or λ stands among other Greek letters, that letter and the reason to refuse it."""
    greek = {spelling for spelling in spellings if re.fullmatch("[α-ωϵ]", spelling)}
    if len(greek) < 2 or not (letter := min(greek & GREEK_EPSILONS, default=None)):
        return None
    cause = f"beside other Greek letters, {letter} may be a symbol or the empty word"
    return letter, f'{cause}; write "{letter}" for the one and <eps> for the other'


class Nfa:
    """A nondeterministic automaton. Its alphabet is in order of first use."""

    def __init__(self) -> None:
        self.starts: set[int] = set()
        self.finals: set[int] = set()
        self.symbols: dict[str, None] = {}
        self._numbers: dict[Hashable, int] = {}
        self._arcs: dict[int, dict[str | None, list[int]]] = defaultdict(dict)

    def state(self, name: Hashable) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def add(self, source: int, symbol: str | None, target: int) -> None:
        """Adds an arc. The symbol None makes it an epsilon move."""
        self._arcs[source].setdefault(symbol, []).append(target)
        if symbol is not None:
            self.symbols[symbol] = None

    def automaton(self, name: str, added: Sequence[str] | None) -> Automaton:
        """A complete DFA over the arcs' symbols and the `added` ones. A missing arc rejects."""
        alphabet = tuple(self.symbols | dict.fromkeys(added or ()))
        if not alphabet:
            raise InputError("no transition reads a symbol; give --alphabet", Place(name))
        branches = any(
            None in arcs or any(len(targets) > 1 for targets in arcs.values())
            for arcs in self._arcs.values()
        )
        if branches or len(self.starts) > 1:
            return self._determinised(alphabet)
        # A deterministic file keeps its states and their order, such as that of a POFA.
        sink = len(self._numbers)
        missing = [sink]
        rows = (self._arcs[state] for state in range(sink))
        table = [tuple([arcs.get(symbol, missing)[0] for symbol in alphabet]) for arcs in rows]
        if any(sink in row for row in table):
            table.append((sink,) * len(alphabet))
        return Automaton(alphabet, min(self.starts), frozenset(self.finals), tuple(table))

    def _determinised(self, alphabet: tuple[str, ...]) -> Automaton:
        def successors(subset: Subset) -> list[Subset]:
            targets: dict[str | None, list[int]] = defaultdict(list)
            for state in subset:
                for symbol, states in self._arcs[state].items():
                    targets[symbol] += states
            return [self._closure(targets[symbol]) for symbol in alphabet]

        start = self._closure(self.starts)
        return automaton_of(alphabet, start, successors, lambda s: not self.finals.isdisjoint(s))

    def _closure(self, states: Iterable[int]) -> Subset:
        seen = set(states)
        queue = list(seen)
        for state in queue:
            for target in self._arcs[state].get(None, ()):
                if target not in seen:
                    seen.add(target)
                    queue.append(target)
        return tuple(sorted(seen))
