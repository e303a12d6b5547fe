"""Stored proofs: a TOML file with one question and its expected verdict."""

import os
import re
import tomllib
from collections.abc import Mapping
from typing import Any

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath, place_at, read_bytes, read_text

FORMAT = "uhaverify.proof/2"
_VERSIONS = {"uhaverify.proof/1": 1, FORMAT: 2}

_TYPES: dict[str, type] = {
    "format": str,
    "question": str,
    "models": list,
    "claim": str,
    "expect": str,
    "counterexample": list,
    "certificate": str,
    "alphabet": list,
    "readout": str,
    "plus": str,
    "rename": str,
    "max_len": int,
    "min_len": int,
    "assuming": str,
    "every_position": bool,
    "vector": str,
    "allow": str,
    "engine": str,
    "size": int,
    "seed": int,
}
_REQUIRED = ("format", "question", "expect")
_DESCRIPTIONS = {
    str: "a string",
    list: "a list of strings",
    int: "a whole number",
    bool: "true or false",
}


def dumps(values: Mapping[str, Any]) -> str:
    import tomli_w

    given = {"format": FORMAT, **values}
    return tomli_w.dumps({key: given[key] for key in _TYPES if given.get(key) is not None})


def is_proof(path: FilePath) -> bool:
    """Whether the file is meant as a stored proof, unlike the other TOML files of a project."""
    return re.search(rb"(?m)uhaverify\.proof/|^\s*expect\s*=|\0", read_bytes(path)) is not None


class ProofFile:
    """A stored proof as read. `values` has only known keys, each with a value of its type."""

    def __init__(self, path: FilePath) -> None:
        self.name, self.text = os.fspath(path), read_text(path)
        self.values = self._parsed()
        for key, value in self.values.items():
            if key not in _TYPES:
                raise self.error(key, f"unknown key; expected one of {', '.join(_TYPES)}")
            strings = not isinstance(value, list) or all(isinstance(x, str) for x in value)
            if type(value) is not _TYPES[key] or not strings:
                raise self.error(key, f"expected {_DESCRIPTIONS[_TYPES[key]]}")
        for key in _REQUIRED:
            if key not in self.values:
                raise self.error(key, "this key is missing")
        if self.values["format"] not in _VERSIONS:
            raise self.error("format", f'expected "{FORMAT}"')
        self.version = _VERSIONS[self.values["format"]]

    def error(self, key: str, cause: str) -> InputError:
        found = re.search(rf"^[ \t\[]*[\"']?({re.escape(key)})\b", self.text, re.MULTILINE)
        place = place_at(self.name, self.text, found.start(1) if found else 0)
        return InputError(f"{key}: {cause}", place)

    def _parsed(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except RecursionError:
            raise InputError("the TOML is nested too deeply", Place(self.name, 1, 1)) from None
        except tomllib.TOMLDecodeError as error:
            cause, place = error.msg, place_at(self.name, error.doc, error.pos)
            raise InputError(f"not valid TOML: {cause[0].lower()}{cause[1:]}", place) from None
        except ValueError:
            raise InputError("a number has too many digits", Place(self.name)) from None
