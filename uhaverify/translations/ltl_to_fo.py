"""LTL to first-order logic. Invariant: `images[f][x]` says that f holds at the position x."""

from collections.abc import Mapping

from uhaverify.models.base import Readout
from uhaverify.models.first_order import Sentence, exists, less, letter
from uhaverify.models.ltl import LOOKS_BACK, Formula
from uhaverify.models.terms import FALSE, TRUE, Op, Term, fold, fold_all, is_connective
from uhaverify.translations.readouts import at_marker

_HELPERS = {"x": ("y", "z"), "y": ("x", "z"), "z": ("x", "y"), None: ("x", "y")}
"""From a variable or the marker: the variables for the witness and for what lies between."""

_Image = Mapping[str, Term]


def ltl_to_fo(formula: Formula) -> Sentence:
    images = fold_all([formula.term], _image)

    def from_marker(term: Term, operands: list[Term]) -> Term:
        if operands or not term.args:
            return term.over(operands)
        return _temporal(term.op, [images[arg] for arg in term.args], None)

    if formula.readout is Readout.LAST:
        root = exists("x", ~exists("y", TRUE, less("x", "y")) & images[formula.term]["x"])
    else:
        root = fold(at_marker(formula.term, formula.readout), from_marker, is_connective)
    return Sentence(formula.alphabet, root, inferred=formula.inferred)


def _image(term: Term, operands: list[_Image]) -> _Image:
    if term.op is Op.SYMBOL:
        return {x: letter(term.label, x) for x in "xyz"}
    if is_connective(term) or not operands:
        return {x: term.over([image[x] for image in operands]) for x in "xyz"}
    return {x: _temporal(term.op, operands, x) for x in "xyz"}


def _temporal(op: Op, operands: list[_Image], here: str | None) -> Term:
    def beyond(far: str, near: str) -> Term:
        return less(far, near) if op in LOOKS_BACK else less(near, far)

    witness, between = _HELPERS[here]
    found = operands[-1][witness]
    if len(operands) == 2:
        held = operands[0][between]
        fails = TRUE if held is FALSE else ~held
        if here:
            fails = beyond(between, here) if fails is TRUE else beyond(between, here) & fails
        found &= ~exists(between, fails, beyond(witness, between))
    return exists(witness, found, beyond(witness, here) if here else None)
