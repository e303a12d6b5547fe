"""A trained model against the language that it should have, for `sample` and `show`."""

from uhaverify.errors import InputError, Place
from uhaverify.inputs.question import Kind
from uhaverify.inputs.roles import PREDICTOR
from uhaverify.models.base import Model


def question_for(model: Model, allow: str | None) -> Kind:
    """The question whose counterexamples are the model's failures."""
    if model.kind == PREDICTOR:
        return Kind.PREDICTS
    if not model.weights:
        raise InputError("--language is for a transformer", Place(model.name))
    if allow is not None:
        raise InputError("--allow is for a next-token model", Place(model.name))
    return Kind.EQUIV
