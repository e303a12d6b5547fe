"""Words with the answer that each should get: JSON Lines, or two columns."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import repeat, starmap
from pathlib import Path
from typing import NamedTuple

from uhaverify.errors import InputError, Place
from uhaverify.formats.data.table import truth, word_and_label_cells
from uhaverify.formats.files import LINE_BREAK, FilePath, read_text
from uhaverify.formats.symbols import excerpt, normalised, quote, show_symbol
from uhaverify.formats.words import show_token, symbols_in, word_parser
from uhaverify.models.base import Word, with_stand_in

ENDINGS = (".jsonl", ".tsv", ".txt", ".csv")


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
    ending = Path(path).suffix.lower()
    numbered = enumerate(LINE_BREAK.split(read_text(path)), 1)
    lines = [(Place(name, number), line) for number, line in numbered if line.strip()]
    if ending == ".jsonl":
        rows = [_object(line, place) for place, line in lines]
    else:
        table = word_and_label_cells(lines, "," if ending == ".csv" else "\t")
        rows = list(starmap(_Row, table))
    if not rows:
        raise InputError("there are no labelled words", Place(name))
    symbols = tuple(alphabet or with_stand_in(_mentioned(rows)))
    parse = word_parser(symbols)
    labels: dict[Word, tuple[bool, Place]] = {}
    for place, spelt, text in rows:
        if (label := truth(text)) is None:
            raise InputError(f"expected the label 1 or 0, found {excerpt(text)!r}", place)
        word = parse(spelt if isinstance(spelt, str) else " ".join(map(show_symbol, spelt)), place)
        earlier, first = labels.setdefault(word, (label, place))
        if earlier != label:
            raise InputError(f"this word has the other label on line {first.line}", place)
    return Labelled(symbols, not alphabet, {word: label for word, (label, _) in labels.items()})


def _mentioned(rows: list[_Row]) -> Iterator[str]:
    yield from symbols_in([row.word for row in rows if isinstance(row.word, str)])
    yield from (normalised(x) for row in rows if isinstance(row.word, list) for x in row.word if x)


def _object(line: str, place: Place) -> _Row:
    try:
        data = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"each line must be one JSON object, but this is not valid JSON ({error.msg})"
        raise InputError(cause, place._replace(column=error.colno)) from None
    except ValueError, RecursionError:
        data = None
    match data:
        case {"word": str() as word, "label": int() | float() | str() as label}:
            return _Row(place, word, str(label))
        case {"word": list() as symbols, "label": int() | float() | str() as label} if all(
            isinstance(symbol, str) for symbol in symbols
        ):
            return _Row(place, symbols, str(label))
    raise InputError('expected an object such as {"word": ["a", "b"], "label": true}', place)


def dumps(
    examples: Sequence[tuple[Word, bool]],
    alphabet: Sequence[str],
    as_tsv: bool,
    legal: Sequence[Sequence[str]] | None = None,
) -> str:
    """`legal` adds a key or a column, with the tokens that may follow each word."""
    if not as_tsv:
        extras = ({"legal": tokens} for tokens in legal) if legal else repeat({})
        rows = zip(examples, extras, strict=False)
        return "".join(json.dumps({"word": w, "label": x, **more}) + "\n" for (w, x), more in rows)
    # With no space in any word, a bare w0 would be read back as two symbols.
    spaced = any(len(word) > 1 for word, _ in examples)
    spelling = {
        symbol: shown if spaced or len(shown) == 1 else quote(symbol)
        for symbol, shown in zip(alphabet, map(show_symbol, alphabet), strict=True)
    }.__getitem__
    lines = ["word\tlabel", *(f"{' '.join(map(spelling, w))}\t{int(x)}" for w, x in examples)]
    if legal:
        cells = ["legal", *(" ".join(map(show_token, tokens)) for tokens in legal)]
        lines = list(map("\t".join, zip(lines, cells, strict=True)))
    return "\n".join([*lines, ""])
