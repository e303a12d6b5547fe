"""How symbols and alphabets are spelt, in every format."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from uhaverify.errors import InputError

Refuse = Callable[[str, int], InputError]
"""Makes the error for a cause at an offset. Places are worked out only when one is needed."""

QUOTED = r'"(?:[^"\\\r\n]|\\[^\r\n])*+"'
UNCLOSED_QUOTE = "this quotation mark is never closed"

_PLAIN = re.compile(r'[^\s",#]+')
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_ALPHABET_ITEM = re.compile(rf'{QUOTED}|[^\s",]+|\S')


def normalised(text: str) -> str:
    """The text in Unicode's form NFC, so that é equals an e followed by an accent."""
    return unicodedata.normalize("NFC", text)


def quote(symbol: str) -> str:
    return json.dumps(symbol, ensure_ascii=not symbol.isprintable())


def unquote(text: str, offset: int, refuse: Refuse) -> str:
    """The symbol that a bare or quoted spelling stands for."""
    if not text.startswith('"'):
        if control := _CONTROL.search(text):  # Debris from an export, rather than a symbol.
            raise refuse(f"unexpected control character {control[0]!r}", offset + control.start())
        return text
    if text == '"':
        raise refuse(UNCLOSED_QUOTE, offset)
    try:
        symbol = normalised(json.loads(text, strict=False))
    except json.JSONDecodeError:
        cause = f"{excerpt(text)} is not a JSON string; a backslash is written \\\\"
        raise refuse(cause, offset) from None
    if not symbol:
        raise refuse("a symbol cannot be empty", offset)
    return symbol


def show_symbol(symbol: str) -> str:
    """The symbol as it is written in a word or an alphabet."""
    return symbol if symbol.isprintable() and _PLAIN.fullmatch(symbol) else quote(symbol)


def set_symbol(atoms: Iterable[str]) -> str:
    """The symbol for a position where just these atoms hold. Commas would need quoting."""
    return "{" + "+".join(sorted(set(atoms))) + "}"


def atoms_in(symbol: str) -> list[str] | None:
    """The atoms of a symbol such as {a+b} or {b,a}, or None if it is not spelt as a set."""
    inside = re.fullmatch(r"\{([^{}]*)\}", symbol)
    return re.findall("[^+,]+", inside[1]) if inside else None


def excerpt(text: str, width: int = 40) -> str:
    """The text, cut to `width` characters for a message or a label."""
    return text if len(text) <= width else text[: width - 1] + "…"


def outside_alphabet(symbol: str, alphabet: Sequence[str]) -> str:
    listed = excerpt(" ".join(map(show_symbol, alphabet)), 80)
    return f"the symbol {excerpt(quote(symbol))} is not in the alphabet ({listed})"


def checked_alphabet(symbols: Iterable[tuple[str, int]], refuse: Refuse) -> tuple[str, ...]:
    """An alphabet from symbols and their offsets: at least one, none empty, none twice."""
    alphabet: dict[str, None] = {}
    for spelling, offset in symbols:
        symbol = normalised(spelling)
        if not symbol:
            raise refuse("a symbol cannot be empty", offset)
        if symbol in alphabet:
            raise refuse(f"the alphabet has the symbol {excerpt(quote(symbol))} twice", offset)
        alphabet[symbol] = None
    if not alphabet:
        raise refuse("the alphabet needs at least one symbol", 0)
    return tuple(alphabet)


def split_alphabet(text: str, refuse: Refuse) -> tuple[str, ...]:
    """The alphabet in a text that has spaces or commas between its symbols."""
    items = [(match[0], match.start()) for match in _ALPHABET_ITEM.finditer(text)]
    for k, (item, offset) in enumerate(items):
        if item == "," and (k in (0, len(items) - 1) or items[k - 1][0] == ","):
            raise refuse('a symbol is missing at this comma; the symbol , is written ","', offset)
    symbols = ((unquote(item, at, refuse), at) for item, at in items if item != ",")
    return checked_alphabet(symbols, refuse)
