"""The plain evaluator of sentences: each subformula's truth under every assignment."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from uhaverify.errors import LimitError
from uhaverify.models.terms import Op, Term, fold

MAX_ASSIGNMENTS = 1 << 29
"""Truth values that are held at one time, a byte each."""

_MAX_AXES = 64  # Of a numpy array.
_NEGLIGIBLE = 1 << 14

_Truths = NDArray[Any]


class _Relation(NamedTuple):
    """`holds` has an axis of positions for each of the free `variables`, which are sorted."""

    variables: list[str]
    holds: _Truths

    def along(self, variables: list[str]) -> _Truths:
        return self.holds[tuple(slice(None) if x in self.variables else None for x in variables)]


def satisfies(word: Sequence[str], sentence: Term) -> bool:
    held: WeakValueDictionary[Term, _Truths] = WeakValueDictionary()

    def reserve(variables: list[str]) -> None:
        needed = len(word) ** len(variables)
        if needed > _NEGLIGIBLE:
            needed += sum(truths.size for truths in held.values())
        if needed > MAX_ASSIGNMENTS or len(variables) > _MAX_AXES:
            raise LimitError(
                f"a subformula with {len(variables)} free variables is too large to evaluate on "
                f"{len(word):,} symbols; the limit is {MAX_ASSIGNMENTS:,} assignments at a time"
            )

    def relation(term: Term, operands: list[_Relation]) -> _Relation:
        if term.op is Op.EXISTS:
            (body,) = operands
            variables = [x for x in body.variables if x != term.label]
            reserve(variables)
            if term.label in body.variables:
                holds = body.holds.any(axis=body.variables.index(term.label))
            else:
                holds = body.holds & (len(word) > 0)
        else:
            operands = operands or _arguments(term, word)
            variables = sorted({x for operand in operands for x in operand.variables})
            reserve(variables)
            holds = _OPERATIONS[term.op](*(operand.along(variables) for operand in operands))
        result = _Relation(variables, np.asarray(holds))
        if result.holds.size > _NEGLIGIBLE:
            held[term] = result.holds
        return result

    return bool(fold(sentence, relation).holds)


def _arguments(atom: Term, word: Sequence[str]) -> list[_Relation]:
    if atom.op is Op.LETTER:
        name, x = atom.label
        return [_Relation([x], np.array([symbol == name for symbol in word], dtype=bool))]
    return [_Relation([x], np.arange(len(word))) for x in atom.label or ()]


_OPERATIONS: dict[Op, Callable[..., Any]] = {
    Op.TRUE: lambda: True,
    Op.FALSE: lambda: False,
    Op.LETTER: lambda holds: holds,
    Op.LESS: np.less,
    Op.EQUAL: np.equal,
    Op.NOT: np.logical_not,
    Op.AND: np.logical_and,
    Op.OR: np.logical_or,
}
