"""The models of a question, loaded and put on one alphabet."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar, cast

from uhaverify.errors import InputError, Place
from uhaverify.formats import load as formats
from uhaverify.formats.files import FilePath, check_writable, write_text
from uhaverify.formats.renaming import parse_renaming, renamed
from uhaverify.formats.words import parse_alphabet, show_symbol
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import TEXT_VERSION, Model, Readout, with_stand_in
from uhaverify.models.cascade import Cascade
from uhaverify.models.reversed import Reversed
from uhaverify.models.syntactic import Syntactic

Choice = TypeVar("Choice", bound=StrEnum)

ModelLike = Model | FilePath
"""A model, or what `load` takes."""

Alphabet = Sequence[str] | str | None
"""Symbols, or text such as "a,b,c"."""

Renaming = Mapping[str, str] | str | None
"""New names for symbols, or text such as "0=a,1=b"."""


def load(
    spec: ModelLike,
    alphabet: Alphabet = None,
    readout: str | None = None,
    plus: str | None = None,
    rename: Renaming = None,
    *,
    version: int = TEXT_VERSION,
) -> Model:
    """A model from a file or from inline text such as "ltl:P a".

    `alphabet` and `readout` serve a model that declares none. `alphabet` also widens an automaton.
    With `plus="union"`, + in a regular expression is union. `rename` gives symbols new names,
    which are those that `alphabet` uses. `version` is that of the stored proof that names it.
    """
    symbols = parse_alphabet(alphabet) if isinstance(alphabet, str) else alphabet
    pairs = parse_renaming(rename) if rename else ()
    if not isinstance(spec, Model):
        at = None if readout is None else one_of(Readout, readout)
        return formats.load(spec, symbols, at, plus, pairs, version)
    if pairs:
        spec = renamed(spec, pairs)
    if symbols is not None and spec.source and spec.source.syntax == "lang":
        own = spec.alphabet[:-1] if spec.inferred else spec.alphabet
        # Its definition, which a certificate stores, may accept words with the added symbols.
        return formats.parse(spec.source, list(dict.fromkeys([*own, *symbols])))
    if symbols is not None and isinstance(spec, Automaton | Cascade | Reversed):
        return replace(spec.widened(symbols), source=spec.source)
    if symbols is not None and spec.inferred:
        return _adopt(spec, tuple(symbols), "the given alphabet")
    return spec


def save(model: Model, path: FilePath) -> None:
    """Writes a model that `load` reads back. A failure leaves an existing file as it was."""
    check_ending(path, model.kind)
    write_text(path, formats.dumps(model, formats.ending_syntax(path)))


def check_ending(path: FilePath, kind: str) -> None:
    """Refuses a name under which this kind of model would be read as another."""
    formats.written_format(kind, formats.ending_syntax(path), Place(os.fspath(path)))


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[ModelLike | None]) -> None:
    """Refuses, before any work, a file that cannot be written or that is needed for another use."""
    taken = {os.path.realpath(spec) for spec in inputs if isinstance(spec, str | os.PathLike)}
    for path in outputs:
        if path is not None:
            check_writable(path)
            if (real := os.path.realpath(path)) in taken and not real.startswith("/dev/"):
                raise InputError(
                    "this file is named twice, and would be lost", Place(os.fspath(path))
                )
            taken.add(real)


def one_of(choices: type[Choice], name: str) -> Choice:
    if name not in list(choices):
        what = choices.__name__.lower()
        raise InputError(f"unknown {what} {name!r}; expected one of {', '.join(choices)}")
    return choices(name)


def has_stand_in(model: Model, given: Alphabet) -> bool:
    """Whether a word's unknown symbols are read as the last of the alphabet.

    A model that we write from one with an inferred alphabet lists it unchanged, and keeps this.
    """
    if model.inferred or given is not None:
        return model.inferred
    *named, last = model.alphabet
    drawn = model.source and model.source.syntax in ("dot", "att", "jff", "lang")
    mentioned = isinstance(model, Syntactic) and last in model.mentioned
    return model.alphabet == with_stand_in(named) and not (drawn or mentioned)


def on_one_alphabet(models: Sequence[Model]) -> list[Model]:
    """An inferred alphabet gives way to a declared one; declared ones must be alike."""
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
    return [_adopt(model, first.alphabet, owner) if model.inferred else model for model in models]


def _adopt(model: Model, alphabet: tuple[str, ...], owner: str) -> Model:
    if extra := set(model.alphabet[:-1]) - set(alphabet):
        if model.source:  # The parser knows where the symbol stands.
            formats.parse(model.source, alphabet, model.readout)
        raise InputError(f"{owner} lacks {_listed(extra)}", Place(model.name))
    return replace(_over(model, alphabet), inferred=False)


def _over(model: Model, alphabet: tuple[str, ...]) -> Model:
    """A model with an inferred alphabet, over another that has all the symbols that it names."""
    if isinstance(model, Syntactic):
        return replace(model, alphabet=alphabet)
    assert isinstance(model, Automaton)
    columns = [x if x in model.alphabet[:-1] else model.alphabet[-1] for x in alphabet]
    if model.source:  # Evidence refers to the states as the stored text will number them.
        model, columns = cast(Automaton, formats.parse(model.source, alphabet)), list(alphabet)
    return replace(model, alphabet=alphabet, next=tuple(map(tuple, model.table(columns))))


def _listed(symbols: Iterable[str]) -> str:
    return " ".join(map(show_symbol, sorted(symbols)))
