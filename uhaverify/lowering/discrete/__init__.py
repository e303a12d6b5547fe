"""A transformer with the arithmetic gone: finite variables, lookup tables and picks."""

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.lowering.discrete.activations import by_activation
from uhaverify.lowering.discrete.bos import WithBos
from uhaverify.lowering.discrete.coordinates import by_coordinate
from uhaverify.lowering.discrete.describe import Logic, describe
from uhaverify.lowering.discrete.variables import Network
from uhaverify.models.base import Readout
from uhaverify.models.transformer import Transformer, parts


def described[B](model: Transformer, logic: Logic[B], guarded: bool = False) -> list[B]:
    """The conditions for acceptance by each output and, last, for NaN, at the readout position.

    If `guarded`, the last also holds on the words that leave the tables.
    """
    network, readout = discretise(model), model.readout if guarded else None
    if model.bos is None:
        return describe(network, logic, readout)
    outer = WithBos(logic)
    return [
        outer.lowered(both.at_zero if model.readout is Readout.START else both.elsewhere)
        for both in describe(network, outer, readout)
    ]


def discretise(model: Transformer) -> Network:
    """Tabulates a dense model by whole activations, and a sparse one by coordinates."""
    if model.pools:
        raise LimitError("a head that averages has no table of picks")
    model.check_parts(parts.HARD, "the table of activations")
    if not model.is_plain:
        return by_activation(model)
    sparse = all(np.count_nonzero(head.value, axis=1).max() <= 1 for head in model.heads)
    split = sparse and len(model.heads) > 1
    first, second = (by_coordinate, by_activation) if split else (by_activation, by_coordinate)
    try:
        return first(model)
    except LimitError as error:
        try:
            return second(model)
        except LimitError:
            raise error from None
