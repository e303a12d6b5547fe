"""Names each activation of a transformer by a term (equation 44, at every layer)."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import and_, invert, or_

from uhaverify.models.attention import Mask, Side
from uhaverify.models.discrete import discretise
from uhaverify.models.discrete.describe import Logic, describe
from uhaverify.models.terms import FALSE, TRUE, Term, any_of, symbol
from uhaverify.models.transformer import Transformer

Select = Callable[[Side, Mask, Term, Term, Term], Term]
"""`side [mask, score] value : default`, where score and value are conditions on j."""


def acceptance(model: Transformer, select: Select) -> Term:
    """The term that holds at the readout position iff the model accepts."""

    def attend(
        side: Side,
        mask: Mask,
        levels: Sequence[Term],
        values: Sequence[tuple[Term, tuple[int, ...]]],
    ) -> tuple[Term, list[Term]]:
        # seen[k]: some visible position scores higher than level k.
        seen = [FALSE, *(select(side, mask, s, TRUE, FALSE) for s in accumulate(levels, or_))]
        return seen[-1], [
            any_of(~seen[k] & select(side, mask, levels[k], value, FALSE) for k in heights)
            for value, heights in values
        ]

    symbols = list(map(symbol, model.alphabet))
    logic = Logic[Term](TRUE, [*symbols, ~any_of(symbols)], invert, and_, any_of, attend)
    return describe(discretise(model), logic)
