"""Tabulates whole activations, layer by layer.

Invariant: each layer's table contains every activation that occurs there on any word. It is closed
over every choice of picks, less the choices that are shown here to be impossible.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhaverify.errors import LimitError
from uhaverify.models.base import Readout
from uhaverify.models.discrete.variables import (
    MAX_ROWS,
    NEVER,
    Letter,
    Lookup,
    Network,
    Pick,
    Variable,
    number_rows,
)
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Head, Layer, Transformer

_CHUNK = 1 << 15
_MAX_PAIRS = 20 * MAX_ROWS


class _Spot(NamedTuple):
    """A kind of position: a marker or a symbol, with or without symbols on each side."""

    marker: bool
    before: bool
    after: bool


def by_activation(model: Transformer) -> Network:
    variables: list[Variable] = [Letter(len(model.embedding))]
    x = model.embedding
    occurs = _spots(model)
    for depth, layer in enumerate(model.layers):
        is_key = np.zeros(len(x), dtype=bool)
        for spot, activations in occurs.items():
            is_key[activations] |= not spot.marker
        if not any(later.heads for later in model.layers[depth + 1 :]):
            occurs = {spot: occurs[spot] for spot in occurs if _is_readout(spot, model.readout)}
        _check_size(len(x) ** 2 * len(layer.heads), _MAX_PAIRS, depth)
        scores = [head.scores(model.precision, x, x) for head in layer.heads]
        choices = [_choices(layer, scores, is_key, *item, depth) for item in occurs.items()]
        rows, numbers = number_rows(np.concatenate(choices))
        _check_size(len(rows), MAX_ROWS, depth)
        x, results = _apply(model, layer, x, rows, last=depth == len(model.layers) - 1)
        variables += _layer_variables(layer, variables[-1], scores, rows, results, len(x))
        parts = np.split(results[numbers], np.cumsum([len(part) for part in choices[:-1]]))
        occurs = dict(zip(occurs, map(np.unique, parts), strict=True))
    accepts = x > 0 if model.layers else model.output(x) > 0
    return Network(variables, variables[-1], tuple(np.flatnonzero(accepts).tolist()))


def _spots(model: Transformer) -> dict[_Spot, Numbers]:
    """The letters at each kind of position. A side that no head looks at counts as empty."""
    before = sorted({False, *(head.mask.sees_before for head in model.heads)})
    after = sorted({False, *(head.mask.sees_after for head in model.heads)})
    symbols = len(model.alphabet)
    spots = {_Spot(False, *sides): np.arange(symbols) for sides in product(before, after)}
    if model.readout is not Readout.LAST:
        end = model.readout is Readout.END
        sides = product(before, [False]) if end else product([False], after)
        spots |= {_Spot(True, *pair): np.array([symbols]) for pair in sides}
    return spots


def _is_readout(spot: _Spot, readout: Readout) -> bool:
    return not spot.after if readout is Readout.LAST else spot.marker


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
    model: Transformer, layer: Layer, x: Numbers, rows: Numbers, last: bool
) -> tuple[Numbers, Numbers]:
    """The distinct outputs of the layer, and which one each row gives. At the last, the answers."""
    or_nothing = np.vstack([x, np.zeros_like(x[:1])])
    values = [model.precision.affine(head.value, or_nothing) for head in layer.heads]
    outputs = []
    for chunk in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
        fetched = (value[chunk[:, 1 + number]] for number, value in enumerate(values))
        y = layer.finish(model.precision, x[chunk[:, 0]], fetched)
        outputs.append((model.output(y) > 0).astype(np.int64) if last else y)
    if last:
        return np.arange(2), np.concatenate(outputs)
    return number_rows(np.concatenate(outputs))


def _layer_variables(
    layer: Layer, x: Variable, scores: list[Numbers], rows: Numbers, results: Numbers, size: int
) -> list[Variable]:
    """The layer's output last. One head gives it directly; several are joined one at a time."""

    def table(shape: tuple[int, ...], index: tuple[Numbers, ...], entries: Numbers) -> Numbers:
        filled = np.full(shape, NEVER)
        filled[index] = entries
        return filled

    def pick(number: int, entries: Numbers, count: int) -> Pick:
        head, index = layer.heads[number], (rows[:, 0], rows[:, 1 + number])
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
