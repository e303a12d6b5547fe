"""The mirror image of a model, which accepts the reversed words. All dual results use it."""

from dataclasses import replace

from uhaverify.models.attention import Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.cascade import Cascade
from uhaverify.models.reversed import Reversed
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import Op, Term
from uhaverify.models.transformer import Head, Transformer

MIRRORED_READOUT = {Readout.END: Readout.START, Readout.START: Readout.END}
"""Each readout's mirror image. `last` has none."""

_OPERATORS = {Op.PAST: Op.FUTURE, Op.FUTURE: Op.PAST, Op.SINCE: Op.UNTIL, Op.UNTIL: Op.SINCE}


def mirror(model: Model) -> Model:
    """A model of the reversed language. A transformer must be as in the paper."""
    match model:
        case Reversed():
            return model.inner
        case Automaton() | Cascade():
            return Reversed(model.alphabet, model)
        case Transformer() if model.is_as_in_paper:
            layers = (replace(x, heads=tuple(map(_head, x.heads))) for x in model.layers)
            model = model.changed(layers=tuple(layers))
        case Syntactic():
            model = model.rewritten(_term)
        case _:
            raise AssertionError(f"{model.name} has no mirror image")
    return model.changed(readout=MIRRORED_READOUT[model.readout]) if model.readout else model


def _head(head: Head) -> Head:
    assert isinstance(head.side, Side)
    return replace(head, side=head.side.mirrored, mask=head.mask.mirrored)


def _term(term: Term, operands: list[Term]) -> Term:
    label = term.label
    if term.op is Op.ATTEND:
        label = tuple(part.mirrored for part in label)
    elif term.op is Op.LESS:
        label = label[::-1]
    elif term.op is Op.CONCAT:
        operands = operands[::-1]
    return Term(_OPERATORS.get(term.op, term.op), tuple(operands), label)
