"""A transformer as a circuit, from its weights, with the arithmetic done ahead in tables."""

from uhaverify.encode.machine.attention import attend
from uhaverify.models.base import Model
from uhaverify.models.discrete import discretise
from uhaverify.models.discrete.describe import Logic, describe
from uhaverify.models.transformer import Transformer
from uhaverify.queries.circuit import TRUE, Circuit


def transformer_accepts(circuit: Circuit, symbols: dict[str, int], model: Model) -> int:
    assert isinstance(model, Transformer)
    logic = Logic[int](
        true=TRUE,
        letters=[*(symbols[name] for name in model.alphabet), circuit.marker],
        negate=lambda literal: literal ^ 1,
        conj=circuit.conj,
        any_of=circuit.any_of,
        attend=lambda side, mask, levels, values: attend(
            circuit, side, mask, levels, [value for value, _ in values]
        ),
    )
    return describe(discretise(model), logic)
