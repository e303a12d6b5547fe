"""Words and alphabets, as typed on a command line or kept one word a line in a file."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import LINE_BREAK, FilePath, read_text
from uhaverify.formats.powers import parse_powers
from uhaverify.formats.symbols import (
    QUOTED,
    atoms_in,
    checked_alphabet,
    normalised,
    outside_alphabet,
    set_symbol,
    show_symbol,
    split_alphabet,
    unquote,
)
from uhaverify.models.base import Word

__all__ = ["parse_alphabet", "parse_word", "read_words", "show_symbol", "show_word"]

_CHARACTER = re.compile(rf"{QUOTED}|\S")
_RUN = re.compile(rf"{QUOTED}|\S+")
_SPACES = "; put spaces between symbols"


def parse_word(
    text: str, alphabet: Sequence[str], place: Place, has_stand_in: bool = False
) -> Word:
    """The word that a text spells. `place` is where the text starts, for error messages."""
    return parse_powers(text, place, alphabet, word_parser(alphabet, has_stand_in))


def read_words(path: FilePath, alphabet: Sequence[str], has_stand_in: bool = False) -> list[Word]:
    """One word a line; an empty line is the empty word."""
    lines = LINE_BREAK.split(read_text(path))
    if not lines[-1]:
        lines.pop()
    parse, name = word_parser(alphabet, has_stand_in), os.fspath(path)
    return [parse_powers(line, Place(name, k), alphabet, parse) for k, line in enumerate(lines, 1)]


def show_word(word: Sequence[str], alphabet: Sequence[str]) -> str:
    """The text that `parse_word` reads back as this word."""
    spellings = {symbol: show_symbol(symbol) for symbol in {*alphabet, *word}}
    return " ".join([spellings[symbol] for symbol in word])


def show_token(token: str) -> str:
    """As `show_symbol`, but a name such as <eos> stays bare."""
    return token if re.fullmatch(r"<[\w/|]+>", token) else show_symbol(token)


def symbols_in(texts: Collection[str]) -> set[str]:
    """The symbols that these words use: their characters, unless some word has spaces inside."""
    spelling = _RUN if any(len(text.split()) > 1 for text in texts) else _CHARACTER
    spelt = {item for text in texts for item in spelling.findall(normalised(text))}
    symbols = set()
    for item in spelt:
        with suppress(InputError):  # Parsing the word will say where it stands.
            symbols.add(unquote(item, 0, lambda cause, _: InputError(cause)))
    return symbols


def parse_alphabet(given: str | Sequence[str]) -> tuple[str, ...]:
    """The value of `--alphabet`, or a list of symbols once it is checked."""
    if not isinstance(given, str):
        return checked_alphabet(((x, 0) for x in given), lambda cause, _: InputError(cause))

    def refuse(cause: str, offset: int) -> InputError:
        return InputError(cause, Place("--alphabet", 1, offset + 1))

    return split_alphabet(normalised(given), refuse)


def word_parser(
    alphabet: Sequence[str], has_stand_in: bool = False
) -> Callable[[str, Place], Word]:
    """A reader of words. With `has_stand_in`, the alphabet's last symbol replaces unknown ones."""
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
            if (atoms := atoms_in(symbol)) is not None and set_symbol(atoms) in known:
                return set_symbol(atoms)
            hint = _slip(match[0], known)
            if has_stand_in and not hint:
                return alphabet[-1]
            if not hint and spelling is _RUN and len(symbol) > 1:
                hint = _SPACES
            if not hint and "_" in known:
                hint = "; where _ is meant for any other symbol, write _"
            raise refuse(outside_alphabet(symbol, alphabet) + hint, match.start())

        matches = spelling.finditer(normalised(text))
        return tuple([match[0] if match[0] in bare else resolve(match) for match in matches])

    return parse


def _slip(spelling: str, known: Collection[str]) -> str:
    """Advice if this unknown symbol was probably meant as something else, and otherwise ""."""
    if spelling.startswith('"'):
        return ""
    if spelling in ("ε", "ϵ"):
        return "; the empty word is written as nothing at all"
    if set_symbol(()) in known:
        return "; a position is a set of atoms, with no space inside: {a,b} {a} {}"
    if "," in spelling:
        return f"{_SPACES}, not commas"
    ends = {0}  # Of the prefixes that are several known symbols in a row.
    for start in range(len(spelling)):
        if start in ends:
            ends.update(start + len(x) for x in known if spelling.startswith(x, start))
    return _SPACES if len(spelling) in ends else ""
