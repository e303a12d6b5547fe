"""Finds the tie that explains why the two sides answer a word differently.

From the answer, it follows a value that differs down to a head whose query and two picks are the
same on both sides. Each pick has the best score on its own side, so the two are tied.
"""

from functools import partial

from uhaverify.decide.results import Tie
from uhaverify.errors import InternalError
from uhaverify.formats.text.brasp import rows
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.base import Word
from uhaverify.models.brasp import Program, on_side, picks, query_parts, spans_positions
from uhaverify.models.terms import Op, Term, fold_all, postorder
from uhaverify.models.transformer import Transformer


def deciding_tie(model: Program | Transformer, word: Word) -> Tie:
    """The tie that leads to different answers on `word`, on which the sides must differ."""
    position = model.readout.position(len(word))
    assert position is not None
    if isinstance(model, Program):
        return _in_program(model, word, position)
    return _in_transformer(model, word, position)


def _in_transformer(model: Transformer, word: Word, i: int) -> Tie:
    left, right = map(model.with_side, Side)
    runs = list(zip(left.stages([word]), right.stages([word]), strict=True))
    first = left.evaluated(len(word)).start
    for depth in reversed(range(1, len(runs))):
        below, here = runs[depth - 1], runs[depth]
        differs = (below[0].x[0] != below[1].x[0]).any(axis=1)
        if differs[i - first]:
            continue
        for number, head in enumerate(left.layers[depth - 1].heads):
            one, other = (stage.fetched[number][0, i - first] for stage in here)
            if (one != other).any():
                picks = [int(stage.picks[number][0, i - first]) for stage in here]
                pools = isinstance(head.side, Pooling)
                read = left.visible(head.mask, i, len(word)) if pools else picks
                changed = [j for j in read if differs[j - first]]
                if not changed:
                    return Tie(i, picks[0], picks[1], layer=depth, head=number + 1)
                i = changed[0]
                break
    raise InternalError("the sides differ, but no tie explains it")


def _in_program(program: Program, word: Word, i: int) -> Tie:
    twins = [fold_all([program.term], partial(on_side, side)) for side in Side]
    runs = [(twin, program.columns(word, twin[program.term])) for twin in twins]

    def differs(vector: Term, position: int) -> bool:
        return len({columns[twin[vector]][position] for twin, columns in runs}) == 2

    term = program.term
    while True:
        reads = [(operand, i) for operand in term.args]
        chosen: list[int] = []
        if term.op is Op.ATTEND:
            picked = (picks(twin[term], columns, word)[i][0] for twin, columns in runs)
            chosen = [j for j in picked if j is not None]
            score, value, default = term.args
            parts = postorder(score, value, enter=spans_positions)
            reads = [(part.args[0], j) for part in parts if part.op is Op.AT_J for j in chosen]
            reads += [(part, i) for part in query_parts(score, value)] if chosen else [(default, i)]
        cause = next((read for read in reads if differs(*read)), None)
        if cause is None:
            name = next(name for name, vector in rows(program) if vector is term)
            return Tie(i, chosen[0], chosen[1], vector=name)
        term, i = cause
