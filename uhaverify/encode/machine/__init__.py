"""The circuit encoding: one latch for each bit that a model carries along the word."""

from uhaverify.encode.machine.automaton import automaton_accepts, reversed_accepts
from uhaverify.encode.machine.cascade import cascade_accepts
from uhaverify.encode.machine.last_symbol import at_last_symbol
from uhaverify.encode.machine.logic import truth_value
from uhaverify.encode.machine.regex import regex_accepts
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.cascade import Cascade
from uhaverify.models.combination import Combination, operands_in
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.logic import Logical
from uhaverify.models.regex import Regex
from uhaverify.models.reversed import Reversed
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, TRUE, Circuit, Query
from uhaverify.queries.copying import trimmed
from uhaverify.queries.machine import prevailing


def machine(comparison: Comparison) -> Query:
    """A query whose bad words are the counterexamples, and those on which a model has no answer."""
    circuit = Circuit(len(comparison.alphabet))
    symbols = {name: circuit.symbol(k) for k, name in enumerate(comparison.alphabet)}
    models = [*comparison.models, *filter(None, [comparison.assuming])]
    encoded = [[_values(circuit, symbols, x) for x in operands_in(m)] for m in models]
    direction = prevailing(circuit)
    answers = [
        _combined(circuit, model, [_answer(circuit, x, at, direction) for x, _, at in operands])
        for model, operands in zip(models, encoded, strict=True)
    ]
    undefined = [
        circuit.any_of([_answer(circuit, fault, at, direction) for _, fault, at in operands])
        for operands in encoded
    ]
    if comparison.every_position:
        first, second = (value for [(value, _, _)] in encoded[:2])
        bad = circuit.once(direction, circuit.xor(first, second))
        if models[0].readout is models[1].readout:
            bad = circuit.disj(bad, circuit.xor(answers[0], answers[1]))
    elif comparison.relation is Relation.EQUIV:
        bad = circuit.xor(answers[0], answers[1])
    elif comparison.relation is Relation.SUBSET:
        bad = circuit.conj(answers[0], answers[1] ^ 1)
    else:
        bad = answers[0]
    unanswered = circuit.any_of(undefined[: len(comparison.models)])
    if comparison.assuming:
        bad = circuit.conj(bad, answers[-1])
        unanswered = circuit.disj(circuit.conj(unanswered, answers[-1]), undefined[-1])
    long_enough = TRUE
    for _ in range(comparison.min_len):
        long_enough = circuit.once(direction, long_enough)
    bad = circuit.conj(circuit.disj(bad, unanswered), long_enough)
    return trimmed(Query(circuit, bad, unanswered=circuit.conj(unanswered, long_enough)))


def _combined(circuit: Circuit, model: Model, answers: list[int]) -> int:
    """The model's answer, given one for each model that it is made of."""
    if isinstance(model, Combination):
        return model.value(answers, lambda literal: literal ^ 1, circuit.conj, circuit.disj)
    return answers[0]


def _values(circuit: Circuit, symbols: dict[str, int], model: Model) -> tuple[int, int, Readout]:
    """Literals for acceptance and for having no answer, and the position at which to read them."""
    match model:
        case Logical():
            return truth_value(circuit, symbols, model.term), FALSE, model.readout
        case Automaton():
            return automaton_accepts(circuit, symbols, model), FALSE, Readout.END
        case Regex():
            return regex_accepts(circuit, symbols, model), FALSE, Readout.END
        case Cascade():
            return cascade_accepts(circuit, symbols, model), FALSE, Readout.END
        case Reversed(inner=Cascade() as inner):
            return cascade_accepts(circuit, symbols, inner, BACKWARD), FALSE, Readout.START
        case Reversed(inner=Automaton() as inner):
            return reversed_accepts(circuit, symbols, inner), FALSE, Readout.END
        case Model(kind="uhat"):  # Importing its class would load numpy for every question.
            from uhaverify.encode.machine.transformer import transformer_values

            return transformer_values(circuit, symbols, model)
        case Model(kind="mistakes"):
            from uhaverify.encode.machine.prediction import mistake_values

            return mistake_values(circuit, symbols, model)
    from uhaverify.lowering.kinds import lowered

    return _values(circuit, symbols, lowered(model))


def _answer(circuit: Circuit, value: int, readout: Readout, direction: int) -> int:
    """`value` at the readout position, in terms of latches that have passed over the word."""
    if value == FALSE:
        return FALSE
    if readout is Readout.LAST:
        if direction == FORWARD:
            return at_last_symbol(circuit, FORWARD, value)
        return circuit.once(BACKWARD, circuit.conj(value, circuit.once(BACKWARD, TRUE) ^ 1))
    # At a marker no symbol holds, and the latches that would start there have seen nothing.
    arriving = BACKWARD if readout is Readout.START else FORWARD

    def at_marker(node: int) -> int:
        if 2 * node == circuit.marker:
            return TRUE
        if circuit.kinds[node] != arriving:
            return FALSE
        if circuit.left[node] == FALSE and node not in circuit.registers:
            return at_last_symbol(circuit, arriving, circuit.right[node])
        return 2 * node

    return circuit.substitute([value], at_marker)[0]
