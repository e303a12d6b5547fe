"""Symbols and words as they stand in a picture."""

import textwrap
from collections.abc import Sequence

from uhaverify.drawing.scene import legible
from uhaverify.formats.powers import spelt
from uhaverify.formats.symbols import quote, show_symbol

_LISTED = 8
_COLUMNS = 16


def symbol_label(symbol: str) -> str:
    """A symbol's text. Σ and ε are quoted, since bare they mean any symbol and the empty word."""
    return legible(quote(symbol) if symbol in ("Σ", "ε") else show_symbol(symbol), 24)


def word_label(word: Sequence[str]) -> str:
    return legible(" ".join(spelt(word, symbol_label)), 120) if word else "ε"


def set_label(symbols: Sequence[str], alphabet: Sequence[str]) -> list[str]:
    """The lines of an edge's label. Most of a large alphabet is named by what it leaves out."""
    if len(symbols) == len(alphabet) > 3:
        return ["Σ"]
    others = sorted(set(alphabet) - set(symbols), key=alphabet.index)
    if len(symbols) > max(4, 2 * len(others)):
        return _lines(others, "Σ − {", "}")
    return _lines(symbols)


def _lines(symbols: Sequence[str], before: str = "", after: str = "") -> list[str]:
    items = [symbol_label(symbol) for symbol in symbols[:_LISTED]]
    if len(symbols) > _LISTED:
        items.append(f"and {len(symbols) - _LISTED:,} more")
    # Lines break only between items. No label has a NUL, so it can stand in for their spaces.
    text = ", ".join(item.replace(" ", "\0") for item in items)
    text = before.replace(" ", "\0") + text + after
    lines = textwrap.wrap(text, _COLUMNS, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]
