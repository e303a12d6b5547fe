"""B-RASP programs as text."""

import re
from collections.abc import Sequence

from uhaverify.errors import LimitError
from uhaverify.formats.symbols import QUOTED, excerpt, quote, unquote
from uhaverify.formats.text import printing
from uhaverify.formats.text.grammar import CONNECTIVE_SIGNS, END, Parser
from uhaverify.formats.text.printing import Form
from uhaverify.formats.text.statements import MAX_CHARACTERS, NAME, InputScript, Lexicon, Token
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout, Source
from uhaverify.models.brasp import Program, at_j, attend, spans_positions
from uhaverify.models.terms import FALSE, TRUE, Op, Term, postorder, symbol

_Names = dict[str, Term]

_MASKS = {"j<i": Mask.BEFORE, "j<=i": Mask.UP_TO, "i<j": Mask.AFTER, "i<=j": Mask.FROM}
_MASKS |= {"i>j": Mask.BEFORE, "i>=j": Mask.UP_TO, "j>i": Mask.AFTER, "j>=i": Mask.FROM}
_CONSTANTS = {"1": TRUE, "⊤": TRUE, "0": FALSE, "⊥": FALSE}
_A_MASK = "a mask (j<i, j<=i, i<j, i<=j or 1)"


def _explain(stray: str) -> str:
    if stray in ("=", ":="):
        return f"unexpected '{stray}'; a definition is written Name(i) := …"
    if stray in ("i", "j"):
        return f"'{stray}' can stand only in {_A_MASK} or in the brackets after a vector"
    if stray.lower() in ("true", "false"):
        return "the constants are written 1 and 0"
    if stray == "Q_":
        return 'after Q_ comes a symbol, in quotation marks if it is awkward: Q_"("(i)'
    if re.match(NAME, stray):
        return f"'{stray}' is not leftmost or rightmost, and a vector is written {stray}(i)"
    hint = 'the connectives are ! & | -> <->, and a symbol may be quoted: Q_"("(i)'
    return f"unexpected {stray!r}; {hint}"


_LEFT, _RIGHT = "◀◄◂", "▶►▸"
_VECTOR = rf"(?:Q_{QUOTED}|{NAME})"
_LEXICON = Lexicon(
    rf"""(?P<DEFINE>(?P<name>{_VECTOR}) \s*\(\s* (?P<defined_at>\w+) \s*\)\s* :=)
       | (?P<ATOM>(?P<vector>{_VECTOR}) \s*\(\s* (?P<at>\w+) \s*\) | [01](?![\w?]) | [⊤⊥])
       | (?P<SIDE>(?i:leftmost|rightmost)\b
                | [{_LEFT}{_RIGHT}] [\ufe0e\ufe0f]? (?:[ \t]*(?:_?j\b|_\{{j\}}|ⱼ))? )
       | (?P<MASK>i\s*(?:[<>]=?|[≤≥])\s*j\b | j\s*(?:[<>]=?|[≤≥])\s*i\b)""",
    {
        **CONNECTIVE_SIGNS,
        "[": ("START", None),
        ",": ("COMMA", None),
        "]": ("STOP", None),
        ":": ("COLON", None),
    },
    _explain,
)


_WORDING = {
    "ATOM": "a vector, 0 or 1",
    "AND": "'&' or '|'",
    "CLOSE": "')'",
    "START": "'['",
    "MASK": _A_MASK,
    "COMMA": "',' and a score",
    "STOP": "']' and a value",
    "COLON": "':' and a default",
    END: "the end of the line",
}


