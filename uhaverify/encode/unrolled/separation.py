"""The query for weights, and a word, on which the two tie rules answer differently."""

from typing import NamedTuple

import numpy as np

from uhaverify.encode.unrolled.arithmetic import ZERO, Arithmetic, constant
from uhaverify.encode.unrolled.script import Script
from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.encode.unrolled.transformer import TransformerEncoder
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.attention import Side
from uhaverify.queries.smt import SmtQuery


class Grid(NamedTuple):
    """The weights to try: `step` times each signed integer of `bits` bits."""

    bits: int
    step: int = 1


def separation(shape: Shape, grid: Grid, max_len: int, title: str = "") -> SmtQuery:
    """The query's weights are in the order of `shape.weight_names()`, in steps of the grid."""
    script = Script(title)
    word = SymbolicWord(script, shape.alphabet, max_len)
    script.section(
        f"The weights of a transformer with {shape}. Each is a signed integer, to be multiplied "
        f"by {grid.step}/2^{shape.frac}. M.r.k is row r and column k of the matrix M, from 0."
    )
    arithmetic = Arithmetic(script, shape.precision)
    unknowns = [arithmetic.unknown(name, grid.bits) for name in shape.weight_names()]
    weights = [ZERO, *(arithmetic.exact([(constant(grid.step), steps)]) for steps in unknowns)]
    numbered = filled(shape, shape, np.arange(1, len(weights)))  # Entry k stands for weights[k].
    answers = []
    for side in Side:
        script.section(f"The model with every tie broken {side}.")
        encoder = TransformerEncoder(word, numbered.with_side(side), side, weights.__getitem__)
        answers.append(script.show(f"{side}.accepts", encoder.accepts()))
    script.section(
        "sat: the weights and the word tell the two sides apart. "
        f"unsat: no such weights do on a word of length {max_len} or less."
    )
    script.require(script.differ(*answers))
    return word.query([unknown.term for unknown in unknowns])
