"""Tabulates whole activations, layer by layer.

A layer's table has a row for every choice of picks, less those that are pruned here as impossible.
Neither is trusted: `row_check` recomputes the rows, and a pruned pick is a bad state in a proof.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhaverify.errors import LimitError
from uhaverify.lowering.discrete.row_check import check_activations
from uhaverify.lowering.discrete.variables import (
    MAX_ROWS,
    NEVER,
    Count,
    Letter,
    Lookup,
    Network,
    Pick,
    Variable,
    number_rows,
)
from uhaverify.models.attention import Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Head, Layer, Transformer

_REJECTS, _ACCEPTS, _UNDEFINED = range(3)
_CHUNK = 1 << 12
_MAX_PAIRS = 20 * MAX_ROWS


class _Spot(NamedTuple):
    """A kind of position: a marker or a symbol, with or without symbols on each side."""

    marker: bool
    before: bool
    after: bool


def by_activation(model: Transformer) -> Network:
    variables, x, occurs = _embedding(model)
    precision, vectors = model.precision, {variables[-1]: x}
    for depth, layer in enumerate(model.layers):
        is_key = np.zeros(len(x), dtype=bool)
        for spot, activations in occurs.items():
            is_key[activations] |= not spot.marker
        if not any(later.heads for later in model.layers[depth + 1 :]):
            occurs = {spot: occurs[spot] for spot in occurs if _is_readout(spot, model)}
        read = layer.attended(precision, x)
        scores = _scores(model, layer, read, np.concatenate(list(occurs.values())), depth)
        ranks = [precision.ranks(score) for score in scores]
        choices = [_choices(layer, ranks, is_key, *item, depth) for item in occurs.items()]
        rows, numbers = number_rows(np.concatenate(choices))
        _check_size(len(rows), MAX_ROWS, depth)
        outputs = _apply(model, layer, x, read, scores, rows)
        if depth == len(model.layers) - 1:
            answers = np.concatenate([_answers(model, y) for y in outputs])
            # These two get the first numbers, whether or not they occur.
            unanimous = np.full((2, answers.shape[1]), [[_REJECTS], [_ACCEPTS]], answers.dtype)
            x, results = number_rows(np.vstack([unanimous, answers]))
            results = results[2:]
        else:
            x, results = number_rows(np.concatenate(list(outputs)))
        variables += _layer_variables(layer, variables[-1], ranks, rows, results, len(x))
        vectors[variables[-1]] = x
        parts = np.split(results[numbers], np.cumsum([len(part) for part in choices[:-1]]))
        occurs = dict(zip(occurs, map(np.unique, parts), strict=True))
    answers = x if model.layers else _answers(model, x)
    columns = *(answers == _ACCEPTS).T, (answers == _UNDEFINED).any(axis=1)
    *accepting, undefined = (tuple(np.flatnonzero(column).tolist()) for column in columns)
    network = Network(variables, variables[-1], accepting, undefined)
    check_activations(model, network, vectors)
    return network


def _embedding(model: Transformer) -> tuple[list[Variable], Numbers, dict[_Spot, Numbers]]:
    """Returns the variables that number the embeddings, the vectors, and those at each spot."""
    tokens = np.arange(len(model.embedding) + (model.bos is not None))
    variables: list[Variable] = [Letter(len(tokens))]
    if model.positions is None:
        return variables, model.embedded(tokens, tokens), _spots(model)
    counts = np.arange(len(model.positions.table))
    # Position 0, if it is evaluated, takes the first row of the table.
    at_zero = tokens >= len(model.alphabet) + (model.readout is not Readout.START)
    before = np.where(at_zero[:, None], 0, counts + (0 in model.evaluated(0)))
    x, index = number_rows(model.embedded(tokens[:, None], before).reshape(before.size, -1))
    table = index.reshape(before.shape)
    variables.append(Count(len(counts), model.positions.periodic))
    variables.append(Lookup(len(x), tuple(variables), table))
    return variables, x, {spot: np.unique(table[at]) for spot, at in _spots(model).items()}


def _spots(model: Transformer) -> dict[_Spot, Numbers]:
    """The tokens at each kind of position. A side that no head looks at counts as empty."""
    before = sorted({False, *(head.mask.sees_before for head in model.heads)})
    after = sorted({False, *(head.mask.sees_after for head in model.heads)})
    symbols, has_bos = len(model.alphabet), model.bos is not None
    before = [True] if has_bos else before
    spots = {_Spot(False, *sides): np.arange(symbols) for sides in product(before, after)}
    if has_bos:
        spots |= {_Spot(False, False, more): np.array([symbols + 1]) for more in after}
    if model.readout is Readout.END:
        spots |= {_Spot(True, some, False): np.array([symbols]) for some in before}
    elif model.readout is Readout.START and not has_bos:
        spots |= {_Spot(True, False, more): np.array([symbols]) for more in after}
    return spots


def _scores(
    model: Transformer, layer: Layer, x: Numbers, asking: Numbers, depth: int
) -> list[Numbers]:
    """Each head's scores, indexed by query and key. Only the rows of `asking` are filled."""
    _check_size(len(x) ** 2 * len(layer.heads), _MAX_PAIRS, depth)
    precision, asking = model.precision, np.unique(asking)
    tables = [np.zeros((len(x), len(x)), precision.dtype) for _ in layer.heads]
    for table, head in zip(tables, layer.heads, strict=True):
        queries = head.queries(precision, x[asking])
        table[asking] = head.scores(precision, queries, head.keys(precision, x))
    return tables


