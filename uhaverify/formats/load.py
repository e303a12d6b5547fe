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
from uhaverify.formats.renaming import Pairs, read_renamed
from uhaverify.formats.symbols import checked_alphabet
from uhaverify.models.base import TEXT_VERSION, Model, Readout, Source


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
    written: bool = True

    def imported(self) -> ModuleType:
        """On demand, because lark and numpy each take much of a small question's time."""
        return import_module(f"uhaverify.formats.{self.module}")


# Unless a syntax is asked for, a model is written in the first format of its kind.
FORMATS = (
    Format("ltl", "ltl", "text.ltl", (".ltl",), inline=True),
    Format("brasp", "brasp", "text.brasp", (".brasp",), inline=True),
    Format("uhat", "json", "weights.transformer", (".json",), tag="uhaverify.transformer/1"),
    Format("dfa", "json", "automata.dfa", (".json",), tag="uhaverify.dfa/1"),
    Format("dfa", "dot", "automata.dot", (".dot", ".gv")),
    Format("dfa", "att", "automata.openfst", (".att",)),
    Format("dfa", "jff", "automata.jflap", (".jff",), written=False),
    Format("dfa", "lang", "automata.builtin", (), inline=True, written=False),
    Format("cascade", "json", "automata.cascade", (".json",), tag="uhaverify.cascade/1"),
    Format(
        "reversed", "json", "automata.reversed", (".json",)
    ),  # Read by one of the two rows above.
    Format("regex", "re", "text.regex", (".re",), inline=True),
    Format("regex", "re-plus-union", "text.regex", ()),
    Format("fo", "fo", "text.first_order", (".fo",), inline=True),
)

_ENDINGS = {ending: row.syntax for row in FORMATS for ending in row.endings}
_ENDINGS[".safetensors"] = "safetensors"  # Not text: its source is the same model as JSON.
_PREFIXES = {f"{row.syntax}:": row.syntax for row in FORMATS if row.inline}


def load(
    spec: FilePath,
    alphabet: Sequence[str] | None = None,
    readout: Readout | None = None,
    plus: str | None = None,
    rename: Pairs = (),
    version: int = TEXT_VERSION,
) -> Model:
    """A file, known by its ending, or inline text after a prefix such as `ltl:`.

    With `plus="union"`, + in a regular expression is union.
    """
    if plus not in (None, "union"):
        raise InputError(f"unknown meaning {plus!r} for +; expected union")
    source = _source(spec)._replace(rename=rename, version=version)
    if plus and source.syntax == "re":
        source = source._replace(syntax="re-plus-union")
    return parse(source, alphabet, readout)


def _source(spec: FilePath) -> Source:
    name = os.fspath(spec)
    prefix = re.match(r"\w\w+:", name) if isinstance(spec, str) else None
    if prefix and (syntax := _PREFIXES.get(prefix[0].lower())):
        return Source(name, syntax, name[prefix.end() :])
    if ending_syntax(name) == "safetensors":
        return Source(
            name, "json", import_module("uhaverify.formats.weights.exported").json_text(name)
        )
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

    def read(symbols: Sequence[str] | None) -> Model:
        model: Model = row.imported().parse(root or source, symbols, readout)
        return replace(model, source=source)

    if not source.rename:
        return read(alphabet)
    return replace(read_renamed(read, source.rename, alphabet), source=source)


def dumps(model: Model, syntax: str | None = None) -> str:
    """Text with the same alphabet, readout and language, by default in `syntax_of(model)`."""
    text: str = written_format(model.kind, syntax).imported().dumps(model)
    return text


def is_inline(spec: str) -> bool:
    return spec.lower().startswith(tuple(_PREFIXES))


def named_syntax(spec: str) -> str | None:
    """What the prefix or the file ending says."""
    return (
        _PREFIXES[spec.lower().partition(":")[0] + ":"] if is_inline(spec) else ending_syntax(spec)
    )


def syntax_of(model: Model) -> str:
    return written_format(model.kind).syntax


def ending_syntax(path: FilePath) -> str | None:
    return _ENDINGS.get(Path(path).suffix.lower())


def written_format(kind: str, syntax: str | None = None, place: Place | None = None) -> Format:
    """Refuses a syntax in which this kind of model is not written."""
    rows = [row for row in FORMATS if row.kind == kind and row.written]
    for row in rows:
        if syntax in (None, row.syntax):
            return row
    endings = " or ".join(ending for row in rows for ending in row.endings)
    cause = f"a {kind} model could not be read back from this file; end it in {endings}"
    raise InputError(cause, place)


def as_written(model: Model, syntax: str | None = None) -> tuple[str, Model]:
    """Its text, and the model that a user will get by reading that."""
    text = dumps(model, syntax)
    return text, parse(Source("the result", syntax or syntax_of(model), text))
