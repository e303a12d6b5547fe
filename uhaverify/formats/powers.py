"""Long words written with powers, such as `a b^1294` and `(a b)^75`."""

import re
from collections.abc import Callable, Collection, Sequence

from uhaverify.errors import InputError, Place
from uhaverify.formats.symbols import QUOTED, quote, show_symbol
from uhaverify.models.base import Word

MAX_SYMBOLS = 1_000_000

_RUN = re.compile(r"(.)\1{3,}")
_REPEAT = re.compile(rf"{_RUN.pattern}|(.{{2,24}}?)\2{{2,}}")
_SIGN = re.compile(rf"{QUOTED}|(?P<sign>[()]|\^[0-9]*)")
_SHORT = 20
_PROBES, _PROBE_LENGTH = 16, 500
_FIRST_CODE = 0x10000


def spelt(word: Sequence[str], show: Callable[[str], str] = show_symbol) -> list[str]:
    """The word's symbols, to be joined by spaces. A long one has powers, if they halve it."""
    spellings = {symbol: show(symbol) for symbol in set(word)}
    symbols = list(map(spellings.__getitem__, word))
    if len(word) <= _SHORT or not _may_halve(symbols):
        return symbols
    parts = _with_powers(symbols)
    return parts if len(parts) <= len(word) // 2 else symbols


def _may_halve(symbols: list[str]) -> bool:
    """The search for powers is slow where there are none, so a very long word is probed first."""
    if len(symbols) <= _PROBES * _PROBE_LENGTH:
        return True
    starts = range(0, len(symbols) - _PROBE_LENGTH, len(symbols) // _PROBES)
    probes = (symbols[k : k + _PROBE_LENGTH] for k in starts)
    return any(len(_with_powers(probe)) <= _PROBE_LENGTH // 2 for probe in probes)


def _with_powers(symbols: list[str]) -> list[str]:
    spellings: list[str] = []
    codes: dict[str, str] = {}

    def code(spelling: str) -> str:
        if spelling not in codes:
            codes[spelling] = chr(_FIRST_CODE + len(spellings))
            spellings.append(spelling)
        return codes[spelling]

    def decoded(text: str) -> list[str]:
        return [spellings[ord(character) - _FIRST_CODE] for character in text]

    def power(match: re.Match[str]) -> str:
        block = match[1] or match[2]
        base = " ".join(decoded(block))
        base = f"({base})" if len(block) > 1 or "^" in base else base
        return code(f"{base}^{len(match[0]) // len(block)}")

    # Bare brackets group.
    quoted = {x: quote(x) for x in set(symbols) if re.search("[()]", x) and x[0] != '"'}
    text = "".join(code(quoted.get(symbol, symbol)) for symbol in symbols)
    if any("^" in spelling for spelling in spellings):
        return symbols
    text, changes = _RUN.sub(power, text), 1
    while changes:  # A later pass finds the powers of powers.
        text, changes = _REPEAT.subn(power, text)
    return decoded(text)


def parse_powers(
    text: str, place: Place, alphabet: Collection[str], parse: Callable[[str, Place], Word]
) -> Word:
    """The word that a text spells, given a reader for stretches with no power.

    If a symbol has a ^ in it, there are no powers.
    """
    if "^" not in text or any("^" in symbol for symbol in alphabet):
        return parse(text, place)
    signs = [match for match in _SIGN.finditer(text) if match["sign"]]
    if not any(match[0].startswith("^") for match in signs):
        return parse(text, place)

    def at(offset: int) -> Place:
        return Place(place.name, place.line or 1, (place.column or 1) + offset)

    brackets = [match for match in signs if match[0] in "()"]
    is_quoting = len(brackets) < len(re.findall("[()]", text))
    if brackets and not is_quoting and re.search("[()]", "".join(alphabet)):
        cause = 'this bracket may be a symbol or may group; beside ^, write symbols as "(" and ")"'
        raise InputError(cause, at(brackets[0].start()))
    word: list[str] = []
    opened: list[tuple[int, int]] = []  # The length of the word so far, and the bracket's offset.
    base, done = None, 0
    for match in signs:
        if stretch := parse(text[done : match.start()], at(done)):
            word += stretch
            base = len(word) - 1
        sign, here, done = match[0], at(match.start()), match.end()
        if sign == "(":
            base = None
            opened.append((len(word), match.start()))
        elif sign == ")":
            if not opened:
                raise InputError("this bracket closes no group", here)
            base = opened.pop()[0]
        elif base is None or sign == "^":
            cause = "^ goes between a symbol or a (group) and a number; end the number with a space"
            raise InputError(cause, here)
        elif len(sign) > 9 or base + (len(word) - base) * int(sign[1:]) > MAX_SYMBOLS:
            raise InputError(f"a word with powers has at most {MAX_SYMBOLS:,} symbols", here)
        else:
            word[base:], base = word[base:] * int(sign[1:]), None
    if opened:
        raise InputError("this bracket is never closed", at(opened[-1][1]))
    return (*word, *parse(text[done:], at(done)))
