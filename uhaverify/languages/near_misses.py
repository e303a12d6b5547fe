"""Random rejected words that are a few edits from an accepted one."""

from collections.abc import Sequence

import numpy as np

from uhaverify.automata.exploration import explore
from uhaverify.errors import LimitError
from uhaverify.languages.sampling import Words
from uhaverify.models.base import Word
from uhaverify.models.precision import Numbers

MOST_EDITS = 3
_MOST_SYMBOLS = 100
_MOST_MOVES = 10_000_000


class NearMisses:
    """Like `Words`, for the words that end in a `bad` state and are edits of one that ends `good`.

    An edit replaces, inserts or deletes a symbol. Both words are read in step, so each move writes
    one symbol of the near miss, while the other word goes on by none, one or two.
    """

    def __init__(
        self, alphabet: Sequence[str], table: Numbers, good: Numbers, bad: Numbers, longest: int
    ) -> None:
        size = len(alphabet)
        if size > _MOST_SYMBOLS:
            raise LimitError(f"near misses are drawn over at most {_MOST_SYMBOLS} symbols")
        written, other = np.divmod(np.arange(size * size), size)
        symbols = np.r_[np.arange(size), written, written, written]
        costs = np.r_[np.ones(size, int), written != other, np.ones(2 * size * size, int)]

        def moved(rows: Numbers) -> Numbers:
            source, miss, edits = rows.T
            once = table[source]
            sources = [np.repeat(source[:, None], size, 1), once[:, other]]
            sources += [table[once[:, other], written], table[once[:, written], other]]
            edits = edits[:, None] + costs
            after = np.stack([np.hstack(sources), table[miss][:, symbols], edits], axis=2)
            return np.where(edits[..., None] > MOST_EDITS, [0, 0, MOST_EDITS + 1], after)

        rows, moves = explore(np.zeros(3, int), moved, _MOST_MOVES // len(symbols))
        ends, names = good[rows[:, 0]] & bad[rows[:, 1]], [alphabet[k] for k in symbols.tolist()]
        self._by_edits = [
            Words(names, moves, 0, np.flatnonzero(ends & (rows[:, 2] == edits)).tolist(), longest)
            for edits in range(1, MOST_EDITS + 1)
        ]

    def lengths(self, shortest: int) -> set[int]:
        return set().union(*(words.lengths(shortest) for words in self._by_edits))

    def drawn(self, lengths: Sequence[int], rng: np.random.Generator) -> list[Word]:
        """Each number of edits that a length allows is as likely as any other."""
        possible = np.array([np.isin(lengths, list(x.lengths(0))) for x in self._by_edits])
        chosen = (possible * (1 + rng.random(possible.shape))).argmax(axis=0)
        return [
            word
            for k, words in enumerate(self._by_edits)
            for word in words.drawn(np.array(lengths, int)[chosen == k].tolist(), rng)
        ]
