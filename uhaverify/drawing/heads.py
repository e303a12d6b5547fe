"""Where each head of a transformer, or attention operation of a program, looks on one word."""

from collections.abc import Iterator
from functools import partial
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


def looks(model: "Program | Transformer", word: Word, side: Side | None) -> list[Looks]:
    """Where each head looks, lowest layer first. If `side` is given, all ties go to it."""
    if isinstance(model, Program):
        return list(_of_program(model, word, side))
    return list(_of_transformer(model.with_side(side) if side else model, word))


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


def _of_transformer(model: "Transformer", word: Word) -> Iterator[Looks]:
    precision, positions = model.precision, model.evaluated(len(word))
    stages = list(model.stages([word]))
    for depth, layer in enumerate(model.layers, 1):
        x = layer.attended(precision, stages[depth - 1].x)
        for number, head in enumerate(layer.heads):
            table = head.scores(precision, head.queries(precision, x), head.keys(precision, x))[0]
            weights: dict[int, dict[int, float]] = {i: {} for i in positions}
            best: dict[int, list[int]] = {i: [] for i in positions}
            for row, i in enumerate(positions):
                if not (visible := model.visible(head.mask, i, len(word))):
                    continue
                scores = table[row, [j - positions.start for j in visible]]
                best[i] = [j for j, s in zip(visible, scores, strict=True) if s == scores.max()]
                if isinstance(head.side, Side):
                    weights[i] = {int(stages[depth].picks[number][0, row]): 1.0}
                    continue
                shares = precision.real(head.shares(precision, scores, scores.max())).tolist()
                if (total := sum(shares)) > 0:
                    weights[i] = {j: s / total for j, s in zip(visible, shares, strict=True) if s}
            yield Looks(head_name(depth, number + 1), head.side, head.mask, weights, best)
