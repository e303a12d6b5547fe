"""First-order logic with < on words. Variables range over the positions 1 … n."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from uhaverify.errors import InputError
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import Op, Term, fold_all, postorder

Variables = tuple[str, ...]
"""Names of variables, distinct and sorted."""

_Orders = frozenset[tuple[str, str]]


def letter(name: str, x: str) -> Term:
    return Term(Op.LETTER, (), (name, x))


def less(x: str, y: str) -> Term:
    return Term(Op.LESS, (), (x, y))


def equal(x: str, y: str) -> Term:
    return Term(Op.EQUAL, (), (x, y))


def exists(x: str, f: Term, bound: Term | None = None) -> Term:
    return Term(Op.EXISTS, (f if bound is None else bound & f,), x)


def forall(x: str, f: Term, bound: Term | None = None) -> Term:
    return ~exists(x, ~f, bound)


def free_in(term: Term, operands: Sequence[Variables]) -> Variables:
    """The free variables of a term, given those of its operands."""
    if term.op is Op.LETTER:
        return (term.label[1],)
    if term.op in (Op.LESS, Op.EQUAL):
        return tuple(sorted(set(term.label)))
    bound = {term.label} if term.op is Op.EXISTS else set()
    return tuple(sorted(set().union(*operands) - bound))


def free_variables(root: Term) -> dict[Term, Variables]:
    """The free variables of every subterm, operands first."""
    return fold_all([root], free_in)


@dataclass(frozen=True, eq=False)
class Sentence(Syntactic):
    """Accepts the words in which `term`, which has no free variable, is true."""

    kind = "fo"

    readout: None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if free := free_variables(self.term)[self.term]:
            raise InputError(f"no quantifier binds the variable {free[0]}")

    @property
    def is_pfo2(self) -> bool:
        """Whether it has at most two variables and bounds each inner quantifier by `y < x`."""
        quantifiers = [term for term in postorder(self.term) if term.op is Op.EXISTS]
        if len({term.label for term in quantifiers}) > 2:
            return False
        forced = fold_all([self.term], _forced_orders)
        return all(
            any(x == term.label != y for x, y in forced[term.args[0]][True])
            for term in postorder(*(outer.args[0] for outer in quantifiers))
            if term.op is Op.EXISTS
        )

    @property
    def is_ffo2(self) -> bool:
        return self.mirrored().is_pfo2

    def mirrored(self) -> Self:
        """The sentence for the reversed words."""
        return self.rewritten(lambda f, xs: less(*f.label[::-1]) if f.op is Op.LESS else f.over(xs))

    def accepts(self, word: Sequence[str]) -> bool:
        from uhaverify.models.satisfaction import satisfies  # numpy is slow to load.

        return satisfies(word, self.term)


def _forced_orders(term: Term, operands: list[tuple[_Orders, _Orders]]) -> tuple[_Orders, _Orders]:
    """Pairs `x < y` that must hold for the term to be false, and for it to be true."""
    match term.op, operands:
        case Op.LESS, _:
            return frozenset(), frozenset([term.label])
        case Op.NOT, [(if_false, if_true)]:
            return if_true, if_false
        case Op.AND, [f, g]:
            return f[False] & g[False], f[True] | g[True]
        case Op.OR, [f, g]:
            return f[False] | g[False], f[True] & g[True]
        case _:
            return frozenset(), frozenset()
