"""Leftmost attention under j<i by two rightmost operations (fact i of section 3.1)."""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.terms import FALSE, TRUE, Op, Term
from uhaverify.translations.unary_form import unary_form


def leftmost_to_rightmost(program: Program) -> Program:
    """An equal program with no leftmost operation under j<i. The rewriting needs unary scores."""
    return unary_form(program).rewritten(by_rightmost)


def by_rightmost(term: Term, operands: list[Term]) -> Term:
    if term.op is not Op.ATTEND or term.label != (Side.LEFTMOST, Mask.BEFORE):
        return term.over(operands)
    score, value, default = operands
    earlier = attend(Side.RIGHTMOST, Mask.BEFORE, score, TRUE, FALSE)
    return attend(Side.RIGHTMOST, Mask.BEFORE, score & ~at_j(earlier), value, default)
