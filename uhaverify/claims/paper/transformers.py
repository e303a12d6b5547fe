"""Transformers against programs, formulas and automata (sections 5 and 7, appendix E)."""

from collections.abc import Iterator
from itertools import chain

from uhaverify.automata.minimise import minimise
from uhaverify.automata.partial_order import cycle
from uhaverify.claims import families
from uhaverify.claims.claim import Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import AT_END, BEFORE, FORWARD, LEFT
from uhaverify.claims.obligations import (
    Obligation,
    Violation,
    is_leftmost,
    require,
    same_language,
    stays_leftmost,
)
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import LOOKS_BACK, Formula
from uhaverify.models.terms import Op, postorder
from uhaverify.models.transformer import Transformer
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.mirror import mirror
from uhaverify.translations.uhat_to_brasp import uhat_to_brasp
from uhaverify.translations.uhat_to_dfa import uhat_to_dfa
from uhaverify.translations.uhat_to_ltl import uhat_to_ltl

LEFTMOST_TRANSFORMER = Hypothesis("a leftmost transformer", Transformer, is_leftmost)

_EITHER = Formula | Transformer
_TRANSLATED = "the translation of each model is proved equal to it"


def _brasp_is_uhat(model: Program | Transformer) -> Iterator[Obligation]:
    other = brasp_to_uhat(model) if isinstance(model, Program) else uhat_to_brasp(model)
    cause = "the translation uses a side or mask that the model does not"
    yield from require(set(other.attention) <= set(model.attention), cause)
    yield same_language(model, other)


def _other_kind(model: Model) -> Model:
    if isinstance(model, Formula):
        return brasp_to_uhat(ltl_to_brasp(model))
    assert isinstance(model, Transformer)
    return uhat_to_ltl(model)


def _uhat_is_past_ltl(model: Model) -> Iterator[Obligation]:
    yield from stays_leftmost(model, other := _other_kind(model))
    yield same_language(model, other)


def _looks_ahead_rightmost(model: Model) -> bool:
    """Whether it is in the dual fragment. This avoids `mirror`, which the claim is testing."""
    if isinstance(model, Formula):
        fits = not any(t.op in LOOKS_BACK or t.op is Op.UNTIL for t in postorder(model.term))
    else:
        dual = {(Side.RIGHTMOST, Mask.AFTER)}
        fits = isinstance(model, Transformer) and set(model.attention) <= dual
    return fits and model.readout is Readout.START


def _uhat_is_future_ltl(model: Model) -> Iterator[Obligation]:
    other = mirror(_other_kind(mirror(model)))
    for each in (model, other):
        yield from require(_looks_ahead_rightmost(each), f"the {each.kind} model is not dual")
    yield same_language(model, other)


def has_no_cycle(minimal: Automaton) -> Iterator[Violation]:
    if found := cycle(minimal):
        yield Violation("its automaton returns to an earlier state", found.u + found.v + found.w)


def _uhat_is_pofa(model: Transformer) -> Iterator[Obligation]:
    yield from has_no_cycle(automaton := minimise(uhat_to_dfa(model)))
    yield same_language(model, automaton)


def _leftmost_of_both_kinds(sweep: Sweep) -> Iterator[Family]:
    yield from families.formulas(sweep, [Op.PAST], AT_END)
    yield from families.transformers(sweep, LEFT, BEFORE, AT_END)


CLAIMS = (
    Claim(
        "thm5.1",
        "B-RASP programs and transformers translate into each other, keeping sides and masks.",
        _TRANSLATED,
        Hypothesis("a transformer or a program", Program | Transformer),
        _brasp_is_uhat,
        lambda sweep: chain(families.programs(sweep), families.transformers(sweep)),
    ),
    Claim(
        "thm3.2",
        "Leftmost transformers and LTL[P] recognise the same languages.",
        _TRANSLATED,
        Hypothesis("a leftmost transformer or a formula of LTL[P]", _EITHER, is_leftmost),
        _uhat_is_past_ltl,
        _leftmost_of_both_kinds,
    ),
    Claim(
        "thm7.1",
        "Every leftmost transformer is equivalent to a formula of LTL[P].",
        _TRANSLATED,
        LEFTMOST_TRANSFORMER,
        _uhat_is_past_ltl,
        lambda sweep: families.transformers(sweep, LEFT, BEFORE, FORWARD),
    ),
    Claim(
        "thm7.2",
        "Every leftmost transformer is equivalent to a partially ordered automaton.",
        _TRANSLATED,
        Hypothesis(
            "a leftmost transformer, read at end",
            Transformer,
            lambda m: m.is_leftmost and m.readout is Readout.END,
        ),
        _uhat_is_pofa,
        lambda sweep: families.transformers(sweep, LEFT, BEFORE, AT_END),
    ),
    Claim(
        "thmE.1",
        "Transformers that attend rightmost under i<j, and LTL[F], recognise the same languages.",
        "the mirror image of the translation of each model's mirror image is proved equal to it",
        Hypothesis(
            "a formula of LTL[F] or a transformer that is rightmost under i<j, read at start",
            _EITHER,
            _looks_ahead_rightmost,
        ),
        _uhat_is_future_ltl,
        lambda sweep: families.mirrored(_leftmost_of_both_kinds(sweep)),
    ),
)
