"""A transformer as a circuit, from its weights, with the arithmetic done ahead in tables."""

from functools import partial

import numpy as np

from uhaverify.automata.minimise import minimise
from uhaverify.encode.machine.attention import attend
from uhaverify.encode.machine.automaton import automaton_accepts, reversed_accepts
from uhaverify.errors import InternalError, LimitError
from uhaverify.lowering.bimachines import readout_table
from uhaverify.lowering.discrete import described
from uhaverify.lowering.discrete.describe import Logic
from uhaverify.lowering.transducers import output_automata
from uhaverify.models.base import Model, Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Transformer
from uhaverify.queries.circuit import FORWARD, TRUE, Circuit

_CHECKED_LENGTHS = (0, 1, 2, 3, 5, 8, 16)
_CHECKED_WEIGHTS = 1 << 20


def tabulated_values(circuit: Circuit, symbols: dict[str, int], model: Transformer) -> list[int]:
    """The literals for acceptance by each output and, last, for NaN or leaving the tables."""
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
    return described(model, logic, guarded=True)


def transformer_values(
    circuit: Circuit, symbols: dict[str, int], model: Model
) -> tuple[int, int, Readout]:
    """The literals for acceptance and for NaN or leaving the tables, and where to read them."""
    assert isinstance(model, Transformer)
    try:
        accepts, undefined = tabulated_values(circuit, symbols, model)
        return accepts, undefined, model.readout
    except LimitError as error:
        return layer_values(circuit, symbols, model, error)


def layer_values(
    circuit: Circuit, symbols: dict[str, int], model: Transformer, cause: LimitError
) -> tuple[int, int, Readout]:
    """The same from the layers as an automaton, for a model whose tables failed with `cause`."""
    if not (model.looks_back or model.pools):
        raise cause
    # An automaton has only the activations that occur, which can be far fewer than all pairs.
    try:
        moves, logits = readout_table(model)
    except LimitError as error:
        raise (error if model.pools else cause) from None
    _check_logits(model, moves, logits)
    automata = output_automata(model, moves, logits)
    encoded = reversed_accepts if model.readout is Readout.START else automaton_accepts
    accepts, undefined = (encoded(circuit, symbols, minimise(x)) for x in automata)
    return accepts, undefined, Readout.END


def _check_logits(model: Transformer, moves: Numbers, logits: Numbers) -> None:
    """Compares the layers' automaton with the forward pass, on a seeded sample of words."""
    rng, symbols, is_last = np.random.default_rng(0), moves.shape[1], model.readout is Readout.LAST
    count = min(64, 1 + _CHECKED_WEIGHTS // (1 + model.weights))
    for length in _CHECKED_LENGTHS[is_last:]:
        biases = rng.dirichlet([0.5] * symbols, min(count, 4 * symbols**length))
        codes = np.array([rng.choice(symbols, length, p=bias) for bias in biases])
        states = np.zeros(len(codes), int)
        for k in codes.T[::-1] if model.readout is Readout.START else codes.T[: length - is_last]:
            states = moves[states, k]
        plain = model.outputs([tuple(model.alphabet[k] for k in code) for code in codes.tolist()])
        if not np.array_equal(logits[states, codes[:, -1] if is_last else 0], plain, True):
            raise InternalError("the layers' automaton disagrees with the forward pass")


def _cycle(circuit: Circuit, size: int) -> list[int]:
    """For each k, a literal that says that k symbols, modulo `size`, come before the position."""
    later = [circuit.register(FORWARD) for _ in range(size - 1)]
    ring = [circuit.any_of(later) ^ 1, *later]
    for register, previous in zip(later, ring, strict=False):
        circuit.drive(register, previous)
    return ring
