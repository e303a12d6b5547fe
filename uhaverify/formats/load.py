"""The table of formats, and the way from a file or inline text to a model and back."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath, read_text
from uhaverify.formats.json_document import parse_json
from uhaverify.formats.symbols import checked_alphabet
from uhaverify.models.base import Model, Readout, Source


class Format(NamedTuple):
    """`module` has `parse(input, alphabet, readout)` and `dumps(model)`.

    The input is a `Source`, or for JSON the `JsonValue` of a document whose "format" is `tag`.
    """

    kind: str
    syntax: str
    module: str
    endings: tuple[str, ...]
    inline: bool = False
    tag: str | None = None

    def imported(self) -> ModuleType:
        """On demand, because lark and numpy each take much of a small question's time."""
        return import_module(f"uhaverify.formats.{self.module}")


# A model is written in the first format of its kind.
FORMATS = (
    Format("ltl", "ltl", "ltl", (".ltl",), inline=True),
    Format("brasp", "brasp", "brasp", (".brasp",), inline=True),
    Format("uhat", "json", "transformer", (".json",), tag="uhaverify.transformer/1"),
    Format("dfa", "json", "dfa", (".json",), tag="uhaverify.dfa/1"),
    Format("cascade", "json", "cascade", (".json",), tag="uhaverify.cascade/1"),
    Format("reversed", "json", "reversed", (".json",)),  # Read by one of the two rows above.
    Format("regex", "re", "regex", (".re",), inline=True),
    Format("regex", "re-plus-union", "regex", ()),
    Format("fo", "fo", "first_order", (".fo",), inline=True),
)

_ENDINGS = {ending: row.syntax for row in FORMATS for ending in row.endings}
_PREFIXES = {f"{row.syntax}:": row.syntax for row in FORMATS if row.inline}


def load(
    spec: FilePath,
    alphabet: Sequence[str] | None = None,
    readout: Readout | None = None,
    plus: str | None = None,
) -> Model:
    """A file, known by its ending, or inline text after a prefix such as `ltl:`.

    With `plus="union"`, + in a regular expression is union.
    """
    if plus not in (None, "union"):
        raise InputError(f"unknown meaning {plus!r} for +; expected union")
    source = _source(spec)
    if plus and source.syntax == "re":
        source = source._replace(syntax="re-plus-union")
    return parse(source, alphabet, readout)


def _source(spec: FilePath) -> Source:
    name = os.fspath(spec)
    prefix = re.match(r"\w\w+:", name) if isinstance(spec, str) else None
    if prefix and (syntax := _PREFIXES.get(prefix[0].lower())):
        return Source(name, syntax, name[prefix.end() :])
    if syntax := ending_syntax(name):
        return Source(name, syntax, read_text(name))
    problem = f"unknown prefix {prefix[0]!r}" if prefix else "unknown file ending"
    raise InputError(
        f"{problem}; a model is a file whose name ends in one of {' '.join(_ENDINGS)}, "
        f"or inline text after one of {' '.join(_PREFIXES)}",
        Place(name) if name else None,
    )


def parse(
    source: Source, alphabet: Sequence[str] | None = None, readout: Readout | None = None
) -> Model:
    """`alphabet` and `readout` serve a text that declares none; `alphabet` widens an automaton."""
    rows = {row.tag: row for row in FORMATS if row.syntax == source.syntax}
    if not rows:
        raise InputError(f"unknown syntax {source.syntax!r}", Place(source.name))
    if alphabet is not None:
        symbols = ((symbol, 0) for symbol in alphabet)
        alphabet = checked_alphabet(symbols, lambda cause, _: InputError(cause))
    root = parse_json(source.name, source.text) if source.syntax == "json" else None
    row = rows[root["format"].choice(filter(None, rows)) if root else None]
    model: Model = row.imported().parse(root or source, alphabet, readout)
    return replace(model, source=source)


def dumps(model: Model) -> str:
    """Text with the same alphabet, readout and language, in the syntax `syntax_of(model)`."""
    text: str = _format_of(model).imported().dumps(model)
    return text


def is_inline(spec: str) -> bool:
    return spec.lower().startswith(tuple(_PREFIXES))


def syntax_of(model: Model) -> str:
    return _format_of(model).syntax


def ending_syntax(path: FilePath) -> str | None:
    return _ENDINGS.get(Path(path).suffix.lower())


def _format_of(model: Model) -> Format:
    return next(row for row in FORMATS if row.kind == model.kind)
