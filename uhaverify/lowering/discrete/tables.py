"""Functions of a few finite variables, as arrays with one axis for each variable that matters."""

from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Numbers


class Table(NamedTuple):
    axes: tuple[int, ...]  # The numbers of the variables, ascending.
    values: Numbers


def constant(value: int) -> Table:
    return Table((), np.array(value))


def table(axes: tuple[int, ...], values: Numbers) -> Table:
    """The table of these values, without the axes along which nothing changes."""
    values = np.asarray(values)
    for position in reversed(range(len(axes))):
        first = values.take([0], axis=position)
        if (values == first).all():
            axes, values = axes[:position] + axes[position + 1 :], first.squeeze(position)
    return Table(axes, values)


def joint_shape(tables: Iterable[Table]) -> dict[int, int]:
    """The size of each axis that any of the tables has, in order."""
    sizes = (zip(axes, values.shape, strict=True) for axes, values in tables)
    return dict(sorted({pair for pairs in sizes for pair in pairs}))


def joint_size(tables: Iterable[Table]) -> int:
    return prod(joint_shape(tables).values())


def spread(source: Table, shape: dict[int, int]) -> Numbers:
    """The values, ready to broadcast over `shape`."""
    return source.values.reshape(
        [size if axis in source.axes else 1 for axis, size in shape.items()]
    )


def combine(function: Callable[..., Numbers], *tables: Table) -> Table:
    shape = joint_shape(tables)
    # A leading axis keeps numpy from turning constants into scalars.
    values = function(*(spread(each, shape)[None] for each in tables))
    return table(tuple(shape), values.reshape(values.shape[1:]))
