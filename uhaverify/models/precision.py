"""Fixed-point arithmetic. A number is held as the integer that it is times 2^frac."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

MAX_BITS = 53
"""A JSON number is a double, which holds no more."""


@dataclass(frozen=True)
class Fixed:
    """Two's complement with `bits` bits, `frac` of them after the point."""

    bits: int
    frac: int

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1)

    @property
    def highest(self) -> int:
        return (1 << self.bits - 1) - 1

    def real(self, numbers: Numbers) -> NDArray[np.float64]:
        return numbers / (1 << self.frac)

    def saturate(self, numbers: Numbers) -> Numbers:
        clipped = np.minimum(np.maximum(numbers, self.lowest), self.highest)
        return np.asarray(clipped, dtype=np.int64)

    def exact(self, numbers: Numbers, terms: int) -> Numbers:
        """`numbers` in a type in which a sum of `terms` products and a bias cannot overflow."""
        fits = 2 * self.bits + terms.bit_length() <= 63
        return numbers if fits else numbers.astype(object)

    def round(self, products: Numbers) -> Numbers:
        """R of an exact sum of products, which has 2·frac bits after the point."""
        return self.saturate(products >> self.frac)

    def affine(self, matrix: Numbers, x: Numbers, bias: Numbers | None = None) -> Numbers:
        """R(matrix·x + bias) along the last axis of x. Leading axes of `matrix` are batches."""
        terms = matrix.shape[-1]
        total = self.exact(x, terms) @ self.exact(matrix, terms).swapaxes(-1, -2)
        if bias is not None:
            total = total + (self.exact(bias, terms) << self.frac)
        return self.round(total)
