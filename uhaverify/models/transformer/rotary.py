"""Rotary positions: a head turns its queries and keys by angles that grow with the position."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np

from uhaverify.models.precision import Doubles, Numbers, Precision
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.functions import cos_sin


@dataclass(frozen=True, eq=False)
class Rotary(Block):
    """Of k coordinates, m and m + k/2 turn together, by base^(-2m/k) for each position."""

    base: float

    def angles(self, size: int, positions: Numbers) -> Doubles:
        """The angle of each of the `size` coordinates, along a new last axis."""
        return np.asarray(positions[..., None] * _frequencies(self.base, size))

    def of(self, precision: Precision, x: Numbers, positions: Numbers) -> Numbers:
        cos, sin = cos_sin(self.angles(x.shape[-1], positions))
        sin[..., : x.shape[-1] // 2] *= -1
        partners = np.roll(x, x.shape[-1] // 2, axis=-1)
        straight = precision.product(x, precision.nearest(cos))
        return precision.total(straight, [precision.product(partners, precision.nearest(sin))])


@cache
def _frequencies(base: float, size: int) -> Doubles:
    """Each coordinate's angle per position, by Decimal, whose power is alike on all machines."""
    return np.array([float(Decimal(base) ** (Decimal(-m) / size)) for m in range(0, size, 2)] * 2)
