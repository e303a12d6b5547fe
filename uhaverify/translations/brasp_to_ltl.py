"""B-RASP to LTL (Theorem 6.2). Invariant: a vector and its formula agree at every position."""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import Formula, future, past, since, until
from uhaverify.models.terms import Op, Term
from uhaverify.translations.unary_form import unary_form


def brasp_to_ltl(program: Program) -> Formula:
    return unary_form(program).rewritten_as(Formula, _formula)


def _formula(term: Term, operands: list[Term]) -> Term:
    match term.op, operands:
        case Op.AT_J, [f]:  # In unary form, a score or value is a formula about j.
            return f
        case Op.ATTEND, [score, value, default]:
            side, mask = term.label
            return select(side, mask, score, value, default)
        case _:
            return term.over(operands)


def select(side: Side, mask: Mask, s: Term, v: Term, d: Term) -> Term:
    """`side [mask, s] v : d`: equations 20 and 22, their mirror images, and j = i in between."""
    leftmost = side is Side.LEFTMOST
    regions = []  # From left to right: whether s holds there, and whether v holds at its pick.
    if mask.sees_before:
        regions.append((past(s), past(s & ~past(s) & v) if leftmost else since(~s, s & v)))
    if mask.sees_self:
        regions.append((s, s & v))
    if mask.sees_after:
        regions.append((future(s), until(~s, s & v) if leftmost else future(s & ~future(s) & v)))
    result = d
    for found, picked in reversed(regions) if leftmost else regions:
        result = picked | (~found & result)
    return result
