"""Words with the answer that each should get: JSON Lines, or two columns."""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import LINE_BREAK, FilePath, read_text
from uhaverify.formats.symbols import excerpt, normalised, show_symbol
from uhaverify.formats.words import symbols_in, word_parser
from uhaverify.models.base import OTHER, Word

ENDINGS = (".jsonl", ".tsv", ".txt", ".csv")

_LABELS = {
    **dict.fromkeys(("1", "true", "yes", "accept", "accepted"), True),
    **dict.fromkeys(("0", "false", "no", "reject", "rejected"), False),
}


class Labelled(NamedTuple):
    alphabet: tuple[str, ...]
    inferred: bool
    labels: dict[Word, bool]


class _Row(NamedTuple):
    place: Place
    word: str | list[str]
    label: str


def is_labelled(spec: FilePath) -> bool:
    return Path(spec).suffix.lower() in ENDINGS


def read_labelled(path: FilePath, alphabet: Sequence[str] | None) -> Labelled:
    name = os.fspath(path)
    lines = enumerate(LINE_BREAK.split(read_text(path)), 1)
    split = {".jsonl": _object, ".csv": _csv_row}.get(Path(path).suffix.lower(), _tab_row)
    rows = [split(line, Place(name, number)) for number, line in lines if line.strip(" \t,;")]
    if rows and rows[0].label.strip().lower() == "label":
        del rows[0]
    if not rows:
        raise InputError("there are no labelled words", Place(name))
    symbols = tuple(alphabet or (*sorted(set(_mentioned(rows)) - {OTHER}), OTHER))
    parse = word_parser(symbols)
    labels: dict[Word, tuple[bool, Place]] = {}
    for place, spelt, text in rows:
        if (label := _LABELS.get(text.strip().lower())) is None:
            raise InputError(f"expected the label 1 or 0, found {excerpt(text)!r}", place)
        word = parse(spelt if isinstance(spelt, str) else " ".join(map(show_symbol, spelt)), place)
        earlier, first = labels.setdefault(word, (label, place))
        if earlier != label:
            raise InputError(f"this word has the other label on line {first.line}", place)
    return Labelled(symbols, not alphabet, {word: label for word, (label, _) in labels.items()})


def _mentioned(rows: list[_Row]) -> Iterator[str]:
    yield from symbols_in([row.word for row in rows if isinstance(row.word, str)])
    yield from (normalised(x) for row in rows if isinstance(row.word, list) for x in row.word if x)


def _tab_row(line: str, place: Place) -> _Row:
    cells = line.rstrip().split("\t")
    if len(cells) != 2:
        raise InputError("expected a word, a tab and a label", place)
    return _Row(place, *cells)


def _csv_row(line: str, place: Place) -> _Row:
    for delimiter in ",;":
        if len(cells := next(csv.reader([line], delimiter=delimiter))) == 2:
            return _Row(place, *cells)
    raise InputError("expected a word, a comma and a label", place)


def _object(line: str, place: Place) -> _Row:
    try:
        data = json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(error.msg, place._replace(column=error.colno)) from None
    except (ValueError, RecursionError):
        data = None
    match data:
        case {"word": str() as word, "label": bool() | int() | str() as label}:
            return _Row(place, word, str(label))
        case {"word": list() as symbols, "label": bool() | int() | str() as label} if all(
            isinstance(symbol, str) for symbol in symbols
        ):
            return _Row(place, symbols, str(label))
    raise InputError('expected an object such as {"word": ["a", "b"], "label": true}', place)


def dumps(examples: Iterable[tuple[Word, bool]], alphabet: Sequence[str], as_tsv: bool) -> str:
    if not as_tsv:
        return "".join(json.dumps({"word": word, "label": x}) + "\n" for word, x in examples)
    spelling = {symbol: show_symbol(symbol) for symbol in alphabet}.__getitem__
    lines = (f"{' '.join(map(spelling, word))}\t{int(label)}\n" for word, label in examples)
    return "word\tlabel\n" + "".join(lines)
