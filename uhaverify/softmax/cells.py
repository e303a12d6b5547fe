"""Carries sets of activations through the layers, for every cell of a task's trellis.

A cell is a position at which some words end: an edge of the trellis, or a marker after one of its
nodes. Its set holds that position's activation on every such word, in every float32 kernel.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.attention import Pooling
from uhaverify.models.base import Readout
from uhaverify.models.precision import Doubles, Numbers
from uhaverify.softmax.chunks import Truths, has_root, readout_token, reads_in_order, sees_symbols
from uhaverify.softmax.means import Means, Terms
from uhaverify.softmax.network import BoundedHead, Operand, length, network_of
from uhaverify.softmax.task import Task
from uhaverify.softmax.trellis import Column, Paths
from uhaverify.softmax.zonotopes import Zone, finished, normalised

_RANK_GAP = 40.0
"""Between the log-weights that stand in for two scores of a head that takes only the best."""
_LEAST_WEIGHT = 1e-200
_KEPT_GENERATORS = 24
_UNBOUNDED = 1e50


class Cells(NamedTuple):
    """Each has a token at a position, after the paths through `ends` columns to one of `nodes`."""

    tokens: Numbers
    positions: Numbers
    ends: Numbers
    nodes: Numbers
    states: Numbers
    lengths: Numbers

    def taken(self, which: Numbers | slice) -> Cells:
        return Cells(*(x[which] for x in self))


class _Keys(NamedTuple):
    """What the heads read at each slot of a column: a point within `radius` of `centre`."""

    centre: Doubles
    radius: Doubles
    tokens: Numbers
    positions: Numbers


class Attended(NamedTuple):
    """The sums of a layer's input and heads, and what they were made from."""

    zone: Zone
    paths: Paths
    means: list[Means]


