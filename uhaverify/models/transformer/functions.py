"""The functions beyond sums and products, as fixed recipes of IEEE operations on doubles.

A library's exp or erf differs between machines in the last bit, and no solver knows them. These run
alike on numpy arrays, torch tensors and solver terms; `library` supplies `sqrt`, `clip` and
`mean`, which sums along the last axis in index order.
"""

from collections.abc import Sequence
from functools import reduce
from math import factorial, inf
from typing import Any

Double = Any

_TAYLOR = [1 / factorial(k) for k in range(13)]
_HALVINGS = 8
_ERFC = [1.0, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638]
"""1 - erf(x) is this polynomial to the power -16, within 3e-7 (Hastings's approximation)."""


def exp(x: Double, library: Any) -> Double:
    """For x of at most 0. Below -128, every precision rounds it to zero."""
    return _squared(_polynomial(_TAYLOR, library.clip(x, -128.0, 0.0) * 0.5**_HALVINGS), _HALVINGS)


def gelu(x: Double, library: Any) -> Double:
    size = library.clip(abs(x), 0.0, 40.0)
    tail = size * 0.5 / _squared(_polynomial(_ERFC, size * 0.7071067811865476), 4)
    return library.clip(x, 0.0, inf) - tail


def _polynomial(coefficients: Sequence[float], x: Double) -> Double:
    return reduce(lambda so_far, c: x * so_far + c, reversed(coefficients))


def _squared(x: Double, times: int) -> Double:
    for _ in range(times):
        x = x * x
    return x
