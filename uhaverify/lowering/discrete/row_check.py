"""Checks a network's tables against the blocks of the plain forward pass.

It reads the finished tables as `variables.py` defines them, and uses no code that built them.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from uhaverify.errors import InternalError
from uhaverify.lowering.discrete.tables import Table
from uhaverify.lowering.discrete.variables import NEVER, Count, Lookup, Network, Pick, Variable
from uhaverify.models.base import Readout
from uhaverify.models.precision import Fixed, Numbers
from uhaverify.models.transformer import Head, Layer, Transformer

_ROWS_AT_ONCE = 1 << 12
_POSITIONS = 256

Assignment = dict[Variable, Numbers]
"""The value of each variable, at each position of a batch."""


def check_activations(model: Transformer, network: Network, vectors: Assignment) -> None:
    """Checks every row and score. `vectors` has the activations that a variable's values stand
    for, after the embedding and each layer. The last layer's variable has only the answers."""
    variables, (x, *outputs) = network.variables, vectors
    letter, *counted = variables[: variables.index(x) + 1]
    tokens, before = np.indices((letter.size, 2 * counted[0].size if counted else 1)).reshape(2, -1)
    values = {letter: tokens}
    for variable in counted:
        if isinstance(variable, Count):
            limited = np.minimum(before, variable.size - 1)
            values[variable] = before % variable.size if variable.periodic else limited
        else:
            values[variable] = _looked_up(variable, values)
    is_symbol, is_marker = tokens < len(model.alphabet), tokens == len(model.alphabet)
    position = (before + 1) * (is_symbol | is_marker & (model.readout is not Readout.START))
    plain = model.embedded(tokens, position - model.evaluated(0).start)
    _require(vectors[x][values[x]], plain, "the embedding")
    if not model.layers:
        _check_answers(model, network, values[x], plain)
    for depth, (layer, y) in enumerate(zip(model.layers, outputs, strict=True), 1):
        own = variables[variables.index(x) + 1 : variables.index(y) + 1]
        for entries, plain in _rows(model, layer, x, vectors[x], own):
            if y is network.output:
                _check_answers(model, network, entries, plain)
            else:
                _require(vectors[y][entries], plain, f"layer {depth}")
        x = y


