"""The two kinds of arithmetic, with the roundings that the manual defines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[Any]
"""An array of numbers as a precision stores them, or a table of small integers."""

Doubles = NDArray[np.float64]

MAX_BITS = 53
"""The widest fixed precision. A JSON number is a double, which holds no more bits."""

FLOAT_FORMATS = {"float32": (8, 24), "float16": (5, 11), "bfloat16": (8, 8), "float8_e5m2": (5, 3)}
"""The bits of the exponent, and of the significand with its hidden one."""

_IN_CACHE = 1 << 12

quietly = np.errstate(all="ignore")
"""A decorator that silences numpy, since overflow and NaN are results like any other."""


@cache
def float_type(name: str) -> Any:
    """The format's numpy type. ml_dtypes is slow to load, so it serves only those numpy lacks."""
    return getattr(np, name, None) or getattr(import_module("ml_dtypes"), name)


Recipe = Callable[..., Any]
"""A function of `models.transformer.functions`, or one written like them."""

_LIBRARY = SimpleNamespace(
    clip=np.clip, sqrt=np.sqrt, mean=lambda x: np.add.accumulate(x, -1)[..., -1:] / x.shape[-1]
)


class _OnArrays(ABC):
    """The arithmetic of the blocks on numpy arrays, with activations along the last axis."""

    @abstractmethod
    def real(self, numbers: Numbers) -> Doubles: ...

    @abstractmethod
    def from_real(self, reals: Doubles) -> Numbers: ...

    @abstractmethod
    def affine(self, matrix: Numbers, x: Numbers) -> Numbers: ...

    def constant(self, weights: Numbers) -> Numbers:
        return weights

    def dots(self, queries: Numbers, keys: Numbers, *, name: str = "") -> Numbers:
        return self.affine(keys, queries)

    def relu(self, x: Numbers, *, name: str = "") -> Numbers:
        return np.where(x <= 0, 0, x)

    @quietly
    def in_doubles(self, recipe: Recipe, x: Numbers, *weights: Numbers, name: str = "") -> Numbers:
        return self.from_real(recipe(*map(self.real, (x, *weights)), _LIBRARY))


@dataclass(frozen=True)
class Fixed(_OnArrays):
    """Two's complement with `bits` bits, `frac` of them after the point.

    A number is held as the integer that it is times 2^frac.
    """

    dtype: ClassVar = np.int64

    bits: int
    frac: int

    def __str__(self) -> str:
        return f"fixed:{self.bits}:{self.frac}"

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1)

    @property
    def highest(self) -> int:
        return (1 << self.bits - 1) - 1

    def real(self, numbers: Numbers) -> Doubles:
        return numbers / (1 << self.frac)

    @quietly
    def from_real(self, reals: Doubles) -> Numbers:
        """Each double, rounded down and saturated."""
        return self.saturate(np.floor(reals * (1 << self.frac)))

    @quietly
    def nearest(self, reals: Doubles) -> Numbers:
        return self.saturate(np.rint(reals * (1 << self.frac)))

    def saturate(self, numbers: Numbers) -> Numbers:
        clipped = np.minimum(np.maximum(numbers, self.lowest), self.highest)
        return np.asarray(clipped, dtype=np.int64)

    def exact(self, numbers: Numbers, terms: int) -> Numbers:
        """`numbers` in a type in which a sum of `terms` products and a bias cannot overflow."""
        fits = 2 * self.bits + terms.bit_length() <= 63
        return numbers if fits else numbers.astype(object)

    def round(self, products: Numbers) -> Numbers:
        """An exact sum of products, with 2·frac bits after the point, rounded and saturated."""
        return self.saturate(products >> self.frac)

    def product(self, a: Numbers, b: Numbers, *, name: str = "") -> Numbers:
        return self.round(self.exact(a, 1) * self.exact(b, 1))

    def total(self, first: Numbers, rest: Iterable[Numbers], *, name: str = "") -> Numbers:
        return self.saturate(sum(rest, self.exact(first, 1)))

    def affine(
        self, matrix: Numbers, x: Numbers, bias: Numbers | None = None, *, name: str = ""
    ) -> Numbers:
        """matrix·x + bias along x's last axis, rounded. Leading axes of `matrix` are batches."""
        terms = matrix.shape[-1]
        total = self.exact(x, terms) @ self.exact(matrix, terms).swapaxes(-1, -2)
        if bias is not None:
            total = total + (self.exact(bias, terms) << self.frac)
        return self.round(total)

    def ranks(self, scores: Numbers) -> Numbers:
        return scores


