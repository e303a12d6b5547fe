"""The mistakes of a next-token model, from a classifier for each set of legal tokens."""

from collections import defaultdict
from functools import partial

import numpy as np

from uhaverify.encode.machine.automaton import state_register
from uhaverify.encode.machine.transformer import transformer_values
from uhaverify.errors import NotANumber
from uhaverify.models.base import Model, Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.prediction import Mistakes, Reduced, Tokens
from uhaverify.queries.circuit import FALSE, FORWARD, TRUE, Circuit


def mistake_values(
    circuit: Circuit, symbols: dict[str, int], model: Model
) -> tuple[int, int, Readout]:
    """The literals for a mistake and for having no answer, to be read after the prefix."""
    assert isinstance(model, Mistakes)
    states = defaultdict(list)
    for state in sorted(model.live):
        states[model.legal[state].tobytes()].append(state)
    is_among = state_register(circuit, symbols, model.language)
    ways = []
    for alike in states.values():
        wrong = Reduced.of(model.predictor, partial(_is_wrong, model, model.legal[alike[0]]))
        *literals, readout = transformer_values(circuit, symbols, wrong)
        if readout is Readout.LAST:
            literals = [circuit.latch(FORWARD, FALSE, literal) for literal in literals]
        ways.append([circuit.conj(is_among(alike), literal) for literal in literals])
    mistaken, undefined = map(circuit.any_of, zip(*ways, strict=True))
    if _fails_at_once(model):
        mistaken = circuit.disj(mistaken, circuit.once(FORWARD, TRUE) ^ 1)
    return mistaken, undefined, Readout.END


def _fails_at_once(model: Mistakes) -> bool:
    """Whether the empty prefix, which the classifiers reject, is a mistake or has no answer."""
    try:
        return model.accepts(())
    except NotANumber:  # The replay reports it, if the question is about this prefix.
        return True


def _is_wrong(model: Mistakes, legal: Tokens, stored: Numbers) -> Numbers:
    """1 where these logits are wrong, 0 where they are right, and NaN where one is."""
    logits = model.predictor.precision.real(stored)
    return np.where(np.isnan(logits).any(axis=-1), np.nan, model.allow.is_wrong(logits, legal))
