"""Why no model of a shape, whatever its weights, can tell leftmost from rightmost."""

from collections.abc import Iterator
from typing import NamedTuple

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.models.base import Readout


class Completeness(NamedTuple):
    """A model that separates the sides at all does so on a word of at most `length` symbols."""

    length: int
    reason: str


def why_inseparable(shape: Shape) -> str | None:
    """Why no weights separate the sides at any length, or None if no argument applies."""
    if not shape.layers or not shape.heads:
        return "a model with no attention head has no tie to break"
    if shape.precision.highest <= 0:
        return "one bit holds no positive number, so every model rejects every word"
    mask = shape.mask
    if not (mask.sees_after if shape.readout is Readout.START else mask.sees_before):
        return (
            f"under the mask {mask}, the position read at {shape.readout} sees no other, "
            "so no tie reaches the answer"
        )
    if len(shape.alphabet) > 1:
        return None
    # A marker that sees itself can tie with a symbol, and a strict mask tells the outermost
    # symbol, which sees nothing, from the rest once a layer has run.
    if shape.layers == 1 and not mask.sees_self:
        return "with one symbol and one layer, all the positions that a head sees have one value"
    if shape.readout is Readout.LAST and mask.sees_self:
        return (
            "with one symbol, no marker and every position seeing itself, all positions have "
            "the same activation in every layer, so it does not matter which a head picks"
        )
    return None


def ruled_out(shape: Shape, agree_below: int) -> str | None:
    """Why the sides cannot first differ at length `agree_below` or later, or None.

    The reason holds for all widths, and all bits from two on.
    """
    reason = why_inseparable(shape)
    if not reason and (enough := completeness(shape)) and enough.length < agree_below:
        return f"{enough.reason}, so sides that agree up to length {enough.length} always agree"
    return reason


def completeness(shape: Shape) -> Completeness | None:
    return min([*_one_layer(shape), *_one_symbol(shape)], default=None)


def _one_layer(shape: Shape) -> Iterator[Completeness]:
    """Lengths that are enough for one layer.

    The score and value at j depend only on the symbol there and on the readout's query.
    So the positions that no head picks on either side can go. Also, the leftmost side sees only
    the order of first occurrences and the rightmost that of last ones. Sides that agree on words
    without a repeat answer an order alike. If they also agree when one symbol comes again at the
    end, the answer survives moving that symbol to the back, and such moves reach every order.
    Under a strict mask the two sides are mirror images, which alone exchanges two symbols.
    """
    if shape.layers == 1:
        at_last, symbols = shape.readout is Readout.LAST, len(shape.alphabet)
        repeat = symbols > (1 if shape.mask.sees_self else 2)
        by_symbols = "one layer sees only the first and last occurrence of each symbol"
        by_heads = "in one layer, each head reads one position on each side"
        yield Completeness(symbols + repeat + at_last, by_symbols)
        yield Completeness(2 * shape.heads + at_last, by_heads)


def _one_symbol(shape: Shape) -> Iterator[Completeness]:
    """The length that is enough over one symbol, where l layers count only l positions."""
    if len(shape.alphabet) == 1:
        reason = "with one symbol, each layer counts only one position further"
        yield Completeness(shape.layers + (shape.readout is Readout.LAST), reason)
