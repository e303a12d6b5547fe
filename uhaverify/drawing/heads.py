"""Where each head of a transformer, or attention operation of a program, looks on one word."""

from collections.abc import Iterator
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from uhaverify.formats.text.brasp import rows
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Word
from uhaverify.models.brasp import Program, at_each_j, on_side, picks
from uhaverify.models.terms import Op, fold_all

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer


class Looks(NamedTuple):
    """From position i, the head gives `weights[i][j]` to j, and `best[i]` have the best score.

    A program's vector also has its truth `values`.
    """

    name: str
    side: Side | Pooling
    mask: Mask
    weights: dict[int, dict[int, float]]
    best: dict[int, list[int]]
    values: bytes | None = None


def head_name(layer: int | None, head: int | None) -> str:
    return f"layer {layer}, head {head}"


def looks(
    model: Program | Transformer, word: Word, side: Side | None, only: int | None = None
) -> list[Looks]:
    """Where each head looks, lowest layer first. If `side` is given, all ties go to it.

    A transformer's heads may be asked for `only` one position.
    """
    if isinstance(model, Program):
        return list(_of_program(model, word, side))
    return list(_of_transformer(model.with_side(side) if side else model, word, only))


def _of_program(program: Program, word: Word, side: Side | None) -> Iterator[Looks]:
    twins = fold_all([program.term], partial(on_side, side)) if side else {}
    columns = program.columns(word, twins.get(program.term, program.term))
    names = {term: name for name, term in reversed(rows(program))}
    for operation in program.operations:
        twin = twins.get(operation, operation)
        assert twin.op is Op.ATTEND
        own_side, mask = twin.label
        picked, weights, best = picks(twin, columns, word), {}, {}
        for i in program.readout.positions(len(word)):
            scores, j = at_each_j(twin.args[0], i, columns, word), picked[i][0]
            weights[i] = {} if j is None else {j: 1.0}
            best[i] = [j for j in mask.visible(i, len(word)) if scores[j]]
        yield Looks(names[operation], own_side, mask, weights, best, columns[twin])


def _of_transformer(model: Transformer, word: Word, only: int | None) -> Iterator[Looks]:
    import numpy as np  # Programs are drawn without it.

    precision, positions = model.precision, model.evaluated(len(word))
    stages, before = list(model.stages([word])), np.arange(len(positions))
    for depth, layer in enumerate(model.layers, 1):
        x = layer.attended(precision, stages[depth - 1].x)
        for number, head in enumerate(layer.heads):
            queries = head.turned(precision, head.queries(precision, x), before)[0]
            keys = head.turned(precision, head.keys(precision, x), before)[0]
            weights: dict[int, dict[int, float]] = {i: {} for i in positions}
            best: dict[int, list[int]] = {i: [] for i in positions}
            for row, i in enumerate(positions):
                if only not in (None, i) or not (visible := model.visible(head.mask, i, len(word))):
                    continue
                seen = keys[[j - positions.start for j in visible]]
                (scores,) = head.scores(precision, queries[row : row + 1], seen)
                best[i] = list(compress(visible, scores == scores.max()))
                if isinstance(head.side, Side):
                    weights[i] = {int(stages[depth].picks[number][0, row]): 1.0}
                    continue
                shares = precision.real(head.shares(precision, scores, scores.max())).tolist()
                if (total := sum(shares)) > 0:
                    weights[i] = {j: s / total for j, s in zip(visible, shares, strict=True) if s}
            yield Looks(head_name(depth, number + 1), head.side, head.mask, weights, best)
