"""What the text formats share: comments, header lines, and tokens grouped into statements."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import (
    QUOTED,
    UNCLOSED_QUOTE,
    excerpt,
    normalised,
    outside_alphabet,
    quote,
    split_alphabet,
)
from uhaverify.models.base import Readout, Source, with_stand_in
from uhaverify.models.terms import Term, symbol

MAX_CHARACTERS = 32_000_000

NAME = r"[\w?]++"
BARE = r"(?![A-Z])\w++"
"""A symbol that needs no quotation marks in a formula."""

_ENDS_OPERAND = frozenset({"ATOM", "CLOSE"})
_STARTS_OPERAND = frozenset({"ATOM", "OPEN", "PREFIX"})
_NO_PART_OF_A_STATEMENT = frozenset({"BREAK", "COMMENT", "END", "HEADER", "STRAY"})
_NESTING = {"OPEN": 1, "START": 1, "CLOSE": -1, "STOP": -1}

_COMMON_TOKENS = rf"""
    (?P<BREAK>[\r\n]) | (?P<COMMENT>\#[^\r\n]*) | (?P<END>\Z)
  | (?P<HEADER>(?P<key>(?i:alphabet|readout)) [ \t]* :(?!=) (?P<rest>(?:{QUOTED}|[^\r\n\#])*+))
"""

# A count of C-RASP, such as `# a >= # b`, starts like a comment. These tell the two apart.
_NO_COUNTS = (
    "this looks like a count, and C-RASP programs are not read; "
    "if it is a comment, put it on a line of its own"
)

_OPERAND = r'(?:[^\s\w#]?\w++(?:\([ij]\))?|"[^"]*+"|\([^#]{0,200}?\)|\[[^#]{0,200}?\])'
_SIGN = r"(?:[<>=!]=?|[≤≥≠+-])"
_MASKED = re.compile(
    r"#\s*(?:_\{?j\}?\s*)?\[\s*[ij]\s*(?:[<>]=?|[≤≥])\s*[ij]\b[^\]]*\](?:.*\(j\)|\s*$)"
)
_COMPARED = re.compile(rf"#\s*{_OPERAND}\s*{_SIGN}\s*(?:[0-9]+\s*[*·]?\s*)?[^\s\w]?#")
# Comments often bound a length or a position: n, i, j or k.
_BOUNDED = re.compile(rf"#\s*(?![nijk]\b|len){_OPERAND}\s*{_SIGN}\s*[0-9]+\s*(?:$|[)&|∧∨])")
_LONE = re.compile(r'#(?:[\[(]|\s*(?:\w|"[^"]*+"|\w+\([ij]\))\s*(?:$|[)&|∧∨]))')


@dataclass(slots=True)
class Token:
    """`type` is a terminal of the grammar; `value` is an atom's term or an operator's function."""

    type: str
    text: str
    offset: int
    match: re.Match[str]
    value: Any = None

    def __str__(self) -> str:
        return f"'{excerpt(' '.join(self.text.split()))}'"


class Lexicon:
    """A format's tokens. The outer groups of `pattern` are their types, and `signs` gives a type
    and a value to each fixed spelling. `explain` says what is wrong with a `STRAY` word.
    """

    def __init__(
        self, pattern: str, signs: Mapping[str, tuple[str, Any]], explain: Callable[[str], str]
    ) -> None:
        self.signs = signs
        self.explain = explain
        spellings = "|".join(map(re.escape, sorted(signs, key=len, reverse=True)))
        self.pattern = re.compile(
            rf"""(?:[^\S\r\n]|\ufeff)*+
            (?: {_COMMON_TOKENS} | {pattern} | (?P<SIGN>{spellings}) | (?P<STRAY>{NAME}|:=|.) )""",
            re.VERBOSE,
        )


class InputScript:
    """A text that is being read: its headers, its statements and the symbols that they mention."""

    def __init__(self, source: Source, lexicon: Lexicon) -> None:
        if len(source.text) > MAX_CHARACTERS:
            cause = f"the text is over the limit of {MAX_CHARACTERS:,} characters"
            raise InputError(cause, Place(source.name))
        self.name, self.version = source.name, source.version
        self.text = normalised(source.text)
        self.lexicon = lexicon
        self.declared: dict[str, None] = {}
        self.readout: Readout | None = None
        self.mentions: dict[str, int] = {}

    def error(self, cause: str, offset: int) -> InputError:
        return InputError(cause, place_at(self.name, self.text, offset))

    def statements(self) -> Iterator[list[Token]]:
        """Each statement's tokens. It ends with its line, unless an operator or bracket is open."""
        statement: list[Token] = []
        new_line, depth = False, 0
        signs = self.lexicon.signs
        for match in self.lexicon.pattern.finditer(self.text):
            kind, value = match.lastgroup or "", None
            text, offset = match[kind], match.start(kind)
            if kind == "SIGN":
                kind, value = signs[text]
            elif kind in _NO_PART_OF_A_STATEMENT:
                if kind == "STRAY":
                    raise self.error(self._stray_cause(text, offset), offset)
                if kind == "HEADER":
                    self._read_header(match, after_body=bool(statement))
                    continue
                if kind == "COMMENT" and self.version > 1:
                    self._check_comment(match, None if new_line or not statement else statement[-1])
                new_line = True
                continue
            if new_line:
                if statement and _separate(statement[-1].type, kind, depth):
                    yield statement
                    statement, depth = [], 0
                new_line = False
            statement.append(Token(kind, text, offset, match, value))
            if kind in _NESTING:
                depth += _NESTING[kind]
        if statement:
            yield statement

    def mention(self, name: str, token: Token) -> Term:
        self.mentions.setdefault(name, token.offset)
        return symbol(name)

    def alphabet(self, given: Sequence[str] | None) -> tuple[tuple[str, ...], bool]:
        """The alphabet once every statement is read, and whether it had to be inferred."""
        alphabet = tuple(self.declared or given or ())
        if not alphabet:
            return with_stand_in(self.mentions), True
        known = set(alphabet)
        for name, offset in self.mentions.items():
            if name not in known:
                longer = [x for x in alphabet if len(x) > 1 and self.text.startswith(x, offset)]
                hint = f"; a longer symbol is written {quote(longer[0])}" if longer else ""
                raise self.error(outside_alphabet(name, alphabet) + hint, offset)
        return alphabet, False

    def _check_comment(self, match: re.Match[str], before: Token | None) -> None:
        """Refuses a count that would be lost. `before` is the token to its left, on its line."""
        alone = match["COMMENT"] == self.text.strip() if match.start() == 0 else False
        operand_due = alone or (before is not None and before.type not in _ENDS_OPERAND)
        if (before or alone) and _is_count(match["COMMENT"], operand_due):
            raise self.error(_NO_COUNTS, match.start("COMMENT"))

    def _read_header(self, match: re.Match[str], after_body: bool) -> None:
        key, rest = match["key"].lower(), match["rest"]
        offset, start = match.start("HEADER"), match.start("rest")
        if after_body:
            cause = f"'{key}:' must stand on a line of its own, before everything else"
            raise self.error(cause, offset)
        if self.declared if key == "alphabet" else self.readout:
            raise self.error(f"there is already a line '{key}:'", offset)
        if key == "alphabet":
            symbols = split_alphabet(rest, lambda cause, at: self.error(cause, start + at))
            self.declared = dict.fromkeys(symbols)
            return
        try:
            self.readout = Readout(rest.strip().lower())
        except ValueError:
            cause = f"the readout is end, start or last, not {excerpt(rest.strip())!r}"
            raise self.error(cause, start + len(rest) - len(rest.lstrip())) from None

    def _stray_cause(self, text: str, offset: int) -> str:
        if text == '"':
            return UNCLOSED_QUOTE
        if text == "\0":
            return "this is not UTF-8 text; save the file as UTF-8"
        if re.match(r"[^\s\w]?#|[<>=≤≥]=?\s*#", self.text[offset : offset + 9]):
            return _NO_COUNTS
        return self.lexicon.explain(excerpt(text))


def _separate(before: str, after: str, depth: int) -> bool:
    """Whether a line break between tokens of these types ends a statement."""
    complete = depth <= 0 and before in _ENDS_OPERAND
    return after == "DEFINE" or (complete and after in _STARTS_OPERAND)


def _is_count(comment: str, operand_due: bool) -> bool:
    """Whether a comment looks like a count: a comparison, or a lone one where an operand is due."""
    patterns = (_MASKED, _COMPARED, _BOUNDED, *[_LONE] * operand_due)
    return any(pattern.match(comment) for pattern in patterns)
