"""A transformer as a circuit, from its weights, with the arithmetic done ahead in tables."""

from functools import partial

from uhaverify.automata.minimise import minimise
from uhaverify.encode.machine.attention import attend
from uhaverify.encode.machine.automaton import automaton_accepts, reversed_accepts
from uhaverify.errors import LimitError
from uhaverify.lowering.discrete import described
from uhaverify.lowering.discrete.describe import Logic
from uhaverify.models.base import Model, Readout
from uhaverify.models.transformer import Transformer
from uhaverify.queries.circuit import FORWARD, TRUE, Circuit


def transformer_values(
    circuit: Circuit, symbols: dict[str, int], model: Model
) -> tuple[int, int, Readout]:
    """The literals for acceptance and for NaN, and where to read them."""
    assert isinstance(model, Transformer)
    logic = Logic[int](
        true=TRUE,
        letters=[*(symbols[name] for name in model.alphabet), circuit.marker],
        negate=lambda literal: literal ^ 1,
        conj=circuit.conj,
        any_of=circuit.any_of,
        attend=lambda side, mask, levels, values: attend(
            circuit, side, mask, levels, [value for value, _ in values]
        ),
        cycle=partial(_cycle, circuit),
    )
    try:
        return *described(model, logic), model.readout
    except LimitError as error:
        if not (model.looks_back or model.pools):
            raise
        cause = error
    # An automaton has only the activations that occur, which can be far fewer than all pairs.
    from uhaverify.lowering.bimachines import readout_table
    from uhaverify.lowering.transducers import as_automata, output_automata

    try:
        if model.looks_back:
            automata = as_automata(model)
        else:
            automata = output_automata(model, *readout_table(model))
    except LimitError as error:
        raise (error if model.pools else cause) from None
    encoded = reversed_accepts if model.readout is Readout.START else automaton_accepts
    accepts, undefined = (encoded(circuit, symbols, minimise(x)) for x in automata)
    return accepts, undefined, Readout.END


def _cycle(circuit: Circuit, size: int) -> list[int]:
    later = [circuit.register(FORWARD) for _ in range(size - 1)]
    ring = [circuit.any_of(later) ^ 1, *later]
    for register, previous in zip(later, ring, strict=False):
        circuit.drive(register, previous)
    return ring
