"""`--rename`: how it is spelt, and reading a model under it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from uhaverify.errors import InputError, Place
from uhaverify.formats.symbols import (
    QUOTED,
    normalised,
    outside_alphabet,
    quote,
    show_symbol,
    unquote,
)
from uhaverify.models.base import Model

Pairs = tuple[tuple[str, str], ...]
"""Old and new names, sorted. No name is old twice, or new twice."""

_SYMBOL = rf'{QUOTED}|[^\s",=]+'
_PAIR = re.compile(rf"\s*({_SYMBOL})\s*=\s*({_SYMBOL})(?:\s*,|\s+|\Z)\s*")


def parse_renaming(given: str | Mapping[str, str]) -> Pairs:
    """The pairs in a mapping, or in text such as `0=a,1=b`."""
    text = normalised(given if isinstance(given, str) else show_renaming(given.items()))

    def refuse(cause: str, offset: int) -> InputError:
        return InputError(cause, Place("--rename", 1, offset + 1))

    names: dict[str, str] = {}
    offset = 0
    while offset < len(text):
        if not (pair := _PAIR.match(text, offset)):
            raise refuse(
                'expected OLD=NEW, as in 0=a,1=b; an awkward symbol is quoted: ","', offset
            )
        old, new = (unquote(pair[k], pair.start(k), refuse) for k in (1, 2))
        if old in names:
            raise refuse(f"the symbol {quote(old)} is renamed twice", pair.start(1))
        if new in names.values():
            raise refuse(f"two symbols would become {quote(new)}", pair.start(2))
        names[old], offset = new, pair.end()
    return tuple(sorted(names.items()))


def show_renaming(pairs: Iterable[tuple[str, str]]) -> str:
    return ",".join("=".join(quote(x) if "=" in x else show_symbol(x) for x in p) for p in pairs)


def renamed(model: Model, pairs: Pairs) -> Model:
    """The model with new symbols. Refuses to merge two, or to rename one that it lacks."""
    names, place = dict(pairs), Place(model.name)
    named = model.alphabet[:-1] if model.inferred else model.alphabet
    for old, new in pairs:
        if model.inferred and old == model.alphabet[-1]:
            raise InputError(f"--rename cannot rename {old}, which stands for all others", place)
        if not model.inferred and old not in model.alphabet:
            cause = outside_alphabet(old, model.alphabet)
            raise InputError(f"--rename applies to the first model, and {cause}", place)
        if new in named and new not in names:
            raise InputError(
                f"--rename would merge {quote(old)} with the symbol {quote(new)}", place
            )
    return model.relabelled(names)


def read_renamed(
    read: Callable[[Sequence[str] | None], Model], pairs: Pairs, alphabet: Sequence[str] | None
) -> Model:
    """Reads a model and renames it. `alphabet` has the new names, and `read` takes the old."""
    if alphabet is None:
        return renamed(read(None), pairs)
    olds = {new: old for old, new in pairs}
    # A name that was given up may come back as another symbol, which needs a stand-in.
    olds |= {old: f"{old} (new name)" for old, _ in pairs if old in alphabet and old not in olds}
    model = read([olds.get(symbol, symbol) for symbol in alphabet])
    present = tuple((old, new) for new, old in olds.items() if old in model.alphabet)
    absent = tuple(pair for pair in pairs if pair not in present and pair[1] not in alphabet)
    # Only a text that declares no alphabet may lack a symbol that is to be renamed.
    return renamed(
        model, present if absent and read(None).inferred else tuple(sorted({*present, *pairs}))
    )
