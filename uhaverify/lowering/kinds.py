"""Kinds of model that have no circuit of their own, each as a kind that has one."""

from functools import singledispatch

from uhaverify.errors import InternalError
from uhaverify.lowering.sentence_vector import fo_to_brasp
from uhaverify.models.base import Model
from uhaverify.models.first_order import Sentence


@singledispatch
def lowered(model: Model) -> Model:
    """A model with the same language. A new kind of model registers its lowering here."""
    raise InternalError(f"a model of kind {model.kind} has no lowering")


@lowered.register
def _sentence(model: Sentence) -> Model:
    if program := fo_to_brasp(model):
        return program
    from uhaverify.lowering.sentence_automaton import as_automaton  # numpy is slow to load.

    return as_automaton(model)
