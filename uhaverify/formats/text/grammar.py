"""Parsing one statement's tokens with lark, and saying in plain words why they do not parse."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from uhaverify.formats.text.statements import InputScript, Token
from uhaverify.models.ltl import iff, implies
from uhaverify.models.terms import Term

Rule = Callable[[list[Any]], Term]

# Tokens carry their meaning, so a grammar only has to group them.
_COMMON_RULES: dict[str, Rule] = {
    "atom": lambda parts: parts[0].value,
    "group": lambda parts: parts[1],
    "prefix": lambda parts: parts[0].value(parts[1]),
    "infix": lambda parts: parts[1].value(parts[0], parts[2]),
}

CONNECTIVE_SIGNS: dict[str, tuple[str, Any]] = {
    **dict.fromkeys(("!", "~", "¬"), ("PREFIX", Term.__invert__)),
    **dict.fromkeys(("&", "&&", "∧"), ("AND", Term.__and__)),
    **dict.fromkeys(("|", "||", "∨"), ("OR", Term.__or__)),
    **dict.fromkeys(("->", "→", "=>", "⇒"), ("IMPLIES", implies)),
    **dict.fromkeys(("<->", "↔", "<=>", "⇔"), ("IFF", iff)),
    "(": ("OPEN", None),
    ")": ("CLOSE", None),
}

_CONNECTIVES = """
    ?formula: implication | formula IFF implication -> infix
    ?implication: disjunction | disjunction IMPLIES implication -> infix
    ?disjunction: conjunction | disjunction OR conjunction -> infix
    ?conjunction: operand | conjunction AND operand -> infix
    %declare IFF IMPLIES OR AND PREFIX ATOM OPEN CLOSE
"""


class Grammar:
    """A parser. `text` defines `start` and `operand`; a `formula` is operands with connectives.

    `wording` says how error messages name a terminal, and `rules` build the format's own terms.
    """

    def __init__(self, text: str, wording: Mapping[str, str], **rules: Rule) -> None:
        self.text = text + _CONNECTIVES
        self.wording = wording
        self.rules = _COMMON_RULES | rules

    @cached_property
    def _lark(self) -> Any:
        from lark import Lark  # Writing a model needs no parser.

        builder: Any = SimpleNamespace(**self.rules)
        return Lark(self.text, parser="lalr", lexer="basic", transformer=builder)

    def parse(self, script: InputScript, statement: Sequence[Token]) -> Term:
        """The term of a statement, after the `DEFINE` token that it may start with."""
        from lark import UnexpectedToken

        parser = self._lark.parse_interactive()
        last = statement[-1]
        tokens = [*statement, Token("$END", "", last.offset + len(last.text), last.match)]
        index = 0
        try:
            for index in range(tokens[0].type == "DEFINE", len(tokens)):
                term: Term = parser.feed_token(tokens[index])
        except UnexpectedToken:
            cause, culprit = self._complaint(tokens[:index], tokens[index], parser.accepts())
            raise script.error(cause, culprit.offset) from None
        return term

    def _complaint(
        self, before: Sequence[Token], found: Token, accepted: set[str]
    ) -> tuple[str, Token]:
        if found.type == "DEFINE":
            return "a definition must start on a new line", found
        if found.type == "$END" and "CLOSE" in accepted:
            return "this '(' is never closed", _unclosed(before)[-1]
        if found.type == "CLOSE" and not _unclosed(before):
            return "this ')' closes nothing", found
        options = [words for kind, words in self.wording.items() if kind in accepted]
        wanted = ", or ".join(options) or "the end of the line"
        after = f" after {before[-1]}" if before else ""
        ended = found.type == "$END"
        cause = f"expected {wanted}{after}, found {'nothing' if ended else found}"
        letters = [t.text for t in (found, *before[-1:]) if len(t.text) == 1 and t.text.isupper()]
        if letters and "ATOM" in accepted:
            cause += f'; {letters[0]} is an operator, and the symbol is written "{letters[0]}"'
        return cause, found


def _unclosed(tokens: Sequence[Token]) -> list[Token]:
    brackets = []
    for token in tokens:
        if token.type == "OPEN":
            brackets.append(token)
        elif token.type == "CLOSE":
            brackets.pop()
    return brackets
