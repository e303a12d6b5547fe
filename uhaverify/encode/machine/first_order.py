"""A sentence as a circuit: through attention if it has two variables, else as an automaton."""

from uhaverify.encode.machine.automaton import automaton_accepts
from uhaverify.encode.machine.logic import truth_value
from uhaverify.lowering.sentence_vector import as_vector
from uhaverify.models.first_order import Sentence
from uhaverify.queries.circuit import Circuit


def sentence_accepts(circuit: Circuit, symbols: dict[str, int], model: Sentence) -> int:
    """A literal that is read at the end marker."""
    if (vector := as_vector(model)) is not None:
        return truth_value(circuit, symbols, vector)
    from uhaverify.lowering.sentence_automaton import as_automaton  # numpy is slow to load.

    return automaton_accepts(circuit, symbols, as_automaton(model))
