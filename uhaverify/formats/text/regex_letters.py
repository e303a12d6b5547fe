"""The parts of a regular expression that match one symbol: characters, escapes and classes."""

import re
import string
import unicodedata
from itertools import pairwise

from uhaverify.formats.symbols import QUOTED, Refuse, excerpt, normalised, quote, unquote

MAX_RANGE = 1024

ESCAPE = r"""\\(?: x[0-9a-fA-F]{2} | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8} | N\{[\w\ -]++\}
                 | [0-7]{3} | 0[0-7]? | [^\r\n] )"""
CLASS = rf"\[ \^?+ \]?+ (?:{QUOTED} | {ESCAPE} | [^\]\r\n])*+ \]"

# Blanks only separate, except for a space that can be nothing but the start of a range.
_RANGE_SPACE = r"(?:(?<=\[)|(?<=\[\^))\ (?=-\S)"
_CLASS_ITEM = re.compile(rf"{QUOTED} | {ESCAPE} | \S | {_RANGE_SPACE}", re.VERBOSE)
_CLASS_ITEM_1 = re.compile(rf"{QUOTED} | {ESCAPE} | \S", re.VERBOSE)
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_REFUSED_ESCAPES = {
    **dict.fromkeys("123456789", "is a backreference, which is not regular"),
    **dict.fromkeys(
        "dDsSwW", "is a Unicode category, which is not supported; list the symbols, as in [0-9]"
    ),
    **dict.fromkeys("bB", "is a word boundary, which is not supported"),
    **dict.fromkeys("AZ", "is an anchor, which is not needed: the whole word is matched"),
    **dict.fromkeys("xuUN", r"is incomplete; write it as in \x41, \u0041 or \N{DIGIT ONE}"),
}


def read_symbol(text: str, offset: int, refuse: Refuse) -> str:
    """A character, an escape or a quoted symbol."""
    if not text.startswith("\\"):
        return unquote(text, offset, refuse)
    kind, rest = text[1], text[2:]
    if kind == "0" or rest:
        try:
            if kind == "N":
                return normalised(unicodedata.lookup(rest[1:-1]))
            return normalised(chr(int(text[1:], 8) if kind.isdigit() else int(rest, 16)))
        except KeyError, ValueError, OverflowError:
            raise refuse(f"{excerpt(text)} names no character", offset) from None
    if kind in _CONTROLS or not (kind.isascii() and kind.isalnum()):
        return _CONTROLS.get(kind, kind)
    raise refuse(f"{text} {_REFUSED_ESCAPES.get(kind, 'is not a known escape')}", offset)


def read_class(text: str, offset: int, refuse: Refuse, version: int) -> tuple[dict[str, int], bool]:
    """The symbols listed in `[…]`, each with its offset, and whether the class is negated."""
    negated = text.startswith("[^")
    if posix := re.search(r"\[:[a-z]+:\]", text):
        cause = f"POSIX classes such as {excerpt(posix[0])} are not supported; list the symbols"
        raise refuse(cause, offset + posix.start())
    pattern = _CLASS_ITEM if version > 1 else _CLASS_ITEM_1
    found = pattern.finditer(text, 1 + negated, len(text) - 1)
    items = [(item[0], offset + item.start()) for item in found][::-1]
    if not items:
        raise refuse('this class is empty; a space is written " "', offset)
    symbols: dict[str, int] = {}
    while items:
        spelling, at = items.pop()
        names = [read_symbol(spelling, at, refuse)]
        if len(items) > 1 and items[-1][0] == "-":
            items.pop()
            names = _range(names[0], read_symbol(*items.pop(), refuse), at, refuse)
        for name in names:
            symbols.setdefault(name, at)
    return symbols, negated


def dropped_blank(text: str) -> int | None:
    """The offset of a blank in a class that Python's `re` would take for a symbol, and we skip.

    Beside a quoted symbol, which Python lacks, a blank is plainly a separator.
    """
    for before, after in pairwise(_CLASS_ITEM.finditer(text)):
        if before.end() < after.start() and '"' not in (before[0][0], after[0][0]):
            return before.end()
    return None


def _range(first: str, last: str, offset: int, refuse: Refuse) -> list[str]:
    if len(first) > 1 or len(last) > 1:
        raise refuse("a range runs between single characters; list longer symbols", offset)
    if first > last:
        raise refuse(f"the range from {quote(first)} to {quote(last)} runs backwards", offset)
    codes = range(ord(first), ord(last) + 1)
    if len(codes) > MAX_RANGE:
        raise refuse(f"the range is over the limit of {MAX_RANGE:,} symbols", offset)
    return [normalised(chr(code)) for code in codes]


def symbol_text(name: str) -> str:
    """A symbol's text, in or out of a class. For visible ASCII, Python's `re` reads it too."""
    if len(name) > 1 or not name.isascii():
        return quote(name)
    if name.isalnum() or name == "_":
        return name
    return f"\\{name}" if name in string.punctuation else quote(name)
