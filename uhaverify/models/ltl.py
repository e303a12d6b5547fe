"""Linear temporal logic on finite words. Every operator is strict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from uhaverify.models.logic import Column, Logical, positionwise
from uhaverify.models.terms import FALSE, Op, Term, fold, fold_all, postorder

LOOKS_BACK = frozenset({Op.PAST, Op.SINCE})
LOOKS_AHEAD = frozenset({Op.FUTURE, Op.UNTIL})


def past(f: Term) -> Term:
    return Term(Op.PAST, (f,))


def future(f: Term) -> Term:
    return Term(Op.FUTURE, (f,))


def since(f: Term, g: Term) -> Term:
    return Term(Op.SINCE, (f, g))


def until(f: Term, g: Term) -> Term:
    return Term(Op.UNTIL, (f, g))


def historically(f: Term) -> Term:
    return ~past(~f)


def globally(f: Term) -> Term:
    return ~future(~f)


def yesterday(f: Term) -> Term:
    return since(FALSE, f)


def tomorrow(f: Term) -> Term:
    return until(FALSE, f)


def implies(f: Term, g: Term) -> Term:
    return ~f | g


def iff(f: Term, g: Term) -> Term:
    return (f & g) | (~f & ~g)


@dataclass(frozen=True, eq=False)
class Formula(Logical):
    kind = "ltl"

    @property
    def is_leftmost(self) -> bool:
        return not any(t.op is Op.SINCE or t.op in LOOKS_AHEAD for t in postorder(self.term))

    def column(self, word: Sequence[str]) -> Column:
        column: Column = fold(self.term, partial(_column, word))
        return column

    def columns(self, word: Sequence[str], *roots: Term) -> dict[Term, Column]:
        return fold_all(roots, partial(_column, word))


def _column(word: Sequence[str], term: Term, operands: list[Column]) -> Column:
    match term.op, operands:
        case Op.PAST, [f]:
            return _past(f)
        case Op.FUTURE, [f]:
            return _past(f[::-1])[::-1]
        case Op.SINCE, [f, g]:
            return _since(f, g)
        case Op.UNTIL, [f, g]:
            return _since(f[::-1], g[::-1])[::-1]
        case _:
            return positionwise(term, operands, word)


def _past(f: Column) -> Column:
    """True after the first of the positions 1 … n where f holds."""
    first = f.find(True, 1, -1)
    return bytes(len(f)) if first < 0 else bytes(first + 1).ljust(len(f), b"\1")


def _since(f: Column, g: Column) -> Column:
    """True at j + 1 when g holds at j, or when f holds at j and it was true there."""
    if True not in f:
        return bytes(2) + g[1:-1]
    holds = 0
    later = [holds := g_j or (f_j and holds) for f_j, g_j in zip(f[1:-1], g[1:-1], strict=True)]
    return bytes(2) + bytes(later)
