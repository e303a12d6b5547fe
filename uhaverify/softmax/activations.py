"""The activation functions on real numbers, with the facts about them that bounds need."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Activation, functions

_PIECES = 4


class Curve(NamedTuple):
    """Its slope lies within `slopes`, and its second derivative is at most `bend` in size.
    At a distance a from 0, that bound shrinks by the factor 1.6 exp(-0.6 a), where this is less.

    An implementation may be off by so many `roundings` of its input's size, and by `offset`.
    """

    of: Callable[[Numbers], Numbers]
    slopes: tuple[float, float]
    bend: float
    roundings: int = 10
    offset: float = 0.0

    def chord(self, low: Numbers, high: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """On each interval: a slope, and the line's value at the middle and greatest distance."""
        ends, width = (self.of(low), self.of(high)), high - low
        slope = np.clip((ends[1] - ends[0]) / np.maximum(width, 1e-9), *self.slopes)
        gaps = [ends[0] + slope * width / 2, ends[1] - slope * width / 2]
        if np.isfinite(self.bend):
            inner = [low + width * (k / _PIECES) for k in range(1, _PIECES)]
            nearest = np.maximum(0, np.maximum(low, -high))
            bend = self.bend * np.minimum(1, 1.6 * np.exp(-0.6 * nearest))
            between = bend * (width / _PIECES) ** 2 / 8
        else:  # It is straight on both sides of 0.
            inner, between = [np.clip(0, low, high)], 0
        gaps += [self.of(x) - slope * (x - (low + high) / 2) for x in inner]
        least, most = reduce(np.minimum, gaps), reduce(np.maximum, gaps)
        return slope, (least + most) / 2, (most - least) / 2 + between


def _times_sigmoid(x: Numbers, minus_logit: Numbers) -> Numbers:
    np.exp(np.minimum(minus_logit, 80, out=minus_logit), out=minus_logit)
    minus_logit += 1
    return np.asarray(np.divide(x, minus_logit, out=minus_logit))


def _gelu_tanh(x: Numbers) -> Numbers:
    inner = x * x
    inner *= -0.044715 * 1.5957691216057308
    inner -= 1.5957691216057308
    inner *= x
    return _times_sigmoid(x, inner)


def _gelu(x: Numbers) -> Numbers:
    return np.asarray(functions.gelu(x.astype(np.float64), np), x.dtype)


CURVES = {
    Activation.RELU: Curve(lambda x: np.maximum(x, 0), (0, 1), np.inf, 0),
    # Our recipe and a library's each lie within 5e-7 of x Φ(x).
    Activation.GELU: Curve(_gelu, (-0.13, 1.13), 0.8, offset=2e-6),
    Activation.GELU_TANH: Curve(_gelu_tanh, (-0.13, 1.13), 0.8),
    Activation.SILU: Curve(lambda x: _times_sigmoid(x, -x), (-0.1, 1.1), 0.5),
}
