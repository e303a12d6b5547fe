"""The table of formats, and the way from a file or inline text to a model and back."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath, read_text
from uhaverify.formats.json_document import JsonValue, parse_json
from uhaverify.formats.renaming import Pairs, read_renamed
from uhaverify.formats.symbols import checked_alphabet
from uhaverify.models.base import TEXT_VERSION, Model, Readout, Source


class Format(NamedTuple):
    """One way to spell a `kind` of model. Its parser and writer are named in the functions below.

    It is known by a file's ending, by the prefix `syntax:` if it is `inline`, and among the JSON
    formats by the `tag` under the key "format".
    """

    kind: str
    syntax: str
    endings: tuple[str, ...]
    inline: bool = False
    tag: str | None = None
    written: bool = True


# Unless a syntax is asked for, a model is written in the first format of its kind.
FORMATS = (
    Format("ltl", "ltl", (".ltl",), inline=True),
    Format("ltl", "ltlf", (".ltlf",), inline=True, written=False),
    Format("brasp", "brasp", (".brasp",), inline=True),
    Format("uhat", "json", (".json",), tag="uhaverify.transformer/1"),
    Format("next-token", "json", (".json",), tag="uhaverify.next-token/1"),
    Format("dfa", "json", (".json",), tag="uhaverify.dfa/1"),
    Format("dfa", "dot", (".dot", ".gv")),
    Format("dfa", "att", (".att",)),
    Format("dfa", "jff", (".jff",), written=False),
    Format("dfa", "lang", (), inline=True, written=False),
    Format("cascade", "json", (".json",), tag="uhaverify.cascade/1"),
    Format("reversed", "json", (".json",)),  # Read as a dfa or cascade with "reversed": true.
    Format("combination", "json", (".json",), tag="uhaverify.combination/1"),
    Format("regex", "re", (".re",), inline=True),
    Format("regex", "re-plus-union", ()),
    Format("fo", "fo", (".fo",), inline=True),
)

_ENDINGS = {ending: row.syntax for row in FORMATS for ending in row.endings}
_ENDINGS[".safetensors"] = "safetensors"  # Not text: its source is the same model as JSON.
_PREFIXES = {f"{row.syntax}:": row.syntax for row in FORMATS if row.inline}

# Each format is imported on demand: loading them all, and numpy, takes longer than most questions.


def _text_parser(syntax: str) -> Callable[[Source, Sequence[str] | None, Readout | None], Model]:
    parse: Callable[[Source, Sequence[str] | None, Readout | None], Model]
    match syntax:
        case "ltl":
            from uhaverify.formats.text.ltl import parse
        case "ltlf":
            from uhaverify.formats.text.ltlf import parse
        case "brasp":
            from uhaverify.formats.text.brasp import parse
        case "re" | "re-plus-union":
            from uhaverify.formats.text.regex import parse
        case "fo":
            from uhaverify.formats.text.first_order import parse
        case "dot":
            from uhaverify.formats.automata.dot import parse
        case "att":
            from uhaverify.formats.automata.openfst import parse
        case "jff":
            from uhaverify.formats.automata.jflap import parse
        case "lang":
            from uhaverify.formats.automata.builtin import parse
    return parse


def _json_parser(kind: str) -> Callable[[JsonValue, Sequence[str] | None, Readout | None], Model]:
    parse: Callable[[JsonValue, Sequence[str] | None, Readout | None], Model]
    match kind:
        case "uhat" | "next-token":
            from uhaverify.formats.weights.transformer import parse
        case "dfa":
            from uhaverify.formats.automata.dfa import parse
        case "cascade":
            from uhaverify.formats.automata.cascade import parse
        case "combination":
            return _parse_combination
    return parse


def _writer(row: Format) -> Callable[[Any], str]:
    dumps: Callable[[Any], str]
    match row.kind, row.syntax:
        case "ltl", _:
            from uhaverify.formats.text.ltl import dumps
        case "brasp", _:
            from uhaverify.formats.text.brasp import dumps
        case "regex", _:
            from uhaverify.formats.text.regex import dumps
        case "fo", _:
            from uhaverify.formats.text.first_order import dumps
        case "uhat" | "next-token", _:
            from uhaverify.formats.weights.transformer_writer import dumps
        case "dfa", "json":
            from uhaverify.formats.automata.dfa import dumps
        case "dfa", "dot":
            from uhaverify.formats.automata.dot import dumps
        case "dfa", "att":
            from uhaverify.formats.automata.openfst import dumps
        case "cascade", _:
            from uhaverify.formats.automata.cascade import dumps
        case "reversed", _:
            from uhaverify.formats.automata.reversed import dumps
        case "combination", _:
            return _dump_combination
    return dumps


def _parse_combination(root: JsonValue, *_: object) -> Model:
    from uhaverify.formats import combination

    return combination.parse(root, parse)


def _dump_combination(model: Any) -> str:
    from uhaverify.formats import combination

    return combination.dumps(model, lambda operand: (syntax_of(operand), dumps(operand)))


def load(
    spec: FilePath,
    alphabet: Sequence[str] | None = None,
    readout: Readout | None = None,
    plus: str | None = None,
    rename: Pairs = (),
    version: int = TEXT_VERSION,
) -> Model:
    """The model in a file, known by its ending, or in inline text after a prefix such as `ltl:`.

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
    if name and os.path.isfile(Path(name, "config.json")):  # noqa: PTH113 (is_file can raise)
        cause = "a Hugging Face folder must be imported first: `uhaverify import FOLDER -o MODEL`"
        raise InputError(cause, Place(name))
    if ending_syntax(name) == "safetensors":
        from uhaverify.formats.weights.exported import ExportedSource

        return ExportedSource.read(name)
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
    """The model in a text. `alphabet` and `readout` apply where the text declares none.

    An automaton is widened by any symbols of `alphabet` that it lacks.
    """
    rows = {row.tag: row for row in FORMATS if row.syntax == source.syntax}
    if not rows:
        raise InputError(f"unknown syntax {source.syntax!r}", Place(source.name))
    if alphabet is not None:
        symbols = ((symbol, 0) for symbol in alphabet)
        alphabet = checked_alphabet(symbols, lambda cause, _: InputError(cause))
    exported = getattr(source, "model", None)  # An `ExportedSource` needs no text.
    is_json = source.syntax == "json" and not exported
    root = parse_json(source.name, source.text) if is_json else None

    def read(symbols: Sequence[str] | None) -> Model:
        if exported:
            return replace(cast(Model, exported()), source=source)
        row = rows[root["format"].choice(filter(None, rows)) if root else None]
        if root:
            return replace(_json_parser(row.kind)(root, symbols, readout), source=source)
        return replace(_text_parser(row.syntax)(source, symbols, readout), source=source)

    if not source.rename:
        return read(alphabet)
    return replace(read_renamed(read, source.rename, alphabet), source=source)


