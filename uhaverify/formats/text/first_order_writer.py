"""Writing a sentence, with its bounded and universal quantifiers put back."""

from uhaverify.formats.text import printing
from uhaverify.formats.text.printing import Form
from uhaverify.models.first_order import Sentence, equal, free_variables
from uhaverify.models.terms import Op, Term

KEYWORDS = ("exists", "forall", "true", "false")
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
    header = f"alphabet: {' '.join(map(_symbol_text, sentence.alphabet))}"
    return _SentenceWriter(calls).document([header], sentence.term)


def _names(order: list[Term], given: printing.Names) -> printing.Names:
    """The terms to define. A quantifier is named in place of its body, to keep its bound inline."""
    chosen, uses = printing.choose_names(order, given, "t"), printing.use_counts(order)
    for term in order:
        body = term.args[0] if term.op is Op.EXISTS else None
        if body and body in chosen and body.op is Op.AND and body not in given and uses[body] == 1:
            chosen.setdefault(term, chosen.pop(body))
    return {term: chosen[term] for term in order if term in chosen}


def _symbol_text(name: str) -> str:
    return printing.symbol_text(name, (*KEYWORDS, *SPELT_OUT))


class _SentenceWriter(printing.TermWriter):
    """Writes terms with `forall`, `->`, `<=` and `!=` put back, unless that would hide a name."""

    def _expanded(self, term: Term, context: int) -> Form:
        match term.op, term.args:
            case Op.LETTER, _:
                return printing.atom(f"{_symbol_text(term.label[0])}({term.label[1]})")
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
