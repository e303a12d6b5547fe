"""A transformer whose weights are left to the solver."""

from typing import NamedTuple

import numpy as np

from uhaverify.encode.unrolled.arithmetic import ZERO, FixedArithmetic, Number, constant
from uhaverify.encode.unrolled.script import Script
from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.models.transformer import Transformer


class Grid(NamedTuple):
    """The weights to try: `step` times each signed integer of `bits` bits."""

    bits: int
    step: int = 1


class UnknownModel(NamedTuple):
    """An entry k of `numbered` stands for `weights[k]`. `unknowns` count steps of the grid."""

    numbered: Transformer
    weights: list[Number]
    unknowns: list[Number]


def unknown_model(script: Script, shape: Shape, grid: Grid) -> UnknownModel:
    script.section(
        f"The weights of a transformer with {shape}. Each is a signed integer, to be multiplied "
        f"by {grid.step}/2^{shape.frac}. M.r.k is row r and column k of the matrix M, from 0."
    )
    arithmetic = FixedArithmetic(script, shape.precision)
    unknowns = [arithmetic.unknown(name, grid.bits) for name in shape.weight_names()]
    weights = [ZERO, *(arithmetic.exact([(constant(grid.step), steps)]) for steps in unknowns)]
    return UnknownModel(filled(shape, shape, np.arange(1, len(weights))), weights, unknowns)
