"""Makes a formula or program fit to read. Every vector keeps its value at every position."""

from uhaverify.models.logic import Logical
from uhaverify.models.terms import FALSE, TRUE, Op, Term, is_connective, postorder
from uhaverify.translations.connectives import Connectives

_ONCE = {Op.SINCE: Op.PAST, Op.UNTIL: Op.FUTURE}


def simplify[L: Logical](model: L) -> L:
    build = Connectives(model.alphabet)

    def rule(term: Term, operands: list[Term]) -> Term:
        match term.op, operands:
            case Op.NOT, [f]:
                return build.negate(f)
            case Op.AND | Op.OR, [f, g]:
                return build.join(term.op, f, g)
            case Op.PAST | Op.FUTURE, [f]:
                return _once(build, term.op, f)
            case Op.SINCE | Op.UNTIL, [f, g]:
                return _since(build, term.op, f, g)
            case Op.ATTEND, [score, value, default]:
                return _attend(build, term, score, value, default)
            case _:
                return build.atom(term.over(operands))

    simple = model.rewritten(rule)
    live = set(postorder(simple.term))
    names = {name: term for name, term in simple.names.items() if term in live and term.args}
    return simple.changed(names=names)


def _once(build: Connectives, op: Op, f: Term) -> Term:
    if f is FALSE:
        return FALSE
    for part in postorder(f, enter=is_connective):
        # If g occurs at all, it has a first occurrence: P(g & !P g) is P g.
        if part.op is op and build.same(f, build.conj(part.args[0], build.negate(part))):
            return part
    return build.atom(Term(op, (f,)))


def _since(build: Connectives, op: Op, f: Term, g: Term) -> Term:
    """`f S g` or `f U g`, simplified by the fact that f does not matter where g holds."""
    either = build.disj(f, g)
    if g is FALSE or either is TRUE:
        return _once(build, _ONCE[op], g)
    simpler = [FALSE, *(f.args if f.op in (Op.AND, Op.OR) else ())]
    f = next((hold for hold in simpler if build.same(build.disj(hold, g), either)), f)
    return build.atom(Term(op, (f, g)))


def _attend(build: Connectives, term: Term, score: Term, value: Term, default: Term) -> Term:
    """The operation, simplified by the fact that the value only matters where the score holds."""
    picked = build.conj(score, value)
    value = FALSE if picked is FALSE else TRUE if build.same(picked, score) else value
    if score is FALSE or (value is default and value in (TRUE, FALSE)):
        return default
    return build.atom(term.over((score, value, default)))
