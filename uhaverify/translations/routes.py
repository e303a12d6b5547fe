"""Converts a model to another kind by chaining the translations that always apply."""

from collections.abc import Callable
from typing import Any

from uhaverify.automata.exploration import reversal
from uhaverify.automata.minimise import minimise
from uhaverify.automata.search import BreadthFirst
from uhaverify.lowering.kinds import lowered
from uhaverify.lowering.subsets import regex_to_dfa
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.combination import Combination
from uhaverify.models.logic import Logical
from uhaverify.models.ltl import Formula
from uhaverify.translations.brasp_to_ltl import brasp_to_ltl
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp
from uhaverify.translations.combinations import one_automaton, one_formula
from uhaverify.translations.fo_to_dfa import fo_to_dfa
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.ltl_to_dfa import ltl_to_dfa
from uhaverify.translations.ltl_to_fo import ltl_to_fo
from uhaverify.translations.simplify import simplify
from uhaverify.translations.uhat_to_brasp import uhat_to_brasp
from uhaverify.translations.uhat_to_dfa import uhat_to_dfa
from uhaverify.translations.uhat_to_ltl import uhat_to_ltl

CONSTRUCTIONS: dict[tuple[str, str], Callable[[Any], Model]] = {
    ("ltl", "brasp"): ltl_to_brasp,
    ("ltl", "dfa"): ltl_to_dfa,
    ("brasp", "ltl"): brasp_to_ltl,
    ("brasp", "uhat"): brasp_to_uhat,
    ("uhat", "brasp"): uhat_to_brasp,
    ("uhat", "ltl"): uhat_to_ltl,
    ("uhat", "dfa"): uhat_to_dfa,
    ("cascade", "brasp"): cascade_to_brasp,
    ("ltl", "fo"): ltl_to_fo,
    ("fo", "dfa"): fo_to_dfa,
    ("regex", "dfa"): regex_to_dfa,
    ("reversed", "dfa"): lambda model: reversal(minimise(convert_to(model.inner, Automaton))),
}
"""By source and target kind, the translations that apply to every model of the source kind."""


def route(source: str, target: str) -> tuple[tuple[str, str], ...]:
    """The fewest constructions that lead there. Of equally few, those listed first are cheaper."""
    steps = list(CONSTRUCTIONS)
    search = BreadthFirst(steps, source, lambda at: [to if x == at else None for x, to in steps])
    return search.shortest_word(target.__eq__)


def translatable(model: Model) -> Model:
    """The model itself, or its lowering if no translation knows its kind."""
    if isinstance(model, Combination):
        return _merged(model)
    known = any(model.kind in step for step in CONSTRUCTIONS)
    return model if known else translatable(lowered(model))


def convert(model: Model, kind: str) -> Model:
    """A model of this kind with the same language. Formulas and programs are simplified."""
    model = _tidy(translatable(model))
    for step in route(model.kind, kind):
        model = _tidy(CONSTRUCTIONS[step](model))
    return model


def convert_to[M: Model](model: Model, kind: type[M]) -> M:
    """`convert`, for a caller that needs the result's class."""
    result = convert(model, kind.kind)
    assert isinstance(result, kind)
    return result


def _merged(model: Combination) -> Model:
    """One formula if the operands are formulas or programs at one marker, else one automaton."""
    operands = model.operands
    at_one_marker = {x.readout for x in operands} in ({Readout.END}, {Readout.START})
    if at_one_marker and all(isinstance(x, Logical) for x in operands):
        return one_formula(model, [convert_to(x, Formula) for x in operands])
    return one_automaton(model, [minimise(convert_to(x, Automaton)) for x in operands])


def _tidy(model: Model) -> Model:
    return simplify(model) if isinstance(model, Logical) else model