def _rows(
    model: Transformer, layer: Layer, x: Variable, vectors: Numbers, own: list[Variable]
) -> Iterator[tuple[Numbers, Numbers]]:
    """For all picks that the layer's variables `own` admit: their entry, and the plain output."""
    precision, read = model.precision, layer.attended(model.precision, vectors)
    picks = [variable for variable in own if isinstance(variable, Pick)]
    heads = dict(zip(picks, layer.heads, strict=True))
    keys = {pick: head.keys(precision, read) for pick, head in heads.items()}
    offers = {pick: _or_zero(head.values(precision, read)) for pick, head in heads.items()}
    asking = np.flatnonzero(picks[0].results.max(axis=1) != NEVER) if picks else np.arange(x.size)
    for queries in _batches(asking, max(1, 16 * _ROWS_AT_ONCE // (x.size + 1) ** len(picks))):
        values, picked, is_nan = {x: queries}, Assignment(), Assignment()
        for variable in own:
            if isinstance(variable, Pick):
                head = heads[variable]
                _require([variable.side, variable.mask], [head.side, head.mask], "a head")
                asked = head.queries(precision, read[queries])
                scores = head.scores(precision, asked, keys[variable])
                _require(_order(variable.scores[queries]), _order(scores), "a head's scores")
                is_nan[variable] = np.pad(np.isnan(scores), [(0, 0), (0, 1)])
                kept, key = np.nonzero((variable.results != NEVER)[values[x]])
                entries = variable.results[values[x][kept], key]
            else:
                entries = _looked_up(variable, values)
                entries = entries[kept := np.flatnonzero(entries != NEVER)]
            values = {v: column[kept] for v, column in values.items()} | {variable: entries}
            picked = {pick: column[kept] for pick, column in picked.items()}
            picked |= {variable: key} if isinstance(variable, Pick) else {}
        for rows in _batches(np.arange(len(values[x])), _ROWS_AT_ONCE):
            query, fetched = values[x][rows], [offers[pick][picked[pick][rows]] for pick in picks]
            for pick, value in zip(picks, fetched, strict=True):
                if (nan := is_nan[pick][queries.searchsorted(query), picked[pick][rows]]).any():
                    value[nan] = np.nan
            yield values[own[-1]][rows], layer.finish(precision, vectors[query], fetched)


def check_coordinates(
    model: Transformer,
    network: Network,
    stages: Sequence[Sequence[Table]],
    heads: Mapping[Variable, Head],
) -> None:
    """Compares each coordinate of `stages`, and each score, on a seeded batch of positions at
    which every head is made to pick at random. All combinations would be too many."""
    assert isinstance(model.precision, Fixed)
    precision, rng = _Sparse(model.precision.bits, model.precision.frac), np.random.default_rng(0)
    nothing = rng.random(_POSITIONS) ** 2  # Each position has its own chance of seeing nothing.
    picked = {
        head: np.where(rng.random(_POSITIONS) < nothing, -1, rng.permutation(_POSITIONS))
        for head in model.heads
    }
    letter, *others = variables = network.variables
    values = {letter: np.arange(_POSITIONS) % letter.size}
    tabulated: dict[Head, list[Numbers]] = {head: [] for head in model.heads}
    for variable in others:
        if isinstance(variable, Pick):
            head, query = heads[variable], values[variable.query]
            _require([variable.side, variable.mask], [head.side, head.mask], "a head")
            j = picked[head]
            values[variable] = variable.results[query, np.append(values[variable.value], -1)[j]]
            tabulated[head].append(variable.scores[query, values[variable.key][j]])
        else:
            values[variable] = _looked_up(variable, values)
    x = model.embedding[values[letter]]
    for depth, (layer, tables) in enumerate(zip(model.layers, stages, strict=True), 1):
        for head in layer.heads:
            queries, keys = head.queries(precision, x), head.keys(precision, x)[picked[head]]
            scores = head.scores(precision, queries[:, None], keys[:, None]).ravel()
            for _ in range(len(tabulated[head]) // model.heads.count(head)):
                _require(tabulated[head].pop(0), scores, "a head's scores")
        fetched = (_or_zero(head.values(precision, x))[picked[head]] for head in layer.heads)
        x, entries = layer.finish(precision, x, fetched), np.empty_like(x)
        for column, (axes, table) in zip(entries.T, tables, strict=True):
            column[:] = table[tuple(values[variables[axis]] for axis in axes)]
        _require(entries, x, f"layer {depth}")
    _check_answers(model, network, values[network.output], x)


class _Sparse(Fixed):
    """The same arithmetic, but quick on matrices that have many columns of zeros."""

    def affine(
        self, matrix: Numbers, x: Numbers, bias: Numbers | None = None, *, name: str = ""
    ) -> Numbers:
        used = matrix.any(axis=tuple(range(matrix.ndim - 1)))
        return super().affine(matrix[..., used], x[..., used], bias)


def _looked_up(variable: Variable, values: Assignment) -> Numbers:
    assert isinstance(variable, Lookup)
    entries = variable.table[tuple(values[source] for source in variable.inputs)]
    return np.broadcast_to(entries, next(iter(values.values())).shape)


def _check_answers(model: Transformer, network: Network, entries: Numbers, x: Numbers) -> None:
    logits = model.logit(x).reshape(len(x), len(network.accepting))
    for accepting, column in zip(network.accepting, logits.T, strict=True):
        _require(np.isin(entries, accepting), column > 0, "the output")
    _require(np.isin(entries, network.undefined), np.isnan(logits.max(axis=1)), "the output")


def _require(tabulated: Numbers | list[str], plain: Numbers | list[str], what: str) -> None:
    if not np.array_equal(tabulated, plain, equal_nan=not isinstance(plain, list)):
        raise InternalError(f"the table for {what} disagrees with the forward pass")


def _order(scores: Numbers) -> Numbers:
    return np.unique(scores, return_inverse=True)[1]


def _or_zero(values: Numbers) -> Numbers:
    """The values and a last row of zeros, which a head fetches when it picks nothing."""
    return np.pad(values, [(0, 1), (0, 0)])


def _batches(items: Numbers, size: int) -> list[Numbers]:
    return np.split(items, range(size, len(items), size))
