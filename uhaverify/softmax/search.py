"""Looks for words on which a transformer fails, where uniformly random words would miss them.

Softmax fails by dilution and on rare statistics. So the search tries pumped words, paths with
skewed preferences, and edits of the words that came closest, at each scale of length in turn. It
proves nothing, and the plain evaluators confirm whatever it finds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, product

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.models.precision import Numbers
from uhaverify.softmax.reader import Reader
from uhaverify.softmax.task import Task

Codes = tuple[int, ...]

_ANY = -1
"""In a wish for a word: any symbol will do here."""
_USUAL_LENGTH = 2048
_GREATEST_LENGTH = 16384
_WORK_AT_ONCE = 1e7
"""Work is an estimate in nanoseconds, so that a seed gives the same words on every machine."""
_WORK_TO_GROW = 1e10
_FIRST_PUMPS = 12
_MOST_AT_ONCE = 128
_CLOSEST = 8
_MOST_CELLS = 200_000_000


@dataclass
class _Scale:
    """The search among words of about one length."""

    pumps: Iterator[tuple[Codes, Codes]]
    work: float = 0
    rounds: int = 0
    closest: list[tuple[float, Codes]] = field(default_factory=list)


class Search:
    """Iterate for failures. With `shortening`, each is shorter than the one before."""

    def __init__(self, task: Task, seed: int = 0, shortening: bool = True) -> None:
        self.task, self.reader, self.shortening = task, Reader(task), shortening
        self._rng, self._longest = np.random.default_rng(seed), task.longest
        self._ceiling = max(_USUAL_LENGTH, task.shortest + task.shortest // 8)
        self._scales: dict[int, _Scale] = {}
        self._found: set[Codes] = set()
        # [symbols left, state]: whether so many can end in an asked state. The last is for `GONE`.
        self._can_end = [np.r_[task.asked, False]]

    def __iter__(self) -> Iterator[Codes]:
        while lengths := self._lengths():
            length = min(lengths, key=lambda length: self._scale(length).work)
            yield from self._round(length, self._scale(length))
            if (
                sum(scale.work for scale in self._scales.values()) * _USUAL_LENGTH
                > _WORK_TO_GROW * self._ceiling
            ):
                self._ceiling = max(self._ceiling, min(2 * self._ceiling, _GREATEST_LENGTH))

    def _scale(self, length: int) -> _Scale:
        size = (length - 1).bit_length()
        if size not in self._scales:
            least = min((scale.work for scale in self._scales.values()), default=0)
            self._scales[size] = _Scale(self._pumps(), least * (size > 11))
        return self._scales[size]

    def _lengths(self) -> list[int]:
        """For each scale, one at which the task has a word."""
        task, longest = (
            self.task,
            min(self._longest, self._ceiling, _MOST_CELLS // len(self.task.next)),
        )
        while len(self._can_end) <= longest:
            self._can_end.append(np.r_[self._can_end[-1][task.next].any(axis=1), False])
        possible = np.flatnonzero([row[0] for row in self._can_end[: longest + 1]])
        possible = possible[possible >= max(1, task.shortest)]
        sizes = np.maximum(4, np.ceil(np.log2(possible)))
        # One word answers for all its prefixes only if the model reads in order.
        greatest = self.reader.shares_prefixes and self._rng.random() < 0.7
        groups = (possible[sizes == size] for size in np.unique(sizes))
        return [int(group.max() if greatest else self._rng.choice(group)) for group in groups]

    def _round(self, length: int, scale: _Scale) -> Iterator[Codes]:
        each = 3e4 + (20 if self.reader.is_exact else 1) * sum(
            length * (model.weights / 8 + 1000 + 6 * length * len(model.heads))
            for model in self.task.models
        )
        number = int(np.clip(_WORK_AT_ONCE // each, 1, _MOST_AT_ONCE))
        # Pumped words come first, since the simplest few find most failures by dilution. The
        # longest stand for the others, if they answer for their prefixes.
        is_longest = 2 * length > min(self._longest, self._ceiling)
        first = scale.rounds < _FIRST_PUMPS and (is_longest or not self.reader.shares_prefixes)
        kinds = [self._pumped] if first else [self._pumped, self._skewed, self._edited]
        wishes = np.full((number, length), _ANY)
        for row in wishes:
            wish = kinds[scale.rounds % len(kinds)](scale, length)[:length]
            row[: len(wish)] = wish
            scale.rounds += 1
        scale.work += (each * number + 4e4 * length + 3e6) / (8 if first else 1)
        return self._judged(self._paths(wishes), scale)

    def _pumps(self) -> Iterator[tuple[Codes, Codes]]:
        """Pairs u, v for the words u v v v …, the simplest first."""
        symbols = range(self.task.next.shape[1])
        for size in count(1):
            for cut, word in product(
                range(min(size, 6))[::-1], product(symbols, repeat=min(size, 6))
            ):
                u, v = word[:cut], word[cut:]
                if u[-1:] != v[-1:] and (len(v) == 1 or len(set(v)) > 1):
                    yield u, v

    def _pumped(self, scale: _Scale, length: int) -> Codes:
        u, v = next(scale.pumps)
        tail = int(self._rng.choice([0, 1, 2, 3, 6])) * (scale.rounds > _FIRST_PUMPS)
        return (u + v * length)[: length - tail]

    def _skewed(self, scale: _Scale, length: int) -> Codes:
        return ()

    def _edited(self, scale: _Scale, length: int) -> Codes:
        if not scale.closest:
            return ()
        rng = self._rng
        word = scale.closest[int(len(scale.closest) * rng.random() ** 2)][1]
        for _ in range(rng.geometric(0.5)):
            at, size = int(rng.integers(len(word) + 1)), int((len(word) + 1) ** rng.random() ** 2)
            source = int(rng.integers(len(word) + 1))
            new = (), word[source : source + size], word[source : source + 1] * size, (_ANY,) * size
            word = word[:at] + new[rng.integers(4)] + word[at + size * int(rng.random() < 0.7) :]
        return word

    def _paths(self, wishes: Numbers) -> Numbers:
        """Words that end in an asked state, and follow the wishes as far as that allows.

        Elsewhere each word has its own preferences in each state, which may change halfway.
        """
        rng, table, (number, length) = self._rng, self.task.next, wishes.shape
        rows, kinds = np.arange(number), min(len(table), 64)
        skews = rng.choice([1, 3, 3, 8], (number, 1, 1, 1))
        preferences = rng.random((number, 2, kinds, table.shape[1])) ** skews + 1e-30
        change, chance = rng.integers(2 * length, size=number), rng.random((length, number, 1))
        words, states = np.empty_like(wishes), np.zeros(number, int)
        for k, wish in enumerate(wishes.T):
            open_ = self._can_end[length - k - 1][table[states]]
            if (granted := open_[rows, wish] & (wish != _ANY)).all():
                words[:, k] = wish
            else:
                sums = (preferences[rows, (k > change) * 1, states % kinds] * open_).cumsum(axis=1)
                words[:, k] = np.where(
                    granted, wish, (sums > chance[k] * sums[:, -1:]).argmax(axis=1)
                )
            states = table[states, words[:, k]]
        assert GONE not in states
        return words

    def _judged(self, words: Numbers, scale: _Scale) -> Iterator[Codes]:
        task, reader = self.task, self.reader
        margins, _, right = reader.along(words) if reader.shares_prefixes else reader.last(words)
        lengths = np.arange(words.shape[1] + 1)[-margins.shape[1] :]
        asked = task.asked[task.states(words)[:, lengths]] & (lengths >= task.shortest)
        margins = np.where(asked, margins, np.inf)
        ends = lengths[margins.argmin(axis=1)].tolist()
        closest = {word: margin for margin, word in scale.closest if len(word) <= self._longest}
        for word, end, margin in zip(
            words.tolist(), ends, margins.min(axis=1).tolist(), strict=True
        ):
            closest[tuple(word[:end])] = margin
        scale.closest = sorted((margin, word) for word, margin in closest.items())[:_CLOSEST]
        failing = asked & ~right & (margins <= 0)
        candidates = [
            tuple(words[row, : lengths[at[k]]].tolist())
            for row in np.flatnonzero(failing.any(axis=1))
            # The first failures on a path may be so narrow that the stated arithmetic avoids them.
            for at in [np.flatnonzero(failing[row])]
            for k in sorted({min(skipped, len(at) - 1) for skipped in (0, 1, 4, 16, 64)})
        ]
        for word in sorted(set(candidates) - self._found, key=lambda word: (len(word), word)):
            if len(word) <= self._longest and task.refutes([word])[0]:
                self._found.add(word)
                yield word
                if self.shortening:
                    self._longest = len(word) - 1
                    # Edits of it, cut short, are the best candidates for a shorter one.
                    self._scale(max(1, len(word) - 1)).closest = [(0.0, word)]
