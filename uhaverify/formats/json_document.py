"""JSON whose every value can be refused with its line and column.

The C parser keeps no positions, so the text is scanned again, but only once there is an error.
"""

import json
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import QUOTED, checked_alphabet, excerpt, quote

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\s,:]*")
_LANDMARK = re.compile(rf"({QUOTED})(\s*:)?|[{{}}]|NaN|-?Infinity|\d{{400,}}")


@dataclass(frozen=True)
class JsonValue:
    """`data` stands at `path` in the document `text`. Each accessor returns it or refuses it.

    A document that was built in memory has no text, so its errors have no line. It may hold
    numpy arrays, which stay so in `raw` and are lists in `data`.
    """

    name: str
    text: str | None = field(repr=False)
    raw: Any = field(repr=False)
    path: tuple[str | int, ...] = ()

    @property
    def data(self) -> Any:
        return self.raw.tolist() if hasattr(self.raw, "tolist") else self.raw

    def error(self, cause: str, *, at_key: bool = False) -> InputError:
        """An error that names this value's path and points at the value, or at its key."""
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        label = excerpt("".join(steps).removeprefix("."), 80)
        place = Place(self.name)
        if self.text is not None:
            place = place_at(self.name, self.text, _offset(self.text, self.path, at_key))
        return InputError(f"{label}: {cause}" if label else cause, place)

    def expected(self, wanted: str) -> InputError:
        kinds: dict[type, str] = {dict: "an object", list: "a list"}
        found = kinds.get(type(self.data)) or excerpt(json.dumps(self.data, ensure_ascii=False))
        return self.error(f"expected {wanted}, found {found}")

    def __getitem__(self, step: str | int) -> JsonValue:
        if isinstance(step, str) and step not in self._object():
            raise self.error(f"the key {quote(step)} is missing")
        return JsonValue(self.name, self.text, self.raw[step], (*self.path, step))

    def get(self, key: str) -> JsonValue | None:
        """An optional member; null counts as absent."""
        return None if self._object().get(key) is None else self[key]

    def only(self, *keys: str) -> JsonValue:
        """This object, which must have no other keys."""
        for key in self._object():
            if key not in keys:
                raise self[key].error(f"unknown key; expected {_listed(keys)}", at_key=True)
        return self

    def members(self) -> dict[str, JsonValue]:
        return {key: self[key] for key in self._object()}

    def length(self, wanted: int | None = None, entries: str = "entries") -> int:
        """The length of this list, which must be `wanted` if that is given."""
        if not (isinstance(self.raw, list) or getattr(self.raw, "ndim", 0) > 0):
            raise self.expected("a list")
        if wanted not in (None, len(self.raw)):
            raise self.error(f"expected {wanted} {entries}, found {len(self.raw)}")
        return len(self.raw)

    def elements(self) -> list[JsonValue]:
        return [self[index] for index in range(self.length())]

    def string(self) -> str:
        if not isinstance(self.data, str):
            raise self.expected("a string")
        return self.data

    def boolean(self) -> bool:
        if not isinstance(self.data, bool):
            raise self.expected("true or false")
        return self.data

    def integer(self, lowest: int = 0, highest: int | None = None, what: str = "an integer") -> int:
        number = self.data
        whole = type(number) is int or (type(number) is float and number.is_integer())
        if not whole or number < lowest or (highest is not None and number > highest):
            bounds = f"of at least {lowest}" if highest is None else f"from {lowest} to {highest}"
            raise self.expected(f"{what} {bounds}")
        return int(number)

    def double(self) -> float:
        if type(self.data) not in (int, float):
            raise self.expected("a number")
        if abs(self.data) > sys.float_info.max:
            raise self.error("the number is too large for a double")
        return float(self.data)

    def positive(self) -> float:
        if not (number := self.double()) > 0:
            raise self.expected("a positive number")
        return number

    def choice[Choice: str](self, choices: Iterable[Choice]) -> Choice:
        """One of some strings, or a member of a string enumeration."""
        named = {str(choice): choice for choice in choices}
        if not isinstance(self.data, str) or self.data not in named:
            raise self.expected(_listed(named))
        return named[self.data]

    def alphabet(self) -> tuple[str, ...]:
        items = self.elements()
        symbols = ((item.string(), index) for index, item in enumerate(items))
        return checked_alphabet(
            symbols, lambda cause, k: (items[k] if items else self).error(cause)
        )

    def _object(self) -> dict[str, Any]:
        if not isinstance(self.data, dict):
            raise self.expected("an object")
        return self.data


def parse_json(name: str, text: str) -> JsonValue:
    """The whole document. Duplicate keys, NaN and Infinity are refused wherever they stand."""
    try:
        data = json.loads(text, object_pairs_hook=_unique, parse_constant=_reject)
    except json.JSONDecodeError as error:
        cause, offset = _syntax_error(error)
    except ValueError:
        cause, offset = next(_misfits(text))
    except RecursionError:
        cause, offset = "the JSON is nested too deeply", 0
    else:
        return JsonValue(name, text, data)
    raise InputError(cause, place_at(name, text, offset))


def block(entries: Iterable[str], brackets: str = "{}") -> str:
    """An object or list, given as the text of its entries, with one entry a line."""
    body = ",\n".join(entries).replace("\n", "\n  ")
    return f"{brackets[0]}\n  {body}\n{brackets[1]}" if body else brackets


def object_text(members: dict[str, str]) -> str:
    return block(f"{quote(key)}: {text}" for key, text in members.items())


def strings_text(strings: Iterable[str]) -> str:
    return f"[{', '.join(map(quote, strings))}]"


def _listed(choices: Collection[str]) -> str:
    *others, last = map(quote, choices)
    return f"{', '.join(others)} or {last}" if others else last


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("duplicate key")
    return members


def _reject(constant: str) -> NoReturn:
    raise ValueError(constant)


def _syntax_error(error: json.JSONDecodeError) -> tuple[str, int]:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return "the JSON stops short" if before else "the file is empty", len(before)
    if error.msg.startswith("Illegal trailing comma"):
        return "JSON allows no comma after the last entry", error.pos
    if after.startswith(("#", "//", "/*")):
        return "JSON allows no comments", error.pos
    reason = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"not valid JSON: {reason[0].lower()}{reason[1:]}", error.pos


def _misfits(text: str) -> Iterator[tuple[str, int]]:
    """What the parser's hooks refuse, and integers too long for Python, with their offsets."""
    open_objects: list[set[str]] = []
    for match in _LANDMARK.finditer(text):
        if match[0] == "{":
            open_objects.append(set())
        elif match[0] == "}":
            open_objects.pop()
        elif not match[1]:
            yield f"{excerpt(match[0])} is not a finite number", match.start()
        elif match[2]:
            key = json.loads(match[1])
            if key in open_objects[-1]:
                yield f"the key {excerpt(quote(key))} appears twice", match.start()
            open_objects[-1].add(key)


def _offset(text: str, path: Iterable[str | int], at_key: bool) -> int:
    def skip(offset: int) -> int:
        match = _PUNCTUATION.match(text, offset)
        return match.end() if match else offset

    def read(offset: int) -> tuple[Any, int]:
        value, end = _DECODER.raw_decode(text, offset)
        return value, skip(end)

    offset = key_offset = skip(0)
    for step in path:
        offset = skip(offset + 1)
        if isinstance(step, int):
            for _ in range(step):
                offset = read(offset)[1]
            key_offset = offset
        else:
            while (key := read(offset))[0] != step:
                offset = read(key[1])[1]
            key_offset, offset = offset, key[1]
    return key_offset if at_key else offset
