"""Two words that a language tells apart, and that every model of so many layers answers alike."""

from collections.abc import Hashable, Iterator
from itertools import combinations

from uhaverify.automata.partial_order import cycle, told_apart
from uhaverify.errors import LimitError
from uhaverify.languages.classes import Certificate, counter, mirrored_cycle, stutter
from uhaverify.languages.pumping import pumped_words
from uhaverify.languages.views import Architecture, Views
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Word

Pair = tuple[Word, Word]

MAX_WORDS = 1_000_000
QUICK_WORDS = 5000
_LOOPS = 500


def obstacle(automaton: Automaton, architecture: Architecture) -> Certificate | None:
    """A reason why no number of layers will do. Under j<i, there is one whenever that is so."""
    if architecture.is_leftmost:
        return cycle(automaton, architecture.readout is Readout.LAST)
    if architecture[:3] == ((Side.RIGHTMOST,), Mask.AFTER, Readout.START):
        return mirrored_cycle(automaton)
    return (stutter(automaton) if architecture.mask.sees_self else None) or counter(automaton)


def confused_words(
    automaton: Automaton, architecture: Architecture, layers: int, most: int = MAX_WORDS
) -> Pair | None:
    """None if so many layers suffice. Raises `LimitError` once it has tried `most` words."""
    automaton = automaton.without_synonyms()  # A model can treat them alike too.
    if architecture.is_leftmost and layers:
        return _for_leftmost(automaton, architecture, layers, most)
    try:
        return _by_views(automaton, architecture, layers, min(most, QUICK_WORDS))
    except LimitError:
        if most <= QUICK_WORDS:
            raise
    pumped = pumped_words(automaton, architecture, layers, _LOOPS)
    return pumped or _by_views(automaton, architecture, layers, most)


def _by_views(
    automaton: Automaton, architecture: Architecture, layers: int, most: int
) -> Pair | None:
    at_last = architecture.readout is Readout.LAST
    by_state: dict[Hashable, tuple[Word, int]] = {}
    by_view: dict[int | None, tuple[Word, int]] = {}
    for word, state, view in Views(architecture, layers).explored(automaton.alphabet, most):
        q = automaton.after(automaton.start, word)
        twin, p = by_view.setdefault(view, (word, q))
        if (p in automaton.accepting) != (q in automaton.accepting):
            return twin, word
        twin, p = by_state.setdefault(state, (word, q))
        if (z := told_apart(automaton, p, q, at_last)) is not None:
            return twin + z, word + z
    return None


def _for_leftmost(
    automaton: Automaton, architecture: Architecture, layers: int, most: int
) -> Pair | None:
    """Leftmost lists only grow, and the top one records each symbol that added to any.

    So two words share a view iff they differ by symbols that add nothing; without the order, also
    by swapping neighbours that add to the top list alone.
    """
    table, alphabet = automaton.next, automaton.alphabet
    at_last = architecture.readout is Readout.LAST
    for word, q, known in _lists_known(automaton, layers, most):
        variants: list[tuple[Word, Word, int, int]] = [
            ((), (alphabet[a],), q, table[q][a]) for a, count in enumerate(known) if count == layers
        ]
        if not architecture.ordered:
            top = (a for a, count in enumerate(known) if count == layers - 1)
            for a, b in combinations(top, 2):
                both = alphabet[a], alphabet[b]
                variants.append((both, both[::-1], table[table[q][a]][b], table[table[q][b]][a]))
        for one, other, *states in variants:
            if (z := told_apart(automaton, states[0], states[1], at_last)) is not None:
                return word + one + z, word + other + z
    return None


def _lists_known(
    automaton: Automaton, layers: int, most: int
) -> Iterator[tuple[Word, int, tuple[int, ...]]]:
    """Each reachable state, with the number of lists to which each symbol would add nothing.

    A symbol adds nothing to a list iff it has occurred since the list below last grew.
    """
    start = automaton.start, (0,) * len(automaton.alphabet)
    queue: list[tuple[Word, int, tuple[int, ...]]] = [((), *start)]
    seen = {start}
    for word, q, known in queue:
        yield word, q, known
        if set(automaton.next[q]) == {q}:
            continue
        for a, count in enumerate(known):
            grown = min(count + 1, layers)
            after = tuple([grown if b == a else min(x, grown) for b, x in enumerate(known)])
            if (state := (automaton.next[q][a], after)) not in seen:
                seen.add(state)
                queue.append(((*word, automaton.alphabet[a]), *state))
        if len(queue) > most:
            raise LimitError(f"deciding {layers} leftmost layers takes over {most:,} states")
