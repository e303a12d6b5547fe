"""The functions beyond sums and products, as fixed recipes of IEEE operations on doubles.

A library's exp or erf differs between machines in the last bit, and no solver knows them. These run
alike on numpy arrays, torch tensors and solver terms; `library` supplies `sqrt`, `clip` and
`mean`, which sums along the last axis in index order.
"""

from collections.abc import Sequence
from functools import reduce
from math import factorial, inf, pi
from typing import Any

Double = Any

_TAYLOR = [1 / factorial(k) for k in range(13)]
_COSINE, _SINE = ([(-1) ** k / factorial(2 * k + odd) for k in range(15)] for odd in (0, 1))
_TWICE_ROOT = 1.5957691216057308  # 2 sqrt(2 / pi)
_HALVINGS = 8
_ERFC = [1.0, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638]
"""1 - erf(x) is this polynomial to the power -16, within 3e-7 (Hastings's approximation)."""


def exp(x: Double, library: Any) -> Double:
    """e^x for x of at most 0. Below -128, every precision rounds it to zero."""
    return _squared(_polynomial(_TAYLOR, library.clip(x, -128.0, 0.0) * 0.5**_HALVINGS), _HALVINGS)


def gelu(x: Double, library: Any) -> Double:
    size = library.clip(abs(x), 0.0, 40.0)
    tail = size * 0.5 / _squared(_polynomial(_ERFC, size * 0.7071067811865476), 4)
    return library.clip(x, 0.0, inf) - tail


def gelu_tanh(x: Double, library: Any) -> Double:
    size = library.clip(abs(x), 0.0, 40.0)
    return _times_sigmoid(x, size, (size * size * 0.044715 + 1.0) * size * _TWICE_ROOT, library)


def silu(x: Double, library: Any) -> Double:
    size = library.clip(abs(x), 0.0, 128.0)
    return _times_sigmoid(x, size, size, library)


def cos_sin(angles: Double) -> tuple[Double, Double]:
    """The cosines and sines of a numpy array of angles."""
    turns = angles / (2 * pi)
    x = (turns - turns.round()) * (2 * pi)
    return _polynomial(_COSINE, x * x), x * _polynomial(_SINE, x * x)


def _times_sigmoid(x: Double, size: Double, steepness: Double, library: Any) -> Double:
    """x times the sigmoid of `steepness`, taken with the sign of x."""
    tail = exp(steepness * -1.0, library)
    return library.clip(x, 0.0, inf) - size * tail / (tail + 1.0)


def _polynomial(coefficients: Sequence[float], x: Double) -> Double:
    return reduce(lambda so_far, c: x * so_far + c, reversed(coefficients))


def _squared(x: Double, times: int) -> Double:
    for _ in range(times):
        x = x * x
    return x
