"""Sentences of first-order logic as text."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, cast

from uhaverify.errors import LimitError
from uhaverify.formats.symbols import QUOTED, excerpt, quote, unquote
from uhaverify.formats.text.first_order_writer import KEYWORDS, SPELT_OUT
from uhaverify.formats.text.first_order_writer import dumps as dumps
from uhaverify.formats.text.grammar import CONNECTIVE_SIGNS, Parser
from uhaverify.formats.text.statements import BARE, NAME, InputScript, Lexicon, Token
from uhaverify.formats.text.variables import Renamer
from uhaverify.models.base import Readout, Source
from uhaverify.models.first_order import Sentence, equal, exists, forall, less, letter
from uhaverify.models.terms import FALSE, TRUE, Term, all_of

MAX_VARIABLES = 64
"""Free in one subformula."""

_TOO_MANY = f"this is over the limit of {MAX_VARIABLES} variables at a time"

_Piece = tuple[str, int]
"""A variable or a relation, and its offset."""

_RELATIONS: dict[str, Callable[[str, str], Term]] = {
    **dict.fromkeys(("<=", "≤"), lambda x, y: less(x, y) | equal(x, y)),
    **dict.fromkeys((">=", "≥"), lambda x, y: less(y, x) | equal(y, x)),
    **dict.fromkeys(("!=", "≠"), lambda x, y: ~equal(x, y)),
    **dict.fromkeys(("==", "="), equal),
    "<": less,
    ">": lambda x, y: less(y, x),
}

_GAP = r"[^\S\r\n]*+"
_RESERVED = rf"(?:{'|'.join((*KEYWORDS, *SPELT_OUT))})\b"
_VARIABLE = rf"(?!{_RESERVED})[^\W\d]\w*+['′]*+"
_RELATION = "|".join(_RELATIONS)
_LINK = rf"{_GAP}(?:{_RELATION}){_GAP}{_VARIABLE}"
_BINDER = rf"{_VARIABLE}(?:{_LINK})*+"
_LIST = rf"{_GAP}(?:{_VARIABLE}(?:{_GAP},{_GAP}{_VARIABLE})*+)?{_GAP}"


def _explain(stray: str) -> str:
    if stray in (":=", "$"):
        return f"unexpected '{stray}'; a definition is written $name(x, y) := formula"
    if stray.lower() in SPELT_OUT:
        return f"'{stray}' is written {SPELT_OUT[stray.lower()]}"
    if stray in KEYWORDS[:2] or stray in "∃∀":
        return f"expected a variable after '{stray}', as in {stray} x. a(x)"
    if stray.lower() in KEYWORDS:
        return f"'{stray}' is written {stray.lower()}"
    if not stray.isprintable():
        return f"unexpected control character {stray!r}"
    if stray in ("+", "-"):
        return f"unexpected '{stray}'; positions are only compared, with < <= > >= = !="
    if re.fullmatch(NAME, stray):
        spelling = stray if re.fullmatch(BARE, stray) else quote(stray)
        return (
            f"{stray!r} is not a formula; a symbol takes one variable, as in {spelling}(x), "
            "and a variable is compared with another, as in x < y"
        )
    return f"unexpected {stray!r}; the connectives are ! & | -> <->, and brackets are round"


_LEXICON = Lexicon(
    rf"""
    (?P<DEFINE>\$(?P<name>{NAME}) (?:{_GAP}\((?P<parameters>{_LIST})\))? \s*:=)
  | (?P<PREFIX>(?P<quantifier>(?:exists|forall)\b|[∃∀]) {_GAP} (?:
        (?P<dotted>{_BINDER}(?:{_GAP},?{_GAP}{_BINDER})*+) {_GAP} [.:](?!=)
      | (?P<undotted>{_BINDER}(?:{_GAP},{_GAP}{_BINDER})*+) ))
  | (?P<ATOM>(?P<constant>(?:true|false)\b|[⊤⊥])
      | \$(?P<called>{NAME}) (?:{_GAP}\((?P<arguments>{_LIST})\))?
      | (?:Q_|(?![A-Z]|{_RESERVED})) (?P<symbol>{QUOTED}|\w++)
            {_GAP}\({_GAP} (?P<position>{_VARIABLE}) {_GAP}\)
      | (?P<chain>{_VARIABLE}(?:{_LINK})++) )
  | (?P<LONE>{QUOTED})
    """,
    CONNECTIVE_SIGNS,
    _explain,
)


class _Open(NamedTuple):
    """A formula, and the offset at which each free variable first occurs."""

    term: Term
    free: dict[str, int]


class _Definition(NamedTuple):
    parameters: list[str]
    term: Term


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Sentence:
    """A sentence has no readout, and ignores one that is given."""
    script = InputScript(source, _LEXICON)
    reader = _SentenceReader(script)
    sentence = last_definition = None
    for statement in script.statements():
        head = statement[0]
        if head.type == "DEFINE":
            last_definition = reader.define(statement), head
        elif sentence is None:
            sentence = reader.formula(statement, [])
        else:
            cause = "this is a second sentence; join the two with a connective, or name the first"
            raise script.error(cause, head.offset)
    if sentence is None:
        if last_definition is None:
            raise script.error("there is no sentence", len(script.text.rstrip()))
        (parameters, sentence), head = last_definition
        if parameters:
            raise script.error("there is no sentence: this definition has parameters", head.offset)
    symbols, inferred = script.alphabet(alphabet)
    names = {name: definition.term for name, definition in reader.definitions.items()}
    return Sentence(symbols, sentence, names, inferred=inferred)


class _SentenceReader:
    """Gives each token its meaning, as an `_Open` formula or a function of such."""

    def __init__(self, script: InputScript) -> None:
        self.script = script
        self.definitions: dict[str, _Definition] = {}
        self.renamer = Renamer()

    def define(self, statement: list[Token]) -> _Definition:
        head = statement[0]
        name = head.match["name"]
        if name in self.definitions:
            raise self.script.error(f"${excerpt(name)} is already defined", head.offset)
        parameters = self._distinct(_pieces(head, "parameters"))
        self.definitions[name] = _Definition(parameters, self.formula(statement, parameters))
        return self.definitions[name]

    def formula(self, statement: list[Token], parameters: list[str]) -> Term:
        for token in statement:
            if token.type == "LONE":
                cause = f"a symbol takes one variable, as in {excerpt(token.text)}(x)"
                raise self.script.error(cause, token.offset)
            if token.type == "ATOM":
                token.value = self._atom(token)
            elif token.match["quantifier"]:
                token.type = "DOTTED" if token.match["dotted"] else "PREFIX"
                token.value = self._quantifier(token)
            elif token.value:
                token.value = self._connective(token.value, token.offset)
        term, free = cast(_Open, Parser(self.script, statement).formula())
        if unbound := [(offset, x) for x, offset in free.items() if x not in parameters]:
            offset, x = min(unbound)
            cause = f"no quantifier binds the variable {excerpt(x)} here"
            if statement[0].type == "DEFINE":
                cause += ", and it is not a parameter"
            if any(token.match["undotted"] for token in statement):
                cause += "; a quantifier without a dot binds as tightly as !"
            raise self.script.error(cause, offset)
        return term

    def _atom(self, token: Token) -> _Open:
        match = token.match
        if match["constant"]:
            return _Open(TRUE if token.text in ("true", "⊤") else FALSE, {})
        if match["symbol"]:
            name = unquote(match["symbol"], match.start("symbol"), self.script.error)
            self.script.mention(name, token)
            x = match["position"]
            return _Open(letter(name, x), {x: match.start("position")})
        if match["called"]:
            variables = _pieces(token, "arguments")
            term = self._call(token, [x for x, _ in variables])
        else:
            pieces = _pieces(token, "chain")
            variables = pieces[::2]
            links = zip(pieces[1::2], pairwise(variables), strict=True)
            term = all_of(_RELATIONS[sign](x, y) for (sign, _), ((x, _), (y, _)) in links)
        return self._open(term, dict(reversed(variables)), token.offset)

    def _call(self, token: Token, arguments: list[str]) -> Term:
        name = token.match["called"]
        if name not in self.definitions:
            cause = f"${excerpt(name)} is not defined above this line"
            raise self.script.error(cause, token.offset)
        parameters, term = self.definitions[name]
        if len(arguments) != len(parameters):
            wanted = f"{len(parameters)} variable{'s' * (len(parameters) != 1)}"
            cause = f"${excerpt(name)} takes {wanted}, not {len(arguments)}"
            raise self.script.error(cause, token.offset)
        try:
            return self.renamer.renamed(term, dict(zip(parameters, arguments, strict=True)))
        except LimitError as error:
            raise self.script.error(str(error), token.offset) from None

    def _connective(self, build: Callable[..., Term], offset: int) -> Callable[..., _Open]:
        def connected(*operands: _Open) -> _Open:
            term = build(*(operand.term for operand in operands))
            return self._open(term, operands[-1].free | operands[0].free, offset)

        return connected

    def _quantifier(self, token: Token) -> Callable[[_Open], _Open]:
        build = exists if token.match["quantifier"] in ("exists", "∃") else forall
        binders = self._binders(_pieces(token, "dotted" if token.match["dotted"] else "undotted"))

        def quantified(body: _Open) -> _Open:
            for (x, _), *bound in reversed(binders):
                free = {y: offset for y, offset in body.free.items() if y != x} | dict(bound[1:])
                guard = _RELATIONS[bound[0][0]](x, bound[1][0]) if bound else None
                body = self._open(build(x, body.term, guard), free, token.offset)
            return body

        return quantified

    def _binders(self, pieces: list[_Piece]) -> list[list[_Piece]]:
        """Splits a quantifier's pieces into variables, each perhaps with a relation and a bound."""
        binders = [pieces[:1]]
        for before, piece in pairwise(pieces):
            if before[0] in _RELATIONS or piece[0] in _RELATIONS:
                binders[-1].append(piece)
            else:
                binders.append([piece])
        names = self._distinct([binder[0] for binder in binders])
        for k, ((x, offset), *bound) in enumerate(binders):
            if len(bound) > 2:
                cause = "a quantifier takes one bound; write a chain after it: exists y. x < y < z"
                raise self.script.error(cause, bound[2][1])
            if bound and bound[1][0] in names[k:]:
                cause = f"the bound of {excerpt(x)} must be a variable that is bound before it"
                raise self.script.error(cause, bound[1][1])
            if bound and k and len(binders[k - 1]) == 1 and bound[1][0] not in names:
                cause = "it is unclear which variables this bounds; give each its own quantifier"
                raise self.script.error(cause, offset)
        return binders

    def _distinct(self, variables: list[_Piece]) -> list[str]:
        names: list[str] = []
        for x, offset in variables:
            if x in names:
                raise self.script.error(f"the variable {excerpt(x)} is listed twice", offset)
            if len(names) == MAX_VARIABLES:
                raise self.script.error(_TOO_MANY, offset)
            names.append(x)
        return names

    def _open(self, term: Term, free: dict[str, int], offset: int) -> _Open:
        if len(free) > MAX_VARIABLES:
            raise self.script.error(_TOO_MANY, offset)
        return _Open(term, free)


def _pieces(token: Token, group: str) -> list[_Piece]:
    """The variables and relations in a part of a token, which may be absent."""
    start = token.match.start(group)
    found = re.finditer(f"{_VARIABLE}|{_RELATION}", token.match[group] or "")
    return [(piece[0], start + piece.start()) for piece in found]
