"""The mistakes of a next-token model, from a classifier for each set of legal tokens."""

from collections import defaultdict
from dataclasses import dataclass, field, fields

import numpy as np

from uhaverify.encode.machine.automaton import state_register
from uhaverify.encode.machine.transformer import transformer_values
from uhaverify.errors import NotANumber
from uhaverify.models.base import Model, Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.prediction import Allow, Mistakes, Tokens
from uhaverify.models.transformer import Transformer
from uhaverify.queries.circuit import FALSE, FORWARD, TRUE, Circuit


@dataclass(frozen=True, eq=False)
class _Wrong(Transformer):
    """Accepts the words after which the logits would be wrong if these tokens were `legal`."""

    not_members = (*Transformer.not_members, "allow", "legal")

    allow: Allow
    legal: Tokens = field(repr=False)

    @classmethod
    def part_name(cls) -> str:
        return Transformer.part_name()

    @property
    def is_plain(self) -> bool:
        """Its output is no weighted sum, so it cannot be tabulated by coordinates."""
        return False

    def logit(self, x: Numbers) -> Numbers:
        logits = self.precision.real(self.output.of(self.precision, x))
        wrong = self.allow.is_wrong(logits, self.legal)
        return np.where(np.isnan(logits).any(axis=-1), np.nan, wrong)


def mistake_values(
    circuit: Circuit, symbols: dict[str, int], model: Model
) -> tuple[int, int, Readout]:
    """The literals for a mistake and for having no answer, to be read after the prefix."""
    assert isinstance(model, Mistakes)
    weights = {f.name: getattr(model.predictor, f.name) for f in fields(Transformer)}
    states = defaultdict(list)
    for state in sorted(model.live):
        states[model.legal[state].tobytes()].append(state)
    is_among = state_register(circuit, symbols, model.language)
    ways = []
    for alike in states.values():
        wrong = _Wrong(**weights, allow=model.allow, legal=model.legal[alike[0]])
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
