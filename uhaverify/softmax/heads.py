"""Soft attention for the fast evaluator, with a bound on how far any other kernel can be off."""

from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.softmax.balls import Ball, applied, times
from uhaverify.softmax.chunks import Chunk
from uhaverify.softmax.network import BoundedHead, Operand, length, spectral

_SUMMED = 4
"""Rows of a head's memory after its keys and values: see `FastHead.remember`."""
_GREATEST = 3
"""Rows after those, of which only the greatest matters."""
_LEAST_TOTAL = 1e-10
"""Of weights. Underflow then takes under 1e-35 a term from a mean, which the roundings cover."""
_MOST_PAIRS = 4
"""For each position. With more, sharing them is slower than giving each prefix its own keys."""


class Pairs(NamedTuple):
    """The distinct tokens at each position of some prefixes, which settle the first layer's keys.

    Pair k stands at `columns[k]` of the prefix `rows[k]`. `taken[prefix, k]` is 1 or 0.
    """

    rows: Numbers
    columns: Numbers
    taken: Numbers

    @classmethod
    def of(cls, tokens: Numbers, nodes: int) -> Pairs | None:
        """None if there are too many to be of use to so many nodes."""
        count, size = tokens.shape
        holders = np.full((size, int(tokens.max()) + 1), -1)
        holders[np.arange(size), tokens.astype(int)] = np.arange(count)[:, None]
        columns, kinds = np.nonzero(holders >= 0)
        if len(columns) > _MOST_PAIRS * (size + nodes):
            return None
        taken = tokens[:, columns] == kinds.astype(tokens.dtype)
        return cls(holders[columns, kinds], columns, taken.astype(tokens.dtype, order="C"))


