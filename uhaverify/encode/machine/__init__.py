"""The circuit encoding: one latch for each bit that a model carries along the word."""

from uhaverify.encode.machine.automaton import automaton_accepts
from uhaverify.encode.machine.logic import truth_value
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.logic import Logical
from uhaverify.queries.circuit import (
    BACKWARD,
    FALSE,
    FORWARD,
    TRUE,
    Circuit,
    Query,
    prevailing,
    trimmed,
)


def machine(comparison: Comparison) -> Query:
    """A query whose bad words are exactly the counterexamples to `comparison`."""
    circuit = Circuit(len(comparison.alphabet))
    symbols = {name: circuit.symbol(k) for k, name in enumerate(comparison.alphabet)}
    models = [*comparison.models, *filter(None, [comparison.assuming])]
    values = [_value(circuit, symbols, model) for model in models]
    direction = prevailing(circuit)
    answers = [
        _answer(circuit, value, model.readout, direction)
        for model, value in zip(models, values, strict=True)
    ]
    if comparison.every_position:
        bad = circuit.once(direction, circuit.xor(values[0], values[1]))
        if models[0].readout is models[1].readout:
            bad = circuit.disj(bad, circuit.xor(answers[0], answers[1]))
    elif comparison.relation is Relation.EQUIV:
        bad = circuit.xor(answers[0], answers[1])
    elif comparison.relation is Relation.SUBSET:
        bad = circuit.conj(answers[0], answers[1] ^ 1)
    else:
        bad = answers[0]
    if comparison.assuming:
        bad = circuit.conj(bad, answers[-1])
    long_enough = TRUE
    for _ in range(comparison.min_len):
        long_enough = circuit.once(direction, long_enough)
    return trimmed(Query(circuit, circuit.conj(bad, long_enough)))


def _value(circuit: Circuit, symbols: dict[str, int], model: Model) -> int:
    """A literal that is the model's answer at its readout position."""
    if isinstance(model, Logical):
        return truth_value(circuit, symbols, model.term)
    if isinstance(model, Automaton):
        return automaton_accepts(circuit, symbols, model)
    # Imported late: numpy takes longer to load than a small question takes to answer.
    from uhaverify.encode.machine.transformer import transformer_accepts

    return transformer_accepts(circuit, symbols, model)


def _answer(circuit: Circuit, value: int, readout: Readout | None, direction: int) -> int:
    """`value` at the readout position, in terms of latches that have passed over the word."""
    if readout is Readout.LAST:
        if direction == FORWARD:
            return circuit.latch(FORWARD, FALSE, value)
        return circuit.once(BACKWARD, circuit.conj(value, circuit.once(BACKWARD, TRUE) ^ 1))
    # At a marker no symbol holds, and the latches that would start there have seen nothing.
    arriving = BACKWARD if readout is Readout.START else FORWARD

    def at_marker(node: int) -> int:
        if 2 * node == circuit.marker:
            return TRUE
        return 2 * node if circuit.kinds[node] == arriving else FALSE

    return circuit.substitute([value], at_marker)[0]
