"""The options that say how to read a model, and reading one with them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

from uhaverify.formats import load as formats
from uhaverify.formats.files import FilePath
from uhaverify.formats.renaming import parse_renaming, renamed
from uhaverify.formats.words import parse_alphabet
from uhaverify.inputs.alphabets import adopted
from uhaverify.inputs.atoms import awaits_alphabet, is_ltlf, reread, settled
from uhaverify.inputs.choices import one_of
from uhaverify.models.base import STRICTNESS, TEXT_VERSION, Model, Readout
from uhaverify.models.combination import operands_in

ModelLike = Model | FilePath
"""A model, the name of its file, or inline text such as "ltl:P a"."""

Alphabet = Sequence[str] | str | None
"""Symbols, or text such as "a,b,c"."""

Renaming = Mapping[str, str] | str | None
"""New names for symbols, or text such as "0=a,1=b"."""


class ReadingOptions(TypedDict, total=False):
    """The keywords of a public function from which it makes its `Reading`."""

    alphabet: Alphabet
    readout: str | None
    plus: str | None


@dataclass(frozen=True)
class Reading:
    """How to read the models of a question. `load` in `loading.py` explains the options."""

    alphabet: Alphabet = None
    readout: str | None = None
    plus: str | None = None
    version: int = TEXT_VERSION
    """The version of the stored proof that names the models. Version 1 skips `intent.py`."""

    @property
    def symbols(self) -> Sequence[str] | None:
        """The given alphabet as a sequence of symbols, or None if none was given."""
        return parse_alphabet(self.alphabet) if isinstance(self.alphabet, str) else self.alphabet

    def load(self, spec: ModelLike, rename: Renaming = None) -> Model:
        """The model that `spec` names. One that is already loaded is fitted to the options."""
        return settled([self.load_among_others(spec, rename)])[0]

    def load_among_others(self, spec: ModelLike, rename: Renaming = None) -> Model:
        """As `load`, for a model that `on_one_alphabet` will see next."""
        symbols, pairs = self.symbols, parse_renaming(rename) if rename else ()
        if not isinstance(spec, Model):
            at = None if self.readout is None else one_of(Readout, self.readout)
            return formats.load(spec, symbols, at, self.plus, pairs, self.version)
        model = renamed(spec, pairs) if pairs else spec
        if symbols is None:
            return model
        if awaits_alphabet(model):
            return reread(model, symbols)
        if model.source and model.source.syntax == "lang":
            own = model.alphabet[:-1] if model.inferred else model.alphabet
            # Its definition, which a certificate stores, may accept words with the added symbols.
            return formats.parse(model.source, list(dict.fromkeys([*own, *symbols])))
        if wider := model.widened(symbols):
            return replace(wider, source=model.source)
        return adopted(model, tuple(symbols), "the given alphabet") if model.inferred else model


def strictness(*specs: ModelLike | None) -> tuple[str, ...]:
    """The conditions that say how the formulas among these models are read."""
    parts = [
        x for spec in specs for x in (operands_in(spec) if isinstance(spec, Model) else [spec])
    ]
    kinds = (
        spec.kind if isinstance(spec, Model) else formats.named_syntax(os.fspath(spec))
        for spec in filter(None, parts)
        if not is_ltlf(spec)
    )
    holds = {"a set of atoms" if x.over_sets else "one symbol" for x in parts if is_ltlf(x)}
    ltlf = "LTLf operators are not strict, LTLf rejects the empty word, and each position has"
    strict = (STRICTNESS,) if "ltl" in kinds else ()
    return (*strict, *(f"{ltlf} {each}" for each in sorted(holds)))