def dumps(model: Model, syntax: str | None = None) -> str:
    """Text with the same alphabet, readout and language, by default in `syntax_of(model)`."""
    return _writer(written_format(model.kind, syntax))(model)


def is_inline(spec: str) -> bool:
    return spec.lower().startswith(tuple(_PREFIXES))


def named_syntax(spec: str) -> str | None:
    """The syntax that a prefix such as `ltl:`, or else the file's ending, stands for."""
    return (
        _PREFIXES[spec.lower().partition(":")[0] + ":"] if is_inline(spec) else ending_syntax(spec)
    )


def syntax_of(model: Model) -> str:
    return written_format(model.kind).syntax


def ending_syntax(path: FilePath) -> str | None:
    return _ENDINGS.get(Path(path).suffix.lower())


def written_format(kind: str, syntax: str | None = None, place: Place | None = None) -> Format:
    """The format for writing this kind of model in `syntax`. Raises if there is none."""
    rows = [row for row in FORMATS if row.kind == kind and row.written]
    for row in rows:
        if syntax in (None, row.syntax):
            return row
    endings = " or ".join(ending for row in rows for ending in row.endings)
    cause = f"a {kind} model could not be read back from this file; end it in {endings}"
    raise InputError(cause, place)


def as_written(model: Model, syntax: str | None = None) -> tuple[str, Model]:
    """The model's text, and the model that results from reading that text back."""
    text = dumps(model, syntax)
    return text, parse(Source("the result", syntax or syntax_of(model), text))
