"""All that a head must remember of the positions before it, or after it.

A hard head needs only the activation that each query would pick, and a pooling head only its sums.
A leftmost pick yields only to a higher score, and a sum of terms with one sign moves one way, so
neither ever returns to an earlier state.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from uhaverify.automata.exploration import Rows, explore
from uhaverify.automata.minimise import quotient
from uhaverify.errors import LimitError
from uhaverify.lowering.discrete.variables import number_rows
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.precision import Numbers, Precision
from uhaverify.models.transformer import Head

NOTHING = -1
_MAX_ENTRIES = 50_000_000
_MAX_SUMS = 200_000
_TOO_MANY_SUMS = "the sums of a pooling head take too many values"


class Memory(ABC):
    """What one head keeps of the keys so far: a number for each query, at first `NOTHING`."""

    values: Numbers
    queries: int
    largest: int

    def __init__(self, precision: Precision, head: Head, x: Numbers, asking: Numbers) -> None:
        if len(asking) * len(x) > _MAX_ENTRIES:
            raise LimitError("a layer has too many activations to tabulate")
        self.head = head
        self.scores = head.scores(
            precision, head.queries(precision, x[asking]), head.keys(precision, x)
        )
        self.query = np.zeros(len(x), dtype=np.int64)

    @abstractmethod
    def updated(self, old: Rows, key: Numbers, query: Numbers) -> Rows:
        """What is kept for `query` once the activation `key` is seen too."""

    @abstractmethod
    def preceded(self, later: Rows, key: Numbers, query: Numbers) -> Rows:
        """What is kept of a suffix, at first `NOTHING`, once `key` is put before it."""

    @abstractmethod
    def joined(self, kept: Rows, later: Rows, query: Numbers) -> Numbers:
        """The rows of `values` for the keys that `kept` has seen, and then such a suffix."""


class PickMemory(Memory):
    """The pick, as rank of score * number of values + value."""

    def __init__(self, precision: Precision, head: Head, x: Numbers, asking: Numbers) -> None:
        super().__init__(precision, head, x, asking)
        values, value = number_rows(head.values(precision, x))
        undefined = np.isnan(self.scores)
        spare = np.zeros_like(values[:1])
        self.values = np.vstack([values, *([spare + np.nan] if undefined.any() else []), spare])
        self.count = len(self.values) - 1
        ranks = np.array([np.unique(row, return_inverse=True)[1] for row in self.scores])
        offers, self.query[asking] = number_rows(
            ranks * self.count + np.where(undefined, len(values), value)
        )
        self.offers, self.queries, self.largest = offers.T, len(offers), int(offers.max())

    def updated(self, old: Rows, key: Numbers, query: Numbers) -> Rows:
        return self._better(old, self.offers[key, query])

    def preceded(self, later: Rows, key: Numbers, query: Numbers) -> Rows:
        return self._better(self.offers[key, query], later)

    def joined(self, kept: Rows, later: Rows, query: Numbers) -> Numbers:
        best = self._better(kept, later)
        return np.where(best == NOTHING, self.count, best % self.count)

    def _better(self, old: Rows, offer: Rows) -> Rows:
        lead = offer // self.count - old // self.count
        return np.where(lead > 0 if self.head.side is Side.LEFTMOST else lead >= 0, offer, old)


class PoolMemory(Memory):
    """The state of a minimal automaton over the keys. It has the sums for each possible best score,
    since a share depends on a best score that may be yet to come."""

    def __init__(self, precision: Precision, head: Head, x: Numbers, asking: Numbers) -> None:
        super().__init__(precision, head, x, asking)
        rows, self.query[asking] = number_rows(self.scores)
        values = head.values(precision, x)
        parts = list(self._automata(precision, rows, values))
        starts = np.cumsum([0, *(len(table) for table, _, _ in parts)])
        width = max(table.shape[1] for table, _, _ in parts)
        self.table = np.vstack(
            [
                np.pad(table + start, [(0, 0), (0, width - table.shape[1])])
                for (table, _, _), start in zip(parts, starts, strict=False)
            ]
        )
        self.kinds = np.stack([kind for _, kind, _ in parts], axis=1)  # [key, query]
        means, self.mean = number_rows(np.vstack([mean for _, _, mean in parts]))
        self.values = np.vstack([means, np.zeros_like(means[:1])])
        self.starts, self.queries = starts, len(parts)
        # Suffixes are numbered later, and can be more than the states.
        self.largest = _MAX_SUMS if head.mask.sees_after else len(self.table)

    def _automata(
        self, precision: Precision, rows: Numbers, values: Numbers
    ) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """For each query: the table, each key's column in it, and each state's mean."""
        head, room = self.head, _MAX_SUMS
        for scores in rows:
            levels, level = np.unique(scores, return_inverse=True)
            if len(levels) * values.size > _MAX_ENTRIES:
                raise LimitError("a pooling head has too many scores to tabulate")
            terms = head.terms(
                precision, head.shares(precision, scores[:, None], levels), values[:, None]
            )
            # The last entry of a level's row says that a better score has come.
            beaten = (np.arange(len(levels)) < level[:, None])[..., None]
            terms, kind = number_rows(np.concatenate([terms, beaten], 2, dtype=terms.dtype))

            def step(sums: Rows, terms: Numbers = terms) -> Rows:
                new = precision.total(sums[:, None], [terms])
                beaten = (sums[:, None, :, -1:] != 0) | (terms[..., -1:] != 0)
                return np.where(beaten, np.eye(1, new.shape[-1], new.shape[-1] - 1), new)

            sums, table = explore(np.zeros_like(terms[0]), step, room, _TOO_MANY_SUMS)
            room -= len(sums)
            best = sums[np.arange(len(sums)), (sums[..., -1] == 0).argmax(axis=1), :-1]
            means = head.mean(precision, best)
            kept, minimal = quotient(table.tolist(), number_rows(means)[1].tolist())
            yield np.array(minimal), kind, means[kept]

    def updated(self, old: Rows, key: Numbers, query: Numbers) -> Rows:
        state = np.where(old == NOTHING, self.starts[query], old)
        return np.asarray(self.table[state, self.kinds[key, query]])

    def preceded(self, later: Rows, key: Numbers, query: Numbers) -> Rows:
        starts, table, _, _ = self._suffixes
        state = np.where(later == NOTHING, starts[query], later)
        return np.asarray(table[state, self.kinds[key, query]])

    def joined(self, kept: Rows, later: Rows, query: Numbers) -> Numbers:
        so_far = np.where(kept == NOTHING, len(self.values) - 1, self.mean[kept])
        if (alone := later == NOTHING).all():
            return so_far
        _, _, offsets, means = self._suffixes
        state = np.where(kept == NOTHING, 0, kept - self.starts[query])
        entry = np.where(alone, 0, offsets[later] + state)
        return np.where(alone, so_far, means[entry])

    @cached_property
    def _suffixes(self) -> tuple[Numbers, Numbers, Numbers, Numbers]:
        """Sums are rounded from the left, so a suffix is kept as the mean that it leads each
        state to. Returns each query's start, the table, and where each suffix's means begin in
        the list of all, which comes last."""
        starts, tables, suffixes, room = [0], [], [], _MAX_SUMS
        for query in range(self.queries):
            own = slice(self.starts[query], self.starts[query + 1])
            moves = (self.table[own, : self.kinds[:, query].max() + 1] - own.start).T
            step = partial(np.take, indices=moves, axis=1)
            means, table = explore(self.mean[own].astype(np.int32), step, room, _TOO_MANY_SUMS)
            room -= len(means)
            tables.append(
                np.pad(table + starts[-1], [(0, 0), (0, self.table.shape[1] - len(moves))])
            )
            starts.append(starts[-1] + len(table))
            suffixes += list(means)
        offsets = np.cumsum([0, *map(len, suffixes[:-1])])
        return np.array(starts), np.vstack(tables), offsets, np.concatenate(suffixes)


def memory_of(precision: Precision, head: Head, x: Numbers, asking: Numbers) -> Memory:
    """The head's memory. Its keys are the activations `x`, and its queries are `x[asking]`."""
    kind = PoolMemory if isinstance(head.side, Pooling) else PickMemory
    return kind(precision, head, x, asking)
