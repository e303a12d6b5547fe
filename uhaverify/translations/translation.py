"""A language as a given kind of model under a given readout, or the reason why there is none."""

from typing import NamedTuple

from uhaverify.errors import InputError, Place
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.brasp import Program
from uhaverify.models.logic import Logical
from uhaverify.models.ltl import Formula
from uhaverify.models.terms import FALSE, TRUE, any_of, symbol
from uhaverify.models.transformer import Transformer
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp
from uhaverify.translations.minimise import minimise
from uhaverify.translations.partial_order import Cycle, partial_order, shortest_word
from uhaverify.translations.pofa_to_cascade import pofa_to_cascade
from uhaverify.translations.readouts import with_readout
from uhaverify.translations.routes import convert


class Obstacle(NamedTuple):
    """Why no such model exists: a cycle, or else words that the reason speaks of."""

    reason: str
    cycle: Cycle | None = None
    words: tuple[Word, ...] = ()


def translation(model: Model, kind: str, readout: Readout, leftmost: bool) -> Model | Obstacle:
    if kind == "dfa" and not leftmost:
        return minimal_dfa(model)
    if kind in ("dfa", "pofa"):
        ordered = partial_order(minimal_dfa(model))
        if isinstance(ordered, Cycle):
            return Obstacle("the language is not R-trivial, so no POFA recognises it", ordered)
        return ordered
    if readout is Readout.LAST and model.accepts(()):
        return Obstacle("the language has the empty word, which readout last rejects", words=((),))
    if isinstance(model, Logical | Transformer):
        result = model
        if model.readout is not readout:
            formula = convert(model, "ltl")
            assert isinstance(formula, Formula)
            result = with_readout(formula, readout)
        if not leftmost or result.is_leftmost:
            return convert(result, kind)
    automaton = minimal_dfa(model)
    program = _leftmost_program(automaton, readout if leftmost else Readout.END)
    if isinstance(program, Program):
        return translation(program, kind, readout, leftmost)
    if leftmost:
        return program
    if readout is Readout.LAST and isinstance(
        last := _leftmost_program(automaton, readout), Program
    ):
        return convert(last, kind)
    raise InputError(
        f"only a partially ordered automaton translates to {kind}, and this one has a cycle",
        Place(model.name),
    )


def minimal_dfa(model: Model) -> Automaton:
    automaton = convert(model, "dfa")
    assert isinstance(automaton, Automaton)
    return minimise(automaton)


def _leftmost_program(automaton: Automaton, readout: Readout) -> Program | Obstacle:
    """A leftmost program that stays leftmost when it is given `readout`."""
    alphabet, table, accepting = automaton.alphabet, automaton.next, automaton.accepting
    if readout is Readout.START:
        if len(table) == 1:
            return Program(alphabet, readout, TRUE if accepting else FALSE)
        other = shortest_word(
            alphabet, 0, table.__getitem__, lambda state: (state in accepting) != (0 in accepting)
        )
        reason = "under j<i the start marker sees nothing, yet the language tells two words apart"
        return Obstacle(reason, words=((), other))
    reason = f"no leftmost model recognises the language under readout {readout}"
    ordered = partial_order(automaton)
    if isinstance(ordered, Automaton):
        return cascade_to_brasp(pofa_to_cascade(ordered))
    if readout is Readout.END:
        return Obstacle(reason, ordered)
    # The last symbol is in view, so only the words that may precede each symbol need a POFA.
    cases = []
    for k, name in enumerate(alphabet):
        preceding = frozenset(state for state, row in enumerate(table) if row[k] in accepting)
        ordered = partial_order(minimise(automaton.changed(accepting=preceding)))
        if isinstance(ordered, Cycle):
            return Obstacle(reason, ordered._replace(z=(*ordered.z, name)))
        cases.append(symbol(name) & cascade_to_brasp(pofa_to_cascade(ordered)).term)
    return Program(alphabet, readout, any_of(cases))
