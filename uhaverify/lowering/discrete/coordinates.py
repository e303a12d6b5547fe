"""Tabulates each coordinate of a sparse transformer as a function of the few variables it reads.

Variables are taken to be independent, so the tables may hold entries that never occur, and never
lack one that does.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.lowering.discrete.row_check import check_coordinates
from uhaverify.lowering.discrete.tables import (
    Table,
    combine,
    joint_shape,
    joint_size,
    spread,
    table,
)
from uhaverify.lowering.discrete.variables import (
    MAX_ROWS,
    Letter,
    Lookup,
    Network,
    Pick,
    Variable,
    number_rows,
)
from uhaverify.models.attention import Side
from uhaverify.models.precision import Fixed, Numbers
from uhaverify.models.transformer import Head, Layer, Transformer

_MAX_AXES = 8
_MAX_JOINT = 1 << 14


def by_coordinate(model: Transformer) -> Network:
    builder = _Builder(model)
    x = [table((0,), column) for column in model.embedding.T]
    stages = [x := builder.layer(layer, x) for layer in model.layers]
    (output,) = builder.affine(model.output.weight[None], x, model.output.bias[None])
    variable, values = builder.joined([combine(lambda value: (value > 0) * 1, output)])
    network = Network(builder.variables, variable, [tuple(np.flatnonzero(values).tolist())])
    check_coordinates(model, network, stages, builder.heads)
    return network


class _Builder:
    def __init__(self, model: Transformer) -> None:
        assert isinstance(model.precision, Fixed)
        self.precision = model.precision
        self.variables: list[Variable] = [Letter(len(model.embedding))]
        self._lookups: dict[tuple[tuple[int, ...], bytes], int] = {}
        self.heads: dict[Variable, Head] = {}
        self._entries = 0

    def layer(self, layer: Layer, x: list[Table]) -> list[Table]:
        fetched = defaultdict(list)
        for head in layer.heads:
            for coordinate, value in self._head(head, x):
                fetched[coordinate].append(value)
        y = list(x)
        for coordinate, values in fetched.items():
            y[coordinate] = self._saturated([x[coordinate], *values])
        if ffn := layer.ffn:
            relu = partial(np.maximum, 0)
            hidden = [combine(relu, unit) for unit in self.affine(ffn.w1, y, ffn.b1)]
            for coordinate in _nonzero_rows(ffn.w2, ffn.b2):
                added = self._linear(ffn.w2[coordinate], hidden, ffn.b2[coordinate])
                y[coordinate] = self._saturated([y[coordinate], added])
        return [self._named(each) if len(each.axes) > 1 else each for each in y]

    def affine(self, matrix: Numbers, x: list[Table], bias: Numbers) -> list[Table]:
        return [self._linear(row, x, offset) for row, offset in zip(matrix, bias, strict=True)]

    def joined(self, tables: Sequence[Table]) -> tuple[Variable, Numbers]:
        """One variable for the tables together, and their values for each of its values."""
        shape = joint_shape(tables)
        self._spend(joint_size(tables) * len(tables))
        rows = np.zeros((*shape.values(), len(tables)), dtype=np.int64)
        for number, each in enumerate(tables):
            rows[..., number] = spread(each, shape)
        distinct, index = number_rows(rows.reshape(joint_size(tables), len(tables)))
        return self.variables[self._lookup(shape, index)], distinct

    def _head(self, head: Head, x: list[Table]) -> Iterator[tuple[int, Table]]:
        """What the head adds to each coordinate."""
        assert isinstance(head.side, Side)
        used = head.query.any(axis=1) & head.key.any(axis=1)
        query, queries = self.joined([self._linear(row, x) for row in head.query[used]])
        key, keys = self.joined([self._linear(row, x) for row in head.key[used]])
        self._spend(query.size * key.size)
        scores = self.precision.affine(keys, queries)
        # Values that read the same variables are fetched together, which keeps them correlated.
        groups: dict[tuple[int, ...], dict[int, Table]] = defaultdict(dict)
        for coordinate in _nonzero_rows(head.value):
            value = self._linear(head.value[coordinate], x)
            groups[value.axes][coordinate] = value
        for group in groups.values():
            variable, values = self.joined(list(group.values()))
            distinct, index = number_rows(np.vstack([np.zeros_like(values[:1]), values]))
            results = np.broadcast_to(np.roll(index, -1), (query.size, len(index)))
            self._spend(results.size)
            pick = Pick(len(distinct), head.side, head.mask, query, key, variable, scores, results)
            self.variables.append(pick)
            self.heads[pick] = head
            for coordinate, column in zip(group, distinct.T, strict=True):
                yield coordinate, table((len(self.variables) - 1,), column)

    def _linear(self, weights: Numbers, x: list[Table], bias: float = 0) -> Table:
        """The table of weights·x + bias, rounded to the precision."""
        exact = partial(self.precision.exact, terms=len(weights))
        terms = [Table((), (exact(np.array([bias])) << self.precision.frac).reshape(()))]
        for k in np.flatnonzero(weights).tolist():
            product = exact(x[k].values[None]) * int(weights[k])
            terms.append(Table(x[k].axes, product.reshape(x[k].values.shape)))
        return combine(self.precision.round, self._sum(terms))

    def _saturated(self, terms: list[Table]) -> Table:
        exact = [Table(t.axes, self.precision.exact(t.values, len(terms))) for t in terms]
        return combine(self.precision.saturate, self._sum(exact))

    def _sum(self, terms: list[Table]) -> Table:
        """An exact sum. A partial sum that reads too much becomes a variable of its own."""
        total, *rest = terms
        for term in rest:
            if _too_wide(total, term):
                total = self._named(total)
            if _too_wide(total, term):
                term = self._named(term)
                self._spend(joint_size([total, term]))
            total = combine(np.add, total, term)
        return total

    def _named(self, source: Table) -> Table:
        self._spend(source.values.size)
        distinct, index = number_rows(source.values.ravel())
        return table((self._lookup(joint_shape([source]), index),), distinct)

    def _lookup(self, shape: dict[int, int], index: Numbers) -> int:
        """The number of a variable that has the values `index` over `shape`."""
        axes, size = tuple(shape), int(index.max()) + 1
        if len(axes) == 1 and size == len(index):
            return axes[0]
        if (key := (axes, index.tobytes())) not in self._lookups:
            self._lookups[key] = len(self.variables)
            inputs = tuple(self.variables[axis] for axis in axes)
            self.variables.append(Lookup(size, inputs, index.reshape(tuple(shape.values()))))
        return self._lookups[key]

    def _spend(self, entries: int) -> None:
        self._entries += entries
        if self._entries > 4 * MAX_ROWS:
            raise LimitError("the coordinates take too many values to tabulate")


def _too_wide(first: Table, second: Table) -> bool:
    axes = len({*first.axes, *second.axes})
    return axes > _MAX_AXES or (axes > 1 and joint_size([first, second]) > _MAX_JOINT)


def _nonzero_rows(matrix: Numbers, bias: Numbers | int = 0) -> list[int]:
    rows: list[int] = np.flatnonzero(matrix.any(axis=1) | (bias != 0)).tolist()
    return rows