def _is_readout(spot: _Spot, model: Transformer) -> bool:
    if model.readout is Readout.START and model.bos is not None:
        return not spot.before
    return not spot.after if model.readout is Readout.LAST else spot.marker


def _choices(
    layer: Layer,
    scores: list[Numbers],
    is_key: NDArray[np.bool_],
    spot: _Spot,
    queries: Numbers,
    depth: int,
) -> Numbers:
    """Rows of a query and one pick per head; the pick `len(is_key)` is none."""
    rows = queries[:, None]
    count = len(is_key)
    for number, (head, score) in enumerate(zip(layer.heads, scores, strict=True)):
        _check_size(len(rows) * count, _MAX_PAIRS, depth)
        query = rows[:, 0]
        allowed = np.zeros((len(rows), count + 1), dtype=bool)
        if (head.mask.sees_before and spot.before) or (head.mask.sees_after and spot.after):
            allowed[:, :count] = is_key
            if head.mask.sees_self:
                allowed[:, :count] &= score[query] >= score[query, query][:, None]
                allowed[np.arange(len(rows)), query] = True
            for other in range(number):
                if layer.heads[other].mask is head.mask:
                    pair = (head, score), (layer.heads[other], scores[other])
                    allowed[:, :count] &= _compatible(*pair, query, rows[:, 1 + other])
        else:
            allowed[np.arange(len(rows)), query if head.mask.sees_self else count] = True
        _check_size(int(allowed.sum()), MAX_ROWS, depth)
        row, pick = np.nonzero(allowed)
        rows = np.column_stack([rows[row], pick])
    return rows


def _compatible(
    mine: tuple[Head, Numbers], theirs: tuple[Head, Numbers], query: Numbers, taken: Numbers
) -> NDArray[np.bool_]:
    """The keys that one head can pick while another, which sees the same positions, takes `taken`.

    Neither may prefer the other's pick. If both find the two keys tied, and break ties to the
    same side, they pick the same one.
    """
    (head, score), (other, other_score) = mine, theirs
    gain = score[query] - score[query, taken][:, None]
    loss = other_score[query, taken][:, None] - other_score[query]
    allowed = (gain >= 0) & (loss >= 0)
    if head.side is other.side:
        allowed &= (gain > 0) | (loss > 0)
        allowed[np.arange(len(query)), taken] = True
    return allowed


def _apply(
    model: Transformer,
    layer: Layer,
    x: Numbers,
    read: Numbers,
    scores: list[Numbers],
    rows: Numbers,
) -> Iterator[Numbers]:
    """The layer's output for each row, some at a time."""
    nothing = np.zeros_like(x[:1])
    values = [np.vstack([head.values(model.precision, read), nothing]) for head in layer.heads]
    for chunk in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
        query, *picks = chunk.T
        fetched = [value[pick] for value, pick in zip(values, picks, strict=True)]
        for c, score, pick in zip(fetched, scores, picks, strict=True):
            if (undefined := np.isnan(score[query, pick % len(x)]) & (pick < len(x))).any():
                c[undefined] = np.nan
        yield layer.finish(model.precision, x[query], fetched)


def _answers(model: Transformer, x: Numbers) -> Numbers:
    """A row for each activation, and a column for each of the model's outputs."""
    output = model.logit(x).reshape(len(x), -1)
    answers = np.where(np.isnan(output), _UNDEFINED, np.where(output > 0, _ACCEPTS, _REJECTS))
    return answers.astype(np.int8)


def _layer_variables(
    layer: Layer, x: Variable, scores: list[Numbers], rows: Numbers, results: Numbers, size: int
) -> list[Variable]:
    """A pick for each head, and lookups that join them one by one. The last is the output."""

    def table(shape: tuple[int, ...], index: tuple[Numbers, ...], entries: Numbers) -> Numbers:
        filled = np.full(shape, NEVER)
        filled[index] = entries
        return filled

    def pick(number: int, entries: Numbers, count: int) -> Pick:
        head, index = layer.heads[number], (rows[:, 0], rows[:, 1 + number])
        assert isinstance(head.side, Side)
        outcomes = table((x.size, x.size + 1), index, entries)
        return Pick(count, head.side, head.mask, x, x, x, scores[number], outcomes)

    if not layer.heads:
        return [Lookup(size, (x,), table((x.size,), (rows[:, 0],), results))]
    variables: list[Variable] = []
    so_far = rows[:, 0]
    for number in range(len(layer.heads)):
        picks = rows[:, 1 + number]
        entries, count = results, size
        if number < len(layer.heads) - 1:
            distinct, entries = number_rows(so_far * (x.size + 1) + picks)
            count = len(distinct)
        if variables:
            inputs = variables[-1], pick(number, picks, x.size + 1)
            joined = table((inputs[0].size, inputs[1].size), (so_far, picks), entries)
            variables += [inputs[1], Lookup(count, inputs, joined)]
        else:
            variables.append(pick(number, entries, count))
        so_far = entries
    return variables


def _check_size(size: int, limit: int, depth: int) -> None:
    if size > limit:
        raise LimitError(f"layer {depth + 1} has too many activations to tabulate")
