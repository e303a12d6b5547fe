"""The parts of a transformer layer. Matrices have one row per output; `precision` has the numbers.

Activations lie along the last axis. An optional part that is None is skipped.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.functions import exp, gelu, layer_norm
from uhaverify.models.precision import Numbers, Precision, quietly


class Activation(StrEnum):
    RELU = "relu"
    GELU = "gelu"


@dataclass(frozen=True, eq=False)
class Norm:
    """LayerNorm: of what a block reads if it comes `before`, and else of the block's result."""

    weight: Numbers
    bias: Numbers
    eps: float
    before: bool = False

    @quietly
    def of(self, precision: Precision, x: Numbers) -> Numbers:
        weight, bias = (precision.real(numbers).tolist() for numbers in (self.weight, self.bias))
        columns = list(np.moveaxis(precision.real(x), -1, 0))
        return precision.from_real(np.stack(layer_norm(columns, weight, bias, self.eps, np), -1))


def normed(norm: Norm | None, before: bool, precision: Precision, x: Numbers) -> Numbers:
    return norm.of(precision, x) if norm and norm.before is before else x


@dataclass(frozen=True, eq=False)
class Head:
    """A pooling head keeps positive and negative terms in separate sums, unless `signed`."""

    side: Side | Pooling
    mask: Mask
    query: Numbers
    key: Numbers
    value: Numbers
    query_bias: Numbers | None = None
    key_bias: Numbers | None = None
    value_bias: Numbers | None = None
    projection: Numbers | None = None
    scale: Numbers | None = None
    signed: bool = False

    def queries(self, precision: Precision, x: Numbers) -> Numbers:
        return precision.affine(self.query, x, self.query_bias)

    def keys(self, precision: Precision, x: Numbers) -> Numbers:
        return precision.affine(self.key, x, self.key_bias)

    def values(self, precision: Precision, x: Numbers) -> Numbers:
        values = precision.affine(self.value, x, self.value_bias)
        return values if self.projection is None else precision.affine(self.projection, values)

    def scores(self, precision: Precision, queries: Numbers, keys: Numbers) -> Numbers:
        """Of each query (rows) for each key (columns)."""
        scores = precision.affine(keys, queries)
        return scores if self.scale is None else precision.product(scores, self.scale)

    @quietly
    def shares(self, precision: Precision, scores: Numbers, best: Numbers) -> Numbers:
        """A pooling head's weight for each score, which is 1 for the best."""
        if self.side is Pooling.SOFT:
            return precision.from_real(exp(precision.real(scores) - precision.real(best), np))
        return precision.from_real(np.where(np.isnan(best), np.nan, scores == best))

    def terms(self, precision: Precision, shares: Numbers, values: Numbers) -> Numbers:
        """What a position adds to a pooling head's sums: its share, then the weighted values."""
        weighted = precision.product(shares[..., None], values)
        parts = [weighted] if self.signed else [np.maximum(weighted, 0), np.minimum(weighted, 0)]
        return np.concatenate([shares[..., None], *parts], axis=-1)

    @quietly
    def mean(self, precision: Precision, sums: Numbers) -> Numbers:
        first, *rest = np.split(sums[..., 1:], 1 if self.signed else 2, axis=-1)
        weighted, shares = map(precision.real, (precision.total(first, rest), sums[..., :1]))
        return precision.from_real(np.where(shares == 0, 0.0, weighted / shares))


@dataclass(frozen=True, eq=False)
class FeedForward:
    w1: Numbers
    b1: Numbers
    w2: Numbers
    b2: Numbers
    activation: Activation = Activation.RELU
    norm: Norm | None = None

    @quietly
    def of(self, precision: Precision, y: Numbers) -> Numbers:
        hidden = precision.affine(self.w1, normed(self.norm, True, precision, y), self.b1)
        if self.activation is Activation.GELU:
            hidden = precision.from_real(gelu(precision.real(hidden), np))
        else:
            hidden = np.where(hidden <= 0, 0, hidden)
        x = precision.total(y, [precision.affine(self.w2, hidden, self.b2)])
        return normed(self.norm, False, precision, x)


@dataclass(frozen=True, eq=False)
class Layer:
    heads: tuple[Head, ...]
    ffn: FeedForward | None = None
    bias: Numbers | None = None
    norm: Norm | None = None

    def attended(self, precision: Precision, x: Numbers) -> Numbers:
        """What the heads read."""
        return normed(self.norm, True, precision, x)

    def finish(self, precision: Precision, x: Numbers, fetched: Iterable[Numbers]) -> Numbers:
        """The next activation, from this one and what each head fetched."""
        y = precision.total(x, [*fetched, *([] if self.bias is None else [self.bias])])
        y = normed(self.norm, False, precision, y)
        return y if self.ffn is None else self.ffn.of(precision, y)