class Trellis:
    """Raises `LimitError` for a task that is not about one transformer that we can bound."""

    def __init__(self, task: Task) -> None:
        if len(task.models) > 1 or not reads_in_order(model := task.models[0]):
            raise LimitError("the bounds are for one model, whose lower layers look back")
        if not model.layers:
            raise LimitError("the bounds are for a model with at least one layer")
        self.task, self.model, self.network = task, model, network_of(model, np.float64)
        self.columns: list[Column] = []
        self._keys: list[list[_Keys]] = [[] for _ in model.layers]
        self._rng = np.random.default_rng(0)
        self._root, self._length = int(has_root(model)), -1

    @property
    def any_kernel(self) -> bool:
        """False if a head's ties are those of the stated arithmetic."""
        return all(
            head.side is Pooling.SOFT for layer in self.model.layers[:1] for head in layer.heads
        )

    def grown(self, lengths: int, most: int) -> tuple[Cells, Zone]:
        """Adds columns for so many lengths, or until there are `most` cells. Returns the new cells
        at which the task reads an answer, with the last layer's input there."""
        edges: list[Cells] = []
        answers: list[Cells] = []
        for _ in range(lengths):
            self._length += 1
            if self._length or self._root:
                edges.append(self._add_column())
            answers.append(
                self._markers()
                if self.model.readout is not Readout.LAST
                else edges[-1]
                if self._length or self._root
                else _NONE
            )
            if sum(len(x.tokens) for x in (*edges, *answers)) >= most:
                break
        cells = _joined(answers)
        rows = np.flatnonzero(self.task.asked[cells.states] & (cells.lengths >= self.task.shortest))
        asked = cells.taken(rows)
        if len(self.model.layers) == 1:
            cells, rows = asked, np.arange(len(rows))
        elif self.model.readout is not Readout.LAST:  # There the answers are the edges.
            cells = _joined([*edges, asked])
            rows = np.arange(len(cells.tokens) - len(rows), len(cells.tokens))
        x = self._embedded(cells.tokens, cells.positions)
        for depth, level in enumerate(self.network.levels):
            self._add_keys(depth, edges, x)
            if depth < len(self.network.levels) - 1 and len(cells.tokens):
                y = self.attended(depth, cells, x, self.everything(depth, cells)).zone
                x = finished(level, y, self.network).reduced(_KEPT_GENERATORS)
        return asked, x.taken(rows)

    @property
    def length(self) -> int:
        """The greatest so far."""
        return self._length

    def _add_column(self) -> Cells:
        model, zero = self.model, np.zeros(1, int)
        if self._length:
            column = Column.after(self.columns[-1].states if self.columns else zero, self.task.next)
        else:
            column = Column.of(zero, zero + len(model.alphabet) + 1, zero)
        self.columns.append(column)
        each = np.ones_like(column.tokens)
        position = self._length - (0 not in model.evaluated(0))
        states = column.states[column.targets]
        return Cells(
            column.tokens,
            each * position,
            each * len(self.columns) - 1,
            column.sources,
            states,
            each * self._length,
        )

    def _markers(self) -> Cells:
        model = self.model
        states = self.columns[-1].states if self.columns else np.zeros(1, int)
        each, position = np.ones_like(states), len(self.columns) * (model.readout is Readout.END)
        return Cells(
            each * readout_token(model),
            each * position,
            each * len(self.columns),
            np.arange(len(states)),
            states,
            each * self._length,
        )

    def _embedded(self, tokens: Numbers, positions: Numbers) -> Zone:
        return Zone.of_points(self.model.embedded(tokens, positions).astype(np.float64))

    def _read(self, depth: int, x: Zone) -> tuple[Doubles, Doubles]:
        norm = self.network.levels[depth].before
        y = normalised(norm, x)[0] if norm else x
        # An unbounded set gets a plain centre, since a NaN would spread to the other queries.
        extent = y.extent
        bounded = length(y.centre) + extent < _UNBOUNDED
        return np.where(bounded[:, None], y.centre, 0), np.where(bounded, extent, np.inf)

    def _add_keys(self, depth: int, columns: list[Cells], x: Zone) -> None:
        """In the first layer a key depends on the token alone, so edges share it."""
        first = 0
        for cells in columns:
            tokens, positions = cells.tokens, cells.positions
            if depth:
                y, first = x.taken(slice(first, first + len(tokens))), first + len(tokens)
            else:
                tokens = np.unique(tokens)
                y = self._embedded(tokens, positions := positions[: len(tokens)])
            self._keys[depth].append(_Keys(*self._read(depth, y), tokens, positions))

    def everything(self, depth: int, cells: Cells) -> Truths:
        """[column, slot, cell]: no slot is ruled out."""
        keys = self._keys[depth][: cells.ends.max()]
        return np.ones(
            (len(keys), max((len(x.tokens) for x in keys), default=1), len(cells.ends)), bool
        )

    def attended(self, depth: int, cells: Cells, x: Zone, allowed: Truths) -> Attended:
        """Over the paths that take only the `allowed` slots. Each cell must have such a path."""
        level, (count, width, _) = self.network.levels[depth], allowed.shape
        columns, stored = self.columns[:count], self._keys[depth][:count]
        slots = [
            np.arange(len(column.tokens)) if depth else np.searchsorted(keys.tokens, column.tokens)
            for column, keys in zip(columns, stored, strict=True)
        ]
        paths, own = (
            Paths(columns, slots, cells.ends, cells.nodes, allowed),
            _Keys(*self._read(depth, x), cells.tokens, cells.positions),
        )
        keys = _Keys(*(np.zeros((count, width, *part.shape[1:]), part.dtype) for part in own))
        for at, column_keys in enumerate(stored):
            for whole, part in zip(keys, column_keys, strict=True):
                whole[at, : len(part)] = part
        centre, generators, means = x.centre + level.bias, [x.generators], []
        radius = x.radius + level.sum_error * x.size + level.bias_rounding
        for head in level.heads:
            terms, rounding, sees = self._terms(depth, head, paths, keys, own)
            means.append(Means(paths, terms, depth == 0, self._rng))
            zone = means[-1].zone
            centre = centre + np.where(sees[:, None], zone.centre, 0)
            generators.append(np.where(sees[:, None, None], zone.generators, 0))
            radius = radius + np.where(sees, zone.radius + rounding, 0)
        return Attended(Zone(centre, np.concatenate(generators, axis=1), radius), paths, means)

    def _terms(
        self, depth: int, head: BoundedHead, paths: Paths, keys: _Keys, own: _Keys
    ) -> tuple[Terms, Doubles, Truths]:
        """The weights and values, the rounding of their mean, and which queries see anything."""
        mask, count = head.head.mask, len(keys.centre) + 1
        flat = _Keys(*(part.reshape(-1, *part.shape[2:]) for part in keys))
        both = _Keys(*map(np.concatenate, zip(flat, own, strict=True)))
        queries = np.arange(len(own.centre))

        def for_each_query(table: Numbers) -> Numbers:
            """From [key or own key, query] to the keys, and last the query's own."""
            return np.vstack(
                [table[: len(flat.centre)], table[len(flat.centre) + queries, queries]]
            )

        visible = np.vstack(
            [
                paths.usable.reshape(-1, len(queries)) & sees_symbols(self.model, mask),
                np.full(len(queries), mask.sees_self),
            ]
        )
        if head.head.side is Pooling.SOFT:
            low, high = map(for_each_query, _score_range(head, own, both, count))
        elif depth == 0:
            high = _RANK_GAP * _ranks(for_each_query(self._exact_scores(head, own, both)))
            # A hard head takes one of the best keys, and next to nothing of the others.
            low = high - _RANK_GAP / 2 * (head.head.side is not Pooling.AVERAGE)
        else:
            low, high = np.full(visible.shape, -np.inf), np.zeros(visible.shape)
        unknown = ~(high < np.inf).all(axis=0, where=visible)
        best = high.max(axis=0, where=visible, initial=-1e300)
        low = np.where(
            visible & ~unknown & (low - best > np.log(_LEAST_WEIGHT)), np.exp(low - best), 0
        )
        high = np.where(
            visible, np.where(unknown, 1, np.maximum(np.exp(high - best), _LEAST_WEIGHT)), 0
        )
        values = both.centre @ head.value.matrix.T + head.value.bias
        sizes = Operand(length(values), length(both.centre) + both.radius, both.radius)
        rounding = for_each_query(
            np.broadcast_to(head.value_error(sizes, count)[:, None], (len(values), len(queries)))
        )
        values, errors = values @ head.out.matrix.T, head.value_gain * both.radius
        shape, split = paths.usable.shape, len(flat.centre)
        terms = Terms(
            low[:-1].reshape(shape),
            high[:-1].reshape(shape),
            values[:split].reshape(*shape[:2], values.shape[1]),
            errors[:split].reshape(shape[:2]),
            low[-1],
            high[-1],
            values[split:],
            errors[split:],
        )
        return (
            terms,
            rounding.max(axis=0, where=visible, initial=0),
            np.asarray(visible.any(axis=0)),
        )

    def _exact_scores(self, head: BoundedHead, own: _Keys, both: _Keys) -> Numbers:
        """[key, query], in the first layer and the stated arithmetic."""
        model, block, precision = self.model, head.head, self.model.precision
        x, y = (
            model.layers[0].attended(precision, model.embedded(k.tokens, k.positions))
            for k in (own, both)
        )
        queries = block.turned(precision, block.queries(precision, x), own.positions)
        keys = block.turned(precision, block.keys(precision, y), both.positions)
        return block.scores(precision, queries, keys).T