@dataclass(frozen=True)
class Float(_OnArrays):
    """An IEEE-like format, held in float32, which contains them all.

    An operation in float32, rounded again, is rounded correctly: float32 has over twice the bits.
    """

    dtype: ClassVar = np.float32

    format: str

    def __str__(self) -> str:
        return self.format

    def real(self, numbers: Numbers) -> Doubles:
        return np.asarray(numbers, np.float64)

    @quietly
    def from_real(self, reals: Doubles) -> Numbers:
        """Each double, rounded to nearest-even in one step; a cast would pass through float32."""
        if self.format == "float32":
            return np.asarray(reals, np.float32)
        exponent_bits, digits = FLOAT_FORMATS[self.format]
        last_place = np.maximum(np.frexp(reals)[1], 3 - (1 << exponent_bits - 1)) - digits
        rounded = np.ldexp(np.rint(np.ldexp(reals, -last_place)), last_place)
        return self._round(np.asarray(rounded, np.float32))

    nearest = from_real

    @quietly
    def product(self, a: Numbers, b: Numbers, *, name: str = "") -> Numbers:
        return self._round(a * b)

    @quietly
    def total(self, first: Numbers, rest: Iterable[Numbers], *, name: str = "") -> Numbers:
        return reduce(lambda so_far, term: self._round(so_far + term), rest, first)

    @quietly
    def affine(
        self, matrix: Numbers, x: Numbers, bias: Numbers | None = None, *, name: str = ""
    ) -> Numbers:
        """As for `Fixed`, rounding each product and each sum, in index order, the bias last."""
        if self.format == "float32" and matrix.ndim == 2 and matrix.size and x.size > _IN_CACHE:
            return self.total(_products_in_order(matrix, x), () if bias is None else (bias,))
        rows = matrix[..., None, :, :] if matrix.ndim > 2 else matrix
        terms = (self._round(x[..., k, None] * rows[..., k]) for k in range(x.shape[-1]))
        if (first := next(terms, None)) is None:
            first = np.zeros(np.broadcast_shapes((*x.shape[:-1], 1), rows.shape[:-1]), np.float32)
        return self.total(self.total(first, terms), () if bias is None else (bias,))

    def ranks(self, scores: Numbers) -> Numbers:
        """Integers that are ordered as the scores are, with NaN on top."""
        return np.unique(scores, return_inverse=True)[1].reshape(scores.shape)

    def _round(self, numbers: Numbers) -> Numbers:
        return numbers.astype(float_type(self.format), copy=False).astype(np.float32, copy=False)


def _products_in_order(matrix: Numbers, x: Numbers) -> Numbers:
    """matrix·x in float32, summed in index order, on as many vectors at a time as fit the cache."""
    columns = x.reshape(-1, x.shape[-1]).T
    result = np.empty((columns.shape[1], len(matrix)), np.float32)
    size = max(128, 16 * _IN_CACHE // len(matrix))
    for at in range(0, len(result), size):
        part = np.ascontiguousarray(columns[:, at : at + size])
        sums = matrix[:, :1] * part[0]
        term = np.empty_like(sums)
        for k in range(1, len(part)):
            sums += np.multiply(matrix[:, k, None], part[k], out=term)
        result[at : at + size] = sums.T
    return result.reshape(*x.shape[:-1], len(matrix))


Precision = Fixed | Float
