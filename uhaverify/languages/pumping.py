"""A random search for confused words that are too long for an exhaustive one.

Repeating a loop shows the layers all that it has to show. If one round is edited in a way that
shows them nothing new, the rounds after it wipe out the trace.
"""

from collections.abc import Callable
from random import Random

from uhaverify.automata.reachable import GONE, live_table
from uhaverify.automata.words import told_apart
from uhaverify.languages.views import Views
from uhaverify.models.attention import HeadScheme
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word

_WALKS = (8, 16, 32, 64, 128)
_LOOPS = 500
_EDITS_PER_LOOP = 12
_LONGEST_CUT = 8


def pumped_words(automaton: Automaton, scheme: HeadScheme, layers: int) -> tuple[Word, Word] | None:
    """Two confused words, found by editing random loops. None proves nothing."""
    rng, live = Random(0), live_table(automaton)
    for _ in range(_LOOPS):
        views = Views(scheme, layers)

        def confused(parts: list[Word], views: Views = views) -> bool:
            words = _spelt(parts)
            return len(set(map(automaton.accepts, words))) == 2 and views.confuse(words)

        way, loop = _lasso(automaton, live, rng)
        before, after = way + loop * layers, loop * layers
        state = automaton.after(automaton.start, way)
        for _ in range(_EDITS_PER_LOOP if loop else 0):
            at = rng.randrange(len(loop))
            inserted = tuple(rng.choices(automaton.alphabet, k=rng.randint(0, 2)))
            edited = loop[:at] + inserted + loop[at + rng.randint(0, 2) :]
            z = told_apart(automaton, state, automaton.after(state, edited + after), False)
            if z is not None and confused(parts := [before, loop, edited, after + z]):
                return _spelt(_shortened(parts, confused))
    return None


def _lasso(automaton: Automaton, live: list[list[int]], rng: Random) -> tuple[Word, Word]:
    """A word, and a loop after it, that avoid the absorbing states."""
    bias = [rng.random() for _ in automaton.alphabet]
    states, word = [automaton.start], []
    for _ in range(rng.choice(_WALKS)):
        if moves := [k for k, target in enumerate(live[states[-1]]) if target != GONE]:
            (k,) = rng.choices(moves, [bias[k] for k in moves])
            states.append(live[states[-1]][k])
            word.append(automaton.alphabet[k])
    first = states.index(states[-1])
    return tuple(word[:first]), tuple(word[first:])


def _spelt(parts: list[Word]) -> tuple[Word, Word]:
    before, one, other, after = parts
    return before + one + after, before + other + after


def _shortened(parts: list[Word], confused: Callable[[list[Word]], bool]) -> list[Word]:
    before, one, other, after = parts
    while one and other and one[0] == other[0]:
        before, one, other = before + one[:1], one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        after, one, other = one[-1:] + after, one[:-1], other[:-1]
    parts = [before, one, other, after]
    for size in (*_WALKS[::-1], *range(_LONGEST_CUT, 0, -1), *range(_LONGEST_CUT, 0, -1)):
        for k in (3, 0):
            for at in reversed(range(0, len(parts[k]), 1 if size <= _LONGEST_CUT else size // 4)):
                cut = [*parts[:k], parts[k][:at] + parts[k][at + size :], *parts[k + 1 :]]
                parts = cut if confused(cut) else parts
    return parts
