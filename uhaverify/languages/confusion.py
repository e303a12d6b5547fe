"""Two words that a language tells apart, and that every model of so many layers answers alike."""

from collections.abc import Hashable, Iterator
from itertools import combinations

from uhaverify.automata.partial_order import cycle
from uhaverify.automata.search import BreadthFirst
from uhaverify.automata.words import told_apart
from uhaverify.errors import LimitError
from uhaverify.languages.classes import Certificate, counter, mirrored_cycle, stutter
from uhaverify.languages.pumping import pumped_words
from uhaverify.languages.views import Views
from uhaverify.models.attention import HeadScheme, Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Word

Pair = tuple[Word, Word]
_Known = tuple[int, tuple[int, ...]]

MAX_WORDS = 1_000_000
QUICK_WORDS = 5000


def obstacle(automaton: Automaton, scheme: HeadScheme) -> Certificate | None:
    """Evidence that no number of layers has the language. Under j<i, None means that some does."""
    if scheme.is_leftmost:
        return cycle(automaton, scheme.readout is Readout.LAST)
    if scheme[:3] == ((Side.RIGHTMOST,), Mask.AFTER, Readout.START):
        return mirrored_cycle(automaton)
    return (stutter(automaton) if scheme.mask.sees_self else None) or counter(automaton)


def confused_words(
    automaton: Automaton, scheme: HeadScheme, layers: int, most: int = MAX_WORDS
) -> Pair | None:
    """Two words, just one in the language, that every model of this many layers answers alike.

    None if there is no such pair. Raises `LimitError` once it has tried `most` words.
    """
    automaton = automaton.without_synonyms()  # A model can treat them alike too.
    if scheme.is_leftmost and layers:
        return _for_leftmost(automaton, scheme, layers, most)
    try:
        return _by_views(automaton, scheme, layers, min(most, QUICK_WORDS))
    except LimitError:
        if most <= QUICK_WORDS:
            raise
    return pumped_words(automaton, scheme, layers) or _by_views(automaton, scheme, layers, most)


def _by_views(automaton: Automaton, scheme: HeadScheme, layers: int, most: int) -> Pair | None:
    at_last = scheme.readout is Readout.LAST
    by_state: dict[Hashable, tuple[Word, int]] = {}
    by_view: dict[int | None, tuple[Word, int]] = {}
    for word, state, view in Views(scheme, layers).explored(automaton.alphabet, most):
        q = automaton.after(automaton.start, word)
        twin, p = by_view.setdefault(view, (word, q))
        if (p in automaton.accepting) != (q in automaton.accepting):
            return twin, word
        twin, p = by_state.setdefault(state, (word, q))
        if (z := told_apart(automaton, p, q, at_last)) is not None:
            return twin + z, word + z
    return None


def _for_leftmost(automaton: Automaton, scheme: HeadScheme, layers: int, most: int) -> Pair | None:
    """`confused_words` for leftmost heads, whose lists (see `views`) only grow.

    The top list records each symbol that added to any. So two words share a view iff they differ by
    symbols that add nothing; without the order, also by swapping neighbours that add to it alone.
    """
    table, alphabet = automaton.next, automaton.alphabet
    at_last = scheme.readout is Readout.LAST
    search = _lists_known(automaton, layers)
    for q, known in search:
        if len(search.found) > most:
            raise LimitError(f"deciding {layers} leftmost layers takes over {most:,} states")
        variants: list[tuple[Word, Word, int, int]] = [
            ((), (alphabet[a],), q, table[q][a]) for a, count in enumerate(known) if count == layers
        ]
        if not scheme.ordered:
            top = (a for a, count in enumerate(known) if count == layers - 1)
            for a, b in combinations(top, 2):
                both = alphabet[a], alphabet[b]
                variants.append((both, both[::-1], table[table[q][a]][b], table[table[q][b]][a]))
        for one, other, *states in variants:
            if (z := told_apart(automaton, states[0], states[1], at_last)) is not None:
                word = search.word((q, known))
                return word + one + z, word + other + z
    return None


def _lists_known(automaton: Automaton, layers: int) -> BreadthFirst[str, _Known]:
    """A search through the states, each with the number of lists to which each symbol adds nothing.

    A symbol adds nothing to a list iff it has occurred since the list below last grew.
    """

    def successors(state: _Known) -> Iterator[_Known]:
        q, known = state
        if q in absorbing:
            return
        for a, count in enumerate(known):
            grown = min(count + 1, layers)
            after = tuple([grown if b == a else min(x, grown) for b, x in enumerate(known)])
            yield automaton.next[q][a], after

    absorbing, start = automaton.absorbing(), (automaton.start, (0,) * len(automaton.alphabet))
    return BreadthFirst(automaton.alphabet, start, successors)
