"""Regular expressions as text, in Python's notation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from uhaverify.errors import InputError
from uhaverify.formats.symbols import QUOTED, quote, show_symbol
from uhaverify.formats.text import printing, regex_letters
from uhaverify.formats.text.printing import Form
from uhaverify.formats.text.regex_letters import CLASS, ESCAPE, read_class, read_symbol, symbol_text
from uhaverify.formats.text.statements import InputScript, Lexicon, Token
from uhaverify.models import regex
from uhaverify.models.base import Readout, Source
from uhaverify.models.regex import EMPTY_WORD, MAX_SIZE, TOO_LARGE, Regex, concat, one_of, repeat
from uhaverify.models.terms import FALSE, Op, Term

_MAX_TOKENS = 4 * MAX_SIZE

_REPEATS: dict[str, regex.Counts] = {"*": regex.STAR, "+": regex.PLUS, "?": regex.OPTIONAL}
_REPEAT_SIGNS = {counts: sign for sign, counts in _REPEATS.items()}
_CONSTANTS = {"ε": EMPTY_WORD, "ϵ": EMPTY_WORD, "∅": FALSE, ".": one_of((), negated=True)}
_IF_UNION = "if + means union, give --plus union or write |"
_LONE_UNION = "with --plus union, + stands between two expressions; one or more is {1,}"

# Signs from papers and word processors, which Python would silently take for symbols.
_LOOKALIKES = {
    "Σ": "any symbol is written .",
    **dict.fromkeys("∪∣", "union is written |"),
    **dict.fromkeys("∗⋆", "the star is written *"),
    "⁺": "one or more is written +",
    **dict.fromkeys("·⋅", "concatenation needs no sign"),
    **dict.fromkeys("“”", 'a long symbol stands between straight quotation marks, "'),
}
_STRAYS = {
    "[": "this '[' is never closed on its line; the empty language is written ∅",
    "{": r"this '{' starts no repeat such as {2} or {2,5}; a set is written [ab], the symbol \{",
    "\\": r"nothing follows this backslash; the symbol is written \\",
    **{sign: f"{advice}, and the symbol {quote(sign)}" for sign, advice in _LOOKALIKES.items()},
}
_REFUSED_GROUPS = {
    **dict.fromkeys(("(?=", "(?!"), "lookahead is not supported"),
    **dict.fromkeys(("(?<=", "(?<!"), "lookbehind is not supported"),
    "(?P=": "a backreference is not regular",
    "(?(": "a conditional group is not supported",
    "(?>": "an atomic group is not supported",
    "(?#": "a comment group is not supported; in a file, # starts a comment",
}


def _lexicon(plus_is_union: bool) -> Lexicon:
    """The tokens of an expression. A repeat counts as an ATOM, since a line may end with it."""
    plus, union = ("", "+") if plus_is_union else ("+", "")
    counts = r"\{ (?!\ *\}) \ *+ (?P<least>[0-9]*+) \ *+ (?:,\ *+(?P<most>[0-9]*+)\ *+)? \}"
    return Lexicon(
        rf"""(?P<OPEN> \( (?:\? (?: : | P<(?!\d)\w+> | (?P<extension><[=!]|P=|[=!(>\#]|) ))? )
           | (?P<ATOM> (?P<repeat>[*?{plus}]|{counts}) (?P<mode>[?{plus}])?
                     | {QUOTED} | {CLASS} | {ESCAPE}
                     | [^)|"\0{union}{re.escape("".join(_STRAYS))}] )""",
        {")": ("CLOSE", None), **dict.fromkeys(f"|{union}", ("OR", None))},
        lambda stray: _STRAYS[stray[0]],
    )


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Regex:
    script = InputScript(source, _lexicon(plus_is_union=source.syntax == "re-plus-union"))
    _screen(script, is_inline=source.name.partition(":")[2] == source.text)
    statements = script.statements()
    if (tokens := next(statements, None)) is None:
        cause = "there is no expression; the empty word is written () or ε"
        raise script.error(cause, len(script.text.rstrip()))
    term = _Parser(script).read(tokens)
    if second := next(statements, None):
        cause = "a second expression starts here; join the lines with | or put them in brackets"
        raise script.error(cause, second[0].offset)
    symbols, inferred = script.alphabet(alphabet)
    return Regex(symbols, term, inferred=inferred)


def check_blanks(source: Source) -> None:
    """Refuses a blank in a class. Call it where a space can be a symbol."""
    script = InputScript(source, _lexicon(plus_is_union=False))
    for match in script.lexicon.pattern.finditer(script.text):
        if (atom := match["ATOM"]) and atom[0] == "[" and (at := regex_letters.dropped_blank(atom)):
            cause = 'a blank in a class is ambiguous: leave it out, or write the symbol as " "'
            raise script.error(cause, match.start("ATOM") + at)


def _screen(script: InputScript, is_inline: bool) -> None:
    """Refuses a huge text before its tokens are stored, and a # that may be meant as a symbol."""
    one_line = is_inline and "\n" not in script.text
    matches = script.lexicon.pattern.finditer(script.text)
    for match in islice(matches, _MAX_TOKENS):
        if match["STRAY"]:  # Reading stops here, and each further [ would scan its whole line.
            return
        if one_line and match["COMMENT"]:
            cause = r"this # would start a comment; the symbol is written \#"
            raise script.error(cause, match.start("COMMENT"))
    if excess := next(matches, None):
        raise script.error(f"the text is over the limit of {_MAX_TOKENS:,} tokens", excess.start())


@dataclass
class _Group:
    """An open bracket: the union of its finished alternatives, and the current one's factors.

    `anchors` are all those inside it, and `end` is a $ after which this alternative must stop.
    """

    offset: int
    union: Term | None = None
    factors: list[Term] = field(default_factory=list)
    anchors: list[Token] = field(default_factory=list)
    end: Token | None = None


class _Parser:
    def __init__(self, script: InputScript) -> None:
        self.script = script
        self.sizes: dict[Term, int] = {}

    def read(self, tokens: list[Token]) -> Term:
        groups = [_Group(tokens[0].offset)]
        neighbours = zip([None, *tokens], tokens, [*tokens[1:], None], strict=False)
        for before, token, after in neighbours:
            group = groups[-1]
            if group.end and _starts_operand(token) and token.text != "$":
                raise self._misplaced(group.end)
            if token.text in ("^", "$"):  # The whole word is matched, so they change nothing.
                if token.text == "^" and any(each.factors for each in groups):
                    raise self._misplaced(token)
                group.anchors.append(token)
                group.end = token if token.text == "$" else group.end
            elif token.type == "OPEN":
                self._check_bracket(token)
                groups.append(_Group(token.offset))
            elif token.type == "CLOSE":
                if len(groups) == 1:
                    raise self.script.error("this ')' closes nothing", token.offset)
                groups.pop()
                groups[-1].factors.append(self._union(group))
                self._pass_anchors(group, groups[-1], after)
            elif token.type == "OR":
                if token.text == "+" and not (group.factors and _starts_operand(after)):
                    raise self.script.error(_LONE_UNION, token.offset)
                group.union, group.factors, group.end = self._union(group), [], None
            elif token.match["repeat"]:
                self._check_repeat(before, token, after)
                repeated = repeat(group.factors.pop(), *self._counts(token))
                group.factors.append(self._sized(repeated, token.offset))
            else:
                group.factors.append(self._sized(self._atom(token), token.offset))
        if len(groups) > 1:
            raise self.script.error("this '(' is never closed", groups[-1].offset)
        return self._union(groups[0])

    def _pass_anchors(self, closed: _Group, outer: _Group, after: Token | None) -> None:
        if closed.anchors and after and after.match["repeat"] not in (None, "?"):
            raise self._misplaced(closed.anchors[0])
        by_sign = {anchor.text: anchor for anchor in closed.anchors}
        outer.anchors += by_sign.values()
        outer.end = by_sign.get("$", outer.end)

    def _misplaced(self, anchor: Token) -> InputError:
        sign, end = anchor.text, "start" if anchor.text == "^" else "end"
        cause = f"the anchor {sign} may only {end} the expression or one of its alternatives"
        return self.script.error(f"{cause}; the symbol is written \\{sign}", anchor.offset)

    def _sized(self, term: Term, offset: int) -> Term:
        size = self.sizes[term] = regex.size_from(term, [self.sizes[arg] for arg in term.args])
        if size > MAX_SIZE:
            raise self.script.error(TOO_LARGE, offset)
        return term

    def _union(self, group: _Group) -> Term:
        product, *others = group.factors or [self._sized(EMPTY_WORD, group.offset)]
        for factor in others:
            product = self._sized(concat(product, factor), group.offset)
        return self._sized(group.union | product, group.offset) if group.union else product

    def _atom(self, token: Token) -> Term:
        script, text = self.script, token.text
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        if not text.startswith("["):
            return script.mention(read_symbol(text, token.offset, script.error), token)
        symbols, negated = read_class(text, token.offset, script.error, script.version)
        for name, offset in symbols.items():
            script.mentions.setdefault(name, offset)
        return one_of(symbols, negated)

    def _counts(self, token: Token) -> regex.Counts:
        sign, least, most = token.match.group("repeat", "least", "most")
        if sign in _REPEATS:
            return _REPEATS[sign]
        most = least if most is None else most
        if max(len(least), len(most)) > 20:  # Python refuses to read very long numbers.
            raise self.script.error(TOO_LARGE, token.offset)
        if most and int(most) < int(least or 0):
            cause = f"in {token}, the least count is over the greatest"
            raise self.script.error(cause, token.offset)
        return int(least or 0), int(most) if most else None

    def _check_bracket(self, token: Token) -> None:
        if token.match["extension"] is not None:
            other = "flags and other extensions are not supported; a group starts with ( or (?:"
            raise self.script.error(_REFUSED_GROUPS.get(token.text, other), token.offset)

    def _check_repeat(self, before: Token | None, token: Token, after: Token | None) -> None:
        spaced = self.script.text[token.offset - 1].isspace()
        if before is None or before.type in ("OPEN", "OR") or before.text in ("^", "$"):
            cause = f"{token} has nothing to repeat; the symbol is written \\{token.text[0]}"
        elif token.text == "+" and spaced and _starts_operand(after):
            cause = f"a spaced + is ambiguous: {_IF_UNION}; for one or more, leave out the space"
        elif token.match["mode"] == "+":
            cause = f"the possessive repeat {token} is not supported; {_IF_UNION}"
        elif before.match["repeat"]:
            cause = f"{token} follows another repeat; put that one in brackets"
        else:
            return
        raise self.script.error(cause, token.offset)


def _starts_operand(token: Token | None) -> bool:
    return token is not None and token.type in ("ATOM", "OPEN") and not token.match["repeat"]


def dumps(model: Regex) -> str:
    regex.check_size(model.size)
    text = "".join(printing.spell(_shape(model.term), _shape))
    return f"alphabet: {' '.join(map(show_symbol, model.alphabet))}\n{text}\n"


def _shape(term: Term, context: int = printing.OR) -> Form:
    match term.op, term.args, term.label:
        case Op.OR, (left, right), _:
            return Form(printing.OR, [(left, printing.OR), "|", (right, printing.OR)])
        case Op.CONCAT, factors, _:
            return Form(printing.AND, [(factor, printing.AND) for factor in factors])
        case Op.REPEAT, (body,), (least, most):
            counts = f"{least}" if least == most else f"{least},{'' if most is None else most}"
            sign = _REPEAT_SIGNS.get(term.label, f"{{{counts}}}")
            return Form(printing.PREFIX, [(body, printing.ATOM), sign])
        case Op.SYMBOL, _, name:
            return printing.atom(symbol_text(name))
        case Op.ONE_OF, _, ((), True):
            return printing.atom(".")
        case Op.ONE_OF, _, (names, negated) if names:
            return printing.atom(f"[{'^' * negated}{''.join(map(symbol_text, names))}]")
        case _:
            return printing.atom("()" if term is EMPTY_WORD else "∅")
