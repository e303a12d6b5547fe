"""Replacing the free variables of first-order formulas, without capture."""

from collections.abc import Mapping
from typing import Any

from uhaverify.errors import LimitError
from uhaverify.models.first_order import Variables, free_in
from uhaverify.models.terms import Op, Term, postorder

MAX_COPIES = 500_000

_Request = tuple[Term, tuple[str, ...]]
"""A term, and the new name of each of its free variables."""


class Renamer:
    """Renames free variables. It copies a subformula only once for each way of renaming it."""

    def __init__(self) -> None:
        self._free: dict[Term, Variables] = {}
        self._copies: dict[_Request, Term] = {}

    def renamed(self, root: Term, names: Mapping[str, str]) -> Term:
        """`root` with each free variable replaced as in `names`. No other name is brought in."""
        for term in postorder(root, enter=lambda term: term not in self._free):
            if term not in self._free:
                self._free[term] = free_in(term, [self._free[arg] for arg in term.args])
        whole = self._request(root, names)
        stack = [whole]
        while stack:
            term, targets = request = stack.pop()
            if targets == self._free[term]:
                self._copies[request] = term
            if request in self._copies:
                continue
            inner = dict(zip(self._free[term], targets, strict=True))
            label = _relabelled(term, inner)
            if term.op is Op.EXISTS:
                inner[term.label] = label
            parts = [self._request(arg, inner) for arg in term.args]
            if missing := [part for part in parts if part not in self._copies]:
                stack += [request, *missing]
                continue
            self._copies[request] = Term(term.op, tuple([self._copies[x] for x in parts]), label)
            if len(self._copies) > MAX_COPIES:
                raise LimitError(f"the definitions expand to more than {MAX_COPIES:,} subformulas")
        return self._copies[whole]

    def _request(self, term: Term, names: Mapping[str, str]) -> _Request:
        return term, tuple(names[x] for x in self._free[term])


def _relabelled(term: Term, names: Mapping[str, str]) -> Any:
    match term.op:
        case Op.LETTER:
            return term.label[0], names[term.label[1]]
        case Op.LESS | Op.EQUAL:
            return names[term.label[0]], names[term.label[1]]
        case Op.EXISTS if term.label in names.values():
            # A free variable takes the bound one's name, so some old name has become spare.
            return min(names.keys() - names.values())
        case _:
            return term.label
