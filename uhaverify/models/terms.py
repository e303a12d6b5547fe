"""Interned terms, the syntax of every model that is text. Nothing here recurses."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import partial
from typing import Any
from weakref import ref


class Op(StrEnum):
    TRUE = "true"
    FALSE = "false"
    SYMBOL = "symbol"  # label: the symbol
    NOT = "not"
    AND = "and"
    OR = "or"
    # LTL only.
    PAST = "past"
    FUTURE = "future"
    SINCE = "since"
    UNTIL = "until"
    # B-RASP only.
    ATTEND = "attend"  # label: (side, mask); args: score, value, default
    AT_J = "at_j"  # its argument, read at j; only inside a score or a value
    # Regular expressions only. Union is OR, and the empty language is FALSE.
    EMPTY_WORD = "empty_word"
    ONE_OF = "one_of"  # label: (symbols, negated)
    CONCAT = "concat"
    REPEAT = "repeat"  # label: (least, most), where most may be None
    # First-order logic only.
    LETTER = "letter"  # label: (symbol, variable)
    LESS = "less"  # label: two variables
    EQUAL = "equal"  # label: two variables
    EXISTS = "exists"  # label: the variable


_NOT, _AND, _OR, _AT_J = Op.NOT, Op.AND, Op.OR, Op.AT_J  # Looking up a member is slow.
CONNECTIVES = frozenset({_NOT, _AND, _OR})


class Term:
    """A node of a shared graph. Equal terms are the same object; constructors never simplify."""

    __slots__ = ("__weakref__", "args", "label", "op", "reads_j")

    op: Op
    args: tuple[Term, ...]
    label: Any
    reads_j: bool

    def __new__(cls, op: Op, args: tuple[Term, ...] = (), label: Any = None) -> Term:
        key = (op, args, label)
        entry = _INTERNED.get(key)
        if entry is None or (term := entry()) is None:
            term = object.__new__(cls)
            term.op, term.args, term.label = key
            term.reads_j = args[0].reads_j or args[-1].reads_j if op in CONNECTIVES else op is _AT_J
            _INTERNED[key] = ref(term, partial(_INTERNED.pop, key))
        return term

    def __invert__(self) -> Term:
        return Term(_NOT, (self,))

    def __and__(self, other: Term) -> Term:
        return Term(_AND, (self, other))

    def __or__(self, other: Term) -> Term:
        return Term(_OR, (self, other))

    def __repr__(self) -> str:
        return f"<Term {self.op}{'' if self.label is None else f' {self.label}'}>"

    def over(self, args: Sequence[Term]) -> Term:
        """The same operator on other operands."""
        return Term(self.op, tuple(args), self.label)


_Enter = Callable[[Term], bool] | None
type _Rule[T] = Callable[[Term, list[T]], T]

_INTERNED: dict[tuple[Op, tuple[Term, ...], Any], ref[Term]] = {}
"""Each entry goes with its term. A `WeakValueDictionary` does the same at three times the cost."""

TRUE = Term(Op.TRUE)
FALSE = Term(Op.FALSE)


def symbol(name: str) -> Term:
    return Term(Op.SYMBOL, (), name)


def any_of(terms: Iterable[Term]) -> Term:
    return _balanced(Op.OR, list(terms) or [FALSE])


def all_of(terms: Iterable[Term]) -> Term:
    return _balanced(Op.AND, list(terms) or [TRUE])


def _balanced(op: Op, terms: list[Term]) -> Term:
    while len(terms) > 1:
        pairs = [Term(op, pair) for pair in zip(terms[::2], terms[1::2], strict=False)]
        terms = pairs + terms[2 * len(pairs) :]
    return terms[0]


def postorder(*roots: Term, enter: _Enter = None) -> list[Term]:
    """Each distinct subterm once, operands first. A term that fails `enter` counts as a leaf."""
    order: list[Term] = []
    seen: set[Term] = set()
    stack: list[Term | None] = [*reversed(roots)]  # None stands above a term that is entered.
    while stack:
        if (term := stack.pop()) is None:
            order.append(stack.pop())  # type: ignore[arg-type]
        elif term not in seen:
            seen.add(term)
            if enter is None or enter(term):
                stack += term, None, *term.args[::-1]
            else:
                order.append(term)
    return order


def fold_all[T](roots: Iterable[Term], rule: _Rule[T], enter: _Enter = None) -> dict[Term, T]:
    """`rule(term, results of its operands)` for every subterm; a leaf gets no results."""
    results: dict[Term, T] = {}
    for term in postorder(*roots, enter=enter):
        entered = enter is None or enter(term)
        results[term] = rule(term, [results[arg] for arg in term.args] if entered else [])
    return results


def fold[T](root: Term, rule: _Rule[T], enter: _Enter = None) -> T:
    """`fold_all` for the root alone. Other results may be large, so each goes once used."""
    order = postorder(root, enter=enter)
    operands = {term: term.args if enter is None or enter(term) else () for term in order}
    last_use = {arg: term for term in order for arg in operands[term]}
    results: dict[Term, T] = {}
    for term in order:
        results[term] = rule(term, [results[arg] for arg in operands[term]])
        for arg in operands[term]:
            if last_use[arg] is term:
                results.pop(arg, None)
    return results[root]


def is_connective(term: Term) -> bool:
    return term.op in CONNECTIVES
