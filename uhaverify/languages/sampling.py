"""Random words of a language: every word of the wanted length is as likely as any other."""

from collections.abc import Collection, Sequence

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.base import Word
from uhaverify.models.precision import Numbers

MAX_CELLS = 100_000_000
_SHARE = 1 << 20


class Words:
    """The words of up to `longest` symbols that lead from `start` to one of the `goals`.

    The counts are kept as logarithms, since they pass any float within a few thousand symbols.
    """

    def __init__(
        self,
        alphabet: Sequence[str],
        table: Numbers,
        start: int,
        goals: Collection[int],
        longest: int,
    ) -> None:
        if len(table) * (longest + 1) > MAX_CELLS:
            raise LimitError(f"the states times the greatest length are over {MAX_CELLS:,}")
        self._alphabet, self._table, self._start = np.array(alphabet, object), table, start
        self._counts = np.full((longest + 1, len(table)), -np.inf)
        self._counts[0, list(goals)] = 0
        for length in range(longest):
            self._counts[length + 1] = np.logaddexp.reduce(self._counts[length][table], axis=1)

    def lengths(self, shortest: int) -> set[int]:
        """The lengths, from `shortest` on, at which there is such a word."""
        found = np.flatnonzero(self._counts[:, self._start] > -np.inf)
        return set(found[found >= shortest].tolist())

    def drawn(self, lengths: Sequence[int], rng: np.random.Generator) -> list[Word]:
        size = max(1, _SHARE // len(self._alphabet))
        shares = (np.array(lengths[k : k + size]) for k in range(0, len(lengths), size))
        return [word for share in shares for word in self._drawn(share, rng)]

    def _drawn(self, lengths: Numbers, rng: np.random.Generator) -> list[Word]:
        longest = int(lengths.max())
        states = np.full(len(lengths), self._start)
        codes = np.zeros((len(lengths), longest), np.min_scalar_type(len(self._alphabet)))
        for left in range(longest, 0, -1):  # All words end together.
            going = np.flatnonzero(lengths >= left)
            targets = self._table[states[going]]
            logarithms = self._counts[left - 1][targets] - self._counts[left][states[going], None]
            sums = np.exp(logarithms).cumsum(axis=1)
            chosen = (sums > rng.random((len(going), 1)) * sums[:, -1:]).argmax(axis=1)
            codes[going, longest - left] = chosen
            states[going] = targets[np.arange(len(going)), chosen]
        rows = zip(codes, lengths.tolist(), strict=True)
        return [tuple(self._alphabet[row[longest - length :]]) for row, length in rows]
