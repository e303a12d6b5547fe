"""B-RASP programs. A vector is a term; inside a score or value it is read at i unless `at_j`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from uhaverify.models.attention import Mask, Side
from uhaverify.models.logic import Column, Logical, positionwise
from uhaverify.models.terms import FALSE, TRUE, Op, Term, fold, postorder


def at_j(vector: Term) -> Term:
    return Term(Op.AT_J, (vector,))


def attend(side: Side, mask: Mask, score: Term, value: Term, default: Term) -> Term:
    """`value` at the outermost visible j where `score` holds, and `default` if there is none."""
    return Term(Op.ATTEND, (score, value, default), (side, mask))


def on_side(side: Side, term: Term, operands: list[Term]) -> Term:
    """`term` over other operands, breaking ties to `side` if it attends."""
    return attend(side, term.label[1], *operands) if term.op is Op.ATTEND else term.over(operands)


def connected(op: Op, *operands: Term) -> Term:
    """A connective on these operands, with constants and double negations folded away."""
    if op is Op.NOT:
        (f,) = operands
        return f.args[0] if f.op is Op.NOT else {TRUE: FALSE, FALSE: TRUE}.get(f, ~f)
    deciding, neutral = (FALSE, TRUE) if op is Op.AND else (TRUE, FALSE)
    f, g = operands
    if deciding in operands:
        return deciding
    return g if f is neutral else f if g is neutral else Term(op, operands)


def spans_positions(term: Term) -> bool:
    """Whether the term is a connective that has an operand, at any depth, that is read at j."""
    return term.reads_j and term.op is not Op.AT_J


def query_parts(*terms: Term) -> list[Term]:
    """The largest parts of scores or values that read i alone, constants aside."""
    leaves = postorder(*terms, enter=spans_positions)
    return [term for term in leaves if not term.reads_j and term.op not in (Op.TRUE, Op.FALSE)]


@dataclass(frozen=True, eq=False)
class Program(Logical):
    kind = "brasp"

    @property
    def operations(self) -> list[Term]:
        """The attention operations that the output depends on, operands first."""
        return [term for term in postorder(self.term) if term.op is Op.ATTEND]

    @property
    def attention(self) -> list[tuple[Side, Mask]]:
        """The side and mask of each operation."""
        return [operation.label for operation in self.operations]

    @property
    def depth(self) -> int:
        """How deep attention operations nest."""
        return fold(self.term, lambda term, below: max(below, default=0) + (term.op is Op.ATTEND))

    @property
    def is_leftmost(self) -> bool:
        return set(self.attention) <= {(Side.LEFTMOST, Mask.BEFORE)}

    def with_side(self, side: Side) -> Self:
        """The same program with every tie broken to one side."""
        return self.rewritten(partial(on_side, side))

    def columns(self, word: Sequence[str], *roots: Term) -> dict[Term, Column]:
        columns: dict[Term, Column] = {}
        for term in postorder(*roots):
            if term.op is Op.ATTEND:
                columns[term] = bytes(value for _, value in picks(term, columns, word))
            elif not term.reads_j:
                columns[term] = positionwise(term, [columns[arg] for arg in term.args], word)
        return columns


def picks(
    operation: Term, columns: Mapping[Term, Column], word: Sequence[str]
) -> list[tuple[int | None, int]]:
    """For each position 0 … n+1, the position that it attends to, if any, and the result."""
    (side, mask), (score, value, default) = operation.label, operation.args
    parts = [columns[part] for part in query_parts(score, value)]
    rows: dict[bytes, tuple[Column, Column]] = {}  # Equal queries see equal scores and values.
    results: list[tuple[int | None, int]] = []
    for i in range(len(word) + 2):
        query = bytes([part[i] for part in parts])
        if query not in rows:
            rows[query] = at_each_j(score, i, columns, word), at_each_j(value, i, columns, word)
        scores, values = rows[query]
        visible = mask.visible(i, len(word))
        find = scores.find if side is Side.LEFTMOST else scores.rfind
        j = find(True, visible.start, visible.stop)
        results.append((None, columns[default][i]) if j < 0 else (j, values[j]))
    return results


def at_each_j(term: Term, i: int, columns: Mapping[Term, Column], word: Sequence[str]) -> Column:
    """A score or value at (i, j), for every j."""

    def row(part: Term, operands: list[Column]) -> Column:
        if operands:
            return positionwise(part, operands, word)
        if part.op is Op.AT_J:
            return columns[part.args[0]]
        return columns[part][i : i + 1] * (len(word) + 2)

    return fold(term, row, spans_positions)
