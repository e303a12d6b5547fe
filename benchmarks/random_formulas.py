"""Large random formulas, and other ways to write them."""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from random import Random

from cases import CANDIDATES, is_balanced, letters
from uhaverify.generators.models import random_formula
from uhaverify.models.ltl import Formula
from uhaverify.models.terms import FALSE, TRUE, Op, Term, postorder
from uhaverify.translations.brasp_to_ltl import brasp_to_ltl
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.simplify import simplify

PAST_ONLY = (Op.PAST, Op.SINCE)
MIXED = (*PAST_ONLY, Op.FUTURE, Op.UNTIL)

_BINARY = {Op.PAST: Op.SINCE, Op.FUTURE: Op.UNTIL}
_DUAL = {Op.AND: Op.OR, Op.OR: Op.AND}


def balanced_formulas(nodes: int, temporal: Sequence[Op], purpose: str) -> Iterator[Formula]:
    """Most random formulas are nearly constant, and those are left out."""
    alphabet, _ = letters(4)
    seeds = (Random(f"{purpose} {nodes} {attempt}") for attempt in count())
    formulas = (random_formula(rng, alphabet, nodes, temporal) for rng in seeds)
    return filter(is_balanced, formulas)


def formula_to_compile(nodes: int, temporal: Sequence[Op]) -> Formula:
    """`translate` simplifies first, so take the one of a few that keeps the most subformulas."""
    candidates = islice(balanced_formulas(nodes, temporal, "compiled"), CANDIDATES)
    return max(candidates, key=lambda formula: len(postorder(simplify(formula).term)))


def round_trip(formula: Formula) -> Formula:
    """To B-RASP and back, unsimplified."""
    return brasp_to_ltl(ltl_to_brasp(formula))


def rewritten(formula: Formula) -> Formula:
    """Each operator replaced by a random one of the laws that hold for it."""
    rng = Random(0)
    return formula.rewritten(lambda term, operands: rng.choice(_equals(term.over(operands))))


def _equals(term: Term) -> list[Term]:
    match term.op, term.args:
        case Op.AND | Op.OR, (f, g):
            return [term.over((g, f)), ~Term(_DUAL[term.op], (~f, ~g))]
        case Op.PAST | Op.FUTURE, (f,):
            binary = _BINARY[term.op]
            return [Term(binary, (TRUE, f)), Term(binary, (~f, f)), term.over((f & ~term,))]
        case Op.SINCE | Op.UNTIL, (f, g):
            return [term, term.over((f & ~g, g)), term.over((FALSE, g | (f & term)))]
        case _:
            return [term]
