"""Writing a sentence, with its bounded and universal quantifiers put back."""

import re
from collections.abc import Mapping

from uhaverify.formats.symbols import quote
from uhaverify.formats.text import printing
from uhaverify.formats.text.printing import Form
from uhaverify.models.first_order import Sentence, equal, free_variables
from uhaverify.models.terms import Op, Term

KEYWORDS = ("exists", "forall", "true", "false")
BARE = r"(?![A-Z])\w++"
SPELT_OUT = {"and": "&", "or": "|", "not": "!", "implies": "->", "iff": "<->"}
"""Words that are refused with advice, and so cannot be bare symbols."""

_QUANTIFIER = printing.IFF - 1
_COMPARISON = printing.PREFIX - 1


def dumps(sentence: Sentence) -> str:
    free = free_variables(sentence.term)
    calls = {
        term: [f"${name}({', '.join(free[term])})" if free[term] else f"${name}" for name in names]
        for term, names in _names(list(free), printing.names_by_term(sentence.names)).items()
    }
    writer = _SentenceWriter(calls)
    lines = [
        f"alphabet: {' '.join(map(_symbol_text, sentence.alphabet))}",
        *printing.definitions(calls, "{}", writer.text),
        calls[sentence.term][-1] if sentence.term in calls else writer.text(sentence.term),
    ]
    return "\n".join(lines) + "\n"


def _names(order: list[Term], given: Mapping[Term, list[str]]) -> dict[Term, list[str]]:
    """A large body passes its name to its quantifier, which so stays next to its bound."""
    chosen, uses = printing.choose_names(order, given, "t"), printing.use_counts(order)
    for term in order:
        body = term.args[0] if term.op is Op.EXISTS else None
        if body and body in chosen and body.op is Op.AND and body not in given and uses[body] == 1:
            chosen.setdefault(term, chosen.pop(body))
    return {term: chosen[term] for term in order if term in chosen}


def _symbol_text(name: str) -> str:
    bare = re.fullmatch(BARE, name) and name not in (*KEYWORDS, *SPELT_OUT)
    return name if bare else quote(name)


class _SentenceWriter:
    """A derived form is used only where it hides no name."""

    def __init__(self, calls: Mapping[Term, list[str]]) -> None:
        self.calls = calls

    def text(self, term: Term) -> str:
        return "".join(printing.spell(self._expanded(term, _QUANTIFIER), self._shape))

    def _unnamed(self, term: Term, op: Op) -> bool:
        return term.op is op and term not in self.calls

    def _shape(self, term: Term, context: int) -> Form:
        if term.args and term in self.calls:
            return printing.atom(self.calls[term][0])
        return self._expanded(term, context)

    def _expanded(self, term: Term, context: int) -> Form:
        match term.op, term.args:
            case Op.LETTER, _:
                return printing.atom(f"{_symbol_text(term.label[0])}({term.label[1]})")
            case Op.TRUE | Op.FALSE, _:
                return printing.atom(term.op.value)
            case Op.LESS | Op.EQUAL, _:
                return _comparison(term, "<" if term.op is Op.LESS else "=")
            case Op.NOT, (f,) if f.op is Op.EQUAL:
                return _comparison(f, "!=")
            case Op.OR, (f, g) if f.op is Op.LESS and g is equal(*f.label):
                return _comparison(f, "<=")
            case Op.EXISTS, _:
                return _quantified("exists", *self._binder(term))
            case Op.NOT, (f,) if self._is_universal(f):
                binder, body = self._binder(f)
                return _quantified("forall", binder, body.args[0])
            case Op.OR, (f, g) if context != printing.OR and self._is_premise(f):
                return printing.infix(f.args[0], "->", g, printing.IMPLIES, to_right=True)
            case _:
                return printing.connective(term)

    def _is_universal(self, negated: Term) -> bool:
        return self._unnamed(negated, Op.EXISTS) and self._unnamed(self._binder(negated)[1], Op.NOT)

    def _is_premise(self, left: Term) -> bool:
        return self._unnamed(left, Op.NOT) and not self._is_universal(left.args[0])

    def _binder(self, quantifier: Term) -> tuple[str, Term]:
        """The variable with its bound, and the rest of the body."""
        x, (body,) = quantifier.label, quantifier.args
        if self._unnamed(body, Op.AND) and body.args[0].op is Op.LESS:
            earlier, later = body.args[0].label
            if (earlier == x) != (later == x):
                return f"{x} < {later}" if earlier == x else f"{x} > {earlier}", body.args[1]
        return x, body


def _comparison(atom: Term, sign: str) -> Form:
    return Form(_COMPARISON, [f" {sign} ".join(atom.label)])


def _quantified(word: str, binder: str, body: Term) -> Form:
    return Form(_QUANTIFIER, [f"{word} {binder}. ", (body, _QUANTIFIER)])
