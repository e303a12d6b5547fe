"""A model with other names for its symbols."""

from collections.abc import Mapping

from uhaverify.models.base import Model, with_stand_in
from uhaverify.models.cascade import Cascade, Trigger
from uhaverify.models.regex import one_of
from uhaverify.models.reversed import Reversed
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import Op, Term, symbol


def relabelled(model: Model, names: Mapping[str, str]) -> Model:
    """No two of the model's symbols may end up with one name."""

    def new(name: str) -> str:
        return names.get(name, name)

    def image(term: Term, operands: list[Term]) -> Term:
        match term.op:
            case Op.SYMBOL:
                return symbol(new(term.label))
            case Op.LETTER:
                return Term(term.op, (), (new(term.label[0]), term.label[1]))
            case Op.ONE_OF:
                return one_of(map(new, term.label[0]), term.label[1])
            case _:
                return Term(term.op, tuple(operands), term.label)

    alphabet = tuple(map(new, model.alphabet))
    if model.inferred:
        *named, other = with_stand_in(alphabet[:-1])
        alphabet = (*(named if isinstance(model, Syntactic) else alphabet[:-1]), other)
    match model:
        case Syntactic():
            return model.rewritten(image).changed(alphabet=alphabet)
        case Reversed():
            return model.changed(alphabet=alphabet, inner=relabelled(model.inner, names))
        case Cascade():
            half_resets = tuple(
                tuple(Trigger(tuple(map(new, symbols)), when) for symbols, when in triggers)
                for triggers in model.half_resets
            )
            return model.changed(alphabet=alphabet, half_resets=half_resets)
        case _:  # Automata and transformers know a symbol only by its place in the alphabet.
            return model.changed(alphabet=alphabet)
