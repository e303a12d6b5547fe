"""LayerNorm and RMSNorm."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer.arithmetic import Arithmetic
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.functions import Double


class Placement(StrEnum):
    """Whether a norm applies to what a block reads, or to the sum that follows the block."""

    BEFORE = "before"
    AFTER = "after"


class NormKind(StrEnum):
    """LayerNorm, or RMSNorm, which does not subtract the mean."""

    LAYER = "layer"
    RMS = "rms"


@dataclass(frozen=True, eq=False)
class Norm(Block):
    """A normalisation with its scale and bias. Only the output's has no `place`."""

    place: Placement | None = field(default=None, kw_only=True)
    weight: Annotated[Numbers, "width"]
    bias: Annotated[Numbers, "width"]
    eps: float
    kind: NormKind = NormKind.LAYER

    def of[T](self, arithmetic: Arithmetic[T], x: T, name: str) -> T:
        return arithmetic.in_doubles(self.recipe, x, self.weight, self.bias, name=name)

    def recipe(self, x: Double, weight: Double, bias: Double, library: Any) -> Double:
        centred = x - library.mean(x) if self.kind is NormKind.LAYER else x
        return centred / library.sqrt(library.mean(centred * centred) + self.eps) * weight + bias


def normed[T](
    norm: Norm | None, place: Placement | None, arithmetic: Arithmetic[T], x: T, name: str = "norm"
) -> T:
    """`x`, through the norm if there is one at this place."""
    return norm.of(arithmetic, x, name) if norm and norm.place is place else x


def misplaced(norm: Norm | None, needs_place: bool = True) -> tuple[str, str] | None:
    """The `fault` of the block that has this norm."""
    if norm is None or (norm.place is not None) is needs_place:
        return None
    return "norm", 'the key "place" is missing' if needs_place else 'this norm has no "place"'
