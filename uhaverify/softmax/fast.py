"""Extends prefixes with fast matrix products, and bounds how far any other kernel can be off.

Invariant: beside each activation stands a distance within which every float32 kernel's lies.
Activations are indexed by coordinate, prefix and node, so that numpy's inner loops are long.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.attention import Pooling
from uhaverify.models.precision import Numbers, quietly
from uhaverify.models.transformer import Transformer
from uhaverify.softmax.chunks import Chunk, Extension
from uhaverify.softmax.network import (
    TINY,
    Attention,
    Dense,
    Linear,
    Network,
    Normaliser,
    Operand,
    Roundoff,
    length,
    spectral,
)

_STEP = 2.0**-6
_SUMMED = 4
"""Rows of a head's memory after its keys and values: see `_Head.remember`."""
_GREATEST = 3
"""Rows after those, of which only the greatest matters."""


class _Ball(NamedTuple):
    centre: Numbers
    radius: Numbers

    @property
    def size(self) -> Numbers:
        return np.asarray(length(self.centre, 0) + self.radius)

    def at(self, nodes: slice) -> "_Ball":
        return _Ball(np.ascontiguousarray(self.centre[..., nodes]), self.radius[..., nodes])


class FastEvaluator:
    """Raises `LimitError` unless the model has float32 and soft attention alone.

    A `careful` one takes longer, for a smaller error.
    """

    def __init__(self, model: Transformer, dtype: type = np.float32, careful: bool = False) -> None:
        self.careful = careful
        if any(head.side is not Pooling.SOFT for head in model.heads):
            raise LimitError("rounding can change what a hard or average head picks")
        self.model, self.network = model, Network(model, Roundoff(dtype))
        self._heads = [list(map(_Head, level.heads)) for level in self.network.levels]
        output = self.network.output
        self._logit_gain = float(length(output.matrix).max())

    @quietly
    def extend(self, memory: Numbers | None, chunk: Chunk) -> Extension:
        network, roundoff = self.network, self.network.roundoff
        # One addition has one result in every kernel, so the embedding is exact. The radius keeps
        # every size above those whose squares underflow.
        embedded = np.moveaxis(self.model.embedded(chunk.tokens, chunk.positions), 2, 0)
        centre: Numbers = np.array(embedded, roundoff.dtype, order="C")
        x, used = _Ball(centre, np.full_like(centre[0], TINY)), 0
        rows = sum(head.rows for heads in self._heads for head in heads)
        seen = slice(chunk.seen)
        kept: Numbers = np.empty((rows, *chunk.tokens[:, seen].shape), roundoff.dtype)
        for depth, (level, heads) in enumerate(zip(network.levels, self._heads, strict=True), 1):
            nodes = chunk.asked if depth == len(network.levels) else slice(None)
            y = _normalised(level.before, x)
            x, asking, y = x.at(nodes), y.at(nodes), y.at(seen)
            size, asking_size = y.size, asking.size
            centre = x.centre + level.bias.astype(roundoff.dtype)[:, None, None]
            radius = x.radius + level.sum_error * x.size + level.bias_rounding
            for head in heads:
                own, used = slice(used, used + head.rows), used + head.rows
                head.remember(y, size, chunk.positions[seen], kept[own])
                earlier = None if memory is None else memory[:, own]
                fetched = head.fetched(asking, asking_size, kept[own], earlier, chunk, nodes)
                centre += fetched.centre
                radius += fetched.radius
            x = self._settled(level.after, _Ball(centre, radius))
            x = self._dense(level.dense, x) if level.dense else x
        y = _normalised(network.norm, x if network.levels else x.at(chunk.asked))
        output = network.output
        terms = self._logit_gain * y.size + float(output.offset_sizes.max())
        error = self._logit_gain * y.radius + output.error * terms + TINY
        logits = np.moveaxis(_applied(output, y.centre), 0, 2)
        return Extension(kept.swapaxes(0, 1), logits, error)

    def _dense(self, dense: Dense, x: _Ball) -> _Ball:
        y, curve = _normalised(dense.before, x), dense.curve
        size, steepest = y.size, curve.slopes[1]
        inputs = _applied(dense.first, y.centre)
        hidden, slip = curve.of(inputs), dense.first.rounding(size)
        moved = dense.first.gain * y.radius + slip
        local = dense.curve_error * (length(inputs, 0) + moved) + curve.offset * len(inputs) ** 0.5
        off = steepest * moved + local
        if dense.gate is None:
            gain = (
                self._local_gain(dense, inputs, hidden, y.radius, slip)
                if self.careful
                else dense.gain
            )
            radius = gain * y.radius + dense.second.gain * (steepest * slip + local)
        else:
            gates = _applied(dense.gate, y.centre)
            gate_off = dense.gate.gain * y.radius + dense.gate.rounding(size)
            off = (
                off * (abs(gates).max(0, initial=0) + gate_off)
                + abs(hidden).max(0, initial=0) * gate_off
            )
            hidden *= gates
            off += self.network.roundoff.of(1) * (length(hidden, 0) + off)
            radius = dense.second.gain * off
        radius += dense.second.rounding(length(hidden, 0) + off)
        radius += x.radius + self.network.roundoff.of(2) * x.size
        return self._settled(dense.after, _Ball(x.centre + _applied(dense.second, hidden), radius))

    def _local_gain(
        self, dense: Dense, inputs: Numbers, hidden: Numbers, radius: Numbers, slip: Numbers
    ) -> Numbers:
        """The block's gain near these inputs, from the slopes of its units over a short step."""
        curve, roundoff = dense.curve, self.network.roundoff
        slopes = (curve.of(inputs + _STEP) - hidden) / _STEP
        largest = abs(inputs).max(0, initial=0) + 1
        reach = float(length(dense.first.matrix).max(initial=0)) * radius + slip + _STEP
        if np.isfinite(curve.bend):
            bent = curve.bend * reach
        else:  # Only a unit that may cross its kink changes its slope.
            bent = abs(inputs).min(0, initial=np.inf) <= reach
        bent = (
            bent
            + 4 * (dense.curve_error * largest + roundoff.of(2) * largest + curve.offset) / _STEP
        )
        squares = np.einsum("i...,i...->...", slopes, _times(dense.slope_form, slopes))
        cancelling = roundoff.of(2 * len(slopes) + 8) * 2 * dense.slope_form_size
        local = np.sqrt(np.maximum(squares, 0) + cancelling) + bent * dense.gain_per_slope
        return np.asarray(np.fmin(local, dense.gain))

    def _settled(self, norm: Normaliser | None, x: _Ball) -> _Ball:
        """Through a norm that follows a block, with its weight and bias."""
        if norm is None:
            return x
        y, gain = _normalised(norm, x), float(abs(norm.weight).max())
        weight, bias = (v.astype(x.centre.dtype)[:, None, None] for v in (norm.weight, norm.bias))
        rounding = self.network.roundoff.of(2) * (gain * y.size + float(length(norm.bias)))
        return _Ball(y.centre * weight + bias, gain * y.radius + rounding + TINY)


