"""An attention head: its queries, keys, values and scores, and how it averages."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, ClassVar

import numpy as np

from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.precision import Numbers, Precision, quietly
from uhaverify.models.transformer.arithmetic import Arithmetic
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.functions import exp
from uhaverify.models.transformer.rotary import Rotary


class Sums(StrEnum):
    """Whether a head that averages adds positive and negative terms apart, or in one sum."""

    SPLIT = "split"
    SIGNED = "signed"


@dataclass(frozen=True, eq=False)
class Head(Block):
    """A head's weights, side and mask. Each arithmetic picks or averages in its own code."""

    json_keys: ClassVar = {"side": "attention"}

    side: Side | Pooling
    mask: Mask
    sums: Sums = field(default=Sums.SPLIT, kw_only=True)
    query: Annotated[Numbers, "keys width"]
    key: Annotated[Numbers, "keys width"]
    value: Annotated[Numbers, "values width"]
    query_bias: Annotated[Numbers | None, "keys"] = None
    key_bias: Annotated[Numbers | None, "keys"] = None
    value_bias: Annotated[Numbers | None, "values"] = None
    projection: Annotated[Numbers | None, "width values"] = None
    scale: Annotated[Numbers | None, ""] = None
    rotary: Rotary | None = None

    @property
    def signed(self) -> bool:
        return self.sums is Sums.SIGNED

    def fault(self) -> tuple[str, str] | None:
        rows, width = self.value.shape
        if self.projection is None and rows != width:
            return "value", f"expected {width} rows (the width of the embedding), found {rows}"
        if self.rotary and len(self.query) % 2:
            return "rotary", "coordinates turn in pairs, so query needs an even number of rows"
        if self.signed and isinstance(self.side, Side):
            return "sums", "only soft and average attention have sums"
        return None

    def queries[T](self, arithmetic: Arithmetic[T], x: T) -> T:
        return arithmetic.affine(self.query, x, self.query_bias, name="query")

    def keys[T](self, arithmetic: Arithmetic[T], x: T) -> T:
        return arithmetic.affine(self.key, x, self.key_bias, name="key")

    def values[T](self, arithmetic: Arithmetic[T], x: T) -> T:
        values = arithmetic.affine(self.value, x, self.value_bias, name="value")
        if self.projection is None:
            return values
        return arithmetic.affine(self.projection, values, name="out")

    def turned(self, precision: Precision, x: Numbers, positions: Numbers) -> Numbers:
        """Queries or keys, turned by the rotary angles of these positions, counted from 0."""
        return self.rotary.of(precision, x, positions) if self.rotary else x

    def scores[T](self, arithmetic: Arithmetic[T], queries: T, keys: T) -> T:
        """The score of each query (rows) for each key (columns)."""
        scores = arithmetic.dots(queries, keys, name="score")
        if self.scale is None:
            return scores
        return arithmetic.product(scores, arithmetic.constant(self.scale), name="scaled")

    @quietly
    def shares(self, precision: Precision, scores: Numbers, best: Numbers) -> Numbers:
        """A pooling head's weight for each score, which is 1 for the best."""
        if self.side is Pooling.SOFT:
            return precision.from_real(exp(precision.real(scores) - precision.real(best), np))
        return precision.from_real(np.where(np.isnan(best), np.nan, scores == best))

    def terms(self, precision: Precision, shares: Numbers, values: Numbers) -> Numbers:
        """What a position adds to a pooling head's sums: its share, then the weighted values."""
        parts = [values] if self.signed else [np.maximum(values, 0), np.minimum(values, 0)]
        weighted = precision.product(shares[..., None], np.concatenate(parts, axis=-1))
        return np.concatenate([shares[..., None], weighted], axis=-1)

    @quietly
    def mean(self, precision: Precision, sums: Numbers) -> Numbers:
        """What the head fetches, given the sums of its `terms`."""
        first, *rest = np.split(sums[..., 1:], 1 if self.signed else 2, axis=-1)
        weighted, shares = map(precision.real, (precision.total(first, rest), sums[..., :1]))
        return precision.from_real(np.where(shares == 0, 0.0, weighted / shares))
