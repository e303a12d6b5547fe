"""LTL to B-RASP (Theorem 6.1). Invariant: a subformula and its vector agree at every position."""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.ltl import Formula
from uhaverify.models.terms import FALSE, TRUE, Op, Term


def ltl_to_brasp(formula: Formula) -> Program:
    """One vector per distinct subformula."""
    return formula.rewritten_as(Program, _vector)


def _vector(term: Term, operands: list[Term]) -> Term:
    match term.op, operands:
        case Op.PAST, [f]:  # Any witness will do, so P needs no rightmost.
            return attend(Side.LEFTMOST, Mask.BEFORE, at_j(f), TRUE, FALSE)
        case Op.FUTURE, [f]:
            return attend(Side.RIGHTMOST, Mask.AFTER, at_j(f), TRUE, FALSE)
        case Op.SINCE, [f, g]:  # The nearest j where f fails or g holds settles it.
            return attend(Side.RIGHTMOST, Mask.BEFORE, ~at_j(f) | at_j(g), at_j(g), FALSE)
        case Op.UNTIL, [f, g]:
            return attend(Side.LEFTMOST, Mask.AFTER, ~at_j(f) | at_j(g), at_j(g), FALSE)
        case _:
            return term.over(operands)
