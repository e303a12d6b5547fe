"""A transformer's layers as automata that read in one direction (Theorem 7.2)."""

from typing import NamedTuple, Self

import numpy as np

from uhaverify.lowering.bimachines import Bimachine, bimachines
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Transformer


class Transducer(NamedTuple):
    """In a state, `x[emits[state, k]]` is the activation of symbol k, or of the marker if last.

    `x[bos]` is that of position 0, if it is evaluated.
    """

    next: Numbers
    emits: Numbers
    x: Numbers
    bos: int | None = None

    @classmethod
    def of(cls, machine: Bimachine) -> Self:
        """The left half of the bimachine of a model that only looks back."""
        emits = np.hstack([machine.emits[:, :, 0], machine.last.reshape(len(machine.left), -1)])
        return cls(machine.left, emits, machine.x, next(iter(machine.first.tolist()), None))


def transducers(model: Transformer) -> list[Transducer]:
    """A transducer for the embedding and for each layer. No head may look ahead."""
    return list(map(Transducer.of, bimachines(model, model.layers)))


def output_automata(
    model: Transformer, moves: Numbers, outputs: Numbers
) -> tuple[Automaton, Automaton]:
    """Automata for acceptance and for NaN, from transitions and logits as in `readout_table`."""

    def recognising(holds: Numbers) -> Automaton:
        if not holds.any():
            return Automaton.from_lists(model.alphabet, [[0] * len(model.alphabet)], [False])
        if model.readout is not Readout.LAST:
            return Automaton.from_lists(model.alphabet, moves.tolist(), holds[:, 0].tolist())
        # State 2s + b also remembers the answer b at the last symbol.
        table = np.repeat(2 * moves + holds, 2, axis=0).tolist()
        return Automaton.from_lists(model.alphabet, table, [False, True] * len(moves))

    return recognising(outputs > 0), recognising(np.isnan(outputs))
