"""Puts the models of a question, and the words that are given with them, on one alphabet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import cast

from uhaverify.errors import InputError, Place
from uhaverify.formats import load as formats
from uhaverify.formats.words import parse_word, show_symbol, show_word, word_parser
from uhaverify.inputs.atoms import settled
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Word, with_stand_in
from uhaverify.models.combination import operands_in

_DRAWN = ("dot", "att", "jff", "lang")


def has_stand_in(model: Model, given: Sequence[str] | None) -> bool:
    """Whether a word's unknown symbols are read as the last of the alphabet.

    A model that we write from one with an inferred alphabet lists it unchanged, and keeps this.
    """
    if model.inferred or given is not None:
        return model.inferred
    *named, last = model.alphabet
    drawn = any(x.source and x.source.syntax in _DRAWN for x in operands_in(model))
    return model.alphabet == with_stand_in(named) and not (drawn or last in model.mentioned)


def given_word(word: Sequence[str], alphabet: Sequence[str], name: str, stand_in: bool) -> Word:
    """The symbols of a word that is given as text or as a list. Errors call it `name`."""
    if isinstance(word, str):
        return parse_word(word, alphabet, Place(name), stand_in)
    return word_parser(alphabet, stand_in)(show_word(word, alphabet), Place(name))


def on_one_alphabet(models: Sequence[Model]) -> list[Model]:
    """The models over the alphabet that they declare, or else over all symbols that they name.

    Declared alphabets that differ are an `InputError`.
    """
    models = settled(models)
    declared = [model for model in models if not model.inferred]
    if not declared:
        alphabet = with_stand_in(symbol for model in models for symbol in model.alphabet[:-1])
        return [replace(_over(model, alphabet), inferred=True) for model in models]
    first = declared[0]
    for other in declared[1:]:
        differences = [
            f"only {one.name} has {_listed(extra)}"
            for one, two in ((first, other), (other, first))
            if (extra := set(one.alphabet) - set(two.alphabet))
        ]
        if differences:
            raise InputError(f"the models declare different alphabets: {'; '.join(differences)}")
    owner = f"the alphabet of {first.name}"
    return [adopted(model, first.alphabet, owner) if model.inferred else model for model in models]


def adopted(model: Model, alphabet: tuple[str, ...], owner: str) -> Model:
    """A model with an inferred alphabet, over a declared one, which errors call `owner`."""
    if extra := set(model.alphabet[:-1]) - set(alphabet):
        if model.source:  # The parser knows where the symbol stands.
            formats.parse(model.source, alphabet, model.readout)
        raise InputError(f"{owner} lacks {_listed(extra)}", Place(model.name))
    return replace(_over(model, alphabet), inferred=False)


def _over(model: Model, alphabet: tuple[str, ...]) -> Model:
    """A model with an inferred alphabet, over another that has all the symbols that it names."""
    if isinstance(model, Automaton) and model.source:
        # Evidence refers to the states as the stored text will number them.
        model = cast(Automaton, formats.parse(model.source, alphabet))
        return replace(model, alphabet=alphabet, next=tuple(map(tuple, model.table(alphabet))))
    return model.over(alphabet)


def _listed(symbols: Iterable[str]) -> str:
    return " ".join(map(show_symbol, sorted(symbols)))
