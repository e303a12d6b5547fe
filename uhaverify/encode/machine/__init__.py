"""The circuit encoding: one latch for each bit that a model carries along the word."""

from importlib import import_module

from uhaverify.encode.machine.logic import truth_value
from uhaverify.encode.machine.reversed import readout_of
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

_ENCODERS = {
    "dfa": ("automaton", "automaton_accepts"),
    "regex": ("regex", "regex_accepts"),
    "fo": ("first_order", "sentence_accepts"),
    "cascade": ("cascade", "cascade_accepts"),
    "reversed": ("reversed", "reversed_accepts"),
}


def machine(comparison: Comparison) -> Query:
    """A query whose bad words are the counterexamples, and those on which a model gives NaN."""
    circuit = Circuit(len(comparison.alphabet))
    symbols = {name: circuit.symbol(k) for k, name in enumerate(comparison.alphabet)}
    models = [*comparison.models, *filter(None, [comparison.assuming])]
    values, faults, readouts = zip(*(_values(circuit, symbols, m) for m in models), strict=True)
    direction = prevailing(circuit)
    answers, undefined = (
        [_answer(circuit, x, at, direction) for x, at in zip(literals, readouts, strict=True)]
        for literals in (values, faults)
    )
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
    bad = circuit.any_of([bad, *undefined[: len(comparison.models)]])
    if comparison.assuming:
        bad = circuit.disj(circuit.conj(bad, answers[-1]), undefined[-1])
    long_enough = TRUE
    for _ in range(comparison.min_len):
        long_enough = circuit.once(direction, long_enough)
    return trimmed(Query(circuit, circuit.conj(bad, long_enough)))


def _values(
    circuit: Circuit, symbols: dict[str, int], model: Model
) -> tuple[int, int, Readout | None]:
    """Literals for the model's answer and for NaN, and the position at which to read them."""
    if isinstance(model, Logical):
        return truth_value(circuit, symbols, model.term), FALSE, model.readout
    # Imported late: numpy takes longer to load than a small question takes to answer.
    if model.kind == "uhat":
        from uhaverify.encode.machine.transformer import transformer_values

        return transformer_values(circuit, symbols, model)
    module, function = _ENCODERS[model.kind]
    literal: int = getattr(import_module(f"{__name__}.{module}"), function)(circuit, symbols, model)
    return literal, FALSE, readout_of(model)


def _answer(circuit: Circuit, value: int, readout: Readout | None, direction: int) -> int:
    """`value` at the readout position, in terms of latches that have passed over the word."""
    if value == FALSE:
        return FALSE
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