class FastHead:
    """If the logarithms of the weights move by d, the mean moves by the covariance of d and the
    values. That is at most the product of their deviations, which are cheap to carry along."""

    def __init__(self, attention: BoundedHead) -> None:
        self.attention = attention
        self._keys, self._values = len(attention.key.matrix), len(attention.value.matrix)
        self.rows = self._keys + self._values + _SUMMED + _GREATEST
        self._key_metric, self._query_metric = (
            self._metric(linear.matrix.T, linear.gain if attention.head.rotary else None)
            for linear in (attention.query, attention.key)
        )
        self._value_metric = self._metric(attention.out.matrix, None)
        self._key_gain, self._value_gain = (
            spectral(abs(metric)) for metric in (self._key_metric, self._value_metric)
        )
        self._query_gain = spectral(abs(self._query_metric))

    @staticmethod
    def _metric(matrix: Numbers, gain: float | None) -> Numbers:
        """A square matrix that stretches each vector as far. After a turn, only `gain` is known."""
        if gain is not None:
            return np.asarray(gain * np.eye(matrix.shape[1]), matrix.dtype)
        return np.asarray(np.linalg.qr(matrix.astype(np.float64), "r"), matrix.dtype)

    def remember(self, y: Ball, positions: Numbers, into: Numbers) -> None:
        """Keys, values, the numbers to average (1 and three squares), and three sizes."""
        attention = self.attention
        keys = attention.turned(applied(attention.key, y.centre), positions, 0)
        values = applied(attention.value, y.centre)
        into[: self._keys], into[self._keys : self._keys + self._values] = keys, values
        rest = into[self._keys + self._values :]
        rest[0], rest[3] = 1, y.radius**2
        rest[1] = length(times(self._key_metric, keys), 0) ** 2
        rest[2] = length(times(self._value_metric, values), 0) ** 2
        rest[4], rest[5], rest[6] = length(keys, 0), length(values, 0), y.size

    def fetched(
        self,
        y: Ball,
        own: Numbers,
        earlier: Numbers | None,
        chunk: Chunk,
        nodes: slice,
        pairs: Pairs | None,
    ) -> tuple[Numbers, Numbers]:
        """A centre and a radius. With `pairs`, the nodes are the same after every prefix."""
        attention, positions = self.attention, chunk.positions
        sees_prefix, visible = chunk.sees(attention.head.mask)
        earlier, visible = earlier if sees_prefix else None, visible[nodes]
        queries = attention.turned(applied(attention.query, y.centre), positions[nodes], 0)
        own, means = own.swapaxes(0, 1), None
        if pairs and earlier is not None:
            keys = np.ascontiguousarray(earlier[pairs.rows, :, pairs.columns].T)
            memory = np.hstack([keys, own[0]])[None]
            means = self._shared_means(queries, memory, visible, pairs.taken)
        if means is None:
            memory = own if earlier is None else np.concatenate([earlier, own], axis=2)
            means = self._means(queries, memory, visible)
        keys, values = means[: self._keys], means[self._keys : -_SUMMED]
        _, key_square, value_square, radius_square = means[-_SUMMED:]
        before = 0 if earlier is None else earlier.shape[2]
        count = before + int(visible.sum(axis=1).max(initial=0))
        greatest = memory[:, -_GREATEST - 1 :].max(axis=2).T[..., None]
        widest, (key, value, read) = np.sqrt(greatest[0]), greatest[1:]
        terms = before + visible.shape[1]
        cancelling = attention.roundoff.of(4 * (terms + self._keys + self._values + 8))

        def deviation(metric: Numbers, mean: Numbers, square: Numbers, bound: Numbers) -> Numbers:
            variance = square - length(times(metric, mean), 0) ** 2
            return np.asarray(np.sqrt(np.maximum(variance, 0) + cancelling * bound**2))

        query = length(queries, 0)
        sides = Operand(query, y.size, y.radius), Operand(key, read, widest)
        unsteered = attention.weight_error(*sides, key, int(positions.max()), count)
        by_key = (
            length(times(self._query_metric, queries), 0) + cancelling * self._query_gain * query
        )
        key_reach, typical = self._key_gain * key, np.sqrt(radius_square)
        worst = y.radius * key_reach + by_key * widest + unsteered
        spread = y.radius * deviation(self._key_metric, keys, key_square, key_reach)
        spread += by_key * typical + unsteered
        value_spread = deviation(self._value_metric, values, value_square, self._value_gain * value)
        # No weight grows by more than this, anywhere between ours and the other kernel's.
        growth = np.exp(2 * worst)
        radius = (
            growth * spread * value_spread
            + attention.value_gain * np.sqrt(growth) * typical
            + attention.value_error(Operand(value, read, widest), count)
        )
        return times(attention.out.matrix, values), radius

    def _weights(self, queries: Numbers, memory: Numbers, visible: Numbers) -> Numbers:
        """[key, prefix, query], with 1 for the best score. `visible` is about the last keys."""
        scores = np.empty((memory.shape[2], len(memory), queries.shape[2]), queries.dtype)
        keys = memory[:, : self._keys].swapaxes(1, 2)
        np.matmul(keys, queries.swapaxes(0, 1), out=scores.swapaxes(0, 1))
        hidden = np.log(visible.T, dtype=scores.dtype, order="C")
        scores[len(scores) - len(hidden) :] += hidden[:, None]
        scores -= scores.max(axis=0, initial=-1e30)
        return np.asarray(np.exp(scores, out=scores))

    def _means(self, queries: Numbers, memory: Numbers, visible: Numbers) -> Numbers:
        """Of each row of the memory, by softmax; zeros for a query that sees nothing."""
        weights = self._weights(queries, memory, visible)
        sums = np.empty((self.rows - _GREATEST, *weights.shape[1:]), queries.dtype)
        np.matmul(memory[:, :-_GREATEST], weights.swapaxes(0, 1), out=sums.swapaxes(0, 1))
        sums /= np.maximum(sums[-_SUMMED], 0.5)
        return sums

    def _shared_means(
        self, queries: Numbers, memory: Numbers, visible: Numbers, taken: Numbers
    ) -> Numbers | None:
        """The same from one memory of all pairs and nodes, so that each weight is computed once.

        A pair that a prefix has not taken adds an exact 0, so its sums round as before. The best
        score may be another prefix's. The bound covers taking that off, since its sizes are the
        greatest in this memory. But the weights may then be so small that they underflow: None.
        """
        weights, rows = self._weights(queries, memory, visible)[:, 0], memory[0, :-_GREATEST]
        count = taken.shape[1]
        earlier = np.multiply(rows[:, None, :count], taken, order="C").reshape(-1, count)
        sums = (earlier @ weights[:count]).reshape(len(rows), len(taken), -1)
        sums += (rows[:, count:] @ weights[count:])[:, None]
        if not (totals := sums[-_SUMMED].copy()).min() >= _LEAST_TOTAL:
            return None
        sums /= totals
        return np.asarray(sums)
