"""A regular expression as one register for each position: it matched the previous symbol."""

from uhaverify.lowering.glushkov import Glushkov
from uhaverify.models.regex import Regex, matches
from uhaverify.queries.circuit import FALSE, FORWARD, TRUE, Circuit


def regex_accepts(circuit: Circuit, symbols: dict[str, int], model: Regex) -> int:
    positions = Glushkov(model)
    started = circuit.register(FORWARD)
    circuit.drive(started, TRUE)
    matched = [circuit.register(FORWARD) for _ in positions.letters]
    accepted, expected = positions.flow(started ^ 1, matched, FALSE, circuit.disj)
    holds = {}
    for letter in dict.fromkeys(positions.letters):
        fitting = [literal for name, literal in symbols.items() if matches(letter, name)]
        holds[letter] = TRUE if len(fitting) == len(symbols) else circuit.any_of(fitting)
    for register, letter, is_next in zip(matched, positions.letters, expected, strict=True):
        circuit.drive(register, circuit.conj(is_next, holds[letter]))
    return accepted
