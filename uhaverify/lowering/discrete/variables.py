"""Variables that take one of `size` values, 0 … size-1, at each position of a word."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uhaverify.models.attention import Mask, Side
from uhaverify.models.precision import Numbers

MAX_ROWS = 1_000_000
"""The most entries in one table."""

NEVER = -1
"""A table's entry for a case that cannot happen at a position where the variable matters."""


@dataclass(frozen=True, eq=False)
class Variable:
    size: int


@dataclass(frozen=True, eq=False)
class Letter(Variable):
    """The index of the symbol. After those come the marker and, if there is one, `bos`."""


@dataclass(frozen=True, eq=False)
class Count(Variable):
    """The number of symbols before the position: modulo `size`, or else stopping below it."""

    periodic: bool


@dataclass(frozen=True, eq=False)
class Lookup(Variable):
    """`table`, indexed by the values of `inputs` at the same position."""

    inputs: tuple[Variable, ...]
    table: Numbers


@dataclass(frozen=True, eq=False)
class Pick(Variable):
    """`results[query at i, value at j]` for the picked j; the last column if there is none.

    `scores` is indexed by the query at i and the key at j. Where the key is the value, a result
    `NEVER` says that this query never picks this key.
    """

    side: Side
    mask: Mask
    query: Variable
    key: Variable
    value: Variable
    scores: Numbers
    results: Numbers

    @property
    def inputs(self) -> tuple[Variable, ...]:
        return self.query, self.key, self.value


class Network(NamedTuple):
    """Accepts when `output` has one of the values `accepting` at the readout position.

    `accepting` has such values for each of the model's outputs, of which most models have one.
    The values `undefined` stand for NaN.
    """

    variables: list[Variable]  # Each after its inputs.
    output: Variable
    accepting: list[tuple[int, ...]]
    undefined: tuple[int, ...] = ()


def number_rows(rows: Numbers) -> tuple[Numbers, Numbers]:
    """The distinct rows in order of first occurrence, and the number of each row among them.

    Unlike sorting, this order does not depend on the order of the coordinates.
    """
    numbers: dict[object, int] = {}
    keys = map(bytes, np.ascontiguousarray(rows)) if rows.ndim > 1 else rows.tolist()
    index = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
    return rows[np.unique(index, return_index=True)[1]], index