def _definition(script: InputScript, statement: Sequence[Token]) -> Term:
    parser = Parser(script, statement, _WORDING)
    if len(statement) == 1 or statement[1].type != "SIDE":
        return parser.formula()
    side, _, mask, _ = map(parser.take, ("SIDE", "START", "MASK", "COMMA"))
    score, value, default = map(parser.formula, ("STOP", "COLON", END))
    spelling = "".join(mask.text.split()).replace("≤", "<=").replace("≥", ">=")
    rule = Side.LEFTMOST if side.text[0] in f"lL{_LEFT}" else Side.RIGHTMOST
    return attend(rule, _MASKS.get(spelling, Mask.ALL), score, value, default)


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Program:
    script = InputScript(source, _LEXICON)
    names: _Names = {}
    output, end = None, len(script.text.rstrip())
    for statement in script.statements():
        head = statement[0]
        if head.type == "DEFINE":
            _resolve(script, statement[1:], names)
            name = _new_name(script, head, names, alphabet)
            output = names[name] = _definition(script, statement)
        else:
            script.declared[_declared_symbol(script, statement, names)] = None
            output, end = None, head.offset
    if output is None:
        cause = "a program must end with the definition of its output, such as Y(i) := Q_a(i)"
        raise script.error(cause, end)
    symbols, inferred = script.alphabet(alphabet)
    readout = script.readout or readout or Readout.LAST
    return Program(symbols, readout, output, names, inferred=inferred)


def _symbol_of(script: InputScript, vector: str, token: Token) -> str | None:
    """The symbol, if the name has the form of a symbol's vector."""
    if vector.startswith("Q_") and len(vector) > 2:
        return unquote(vector[2:], token.offset + 2, script.error)
    return None


def _declared_symbol(script: InputScript, statement: list[Token], names: _Names) -> str:
    head = statement[0]
    name = _symbol_of(script, head.match["vector"] or "", head)
    if name is None or len(statement) > 1 or head.match["at"] != "i":
        cause = "a line declares a symbol, as in Q_a(i), or defines a vector, as in A(i) := …"
        raise script.error(cause, head.offset)
    if f"Q_{name}" in names:
        raise script.error(f"Q_{name} is already defined as a vector", head.offset)
    return name


def _new_name(script: InputScript, head: Token, names: _Names, given: Sequence[str] | None) -> str:
    name = head.match["name"]
    if head.match["defined_at"] != "i":
        raise script.error("a vector is defined at (i)", head.match.start("defined_at"))
    if name in names:
        raise script.error(f"{excerpt(name)} is already defined", head.offset)
    owner = _symbol_of(script, name, head)
    if '"' in name or owner in script.mentions or owner in (script.declared or given or ()):
        cause = f"{excerpt(name)} is the vector of a symbol, so it cannot be defined"
        raise script.error(cause, head.offset)
    return name


def _resolve(script: InputScript, body: Sequence[Token], names: _Names) -> None:
    """Gives each atom its term. Only a score or a value may read j."""
    may_read_j = False
    previous = ""
    for token in body:
        if token.type in ("SIDE", "COLON"):
            may_read_j = token.type == "SIDE"
        elif token.type == "ATOM" and token.text in _CONSTANTS:
            token.value = _CONSTANTS[token.text]
            if token.value is TRUE and previous == "START":
                token.type = "MASK"
        elif token.type == "ATOM":
            at, offset = token.match["at"], token.match.start("at")
            if at not in ("i", "j"):
                raise script.error(f"a vector is read at i or j, not at {excerpt(at)}", offset)
            if at == "j" and not may_read_j:
                where = "a default" if body[0].type == "SIDE" else "a position-wise operation"
                raise script.error(f"{where} reads only (i); (j) is for scores and values", offset)
            vector = _vector(script, token, names)
            token.value = at_j(vector) if at == "j" else vector
        previous = token.type


def _vector(script: InputScript, token: Token, names: _Names) -> Term:
    name = token.match["vector"]
    if name in names:
        return names[name]
    if owner := _symbol_of(script, name, token):
        return script.mention(owner, token)
    raise script.error(f"{excerpt(name)} is not defined above this line", token.offset)


