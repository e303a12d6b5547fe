"""The mistakes of a next-token model, from an output for each set of legal tokens."""

from collections import defaultdict
from functools import partial

import numpy as np

from uhaverify.encode.machine.automaton import state_register
from uhaverify.encode.machine.transformer import layer_values, tabulated_values
from uhaverify.errors import LimitError, NotANumber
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
    legal = model.legal[[alike[0] for alike in states.values()]]
    values = _wrong_values(circuit, symbols, model, legal)
    for alike, (*literals, readout) in zip(states.values(), values, strict=True):
        if readout is Readout.LAST:
            literals = [circuit.latch(FORWARD, FALSE, literal) for literal in literals]
        ways.append([circuit.conj(is_among(alike), literal) for literal in literals])
    mistaken, undefined = map(circuit.any_of, zip(*ways, strict=True))
    if _fails_at_once(model):
        mistaken = circuit.disj(mistaken, circuit.once(FORWARD, TRUE) ^ 1)
    return mistaken, undefined, Readout.END


def _wrong_values(
    circuit: Circuit, symbols: dict[str, int], model: Mistakes, legal: Tokens
) -> list[tuple[int, int, Readout]]:
    """For each set of legal tokens, the literals for being wrong and for having no answer."""

    def classifier(sets: Tokens) -> Reduced:
        return Reduced.of(model.predictor, partial(_is_wrong, model, sets))

    try:
        *wrong, undefined = tabulated_values(circuit, symbols, classifier(legal))
    except LimitError as error:
        return [layer_values(circuit, symbols, classifier(one), error) for one in legal]
    return [(literal, undefined, model.predictor.readout) for literal in wrong]


def _fails_at_once(model: Mistakes) -> bool:
    """Whether the empty prefix, which the classifiers reject, is a mistake or has no answer."""
    try:
        return model.accepts(())
    except NotANumber:  # The replay reports it, if the question is about this prefix.
        return True


def _is_wrong(model: Mistakes, legal: Tokens, stored: Numbers) -> Numbers:
    """1 where these logits are wrong, 0 where they are right, and NaN where one is.

    With several sets of legal tokens, there is a column for each.
    """
    logits = model.predictor.precision.real(stored)
    wrong = model.allow.is_wrong_for_each(logits, np.atleast_2d(legal))
    answers = np.where(np.isnan(logits).any(axis=-1, keepdims=True), np.nan, wrong)
    return answers if legal.ndim > 1 else answers[..., 0]
