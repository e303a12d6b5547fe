"""A cascade as one latch for each half-reset."""

from uhaverify.models.cascade import Cascade, Pattern
from uhaverify.queries.circuit import FORWARD, Circuit


def cascade_accepts(
    circuit: Circuit, symbols: dict[str, int], model: Cascade, direction: int = FORWARD
) -> int:
    state: list[int] = []

    def matches(pattern: Pattern) -> int:
        return circuit.all_of([state[k] for k in pattern.on] + [state[k] ^ 1 for k in pattern.off])

    for triggers in model.half_resets:
        fires = circuit.any_of(
            circuit.conj(circuit.any_of(symbols[name] for name in names), matches(when))
            for names, when in triggers
        )
        state.append(circuit.once(direction, fires))
    return circuit.any_of(map(matches, model.accepting))
