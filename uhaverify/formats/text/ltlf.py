"""LTLf as other tools write it, read as one of our strict formulas at readout `start`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

from uhaverify.errors import InputError, Place
from uhaverify.formats.symbols import QUOTED, atoms_in, excerpt, quote, unquote
from uhaverify.formats.text.grammar import CONNECTIVE_SIGNS, Parser
from uhaverify.formats.text.statements import NAME, InputScript, Lexicon, Token
from uhaverify.models import ltl
from uhaverify.models.base import Readout, Source
from uhaverify.models.terms import FALSE, TRUE, Term, any_of, symbol

MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True, eq=False)
class LtlfFormula(ltl.Formula):
    """`over_sets` says that each symbol is a set of atoms, and not one atom.

    `undeclared` says that nothing gave it an alphabet, so that another model still may.
    """

    over_sets: bool = field(default=False, kw_only=True)
    undeclared: bool = field(default=False, kw_only=True)

    # Its names only keep the atoms readable in traces and translations.
    @property
    def vectors(self) -> list[str]:
        return []

    def with_output(self, vector: str) -> Self:
        return self


def _until(f: Term, g: Term) -> Term:
    return g | (f & ltl.until(f, g))


def _release(f: Term, g: Term) -> Term:
    return ~_until(~f, ~g)


_OPERATORS = {
    "F": ("PREFIX", lambda f: f | ltl.future(f)),
    "G": ("PREFIX", lambda f: f & ltl.globally(f)),
    "O": ("PREFIX", lambda f: f | ltl.past(f)),
    "H": ("PREFIX", lambda f: f & ltl.historically(f)),
    "Y": ("PREFIX", ltl.yesterday),
    **dict.fromkeys(("X", "X[!]"), ("PREFIX", ltl.tomorrow)),
    **dict.fromkeys(("WX", "wX"), ("PREFIX", lambda f: ~ltl.tomorrow(~f))),
    "U": ("TEMPORAL", _until),
    "R": ("TEMPORAL", _release),
    "W": ("TEMPORAL", lambda f, g: ~_until(~g, ~f & ~g)),
    "M": ("TEMPORAL", lambda f, g: _until(g, f & g)),
    "S": ("TEMPORAL", lambda f, g: g | (f & ltl.since(f, g))),
}
_CONSTANTS = {"true": TRUE, "false": FALSE, "last": ~ltl.tomorrow(TRUE)}
_CONSTANT_ELSEWHERE = {"1": "true", "tt": "true", "0": "false", "ff": "false"}
_CONSTANT_ELSEWHERE |= {"Last": "last", "LAST": "last"}


def _explain(stray: str) -> str:
    return (
        f"{stray!r} is not one of the operators ! & | -> <-> {' '.join(_OPERATORS)}; "
        "an atom with such a character is written in quotation marks"
    )


_LEXICON = Lexicon(
    # An atom is a whole word, unless it is an operator or a run of them, as in `GF a`.
    rf"""(?P<ATOM>{QUOTED}
       | (?! (?:[FGOHYXURWMS]|[Ww]X)\b | [FGX]{{2,8}}\b[ \t]*(?![URWMS]\b)[\w(!~¬"] ) \w++)""",
    {**CONNECTIVE_SIGNS, "⊤": ("ATOM", TRUE), "⊥": ("ATOM", FALSE), **_OPERATORS},
    _explain,
)


def parse(source: Source, alphabet: Sequence[str] | None, _: Readout | None) -> LtlfFormula:
    """With no alphabet, each atom is left a symbol: the other models decide what becomes of it."""
    if len(source.text) > MAX_CHARACTERS:
        cause = f"the text is over the limit of {MAX_CHARACTERS:,} characters"
        raise InputError(cause, Place(source.name))
    script = InputScript(source, _LEXICON)
    statement = _only_statement(script)
    given = tuple(script.declared or alphabet or ())
    sets = _as_sets(given)
    known = set(given).union(*sets.values())
    words = [token for token in statement if token.type == "ATOM" and token.value is None]
    written = known | {token.text for token in words}
    atoms: dict[str, Term] = {}
    for token in words:
        if token.text not in atoms:
            atoms[token.text] = _atom(script, token, known, written)
        token.value = atoms[token.text]
    names: dict[str, Term] = {}
    if over_sets := bool(sets) and script.mentions.keys().isdisjoint(given):
        if source.rename:
            cause = "--rename needs one atom at each position; list the atoms with --alphabet"
            raise InputError(cause, Place(source.name))
        terms = {symbol(atom): _holding(script, atom, sets) for atom in script.mentions}
        for token in words:
            token.value = terms.get(token.value, token.value)
        names = {x.label: term for x, term in terms.items() if re.fullmatch(NAME, x.label)}
    # From the marker, X reaches the first position, and fails on the empty word.
    term = ltl.tomorrow(Parser(script, statement).formula())
    symbols, inferred = (given, False) if over_sets else script.alphabet(alphabet)
    state = {"inferred": inferred, "undeclared": inferred, "over_sets": over_sets}
    return LtlfFormula(symbols, Readout.START, term, names, source=None, **state)


def _only_statement(script: InputScript) -> list[Token]:
    statements = script.statements()
    if (statement := next(statements, None)) is None:
        raise script.error("there is no formula", len(script.text.rstrip()))
    if second := next(statements, None):
        cause = "a second formula starts here; join the two with &, or give each a file"
        raise script.error(cause, second[0].offset)
    if script.readout:
        header = re.search(r"(?im)^\W*?readout", script.text)
        cause = "LTLf is always read at the first position; remove the line 'readout:'"
        raise script.error(cause, header.end() - len("readout") if header else 0)
    return statement


def _as_sets(alphabet: Sequence[str]) -> dict[str, list[str]]:
    """The atoms in each symbol if all the symbols are sets, and otherwise nothing."""
    sets = {name: atoms for name in alphabet if (atoms := atoms_in(name)) is not None}
    return sets if len(sets) == len(alphabet) else {}


def _holding(script: InputScript, atom: str, sets: dict[str, list[str]]) -> Term:
    if not (having := [symbol(name) for name, atoms in sets.items() if atom in atoms]):
        cause = f"the symbols are sets of atoms, and none has {excerpt(quote(atom))}"
        raise script.error(cause, script.mentions[atom])
    return any_of(having)


def _atom(
    script: InputScript, token: Token, known: Collection[str], written: Collection[str]
) -> Term:
    """`known` are the alphabet's atoms, and `written` adds those of the formula."""
    text = token.text
    constant = text.lower() in ("true", "false") or text == "last"
    if constant and text in known and quote(text) not in written:
        cause = f"{text} is a constant, and also in the alphabet, where it is written {quote(text)}"
        raise script.error(cause, token.offset)
    if constant:
        return _CONSTANTS[text.lower()]
    if text not in known and (other := _other_reading(text, written)):
        word = excerpt(text)
        cause = f"'{word}' is ambiguous: write {excerpt(other)}, or \"{word}\" for an atom"
        raise script.error(cause, token.offset)
    return script.mention(unquote(text, token.offset, script.error), token)


def _other_reading(word: str, written: Collection[str]) -> str | None:
    """What some tools would take this word for, if that is not an atom."""
    if glued := re.fullmatch(r"([a-z][0-9]*)([URWMS])([a-z][0-9]*)", word):
        return " ".join(glued.groups())
    if glued := re.fullmatch(r"([FGX]++|[Ww]X)([a-z]\w*)", word):
        operand = glued[2]
        if re.fullmatch("[a-z][0-9]*", operand) or operand in written or operand in _CONSTANTS:
            return " ".join(glued.groups())
    return _CONSTANT_ELSEWHERE.get(word)
