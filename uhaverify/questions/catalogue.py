"""`languages`: the list of built-in languages."""

from collections.abc import Mapping
from dataclasses import dataclass

from uhaverify.displayed import Displayed
from uhaverify.formats.automata.builtin import spelt
from uhaverify.formats.automata.catalogue import CATALOGUE, Parameter


@dataclass(frozen=True)
class BuiltIn(Displayed):
    """A built-in language. `model` names it for `load`, with its default `parameters`.

    Where papers use one name for different languages, `variant` says which this is.
    """

    name: str
    model: str
    parameters: Mapping[str, Parameter]
    alphabet: tuple[str, ...]
    definition: str
    source: str
    variant: str | None


def built_in_languages() -> list[BuiltIn]:
    return [
        BuiltIn(
            name,
            spelt(name),
            dict(e.defaults),
            e.symbols(e.defaults),
            e.definition,
            e.source,
            e.variant,
        )
        for name, e in CATALOGUE.items()
    ]
