"""The classes of the paper's table. Each test returns the certificate of a "no", or None."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np

from uhaverify.automata.cycle import Counter, Cycle
from uhaverify.automata.exploration import Rows, reversal
from uhaverify.automata.monoid import Monoid, settled
from uhaverify.automata.partial_order import cycle
from uhaverify.automata.words import access_word, telling_word
from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word
from uhaverify.translations.reset_cascade import counter_at, reset_cascade

_SMALL_REVERSAL = 3000
_PROBES = 40


class Stutter(NamedTuple):
    """After `u`, it matters to `z` whether the symbol `a` stands once or twice."""

    u: Word
    a: str
    z: Word

    def confused(self, layers: int) -> tuple[Word, Word]:
        """Two words, just one in the language, that models whose masks include i answer alike."""
        return (*self.u, self.a, *self.z), (*self.u, self.a, self.a, *self.z)


class MirroredCycle(Cycle):
    """A cycle of the reversed language."""

    def confused(self, layers: int) -> tuple[Word, Word]:
        """Two words that this many rightmost layers under i<j, read at `start`, answer alike."""
        one, other = super().confused(layers)
        return one[::-1], other[::-1]


Certificate = Cycle | Counter | Stutter


def stutter(automaton: Automaton) -> Stutter | None:
    table = automaton.next
    for state, row in enumerate(table):
        for k, once in enumerate(row):
            if (twice := table[once][k]) != once:
                z = telling_word(automaton, once, twice)
                return Stutter(access_word(automaton, state), automaton.alphabet[k], z)
    return None


def counter(automaton: Automaton, monoid: Monoid | None = None) -> Counter | None:
    """Evidence that the language is not star-free, or None. Passing its monoid is faster."""
    if monoid is not None:
        power, moves = settled(monoid.elements)
        if not moves.any():
            return None
        element, state = divmod(int(moves.argmax()), moves.shape[1])
        return counter_at(automaton, int(power[element, state]), monoid.word(element))
    found = probed_counter(automaton) or reset_cascade(automaton)
    return found if isinstance(found, Counter) else None


def probed_counter(automaton: Automaton) -> Counter | None:
    """A counter among a few seeded words. This is quick, but None proves nothing."""
    for word, suffixes in _probes(automaton):
        power, moves = settled(suffixes[-1][None])
        if moves.any():
            return counter_at(automaton, int(power[moves][0]), word)
    return None


def mirrored_cycle(automaton: Automaton, counting: Counter | None = None) -> MirroredCycle | None:
    """Evidence that it is not L-trivial, or None. The reversal can be huge, so it comes last."""
    if counting:
        u, v, z = (word[::-1] for word in (counting.u, counting.v, counting.z))
        return MirroredCycle(z, v, v * (counting.period - 1), u)
    with suppress(LimitError):
        return _mirrored(cycle(reversal(automaton, _SMALL_REVERSAL)))
    return _probed_cycle(automaton) or _mirrored(cycle(reversal(automaton)))


def _mirrored(found: Cycle | None) -> MirroredCycle | None:
    return found and MirroredCycle(*found)


def _probed_cycle(automaton: Automaton) -> MirroredCycle | None:
    """A seeded word x with a suffix that matters before a high power of x, as a cycle; or None."""
    for x, suffixes in _probes(automaton):
        (power,), moves = settled(suffixes[-1][None])
        if moves.any():
            return mirrored_cycle(automaton, counter_at(automaton, int(power[moves[0]][0]), x))
        for length, suffix in enumerate(suffixes, 1):
            if (differs := power[suffix] != power).any():
                p = state = int(differs.argmax())
                q, rounds = int(suffix[p]), 0
                while (p, q) != (power[p], power[q]):
                    p, q, rounds = int(suffixes[-1][p]), int(suffixes[-1][q]), rounds + 1
                u = x * rounds + telling_word(automaton, p, q)
                parts = u, x[-length:], x[:-length], access_word(automaton, state)
                return MirroredCycle(*(part[::-1] for part in parts))
    return None


def _probes(automaton: Automaton) -> Iterator[tuple[Word, list[Rows]]]:
    """Seeded words, each with the action on the states of its suffixes, shortest first."""
    rng, letters = Random(0), np.array(automaton.next).T
    for number in range(_PROBES):
        codes = rng.choices(range(len(letters)), k=1 + number // 4)
        suffixes = accumulate((letters[k] for k in reversed(codes)), lambda rest, a: rest[a])
        yield tuple(automaton.alphabet[k] for k in codes), list(suffixes)
