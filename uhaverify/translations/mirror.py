"""The mirror image of a model, which accepts the reversed words."""

from dataclasses import replace

import numpy as np

from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.transformer import Transformer
from uhaverify.translations.exploration import explore

_MARKERS = {Readout.END: Readout.START, Readout.START: Readout.END}


def mirror_uhat(model: Transformer) -> Transformer:
    """Needs a readout at a marker, since `last` has no mirror image."""
    layers = tuple(
        replace(
            layer,
            heads=tuple(
                replace(h, side=h.side.mirrored, mask=h.mask.mirrored) for h in layer.heads
            ),
        )
        for layer in model.layers
    )
    return model.changed(readout=_MARKERS[model.readout], layers=layers)


def mirror_dfa(automaton: Automaton) -> Automaton:
    """A state is the set of states from which the word read so far, reversed, is accepted."""
    by_symbol = np.array(automaton.next).T
    accepting = np.array([state in automaton.accepting for state in range(len(automaton.next))])
    sets, table = explore(accepting, lambda rows: rows[:, by_symbol])
    return Automaton.from_lists(
        automaton.alphabet, table.tolist(), sets[:, automaton.start].tolist()
    )
