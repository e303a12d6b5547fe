"""`lang:NAME:KEY=VALUE,…`, the name of a built-in language."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from uhaverify.errors import InputError
from uhaverify.formats.automata.catalogue import CATALOGUE, Entry, Parameter
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import Refuse, excerpt, normalised, outside_alphabet
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Source, with_stand_in

MAX_PARAMETER = 1000


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Automaton:
    text = normalised(source.text)

    def refuse(cause: str, offset: int) -> InputError:
        return InputError(cause, place_at(source.name, text, offset))

    name = re.split("[:,(]", text)[0]
    entry = _entry(name.strip(), refuse)
    parameters = _parameters(entry, text, len(name), refuse)
    rule, symbols = entry.rule(**parameters), entry.symbols(parameters)
    if not entry.any_alphabet:
        return rule.automaton(symbols).widened(alphabet or ())
    words = ("".join(value) for value in parameters.values() if not isinstance(value, int))
    needed = set("".join(words)) if parameters else {"1"}
    inferred = alphabet is None and not needed <= set(symbols)
    if alphabet is None:
        alphabet = with_stand_in(needed) if inferred else symbols
    for missing in sorted(needed - set(alphabet)):
        raise refuse(outside_alphabet(missing, alphabet), 0)
    # Evidence refers to the states' numbers, so they must not depend on the order given.
    last = alphabet[-1] if tuple(alphabet) == with_stand_in(alphabet[:-1]) else "_"
    ordered = tuple(sorted(alphabet, key=lambda symbol: (symbol == last, symbol)))
    return rule.automaton(ordered).changed(inferred=inferred)


def expanded[Spec](specs: Iterable[Spec]) -> list[Spec | str]:
    """The specs, with `lang:all` replaced by every built-in language."""
    result: list[Spec | str] = []
    for spec in specs:
        everything = isinstance(spec, str) and spec.lower() == "lang:all"
        result += [f"lang:{name}" for name in CATALOGUE] if everything else [spec]
    return result


def spelt(name: str) -> str:
    """The name with its default parameters."""
    settings = ",".join(
        f"{key}={'+'.join(value) if isinstance(value, tuple) else value}"
        for key, value in CATALOGUE[name].defaults.items()
    )
    return f"lang:{name}:{settings}".removesuffix(":")


def _entry(name: str, refuse: Refuse) -> Entry:
    def letters(text: str) -> str:
        return re.sub(r"[-_ ]", "", text.lower())

    for known, entry in CATALOGUE.items():
        if letters(known) == letters(name):
            return entry
    if letters(name) == "all":
        raise refuse("lang:all names several languages, which only classify takes", 0)
    guess = "".join(f" (did you mean {x}?)" for x in get_close_matches(name, CATALOGUE, 1))
    raise refuse(f"unknown language {excerpt(name)!r}{guess}; uhaverify languages lists them", 0)


def _parameters(entry: Entry, text: str, start: int, refuse: Refuse) -> dict[str, Parameter]:
    if text[start:].startswith("("):
        text = text.rstrip().removesuffix(")")
    given: dict[str, Parameter] = {}
    for item in re.compile(r"[^,\s][^,]*").finditer(text, start + 1):
        key, equals, value = (part.strip() for part in item[0].partition("="))
        if not equals or key not in entry.defaults:
            wanted = " or ".join(f"{name}=" for name in entry.defaults) or "no parameter"
            raise refuse(f"expected {wanted}, found {excerpt(item[0])!r}", item.start())
        if key in given:
            raise refuse(f"{key} is given twice", item.start())
        try:
            given[key] = _value(value, entry.defaults[key], entry.choices.get(key, ()))
        except ValueError as error:
            raise refuse(f"{key} must be {error}", item.start()) from None
    # A default list of substrings is an example, and must not join a list that was asked for.
    rest = {k: () if given and isinstance(v, tuple) else v for k, v in entry.defaults.items()}
    return rest | given


def _value(text: str, like: Parameter, choices: Sequence[str]) -> Parameter:
    if choices:
        if text not in choices:
            raise ValueError(" or ".join(choices))
        return text
    if isinstance(like, int):
        if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= MAX_PARAMETER:
            raise ValueError(f"a whole number from 1 to {MAX_PARAMETER:,}")
        return int(text)
    words = ["".join(word.split()) for word in text.split("+")]
    if not all(0 < len(word) <= MAX_PARAMETER and word.isprintable() for word in words):
        raise ValueError(f"made of words of 1 to {MAX_PARAMETER:,} printable characters")
    if isinstance(like, str) and len(words) > 1:
        raise ValueError("one word, without +")
    return words[0] if isinstance(like, str) else tuple(words)
