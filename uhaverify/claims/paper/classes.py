"""The rows of the paper's table: each class of languages, in all its descriptions."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from uhaverify.automata.monoid import Monoid
from uhaverify.claims import families
from uhaverify.claims.claim import Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import AB, ABC, AT_END, seeded
from uhaverify.claims.obligations import Obligation, Violation, is_leftmost, require, same_language
from uhaverify.claims.paper.cascades import cascades
from uhaverify.generators.descriptions import random_r_expression
from uhaverify.generators.models import random_automaton, random_formula
from uhaverify.generators.sentences import random_pfo2, random_sentence
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.cascade import Cascade
from uhaverify.models.first_order import Sentence
from uhaverify.models.ltl import LOOKS_AHEAD, Formula
from uhaverify.models.regex import Regex
from uhaverify.models.terms import Op, postorder
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.leftmost_to_rightmost import leftmost_to_rightmost
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.ltl_to_fo import ltl_to_fo
from uhaverify.translations.mirror import mirror
from uhaverify.translations.translation import Obstacle, dual_translation, minimal_dfa, translation

_ANY = Hypothesis("any model")
_DESCRIPTIONS = ("pofa", "regex", "cascade", "ltl", "fo")


def _is_r_form(model: Model) -> bool:
    """Whether it is written in one of the forms that are claimed to be R-trivial."""
    match model:
        case Automaton():
            return all(min(row) >= state for state, row in enumerate(model.next))
        case Regex():
            return model.is_r_expression
        case Sentence():
            return model.is_pfo2
        case Cascade():
            return True
    return is_leftmost(model) and model.readout is Readout.END


def _is_l_form(model: Model) -> bool:
    return model.readout is not Readout.LAST and _is_r_form(mirror(model))


def _descriptions_agree(model: Model, dual: bool = False) -> Iterator[Obligation]:
    automaton, has_form = minimal_dfa(model), _is_l_form if dual else _is_r_form
    yield same_language(model, automaton)
    trivial = Monoid(automaton).is_l_trivial if dual else Monoid(automaton).is_r_trivial
    yield from require(trivial or not has_form(model), "it has the form, but not such a monoid")
    for kind in _DESCRIPTIONS:
        if dual:
            result = dual_translation(automaton, kind, Readout.START)
        else:
            result = translation(automaton, kind, Readout.END, leftmost=True)
        agrees = trivial == isinstance(result, Model)
        yield from require(agrees, f"its monoid and its translation to {kind} disagree")
        if isinstance(result, Obstacle):
            return
        yield from require(has_form(result), f"its translation to {kind} lacks the form")
        yield same_language(automaton, result)


def _r_forms(sweep: Sweep) -> Iterator[Family]:
    rng, size = sweep.rng, 6 + 4 * sweep.size
    yield from cascades(sweep)
    yield seeded(sweep, 15, "R-expressions", lambda _: random_r_expression(rng, ABC, size))
    yield seeded(sweep, 15, "sentences of PFO2", lambda _: random_pfo2(rng, AB, size))
    yield seeded(
        sweep, 15, "formulas of LTL[P]", lambda _: random_formula(rng, AB, size, [Op.PAST])
    )


def _star_free(model: Model) -> Iterator[Obligation]:
    automaton = minimal_dfa(model)
    yield same_language(model, automaton)
    aperiodic = Monoid(automaton).is_aperiodic
    claimed = model.readout is not None or isinstance(model, Sentence)
    yield from require(aperiodic or not claimed, "its monoid is not aperiodic")
    formula = translation(automaton, "ltl", Readout.END, leftmost=False)
    agrees = aperiodic == isinstance(formula, Model)
    yield from require(agrees, "its monoid and its translation disagree")
    if isinstance(formula, Obstacle):
        words = formula.certificate.confused(2) if formula.certificate else [()]
        yield from require(len(set(map(model.accepts, words))) == 2, "its certificate is wrong")
        return
    assert isinstance(formula, Formula)
    ahead = any(term.op in LOOKS_AHEAD for term in postorder(formula.term))
    transformer = brasp_to_uhat(leftmost_to_rightmost(ltl_to_brasp(formula)))
    rightmost = set(transformer.attention) <= {(Side.RIGHTMOST, Mask.BEFORE)}
    if ahead or not rightmost:
        yield Violation("its translation needs more than rightmost under j<i")
    for result in (formula, transformer, ltl_to_fo(formula)):
        yield same_language(automaton, result)


def _counter_free(sweep: Sweep) -> Automaton:
    while True:
        automaton = random_automaton(sweep.rng, AB, sweep.rng.randint(4, 5 + sweep.size))
        if Monoid(automaton).is_aperiodic:
            return automaton


def _first_row(sweep: Sweep) -> Iterator[Family]:
    rng, size = sweep.rng, 6 + 4 * sweep.size
    yield from families.automata(sweep)
    yield seeded(sweep, 15, "counter-free automata", lambda _: _counter_free(sweep))
    yield seeded(sweep, 15, "formulas", lambda r: random_formula(rng, AB, size, readout=r))
    yield seeded(sweep, 10, "sentences of 3 variables", lambda _: random_sentence(rng, AB, size))
    yield from families.transformers(sweep, masks=[Mask.BEFORE], readouts=AT_END)


_BY_MONOID = (
    "the monoid is tested by its definition; then every description is built and proved equal, "
    "or none exists"
)

CLAIMS = (
    Claim(
        "thmB.1",
        "R-trivial monoids, R-expressions, partially ordered automata, cascades of half-resets, "
        "LTL[P] and PFO2 describe the same languages.",
        _BY_MONOID,
        _ANY,
        _descriptions_agree,
        lambda sweep: chain(families.automata(sweep), _r_forms(sweep)),
    ),
    Claim(
        "thmB.2",
        "L-trivial monoids, L-expressions, reversed partially ordered automata, reversed cascades, "
        "LTL[F] and FFO2 describe the same languages.",
        _BY_MONOID,
        _ANY,
        partial(_descriptions_agree, dual=True),
        lambda sweep: chain(families.automata(sweep), families.mirrored(_r_forms(sweep))),
    ),
    Claim(
        "table1-star-free",
        "Rightmost transformers under j<i, any hard-attention transformers, LTL, first-order "
        "logic, aperiodic monoids and counter-free automata describe the same languages.",
        _BY_MONOID,
        _ANY,
        _star_free,
        _first_row,
    ),
)
