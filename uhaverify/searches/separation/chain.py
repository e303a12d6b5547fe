"""A model of width 1 whose sides first differ on a word as long as the model is deep.

Every score ties, and every position starts at the highest number. Layer 1 subtracts a neighbour,
which leaves that number only at the outermost position. The later layers add one: the side that
picks the outermost spreads it everywhere at once, and the other by one position a layer.
"""

from dataclasses import replace

import numpy as np

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.models.base import Readout
from uhaverify.searches.separation.goal import Candidate, Goal
from uhaverify.searches.separation.limits import why_inseparable


def chain(shape: Shape, goal: Goal) -> Candidate | None:
    """The model above, or None unless the shape has a strict mask, enough layers and a 1."""
    at_last, one, highest = shape.readout is Readout.LAST, 1 << shape.frac, shape.precision.highest
    layers = max(2, goal.agree_below - at_last)
    fits = layers <= shape.layers and one <= highest and goal.admits(layers + at_last)
    if not fits or shape.mask.sees_self or why_inseparable(shape):
        return None
    narrow = replace(shape, heads=1, dim=1, key_dim=1, hidden=0)
    part = replace(narrow, alphabet=shape.alphabet[:1], layers=layers)
    values = {f"layer{depth}.head1.value": one for depth in range(2, layers + 1)}
    values |= {"layer1.head1.value": -one, "output.weight": one}
    values |= {"embedding": highest, "marker": highest}
    weights = np.array([values.get(name, 0) for name in part.arrays()])
    return Candidate(part, weights, (0,) * (layers + at_last))
