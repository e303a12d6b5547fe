"""Large random formulas, and other ways to write them."""

from collections.abc import Sequence
from itertools import count
from random import Random

from cases import is_balanced, letters
from uhaverify.models.ltl import Formula
from uhaverify.models.random_models import random_formula
from uhaverify.models.terms import FALSE, TRUE, Op, Term
from uhaverify.translations.brasp_to_ltl import brasp_to_ltl
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp

PAST_ONLY = (Op.PAST, Op.SINCE)
MIXED = (*PAST_ONLY, Op.FUTURE, Op.UNTIL)

_BINARY = {Op.PAST: Op.SINCE, Op.FUTURE: Op.UNTIL}
_DUAL = {Op.AND: Op.OR, Op.OR: Op.AND}


def balanced_formula(nodes: int, temporal: Sequence[Op], purpose: str) -> Formula:
    """Most random formulas are nearly constant, so take the first seed whose formula is not."""
    alphabet, _ = letters(4)
    seeds = (Random(f"{purpose} {nodes} {attempt}") for attempt in count())
    formulas = (random_formula(rng, alphabet, nodes, temporal) for rng in seeds)
    return next(filter(is_balanced, formulas))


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
