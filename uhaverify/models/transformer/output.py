"""The output of a classifier: one logit, which accepts when it is positive."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer.arithmetic import Arithmetic
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.norm import Norm, misplaced, normed


@dataclass(frozen=True, eq=False)
class Output(Block):
    weight: Annotated[Numbers, "width"]
    bias: Annotated[Numbers, ""]
    norm: Norm | None = None

    @classmethod
    def plain(cls, weight: Numbers, bias: float = 0) -> Output:
        return cls(weight, np.array(bias, weight.dtype))

    def fault(self) -> tuple[str, str] | None:
        return misplaced(self.norm, needs_place=False)

    def of[T](self, arithmetic: Arithmetic[T], x: T) -> T:
        """The logits as a vector, which for a classifier has one number."""
        read = normed(self.norm, None, arithmetic, x)
        matrix = self.weight.reshape(-1, self.weight.shape[-1])
        return arithmetic.affine(matrix, read, self.bias.reshape(-1), name="output")
