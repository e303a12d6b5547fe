"""Models that read the word backwards. Registers only run forward; a cascade needs none."""

from uhaverify.encode.machine.cascade import cascade_accepts
from uhaverify.models.base import Model, Readout
from uhaverify.models.cascade import Cascade
from uhaverify.models.reversed import Reversed
from uhaverify.queries.circuit import BACKWARD, FORWARD, Circuit


def readout_of(model: Model) -> Readout:
    """Where to read the literal of a model that has no readout of its own."""
    backward = isinstance(model, Reversed) and isinstance(model.inner, Cascade)
    return Readout.START if backward else Readout.END


def reversed_accepts(circuit: Circuit, symbols: dict[str, int], model: Reversed) -> int:
    inner = model.inner
    if isinstance(inner, Cascade):
        return cascade_accepts(circuit, symbols, inner, BACKWARD)
    registers = [circuit.register(FORWARD) for _ in inner.next]
    # For each state: the prefix so far, reversed, is accepted from it. Registers start false, so
    # that of an accepting state holds the negation.
    accepted_from = [bit ^ (state in inner.accepting) for state, bit in enumerate(registers)]
    for state, register in enumerate(registers):
        moves = zip(inner.alphabet, inner.next[state], strict=True)
        value = circuit.any_of(circuit.conj(symbols[name], accepted_from[q]) for name, q in moves)
        circuit.drive(register, value ^ (state in inner.accepting))
    return accepted_from[inner.start]
