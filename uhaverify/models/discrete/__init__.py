"""A transformer with the arithmetic gone: finite variables, lookup tables and picks."""

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.discrete.activations import by_activation
from uhaverify.models.discrete.coordinates import by_coordinate
from uhaverify.models.discrete.variables import Network
from uhaverify.models.transformer import Transformer


def discretise(model: Transformer) -> Network:
    """Dense models have few activations; sparse ones have many, but few values per coordinate."""
    sparse = all(np.count_nonzero(head.value) <= model.dim for head in model.heads)
    split = sparse and len(model.heads) > 1
    first, second = (by_coordinate, by_activation) if split else (by_activation, by_coordinate)
    try:
        return first(model)
    except LimitError as error:
        try:
            return second(model)
        except LimitError:
            raise error from None