def dumps(program: Program) -> str:
    writer = _ProgramWriter(program)
    if writer.score_nodes > MAX_CHARACTERS // 4:
        raise LimitError(
            "the program is too large to write: its scores or values share parts that read both "
            "i and j, which B-RASP cannot name"
        )
    lines = [
        f"readout: {program.readout}",
        *(f"{_symbol_vector(name)}(i)" for name in program.alphabet),
        *printing.definitions(writer.names, "{}(i)", writer.text),
    ]
    return "\n".join(lines) + "\n"


def rows(program: Program) -> list[tuple[str, Term]]:
    """The name and term of every vector that `dumps` declares or defines, in that order."""
    table = [(_symbol_vector(name), symbol(name)) for name in program.alphabet]
    defined = _ProgramWriter(program).names
    return table + [(name, term) for term, names in defined.items() for name in names]


def _symbol_vector(name: str) -> str:
    return f"Q_{name if re.fullmatch(NAME, name) else quote(name)}"


class _ProgramWriter(printing.TermWriter):
    """Names a program's vectors and writes their definitions."""

    def __init__(self, program: Program) -> None:
        order = postorder(program.term)
        self.read_at_j, self.score_nodes = _reads_at_j(order)
        vectors = list(self.read_at_j.values())
        required = {term for term in order if term.op is Op.ATTEND}
        required.update(vector for vector in vectors if vector.args)
        given = printing.names_by_term(program.names, {f"Q_{name}" for name in program.alphabet})
        if program.term not in given and "Y" not in program.names:
            given[program.term] = ["Y"]
        order = postorder(*vectors, program.term)
        super().__init__(printing.choose_names(order, given, "V", required | {program.term}))

    def _shape(self, term: Term, context: int) -> Form:
        if term in self.read_at_j:
            return self._reference(self.read_at_j[term], "j")
        return self._reference(term, "i") if term in self.names else self._expanded(term, context)

    def _reference(self, vector: Term, position: str) -> Form:
        if vector in (TRUE, FALSE):
            return printing.atom("1" if vector is TRUE else "0")
        name = self.names[vector][0] if vector.args else _symbol_vector(vector.label)
        return printing.atom(f"{name}({position})")

    def _expanded(self, term: Term, context: int) -> Form:
        if term.op is Op.ATTEND:
            side, mask = term.label
            score, value, default = ((arg, printing.OR) for arg in term.args)
            return Form(printing.OR, [f"{side} [{mask}, ", score, "] ", value, " : ", default])
        return printing.connective(term) if term.args else self._reference(term, "i")


def _reads_at_j(order: Sequence[Term]) -> tuple[dict[Term, Term], int]:
    """The parts of scores and values that are written as `Vector(j)`, with their vectors, and how
    many nodes scores and values then take.

    A large part that reads j alone becomes a vector, since only a vector can be named and shared.
    """
    vectors: dict[Term, Term] = {TRUE: TRUE, FALSE: FALSE}  # For each term that never reads i.
    sizes: dict[Term, int] = {}
    written: set[Term] = set()
    total = 0
    for term in order:
        if term.op is Op.AT_J:
            vectors[term] = term.args[0]
            written.add(term)
        elif term.reads_j and all(arg in vectors for arg in term.args):
            vectors[term] = term.over([vectors[arg] for arg in term.args])
        elif term.reads_j or term.op is Op.ATTEND:
            for arg in term.args:
                if arg in vectors and sizes.get(arg, 1) > printing.MAX_INLINE_NODES:
                    written.add(arg)
        if spans_positions(term) or term.op is Op.ATTEND:
            inline = term in vectors
            size = 1 + sum(sizes.get(a, 1) if inline or a not in written else 1 for a in term.args)
            if term.op is Op.ATTEND:
                total += size
            else:
                sizes[term] = min(size, MAX_CHARACTERS)
    return {term: vector for term, vector in vectors.items() if term in written}, total
