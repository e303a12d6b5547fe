"""Regular expression to automaton, by the subset construction on its positions."""

from operator import or_

import numpy as np

from uhaverify.automata.exploration import Rows, explore
from uhaverify.automata.reachable import MAX_STATES
from uhaverify.lowering.glushkov import Glushkov
from uhaverify.models.automaton import Automaton
from uhaverify.models.regex import Regex, matches

_ACCEPTING = 1


def regex_to_dfa(model: Regex, most: int = MAX_STATES) -> Automaton:
    """The automaton. A state has a bit for acceptance and for each position that may be next."""
    positions = Glushkov(model, backwards=True)
    bits = [2 << k for k in range(len(positions.letters))]
    # Read backwards, the positions that lead to one are those that follow it.
    start, follow = positions.flow(_ACCEPTING, bits, 0, or_)
    fitting = [
        sum(bit for bit, letter in zip(bits, positions.letters, strict=True) if matches(letter, s))
        for s in model.alphabet
    ]
    width = len(bits) // 8 + 1

    def after(matched: int) -> int:
        state = 0
        while matched:
            k = matched.bit_length() - 2
            state |= follow[k]
            matched ^= bits[k]
        return state

    def as_bytes(states: list[int]) -> Rows:
        return np.frombuffer(b"".join(q.to_bytes(width, "little") for q in states), np.uint8)

    def step(rows: Rows) -> Rows:
        states = (int.from_bytes(row.tobytes(), "little") for row in rows)
        targets = [after(state & mask) for state in states for mask in fitting]
        return as_bytes(targets).reshape(len(rows), len(fitting), width)

    rows, table = explore(as_bytes([start]), step, most)
    return Automaton.from_lists(model.alphabet, table.tolist(), (rows[:, 0] & _ACCEPTING).tolist())
