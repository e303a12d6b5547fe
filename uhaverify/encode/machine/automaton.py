"""An automaton as a register that holds its state in binary."""

from collections.abc import Callable, Collection, Sequence

from uhaverify.models.automaton import Automaton
from uhaverify.queries.circuit import FALSE, FORWARD, TRUE, Circuit


def automaton_accepts(circuit: Circuit, symbols: dict[str, int], model: Automaton) -> int:
    return state_register(circuit, symbols, model)(model.accepting)


def state_register(
    circuit: Circuit, symbols: dict[str, int], model: Automaton
) -> Callable[[Collection[int]], int]:
    """Adds the register. The result gives the literal for its being in one of some states."""
    width = (len(model.next) - 1).bit_length()
    bits = [circuit.register(FORWARD) for _ in range(width)]
    # Registers start at zero, so a state's code is its number xor the start state's.
    states = [code ^ model.start for code in range(1 << width)]
    states = [state if state < len(model.next) else model.start for state in states]

    def by_state(values: Sequence[int]) -> int:
        for bit in bits:
            values = [
                low
                if low == high
                else circuit.disj(circuit.conj(bit ^ 1, low), circuit.conj(bit, high))
                for low, high in zip(values[::2], values[1::2], strict=True)
            ]
        return values[0]

    def sets(position: int, state: int) -> int:
        row = zip(model.alphabet, model.next[state], strict=True)
        setting = [symbols[name] for name, target in row if (target ^ model.start) >> position & 1]
        return TRUE if len(setting) == len(symbols) else circuit.any_of(sorted(setting))

    for position, bit in enumerate(bits):
        circuit.drive(bit, by_state([sets(position, state) for state in states]))
    return lambda among: by_state([TRUE if state in among else FALSE for state in states])


def reversed_accepts(circuit: Circuit, symbols: dict[str, int], model: Automaton) -> int:
    """Whether it accepts the word read backwards. Registers only run forward."""
    registers = [circuit.register(FORWARD) for _ in model.next]
    # For each state: the prefix so far, reversed, is accepted from it. Registers start false, so
    # that of an accepting state holds the negation.
    accepted_from = [bit ^ (state in model.accepting) for state, bit in enumerate(registers)]
    for state, register in enumerate(registers):
        moves = zip(model.alphabet, model.next[state], strict=True)
        value = circuit.any_of(circuit.conj(symbols[name], accepted_from[q]) for name, q in moves)
        circuit.drive(register, value ^ (state in model.accepting))
    return accepted_from[model.start]
