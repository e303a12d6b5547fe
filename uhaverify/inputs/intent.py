"""Refuses a question whose answer would be about something that the user did not mean."""

from collections.abc import Sequence

from uhaverify.errors import InputError, Place
from uhaverify.formats.symbols import quote
from uhaverify.formats.words import show_symbol
from uhaverify.inputs.reading import Reading
from uhaverify.models.base import Model
from uhaverify.models.combination import operands_in
from uhaverify.models.ltl import Formula


def check_options(models: Sequence[Model], reading: Reading) -> None:
    """Refuses an `alphabet` or `readout` that every model overrides with its own."""
    given, readout = set(reading.symbols or ()), reading.readout
    first, own = models[0], set(models[0].alphabet)
    widened = all(model.widened(()) for model in models)
    if given and not (given <= own if widened else given == own):
        differing = " ".join(map(show_symbol, sorted(given ^ own)))
        cause = f"--alphabet differs in {differing} from the alphabet that this model declares"
        raise InputError(f"{cause}; change one, or leave the option out", Place(first.name))
    having = [model for model in models if model.readout]
    if readout and having and all(model.readout != readout for model in having):
        cause = f"--readout {readout} is for models that declare none"
        raise InputError(f"{cause}, and this one has {having[0].readout}", Place(having[0].name))


def check_texts(models: Sequence[Model], every_position: bool = False) -> None:
    """Refuses a formula or expression that is likely misread. The models share an alphabet."""
    for model in operands_in(*models):
        if model.kind == "regex" and model.source and (model.inferred or " " in model.alphabet):
            from uhaverify.formats.text.regex import check_blanks

            check_blanks(model.source)
        if model.inferred and isinstance(model, Formula):
            from uhaverify.inputs.vacuity import check_formula

            check_formula(model, every_position)
        if model.inferred and model.kind == "regex":
            _check_spelling(model)


def _check_spelling(expression: Model) -> None:
    """Refuses an expression that reads as the symbols a, b where another model has the one ab."""
    mentioned = expression.mentioned
    for name in expression.alphabet:
        if len(name) > 1 and name not in mentioned and mentioned.issuperset(name):
            spelt = " ".join(map(show_symbol, name))
            cause = (
                f"this expression has the symbols {spelt}, and another model the one symbol "
                f"{show_symbol(name)}; write it {quote(name)}, or list the symbols with --alphabet"
            )
            raise InputError(cause, Place(expression.name))
