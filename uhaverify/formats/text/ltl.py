"""Formulas of linear temporal logic as text."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice, pairwise

from uhaverify.errors import Place
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import QUOTED, excerpt, normalised, quote, show_symbol, unquote
from uhaverify.formats.text import printing
from uhaverify.formats.text.grammar import CONNECTIVE_SIGNS, Parser
from uhaverify.formats.text.printing import Form
from uhaverify.formats.text.statements import BARE, NAME, InputScript, Lexicon, Token
from uhaverify.models import ltl
from uhaverify.models.base import Readout, Source
from uhaverify.models.ltl import LOOKS_AHEAD, LOOKS_BACK, Formula
from uhaverify.models.terms import FALSE, TRUE, Op, Term, is_connective, postorder, symbol

LABEL_WIDTH = 48
TRY_LTLF = "for LTLf as other tools write it, use ltlf: or a .ltlf file"

_CONSTANTS = {"true": TRUE, "false": FALSE}
_KEYWORDS = (*_CONSTANTS, "alphabet", "readout")


def _explain(stray: str) -> str:
    if stray == "=":
        return "unexpected '='; a definition is written with :=, and the arrows are -> and <->"
    if stray in (":=", ":", "$"):
        return f"unexpected '{stray}'; a definition is written $name := formula"
    if stray.lower() in _CONSTANTS:
        return f"the constant is written {stray.lower()}, and the symbol {quote(stray)}"
    return (
        f"{stray!r} is not one of the operators ! & | -> <-> P F H G Y X S U; "
        f"as a symbol it is written {quote(stray)}"
    ) + (f"; {TRY_LTLF}" if re.match(r"[WRMO](?![a-z]{2})|\[", stray) else "")


_LEXICON = Lexicon(
    # `since` and `until` are symbols too, but no symbol is followed by a formula.
    rf"""(?P<DEFINE>\$(?P<name>{NAME})\s*:=)
       | (?P<TEMPORAL>(?:since|until)\b (?=[ \t]*(?![SU])[\w(!~¬"$⊤⊥]))
       | (?P<ATOM>\${NAME}|{QUOTED}|{BARE})""",
    {
        **CONNECTIVE_SIGNS,
        "⊤": ("ATOM", TRUE),
        "⊥": ("ATOM", FALSE),
        "P": ("PREFIX", ltl.past),
        "F": ("PREFIX", ltl.future),
        "H": ("PREFIX", ltl.historically),
        "G": ("PREFIX", ltl.globally),
        "Y": ("PREFIX", ltl.yesterday),
        "X": ("PREFIX", ltl.tomorrow),
        "S": ("TEMPORAL", ltl.since),
        "U": ("TEMPORAL", ltl.until),
    },
    _explain,
)


def place_of(formula: Formula, part: Term) -> Place:
    """Where the operator of this part first stands, or else where the model does."""
    if (source := formula.source) is None or source.syntax != "ltl":
        return Place(formula.name)
    parse(source, None, formula.readout, offsets := dict[Term, int]())
    if part not in offsets:
        return Place(source.name)
    return place_at(source.name, normalised(source.text), offsets[part])


def parse(
    source: Source,
    alphabet: Sequence[str] | None,
    readout: Readout | None,
    offsets: dict[Term, int] | None = None,
) -> Formula:
    """Fills `offsets`, if given, with where each operator's term is first built."""
    script = InputScript(source, _LEXICON)
    names: dict[str, Term] = {}
    last_formula = last_definition = None
    for statement in script.statements():
        head = statement[0]
        if head.type == "DEFINE" and head.match["name"] in names:
            raise script.error(f"${head.match['name']} is already defined", head.offset)
        for token in statement:
            if token.type == "ATOM" and token.value is None:
                token.value = _atom(script, token, names, alphabet)
            elif token.type == "TEMPORAL" and token.value is None:
                token.value = ltl.since if token.text == "since" else ltl.until
            if offsets is not None and callable(token.value):
                token.value = partial(_recorded, offsets, token.offset, token.value)
        if "wX" in script.mentions:
            _check_weak_next(script, statement)
        term = Parser(script, statement).formula()
        if head.type == "DEFINE":
            names[head.match["name"]] = term
            last_definition = term, head.offset
        else:
            last_formula = term, head.offset
    if (output := last_formula or last_definition) is None:
        raise script.error("there is no formula", len(script.text.rstrip()))
    symbols, inferred = script.alphabet(alphabet)
    readout = script.readout or readout or _implied_readout(script, *output)
    return Formula(symbols, readout, output[0], names, inferred=inferred)


def _check_weak_next(script: InputScript, statement: Sequence[Token]) -> None:
    for token, after in pairwise(statement):
        if token.text == "wX" and after.type in ("ATOM", "OPEN", "PREFIX"):
            raise script.error(f"wX is not an operator here; {TRY_LTLF}", token.offset)


def _recorded(
    offsets: dict[Term, int], offset: int, build: Callable[..., Term], *operands: Term
) -> Term:
    term = build(*operands)
    for part in postorder(term, enter=lambda part: part not in operands):
        if part not in operands:
            offsets.setdefault(part, offset)
    return term


def _atom(
    script: InputScript, token: Token, names: Mapping[str, Term], given: Sequence[str] | None
) -> Term:
    text, offset = token.text, token.offset
    if text.startswith("$"):
        if text[1:] not in names:
            raise script.error(f"{excerpt(text)} is not defined above this line", offset)
        return names[text[1:]]
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    # `Pa` is P a, but whoever writes `Push` or `False` hardly means P ush or F alse.
    operator = script.text[offset - 1 : offset]
    glued = operator.isupper() and len(text) > 1 and text.isalpha()
    if glued and text not in (script.declared or given or ()):
        word = excerpt(operator + text)
        cause = f"'{word}' is ambiguous: write {operator} {word[1:]}, or \"{word}\" for a symbol"
        raise script.error(_explain(word) if word == "False" else cause, offset - 1)
    return script.mention(unquote(text, offset, script.error), token)


def _implied_readout(script: InputScript, term: Term, offset: int) -> Readout:
    outermost = {part.op for part in postorder(term, enter=is_connective)}
    if Op.SYMBOL in outermost:
        reason = "a symbol stands outside every temporal operator"
    elif outermost & LOOKS_BACK and outermost & LOOKS_AHEAD:
        reason = "the outermost temporal operators look both back and ahead"
    else:
        return Readout.START if outermost & LOOKS_AHEAD else Readout.END
    advice = "give the readout (end, start or last) with --readout or a line 'readout:'"
    raise script.error(f"{reason}, so it is unclear where to read the answer; {advice}", offset)


def dumps(formula: Formula) -> str:
    given = printing.names_by_term(formula.names)
    chosen = printing.choose_names(postorder(formula.term), given, "t")
    symbols = " ".join(printing.symbol_text(name, _KEYWORDS) for name in formula.alphabet)
    headers = [f"alphabet: {symbols}", f"readout: {formula.readout}"]
    return _FormulaWriter(chosen).document(headers, formula.term)


def rows(formula: Formula) -> list[tuple[str, Term]]:
    """The label and term of each row of a trace: the symbols used, then the definitions and
    temporal subformulas, and last the whole formula. `H f` and `G f` hide their `P` and `F`.
    """
    names = printing.names_by_term(formula.names)
    order = postorder(*names, formula.term)
    writer, uses = _FormulaWriter(names), printing.use_counts(order)
    universal = {term for term in order if writer.universal(term)}
    hidden = {term.args[0] for term in universal if uses[term.args[0]] == 1}
    temporal = {term for term in order if term.op in LOOKS_BACK | LOOKS_AHEAD}
    shown = (temporal - hidden) | universal | names.keys()
    # Where symbols are sets, the atoms have rows instead.
    listed = () if getattr(formula, "over_sets", False) else formula.alphabet
    symbols = [(name, symbol(name)) for name in listed]
    table = [(excerpt(show_symbol(name), LABEL_WIDTH), t) for name, t in symbols if t in uses]
    for term in [*(t for t in order if t in shown and t is not formula.term), formula.term]:
        labels = writer.names.get(term) or [writer.label(term)]
        table.extend((excerpt(label, LABEL_WIDTH), term) for label in labels)
    return table


def label(formula: Formula, part: Term) -> str:
    """A part of the formula, short enough for a message."""
    return excerpt(_FormulaWriter(printing.names_by_term(formula.names)).label(part), LABEL_WIDTH)


class _FormulaWriter(printing.TermWriter):
    """Writes terms with the derived operators put back, unless that would hide a name."""

    def __init__(self, names: printing.Names) -> None:
        super().__init__({term: [f"${name}" for name in each] for term, each in names.items()})

    def label(self, term: Term) -> str:
        for depth in (6, 3, 1, 0):
            pieces = printing.spell(self._expanded(term, printing.IFF), self._shape, depth)
            label = "".join(islice(pieces, LABEL_WIDTH + 1))
            if len(label) <= LABEL_WIDTH:
                break
        return label

    def universal(self, term: Term) -> bool:
        """Whether it is written as H or G."""
        return (
            term.op is Op.NOT
            and self._unnamed(term.args[0], Op.PAST, Op.FUTURE)
            and self._unnamed(term.args[0].args[0], Op.NOT)
        )

    def _expanded(self, term: Term, context: int) -> Form:
        match term.op, term.args:
            case Op.SYMBOL, _:
                return printing.atom(printing.symbol_text(term.label, _KEYWORDS))
            case Op.NOT, (f,) if self.universal(term):
                return self._prefix("H" if f.op is Op.PAST else "G", f.args[0].args[0])
            case Op.PAST | Op.FUTURE, (f,):
                return self._prefix("P" if term.op is Op.PAST else "F", f)
            case Op.SINCE | Op.UNTIL, (f, g) if f is FALSE:
                return self._prefix("Y" if term.op is Op.SINCE else "X", g)
            case Op.SINCE | Op.UNTIL, (f, g):
                sign = "S" if term.op is Op.SINCE else "U"
                return printing.infix(f, sign, g, printing.TEMPORAL, to_right=True)
            case Op.OR, (f, _) if self._is_iff(term):
                return printing.infix(f.args[0], "<->", f.args[1], printing.IFF)
            case Op.OR, (f, g) if self._is_implication(f, context):
                return printing.infix(f.args[0], "->", g, printing.IMPLIES, to_right=True)
            case _:
                return printing.connective(term)

    def _is_iff(self, term: Term) -> bool:
        both, neither = term.args
        return (
            self._unnamed(both, Op.AND)
            and self._unnamed(neither, Op.AND)
            and all(self._unnamed(part, Op.NOT) for part in neither.args)
            and both.args == tuple(part.args[0] for part in neither.args)
        )

    def _is_implication(self, left: Term, context: int) -> bool:
        """Within a longer disjunction, the arrow would cost a pair of brackets."""
        return context != printing.OR and self._unnamed(left, Op.NOT) and not self.universal(left)

    def _prefix(self, letter: str, operand: Term) -> Form:
        binary = len(operand.args) == 2 and operand not in self.names
        if binary and not (operand.op in (Op.SINCE, Op.UNTIL) and operand.args[0] is FALSE):
            return Form(printing.PREFIX, [letter, (operand, printing.PREFIX)])
        return Form(printing.PREFIX, [f"{letter} ", (operand, printing.PREFIX)])
