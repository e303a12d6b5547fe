"""Words and alphabets, as typed on a command line or kept one word a line in a file."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import LINE_BREAK, FilePath, read_text
from uhaverify.formats.symbols import (
    QUOTED,
    normalised,
    outside_alphabet,
    show_symbol,
    split_alphabet,
    unquote,
)
from uhaverify.models.base import OTHER, Word

__all__ = ["parse_alphabet", "parse_word", "read_words", "show_symbol", "show_word"]

_CHARACTER = re.compile(rf"{QUOTED}|\S")
_RUN = re.compile(rf"{QUOTED}|\S+")


def parse_word(text: str, alphabet: Sequence[str], place: Place) -> Word:
    """`place` is where the text starts. `OTHER`, if in the alphabet, replaces unknown symbols."""
    return word_parser(alphabet)(text, place)


def read_words(path: FilePath, alphabet: Sequence[str]) -> list[Word]:
    """One word a line; an empty line is the empty word."""
    lines = LINE_BREAK.split(read_text(path))
    if not lines[-1]:
        lines.pop()
    parse, name = word_parser(alphabet), os.fspath(path)
    return [parse(line, Place(name, number)) for number, line in enumerate(lines, 1)]


def show_word(word: Sequence[str], alphabet: Sequence[str]) -> str:
    """The text that `parse_word` reads back as this word."""
    spellings = {symbol: show_symbol(symbol) for symbol in {*alphabet, *word}}
    return " ".join([spellings[symbol] for symbol in word])


def symbols_in(texts: Collection[str]) -> set[str]:
    """Each character is a symbol, unless some text has spaces inside."""
    spelling = _RUN if any(len(text.split()) > 1 for text in texts) else _CHARACTER
    spelt = {item for text in texts for item in spelling.findall(normalised(text))}
    symbols = set()
    for item in spelt:
        with suppress(InputError):  # Parsing the word will say where it stands.
            symbols.add(unquote(item, 0, lambda cause, _: InputError(cause)))
    return symbols


def parse_alphabet(text: str) -> tuple[str, ...]:
    """The value of `--alphabet`."""

    def refuse(cause: str, offset: int) -> InputError:
        return InputError(cause, Place("--alphabet", 1, offset + 1))

    return split_alphabet(normalised(text), refuse)


def word_parser(alphabet: Sequence[str]) -> Callable[[str, Place], Word]:
    known = set(alphabet)
    spelling = _CHARACTER if all(len(symbol) == 1 for symbol in known) else _RUN
    # Bare, a symbol such as "a" with its quotation marks would be read as a.
    bare = {symbol for symbol in known if not re.fullmatch(QUOTED, symbol)}

    def parse(text: str, place: Place) -> Word:
        def refuse(cause: str, offset: int) -> InputError:
            column = (place.column or 1) + offset
            return InputError(cause, Place(place.name, place.line or 1, column))

        def resolve(match: re.Match[str]) -> str:
            symbol = unquote(match[0], match.start(), refuse)
            if symbol in known:
                return symbol
            if OTHER in known:
                return OTHER
            hint = "; put spaces between symbols" if spelling is _RUN and len(symbol) > 1 else ""
            raise refuse(outside_alphabet(symbol, alphabet) + hint, match.start())

        matches = spelling.finditer(normalised(text))
        return tuple([match[0] if match[0] in bare else resolve(match) for match in matches])

    return parse
