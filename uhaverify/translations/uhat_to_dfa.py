"""Transformer to automaton (Theorem 7.2)."""

from uhaverify.automata.exploration import reversal
from uhaverify.automata.minimise import minimise
from uhaverify.automata.words import shortest_word
from uhaverify.errors import NotANumber
from uhaverify.lowering.bimachines import readout_table
from uhaverify.lowering.transducers import output_automata
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.transformer import Transformer
from uhaverify.translations.ltl_to_dfa import ltl_to_dfa
from uhaverify.translations.simplify import simplify
from uhaverify.translations.uhat_to_ltl import uhat_to_ltl


def uhat_to_dfa(model: Transformer) -> Automaton:
    accepted, undefined = _automata(model)
    if undefined.accepting:
        word = shortest_word(undefined, undefined.start, undefined.accepting.__contains__)
        raise NotANumber(model.name, word)
    return accepted


def _automata(model: Transformer) -> tuple[Automaton, ...]:
    at_start = model.readout is Readout.START
    looks_ahead = at_start and not any(head.mask.sees_before for head in model.heads)
    if model.looks_back or looks_ahead or not model.has_formula:
        automata = output_automata(model, *readout_table(model))
        return tuple(reversal(minimise(x)) for x in automata) if at_start else automata
    # For heads that look both ways, a formula is the cheaper way.
    formulas = [uhat_to_ltl(model), uhat_to_ltl(model, undefined=True)]
    return tuple(minimise(ltl_to_dfa(simplify(formula))) for formula in formulas)
