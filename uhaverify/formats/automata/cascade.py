"""Cascades of half-resets as JSON."""

from collections.abc import Sequence

from uhaverify.formats.automata.dfa import numbers_text, oriented
from uhaverify.formats.json_document import JsonValue, block, object_text, strings_text
from uhaverify.formats.symbols import normalised, outside_alphabet, quote
from uhaverify.models.base import Model, Readout
from uhaverify.models.cascade import Cascade, Pattern, Trigger

TAG = "uhaverify.cascade/1"


def parse(root: JsonValue, alphabet: Sequence[str] | None, readout: Readout | None) -> Model:
    root.only("format", "alphabet", "half_resets", "accepting", "reversed")
    symbols = root["alphabet"].alphabet()
    half_resets = tuple(
        tuple(_trigger(trigger, symbols, k) for trigger in triggers.elements())
        for k, triggers in enumerate(root["half_resets"].elements())
    )
    count = len(half_resets)
    rule = f"they are numbered from 0, and there are {count}"
    accepting = tuple(
        _pattern(value.only("on", "off"), count, rule) for value in root["accepting"].elements()
    )
    return oriented(root, Cascade(symbols, half_resets, accepting).widened(alphabet or ()))


def _trigger(value: JsonValue, alphabet: tuple[str, ...], half_reset: int) -> Trigger:
    def symbol(item: JsonValue) -> str:
        if (name := normalised(item.string())) not in alphabet:
            raise item.error(outside_alphabet(name, alphabet))
        return name

    symbols = tuple(map(symbol, value.only("symbols", "on", "off")["symbols"].elements()))
    rule = f"half-reset {half_reset} may read only those before it"
    return Trigger(symbols, _pattern(value, half_reset, rule))


def _pattern(value: JsonValue, readable: int, rule: str) -> Pattern:
    def half_reset(item: JsonValue) -> int:
        if (number := item.integer(what="a half-reset's number")) >= readable:
            raise item.error(f"cannot read half-reset {number}: {rule}")
        return number

    lists = map(value.get, Pattern._fields)
    return Pattern(*(tuple(map(half_reset, items.elements())) if items else () for items in lists))


def dumps(cascade: Cascade) -> str:
    return object_text(members(cascade)) + "\n"


def members(cascade: Cascade) -> dict[str, str]:
    def triggers_text(triggers: Sequence[Trigger]) -> str:
        texts = [_line(when, f'"symbols": {strings_text(names)}') for names, when in triggers]
        return f"[{texts[0]}]" if len(texts) == 1 else block(texts, "[]")

    return {
        "format": quote(TAG),
        "alphabet": strings_text(cascade.alphabet),
        "half_resets": block(map(triggers_text, cascade.half_resets), "[]"),
        "accepting": block(map(_line, cascade.accepting), "[]"),
    }


def _line(pattern: Pattern, *leading: str) -> str:
    lists = (f'"{key}": {numbers_text(read)}' for key, read in pattern._asdict().items() if read)
    return f"{{{', '.join([*leading, *lists])}}}"