def _times(matrix: Numbers, x: Numbers) -> Numbers:
    return (matrix @ x.reshape(len(x), x.shape[1] * x.shape[2])).reshape(len(matrix), *x.shape[1:])


def _applied(linear: Linear, x: Numbers) -> Numbers:
    result = _times(linear.matrix, x)
    result += linear.bias[:, None, None]
    return result


def _normalised(norm: Normaliser | None, x: _Ball) -> _Ball:
    """The map's derivative is at most 1 / spread, and a spread moves by at most radius / root."""
    if norm is None:
        return x
    mean = x.centre.mean(0) if norm.centres else np.zeros_like(x.radius)
    centred = x.centre - mean
    spread = np.sqrt(length(centred, 0) ** 2 / len(centred) + norm.eps)
    centred /= spread
    # `rounding` is finite only if our own mean and spread are within a hundredth of the spread.
    slack = x.radius / norm.root + 0.01 * spread
    least = spread - slack
    return _Ball(centred, x.radius / least + norm.rounding(abs(mean) + slack, least))


class _Head:
    """If the logarithms of the weights move by d, the mean moves by the covariance of d and the
    values. That is at most the product of their deviations, which are cheap to carry along."""

    def __init__(self, attention: Attention) -> None:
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

    def remember(self, y: _Ball, size: Numbers, positions: Numbers, into: Numbers) -> None:
        """Keys, values, the numbers to average (1 and three squares), and three sizes."""
        attention = self.attention
        keys = attention.turned(_applied(attention.key, y.centre), positions, 0)
        values = _applied(attention.value, y.centre)
        into[: self._keys], into[self._keys : self._keys + self._values] = keys, values
        rest = into[self._keys + self._values :]
        rest[0], rest[3] = 1, y.radius**2
        rest[1] = length(_times(self._key_metric, keys), 0) ** 2
        rest[2] = length(_times(self._value_metric, values), 0) ** 2
        rest[4], rest[5], rest[6] = length(keys, 0), length(values, 0), size

    def fetched(
        self,
        y: _Ball,
        size: Numbers,
        own: Numbers,
        earlier: Numbers | None,
        chunk: Chunk,
        nodes: slice,
    ) -> _Ball:
        attention, positions = self.attention, chunk.positions
        sees_prefix, visible = chunk.sees(attention.head.mask)
        memory = own.swapaxes(0, 1)
        if earlier is not None and sees_prefix:
            memory = np.concatenate([earlier, memory], axis=2)
        queries = attention.turned(_applied(attention.query, y.centre), positions[nodes], 0)
        means = self._means(queries, memory, visible[nodes])
        keys, values, (_, key_square, value_square, radius_square) = np.split(
            means, [self._keys, self._keys + self._values]
        )
        count = memory.shape[2] - visible.shape[1] + int(visible.sum(axis=1).max(initial=0))
        greatest = memory[:, -_GREATEST - 1 :].max(axis=2).T[..., None]
        widest, (key, value, read) = np.sqrt(greatest[0]), greatest[1:]
        cancelling = attention.roundoff.of(4 * (memory.shape[2] + self._keys + self._values + 8))

        def deviation(metric: Numbers, mean: Numbers, square: Numbers, bound: Numbers) -> Numbers:
            variance = square - length(_times(metric, mean), 0) ** 2
            return np.asarray(np.sqrt(np.maximum(variance, 0) + cancelling * bound**2))

        query = length(queries, 0)
        sides = Operand(query, size, y.radius), Operand(key, read, widest)
        unsteered = attention.weight_error(*sides, key, int(positions.max()), count)
        by_key = (
            length(_times(self._query_metric, queries), 0) + cancelling * self._query_gain * query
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
        return _Ball(_times(attention.out.matrix, values), radius)

    def _means(self, queries: Numbers, memory: Numbers, visible: Numbers) -> Numbers:
        """Of each row of the memory, by softmax; zeros for a query that sees nothing."""
        scores = np.empty((memory.shape[2], *queries.shape[1:]), queries.dtype)
        keys = memory[:, : self._keys].swapaxes(1, 2)
        np.matmul(keys, queries.swapaxes(0, 1), out=scores.swapaxes(0, 1))
        hidden = np.log(visible.T, dtype=scores.dtype)
        scores[len(scores) - len(hidden) :] += hidden[:, None]
        scores -= scores.max(axis=0, initial=-1e30)
        np.exp(scores, out=scores)
        sums = np.empty((self.rows - _GREATEST, *queries.shape[1:]), queries.dtype)
        np.matmul(memory[:, :-_GREATEST], scores.swapaxes(0, 1), out=sums.swapaxes(0, 1))
        sums /= np.maximum(sums[-_SUMMED], 0.5)
        return sums
