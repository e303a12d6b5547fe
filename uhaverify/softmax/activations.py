"""The activation functions on real numbers, with the facts about them that bounds need."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Activation, functions


class Curve(NamedTuple):
    """Its slope lies within `slopes`, and its second derivative is at most `bend` in size.

    An implementation may be off by so many `roundings` of its input's size, and by `offset`.
    """

    of: Callable[[Numbers], Numbers]
    slopes: tuple[float, float]
    bend: float
    roundings: int = 10
    offset: float = 0.0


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
