"""The tokens of DOT, one at a time, and what to say about one that is out of place."""

import re
from typing import NamedTuple

from uhaverify.errors import InputError
from uhaverify.formats.symbols import UNCLOSED_QUOTE, Refuse, excerpt

_QUOTED = r'"[^"\\]*(?:\\[\s\S][^"\\]*)*"|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>'
_GAP = r"\s*+(?:(?:(?://|\#)[^\r\n]*+|/\*[\s\S]*?\*/)\s*+)*+"
_IN_NAME = r"[^\s\x00-/:-@\[-^`{-\x7f]"  # A letter, a digit, _, or any non-blank beyond ASCII.
_PIECE = re.compile(f"({_QUOTED})(?:{_GAP}\\+{_GAP})?")
_TOKEN = re.compile(
    rf"""{_GAP} (?: ( [][{{}}=;,:] | -> | (?ai:strict|(?:di|sub)?graph|node|edge)(?!{_IN_NAME}) )
    | (?P<name> (?![0-9]){_IN_NAME}+ | -?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?![\w.])
              | (?:{_QUOTED}) (?:{_GAP}\+{_GAP}(?:{_QUOTED}))* )
    | (?P<end>\Z) | (?P<stray>.) )""",
    re.VERBOSE,
)
UNDIRECTED = "an automaton is a digraph, and its edges are written ->"
_STRAYS = {
    '"': UNCLOSED_QUOTE,
    "<": "this '<' is never closed",
    r"/\*": "this comment is never closed",
    "--": UNDIRECTED,
    r"[\d.]": "a name that starts with a digit needs quotation marks",
    "\0": "this is not UTF-8 text; save the file as UTF-8",
}


class Value(NamedTuple):
    text: str
    offset: int
    html: bool = False


class Tokens:
    """`kind` is that of the next token: name, end or stray, or else the sign or keyword itself."""

    def __init__(self, text: str, refuse: Refuse) -> None:
        self._text, self._refuse, self._matches = text, refuse, _TOKEN.finditer(text)
        self.skip()

    @property
    def offset(self) -> int:
        return self._match.start(self._match.lastgroup or 1)

    def skip(self) -> None:
        self._match: re.Match[str] = next(self._matches)
        self.kind = self._match.lastgroup or self._match[1].lower()

    def skip_if(self, kind: str) -> bool:
        if found := self.kind == kind:
            self.skip()
        return found

    def expect(self, kind: str, wanted: str = "") -> None:
        if self.kind != kind:
            raise self.unexpected(f"expected {wanted or repr(kind)}, found {{}}")
        self.skip()

    def name(self) -> Value:
        match = self._match
        self.expect("name", "a name")
        token, offset = match["name"], match.start("name")
        if token[0] not in '"<':
            return Value(token, offset)
        pieces = _PIECE.findall(token) if "+" in token else [token]
        return Value("".join(map(_text, pieces)), offset, token[0] == "<" and not pieces[1:])

    def unexpected(self, cause: str) -> InputError:
        """`cause` has {} for the next token. A stray character has a cause of its own."""
        rest = self._text[self.offset :]
        if self.kind == "stray":
            causes = (why for start, why in _STRAYS.items() if re.match(start, rest))
            other = f"unexpected {rest[0]!r}; as a name it needs quotation marks"
            return self._refuse(next(causes, other), self.offset)
        found = repr(excerpt(rest[: self._match.end() - self.offset])) if rest else ""
        offset = self.offset if rest else len(self._text.rstrip())
        return self._refuse(cause.replace("{}", found or "the end of the file"), offset)


def _text(piece: str) -> str:
    """What a token says. A string loses only its backslashes before a quote or a line break."""
    if piece[0] == "<" or "\\" not in piece:
        return piece[1:-1]
    return re.sub(r'(\\\\)|\\(")|\\(?:\r\n?|\n)', r"\1\2", piece[1:-1])
