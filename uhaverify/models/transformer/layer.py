"""A layer: heads that add to the residual stream, then a feed-forward block."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer.arithmetic import Arithmetic
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.feed_forward import FeedForward
from uhaverify.models.transformer.head import Head
from uhaverify.models.transformer.norm import Norm, Placement, misplaced, normed


@dataclass(frozen=True, eq=False)
class Layer(Block):
    heads: tuple[Head, ...]
    bias: Annotated[Numbers | None, "width"] = field(default=None, kw_only=True)
    norm: Norm | None = field(default=None, kw_only=True)
    ffn: FeedForward | None = None

    def fault(self) -> tuple[str, str] | None:
        return misplaced(self.norm)

    def attended[T](self, arithmetic: Arithmetic[T], x: T) -> T:
        """What the heads read."""
        return normed(self.norm, Placement.BEFORE, arithmetic, x)

    def finish[T](self, arithmetic: Arithmetic[T], x: T, fetched: Iterable[T]) -> T:
        """The next activation, from this one and what each head fetched."""
        bias = [] if self.bias is None else [arithmetic.constant(self.bias)]
        y = arithmetic.total(x, [*fetched, *bias], name="y")
        y = normed(self.norm, Placement.AFTER, arithmetic, y)
        return y if self.ffn is None else self.ffn.of(arithmetic, y)
