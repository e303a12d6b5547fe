"""Interned terms, the syntax of every model that is text. Nothing here recurses."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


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


CONNECTIVES = frozenset({Op.NOT, Op.AND, Op.OR})


class Term:
    """A node of a shared graph. Equal terms are the same object; constructors never simplify."""

    __slots__ = ("__weakref__", "args", "label", "op", "reads_j")

    op: Op
    args: tuple["Term", ...]
    label: Any
    reads_j: bool

    def __new__(cls, op: Op, args: tuple["Term", ...] = (), label: Any = None) -> "Term":
        key = (op, args, label)
        term = _INTERNED.get(key)
        if term is None:
            term = _INTERNED[key] = object.__new__(cls)
            term.op, term.args, term.label = key
            if op in CONNECTIVES:
                term.reads_j = args[0].reads_j or args[-1].reads_j
            else:
                term.reads_j = op is Op.AT_J
        return term

    def __invert__(self) -> "Term":
        return Term(Op.NOT, (self,))

    def __and__(self, other: "Term") -> "Term":
        return Term(Op.AND, (self, other))

    def __or__(self, other: "Term") -> "Term":
        return Term(Op.OR, (self, other))

    def __repr__(self) -> str:
        return f"<Term {self.op}{'' if self.label is None else f' {self.label}'}>"

    def over(self, args: Sequence["Term"]) -> "Term":
        """The same operator on other operands."""
        return Term(self.op, tuple(args), self.label)


_Enter = Callable[[Term], bool] | None
_Rule = Callable[[Term, list[T]], T]

_INTERNED: WeakValueDictionary[tuple[Op, tuple[Term, ...], Any], Term] = WeakValueDictionary()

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
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        term, expanded = stack.pop()
        if expanded:
            order.append(term)
        elif term not in seen:
            seen.add(term)
            stack.append((term, True))
            if enter is None or enter(term):
                stack.extend([(arg, False) for arg in reversed(term.args)])
    return order


def fold_all(roots: Iterable[Term], rule: _Rule[T], enter: _Enter = None) -> dict[Term, T]:
    """`rule(term, results of its operands)` for every subterm; a leaf gets no results."""
    results: dict[Term, T] = {}
    for term in postorder(*roots, enter=enter):
        entered = enter is None or enter(term)
        results[term] = rule(term, [results[arg] for arg in term.args] if entered else [])
    return results


def fold(root: Term, rule: _Rule[T], enter: _Enter = None) -> T:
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
