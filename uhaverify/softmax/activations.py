"""The activation functions on real numbers, with the facts about them that bounds need."""

from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np

from uhaverify.models.precision import Numbers, quietly
from uhaverify.models.transformer import Activation, functions

SLOPE_ERROR = 1e-3
"""Of a slope as computed here. Most of it is for exact GELU, which borrows the tanh form's."""
_PIECES = 4


class _Evaluator(Protocol):
    def __call__(self, x: Numbers, slopes: Numbers | None = None) -> Numbers:
        """The values at x. It also fills in `slopes`, if given."""


class SmoothActivation(NamedTuple):
    """Its slope lies within `slopes`, and its second derivative is at most `bend` in size.
    At a distance a from 0, that bound shrinks by the factor 1.6 exp(-0.6 a), where this is less.

    An implementation may be off by so many `roundings` of its input's size, and by `offset`.
    """

    of: _Evaluator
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


@quietly
def _times_sigmoid(x: Numbers, linear: float, cubic: float, slopes: Numbers | None) -> Numbers:
    """x times the sigmoid of linear·x + cubic·x³. Where exp overflows, that is as good as 0."""
    if cubic:
        below = x * x
        below *= -cubic
        below -= linear
        if slopes is not None:  # For now, the polynomial's own.
            np.multiply(below, -3, out=slopes)
            slopes -= 2 * linear
        below *= x
    else:
        below = x * -linear
        if slopes is not None:
            slopes[...] = linear
    np.exp(below, out=below)
    below += 1
    if slopes is None:
        return np.asarray(np.divide(x, below, out=below))
    values, sigmoid = x / below, np.divide(1, below, out=below)
    slopes *= values
    slopes -= 1
    slopes *= np.subtract(1, sigmoid, out=sigmoid)
    slopes += 1
    return np.asarray(values)


def _relu(x: Numbers, slopes: Numbers | None = None) -> Numbers:
    if slopes is not None:
        slopes[...] = x > 0
    return np.maximum(x, 0)


def _silu(x: Numbers, slopes: Numbers | None = None) -> Numbers:
    return _times_sigmoid(x, 1, 0, slopes)


def _gelu_tanh(x: Numbers, slopes: Numbers | None = None) -> Numbers:
    return _times_sigmoid(x, 1.5957691216057308, 0.044715 * 1.5957691216057308, slopes)


def _gelu(x: Numbers, slopes: Numbers | None = None) -> Numbers:
    if slopes is not None:
        _gelu_tanh(x, slopes)
    return np.asarray(functions.gelu(x.astype(np.float64), np), x.dtype)


CURVES = {
    Activation.RELU: SmoothActivation(_relu, (0, 1), np.inf, 0),
    # Our recipe and a library's each lie within 5e-7 of x Φ(x).
    Activation.GELU: SmoothActivation(_gelu, (-0.13, 1.13), 0.8, offset=2e-6),
    Activation.GELU_TANH: SmoothActivation(_gelu_tanh, (-0.13, 1.13), 0.8),
    Activation.SILU: SmoothActivation(_silu, (-0.1, 1.1), 0.5),
}
