"""Extends prefixes with fast matrix products, and bounds how far any other kernel can be off.

Its memory of a position is the token, and then the rows of each head.
"""

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.attention import Pooling
from uhaverify.models.precision import Numbers, quietly
from uhaverify.models.transformer import Transformer
from uhaverify.softmax.activations import SLOPE_ERROR
from uhaverify.softmax.balls import Ball, applied, normalised, times
from uhaverify.softmax.chunks import Chunk, Extension
from uhaverify.softmax.heads import FastHead, Pairs
from uhaverify.softmax.network import TINY, Dense, Normaliser, length, longest_row, network_of


class FastEvaluator:
    """Raises `LimitError` unless the model has float32 and soft attention alone.

    A `careful` one takes longer, for a smaller error.
    """

    def __init__(self, model: Transformer, dtype: type = np.float32, careful: bool = False) -> None:
        self.careful = careful
        if any(head.side is not Pooling.SOFT for head in model.heads):
            raise LimitError("rounding can change what a hard or average head picks")
        self.model, self.network = model, network_of(model, dtype)
        self._heads = [list(map(FastHead, level.heads)) for level in self.network.levels]
        self._logit_gain = longest_row(self.network.output.matrix)

    @quietly
    def extend(self, memory: Numbers | None, chunk: Chunk) -> Extension:
        network, roundoff = self.network, self.network.roundoff
        tokens, pairs, seen = chunk.tokens, None, slice(chunk.seen)
        rows = 1 + sum(head.rows for heads in self._heads for head in heads)
        kept: Numbers = np.empty((rows, *tokens[:, seen].shape), roundoff.dtype)
        kept[0], used = tokens[:, seen], 1
        if memory is not None and network.levels and chunk.is_uniform:
            pairs = Pairs.of(memory[:, 0], tokens.shape[1])
            tokens = tokens[:1] if pairs else tokens
        # One addition has one result in every kernel, so the embedding is exact. The radius keeps
        # every size above those whose squares underflow.
        embedded = np.moveaxis(self.model.embedded(tokens, chunk.positions), 2, 0)
        centre: Numbers = np.array(embedded, roundoff.dtype, order="C")
        x = Ball.around(centre, np.full_like(centre[0], TINY))
        for depth, (level, heads) in enumerate(zip(network.levels, self._heads, strict=True), 1):
            nodes = chunk.asked if depth == len(network.levels) else slice(None)
            y = normalised(level.before, x)
            x, asking, y = x.at(nodes), y.at(nodes), y.at(seen)
            centre = np.empty((len(x.centre), kept.shape[1], x.centre.shape[2]), roundoff.dtype)
            centre[:] = x.centre + level.bias.astype(roundoff.dtype)[:, None, None]
            radius = np.empty_like(centre[0])
            radius[:] = x.radius + level.sum_error * x.size + level.bias_rounding
            for head in heads:
                own, used = slice(used, used + head.rows), used + head.rows
                head.remember(y, chunk.positions[seen], kept[own])
                earlier = None if memory is None else memory[:, own]
                fetched, error = head.fetched(asking, kept[own], earlier, chunk, nodes, pairs)
                centre += fetched
                radius += error
            x, pairs = self._settled(level.after, Ball.around(centre, radius)), None
            x = self._dense(level.dense, x) if level.dense else x
        y = normalised(network.norm, x if network.levels else x.at(chunk.asked))
        output = network.output
        terms = self._logit_gain * y.size + float(output.offset_sizes.max())
        error = self._logit_gain * y.radius + output.error * terms + TINY
        logits = np.moveaxis(applied(output, y.centre), 0, 2)
        return Extension(kept.swapaxes(0, 1), logits, error)

    def _dense(self, dense: Dense, x: Ball) -> Ball:
        y, curve = normalised(dense.before, x), dense.curve
        size, steepest = y.size, curve.slopes[1]
        inputs = applied(dense.first, y.centre)
        slopes = np.empty_like(inputs) if self.careful and dense.gate is None else None
        hidden, slip = curve.of(inputs, slopes), dense.first.rounding(size)
        moved = dense.first.gain * y.radius + slip
        local = dense.curve_error * (length(inputs, 0) + moved) + curve.offset * len(inputs) ** 0.5
        off = steepest * moved + local
        if dense.gate is None:
            gain: Numbers | float = dense.gain
            if slopes is not None:
                gain = self._local_gain(dense, inputs, slopes, y.radius, slip)
            radius = gain * y.radius + dense.second.gain * (steepest * slip + local)
        else:
            gates = applied(dense.gate, y.centre)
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
        centre = applied(dense.second, hidden)
        centre += x.centre
        return self._settled(dense.after, Ball.around(centre, radius))

    def _local_gain(
        self, dense: Dense, inputs: Numbers, slopes: Numbers, radius: Numbers, slip: Numbers
    ) -> Numbers:
        """The block's gain near these inputs.

        Between two kernels' inputs, each unit's mean slope is within `bent` of ours. With ours, the
        block is a matrix, whose gain is at most the root of the sum of its squares.
        """
        curve, roundoff = dense.curve, self.network.roundoff
        reach = dense.unit_gain * radius + slip
        if np.isfinite(curve.bend):
            # On average the way has gone half its length, from a start that is within `slip`.
            bent = curve.bend * (reach + slip) / 2 + SLOPE_ERROR
        else:  # Only a unit that may cross its kink changes its slope.
            bent = np.where(abs(inputs).min(0, initial=np.inf) > reach, 0, 1).astype(reach.dtype)
        squares = np.einsum("i...,i...->...", slopes, times(dense.slope_form, slopes))
        cancelling = roundoff.of(2 * len(slopes) + 8) * 2 * dense.slope_form_size
        local = np.sqrt(np.maximum(squares, 0) + cancelling) + bent * dense.gain_per_slope
        return np.asarray(np.fmin(local + TINY, dense.gain))  # The squares may underflow.

    def _settled(self, norm: Normaliser | None, x: Ball) -> Ball:
        """Through a norm that follows a block, with its weight and bias."""
        if norm is None:
            return x
        y, gain = normalised(norm, x), float(abs(norm.weight).max())
        weight, bias = (v.astype(x.centre.dtype)[:, None, None] for v in (norm.weight, norm.bias))
        rounding = self.network.roundoff.of(2) * (gain * y.size + float(length(norm.bias)))
        return Ball.around(y.centre * weight + bias, gain * y.radius + rounding + TINY)
