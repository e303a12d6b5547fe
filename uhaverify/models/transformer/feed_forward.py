"""The feed-forward block, with its residual sum."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import functions
from uhaverify.models.transformer.arithmetic import Arithmetic
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.norm import Norm, Placement, misplaced, normed


class Activation(StrEnum):
    RELU = "relu"
    GELU = "gelu"
    GELU_TANH = "gelu_tanh"
    SILU = "silu"


_RECIPES = {
    Activation.GELU: functions.gelu,
    Activation.GELU_TANH: functions.gelu_tanh,
    Activation.SILU: functions.silu,
}


@dataclass(frozen=True, eq=False)
class FeedForward(Block):
    """y + w2·activation(w1·y + b1) + b2. With `w3`, w3·y + b3 gates the hidden units."""

    w1: Annotated[Numbers, "hidden width"]
    b1: Annotated[Numbers, "hidden"]
    w2: Annotated[Numbers, "width hidden"]
    b2: Annotated[Numbers, "width"]
    activation: Activation = Activation.RELU
    norm: Norm | None = None
    w3: Annotated[Numbers | None, "hidden width"] = None
    b3: Annotated[Numbers | None, "hidden"] = None

    def fault(self) -> tuple[str, str] | None:
        if self.w3 is None and self.b3 is not None:
            return "b3", "this bias goes with w3"
        return misplaced(self.norm)

    def of[T](self, arithmetic: Arithmetic[T], y: T) -> T:
        read = normed(self.norm, Placement.BEFORE, arithmetic, y, "ffn.norm")
        hidden = arithmetic.affine(self.w1, read, self.b1, name="pre")
        if self.activation is Activation.RELU:
            hidden = arithmetic.relu(hidden, name="hidden")
        else:
            hidden = arithmetic.in_doubles(_RECIPES[self.activation], hidden, name="hidden")
        if self.w3 is not None:
            gated = arithmetic.affine(self.w3, read, self.b3, name="up")
            hidden = arithmetic.product(hidden, gated, name="gated")
        added = arithmetic.affine(self.w2, hidden, self.b2, name="ffn")
        x = arithmetic.total(y, [added], name="x")
        return normed(self.norm, Placement.AFTER, arithmetic, x, "ffn.norm")