_NONE = Cells(*np.zeros((6, 0), int))


def _joined(parts: list[Cells]) -> Cells:
    return Cells(*map(np.concatenate, zip(_NONE, *parts, strict=True)))


def _ranks(scores: Numbers) -> Numbers:
    """In each column, how many distinct scores are lower."""
    order = scores.argsort(axis=0)
    rises = np.diff(np.take_along_axis(scores, order, 0), axis=0, prepend=-np.inf) > 0
    return np.take_along_axis(rises.cumsum(axis=0), order.argsort(axis=0), 0)


def _score_range(head: BoundedHead, own: _Keys, keys: _Keys, count: int) -> tuple[Doubles, Doubles]:
    """[key, query]: bounds on the log-weights, up to what is the same for all of a query's keys."""
    q, k = (
        head.turned(side.centre @ linear.matrix.T + linear.bias, side.positions, 1)
        for linear, side in ((head.query, own), (head.key, keys))
    )
    apart = k - k.mean(axis=0)
    if head.head.rotary:
        by_query, by_key = head.query.gain * length(apart), head.key.gain * length(q)
    else:
        by_query, by_key = length(apart @ head.query.matrix), length(q @ head.key.matrix)
    asking = Operand(length(q), length(own.centre) + own.radius, own.radius)
    asked = Operand(
        *(x[:, None] for x in (length(k), length(keys.centre) + keys.radius, keys.radius))
    )
    error = by_query[:, None] * own.radius + by_key * keys.radius[:, None]
    error += head.weight_error(
        asking, asked, length(apart)[:, None], int(keys.positions.max()), count
    )
    scores = k @ q.T
    return scores - error, scores + error
