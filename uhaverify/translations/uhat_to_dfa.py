"""Transformer to automaton (Theorem 7.2)."""

from uhaverify.automata.exploration import reversal
from uhaverify.automata.minimise import minimise
from uhaverify.automata.words import shortest_word
from uhaverify.errors import NotANumber
from uhaverify.lowering.bimachines import readout_table
from uhaverify.lowering.transducers import as_automata, output_automata
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.transformer import Transformer
from uhaverify.translations.ltl_to_dfa import ltl_to_dfa
from uhaverify.translations.mirror import mirror
from uhaverify.translations.simplify import simplify
from uhaverify.translations.uhat_to_ltl import uhat_to_ltl


def uhat_to_dfa(model: Transformer) -> Automaton:
    accepted, undefined = _automata(model)
    if undefined.accepting:
        word = shortest_word(undefined, undefined.start, undefined.accepting.__contains__)
        raise NotANumber(model.name, word)
    return accepted


def _automata(model: Transformer) -> tuple[Automaton, ...]:
    if model.looks_back:
        return as_automata(model)
    if model.is_as_in_paper and model.readout is Readout.START:
        mirrored = mirror(model)
        if isinstance(mirrored, Transformer) and mirrored.looks_back:
            return tuple(reversal(minimise(automaton)) for automaton in as_automata(mirrored))
    if not model.has_formula:
        automata = map(minimise, output_automata(model, *readout_table(model)))
        return tuple(map(reversal, automata) if model.readout is Readout.START else automata)
    # No single pass follows heads that look both ways.
    formulas = [uhat_to_ltl(model), uhat_to_ltl(model, undefined=True)]
    return tuple(minimise(ltl_to_dfa(simplify(formula))) for formula in formulas)
