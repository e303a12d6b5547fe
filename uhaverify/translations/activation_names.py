"""Names each activation of a transformer by a term (equation 44, at every layer)."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import and_, invert, or_

from uhaverify.lowering.discrete import described
from uhaverify.lowering.discrete.describe import Logic
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.terms import FALSE, TRUE, Term, any_of, is_connective, postorder, symbol
from uhaverify.models.transformer import Transformer

Select = Callable[[Side, Mask, Term, Term, Term], Term]
"""`side [mask, score] value : default`, where score and value are conditions on j."""

_Values = Sequence[tuple[Term, tuple[int, ...]]]


def acceptance(model: Transformer, select: Select, undefined: bool = False) -> Term:
    """The term that holds at the readout position iff the model accepts, or else gives NaN."""
    symbols = list(map(symbol, model.alphabet))
    marker = ~any_of(symbols)
    inside = _substitution({marker: FALSE})

    def attend(
        side: Side, mask: Mask, levels: Sequence[Term], values: _Values
    ) -> tuple[Term, list[Term]]:
        if not mask.sees_self:  # Then j is never the marker.
            levels = list(map(inside, levels))
            values = [(inside(value), heights) for value, heights in values]
        # seen[k]: some visible position scores higher than level k.
        seen = [FALSE, *(select(side, mask, s, TRUE, FALSE) for s in accumulate(levels, or_))]
        return seen[-1], [
            any_of(~seen[k] & select(side, mask, levels[k], value, FALSE) for k in heights)
            for value, heights in values
        ]

    logic = Logic[Term](TRUE, [*symbols, marker], invert, and_, any_of, attend)
    accepts = described(model, logic)[undefined]
    if model.readout is Readout.LAST:
        return inside(accepts)
    return _substitution(dict.fromkeys(symbols, FALSE))(accepts)


def _substitution(image: dict[Term, Term]) -> Callable[[Term], Term]:
    """Replaces these terms where they are read at the position itself, remembering its work."""

    def substituted(root: Term) -> Term:
        for term in postorder(root, enter=lambda term: term not in image and is_connective(term)):
            if term not in image:
                operands = [image[x] for x in term.args] if is_connective(term) else term.args
                image[term] = term.over(operands)
        return image[root]

    return substituted
