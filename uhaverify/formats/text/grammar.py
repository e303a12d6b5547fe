"""Groups a statement's tokens by how tightly they bind, or says in plain words why it cannot.

A parser generator takes longer to load than most questions take to answer, so there is none.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from uhaverify.errors import InputError
from uhaverify.formats.text.statements import InputScript, Token
from uhaverify.models.ltl import iff, implies
from uhaverify.models.terms import Term

END = "$END"

CONNECTIVE_SIGNS: dict[str, tuple[str, Any]] = {
    **dict.fromkeys(("!", "~", "¬"), ("PREFIX", Term.__invert__)),
    **dict.fromkeys(("&", "&&", "∧"), ("AND", Term.__and__)),
    **dict.fromkeys(("|", "||", "∨"), ("OR", Term.__or__)),
    **dict.fromkeys(("->", "→", "=>", "⇒"), ("IMPLIES", implies)),
    **dict.fromkeys(("<->", "↔", "<=>", "⇔"), ("IFF", iff)),
    "(": ("OPEN", None),
    ")": ("CLOSE", None),
}

# How tightly each operator holds the operand to its right. A DOTTED quantifier, like an open
# bracket, reaches as far as it can.
_RIGHT_HOLD = {"OPEN": -1, "DOTTED": 0, "IFF": 2, "IMPLIES": 3, "OR": 6, "AND": 8, "TEMPORAL": 9}
_RIGHT_HOLD["PREFIX"] = 11
# The same to its left. Where this is the greater, as for ->, a chain groups to the right.
_LEFT_HOLD = {"IFF": 1, "IMPLIES": 4, "OR": 5, "AND": 7, "TEMPORAL": 10}

_FORMULA_WORDING = {"ATOM": "a formula", "AND": "a binary operator", "CLOSE": "')'"}


class Parser:
    """Reads one statement from left to right, after the `DEFINE` token that it may start with.

    Tokens carry their meaning, so it only has to group them. `wording` says how error messages
    name each type of token.
    """

    def __init__(
        self,
        script: InputScript,
        statement: Sequence[Token],
        wording: Mapping[str, str] = _FORMULA_WORDING,
    ) -> None:
        last = statement[-1]
        self._script, self._wording = script, wording
        self._tokens = [*statement, Token(END, "", last.offset + len(last.text), last.match)]
        self._next = int(statement[0].type == "DEFINE")

    def take(self, kind: str) -> Token:
        """The next token, which must be of this type."""
        if (token := self._tokens[self._next]).type != kind:
            raise self._unexpected(self._next, {kind})
        self._next += 1
        return token

    def formula(self, until: str = END) -> Term:
        """The next formula, which a token of the type `until` must end. That token is taken too."""
        tokens, index = self._tokens, self._next
        waiting: list[tuple[int, Token, Term | None]] = []  # Operators, with their left operands.
        while True:
            while (token := tokens[index]).type != "ATOM":
                if token.type not in ("OPEN", "PREFIX", "DOTTED"):
                    raise self._unexpected(index, {"ATOM"})
                waiting.append((_RIGHT_HOLD[token.type], token, None))
                index += 1
            term: Term = token.value
            while True:
                token = tokens[index := index + 1]
                hold = _LEFT_HOLD.get(token.type, 0)
                while waiting and waiting[-1][0] >= hold:
                    _, operator, left = waiting.pop()
                    term = operator.value(term) if left is None else operator.value(left, term)
                if hold:
                    break
                if token.type != (closing := "CLOSE" if waiting else until):
                    raise self._unexpected(index, {"AND", closing})
                if not waiting:
                    self._next = index + 1
                    return term
                waiting.pop()
            waiting.append((_RIGHT_HOLD[token.type], token, term))
            index += 1

    def _unexpected(self, index: int, accepted: set[str]) -> InputError:
        before, found, error = self._tokens[:index], self._tokens[index], self._script.error
        if found.type == "DEFINE":
            return error("a definition must start on a new line", found.offset)
        if found.type == END and "CLOSE" in accepted:
            return error("this '(' is never closed", _unclosed(before)[-1].offset)
        if found.type == "CLOSE" and not _unclosed(before):
            return error("this ')' closes nothing", found.offset)
        wanted = ", or ".join(words for kind, words in self._wording.items() if kind in accepted)
        after = f" after {before[-1]}" if before else ""
        cause = f"expected {wanted}{after}, found {'nothing' if found.type == END else found}"
        letters = [t.text for t in (found, *before[-1:]) if len(t.text) == 1 and t.text.isupper()]
        if letters and "ATOM" in accepted:
            cause += f'; {letters[0]} is an operator, and the symbol is written "{letters[0]}"'
        return error(cause, found.offset)


def _unclosed(tokens: Sequence[Token]) -> list[Token]:
    brackets = []
    for token in tokens:
        if token.type == "OPEN":
            brackets.append(token)
        elif token.type == "CLOSE":
            brackets.pop()
    return brackets
