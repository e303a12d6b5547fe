"""Why no model of a shape, whatever its weights, can tell leftmost from rightmost."""

from typing import NamedTuple

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.models.attention import Mask
from uhaverify.models.base import Readout


class Completeness(NamedTuple):
    """A model that separates the sides at all does so on a word of at most `length` symbols."""

    length: int
    reason: str


def why_inseparable(shape: Shape) -> str | None:
    """An argument that holds at every length and needs no solver, if there is one."""
    if not shape.layers or not shape.heads:
        return "a model with no attention head has no tie to break"
    if shape.precision.highest <= 0:
        return "one bit holds no positive number, so every model rejects every word"
    sees_others = (
        shape.mask.sees_after if shape.readout is Readout.START else shape.mask.sees_before
    )
    if not sees_others:
        return (
            f"under the mask {shape.mask}, the position read at {shape.readout} sees no other, "
            "so no tie reaches the answer"
        )
    if len(shape.alphabet) > 1:
        return None
    # A marker that sees itself can tie with a symbol, and a strict mask tells the outermost
    # symbol, which sees nothing, from the rest once a layer has run.
    if shape.layers == 1 and not shape.mask.sees_self:
        return "with one symbol and one layer, all the positions that a head sees have one value"
    if shape.readout is Readout.LAST and shape.mask.sees_self:
        return (
            "with one symbol, no marker and every position seeing itself, all positions have "
            "the same activation in every layer, so it does not matter which a head picks"
        )
    return None


def completeness(shape: Shape) -> Completeness | None:
    """In one layer, the score and value at j depend on the symbol there and the readout's query.

    So any head, under any mask, picks the readout position or the first or last occurrence of a
    symbol among those that it sees, and the other positions can go. The last symbol is such an
    occurrence unless the mask hides it from itself.
    """
    if shape.layers != 1:
        return None
    hidden_from_itself = shape.readout is Readout.LAST and shape.mask is Mask.BEFORE
    length = 2 * len(shape.alphabet) + hidden_from_itself
    return Completeness(
        length,
        "one layer sees only the first and last occurrence of each symbol, "
        f"so {length} symbols would be enough, and no weights separate the sides on that many",
    )
