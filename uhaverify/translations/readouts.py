"""The same language under another readout."""

from collections.abc import Callable

from uhaverify.models.base import Readout
from uhaverify.models.ltl import LOOKS_AHEAD, LOOKS_BACK, Formula, future, past, yesterday
from uhaverify.models.terms import FALSE, TRUE, Op, Term, fold, is_connective


def with_readout(formula: Formula, readout: Readout) -> Formula:
    """A formula with the same language, except that `last` always rejects the empty word.

    A leftmost formula stays leftmost when it goes from `end` to `last`.
    """
    if formula.readout is readout:
        return formula
    term = formula.term
    if formula.readout is Readout.START:
        first = past(~past(TRUE) & _next_to_marker(term, Readout.START))
        term = first | (~past(TRUE) if formula.accepts(()) else FALSE)
    if formula.readout is Readout.LAST:
        term = yesterday(term) if readout is Readout.END else term
    elif readout is not Readout.END:
        term = _next_to_marker(term, Readout.END)
    if readout is Readout.START:
        term = future(~future(TRUE) & term) | (~future(TRUE) if formula.accepts(()) else FALSE)
    return formula.changed(readout=readout, term=term)


def at_marker(root: Term, readout: Readout) -> Term:
    """What remains of a formula at a marker, where no symbol holds and nothing lies beyond."""
    return _outermost(root, readout, lambda term: term)


def _next_to_marker(root: Term, readout: Readout) -> Term:
    """The marker's value of `root`, as a formula about the position next to it."""

    def one_step_on(term: Term) -> Term:
        return term.args[-1] | (term if len(term.args) == 1 else term.args[0] & term)

    return _outermost(root, readout, one_step_on)


def _outermost(root: Term, readout: Readout, inward: Callable[[Term], Term]) -> Term:
    sees_word = LOOKS_BACK if readout is Readout.END else LOOKS_AHEAD

    def rule(term: Term, operands: list[Term]) -> Term:
        if operands:
            return term.over(operands)
        return inward(term) if term.op in sees_word else TRUE if term.op is Op.TRUE else FALSE

    return fold(root, rule, is_connective)
