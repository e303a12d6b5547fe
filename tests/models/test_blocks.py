"""A block's fields give its format, and nothing ignores a part that it does not know."""

from dataclasses import dataclass, replace
from random import Random
from typing import Annotated

import pytest

import uhaverify
from uhaverify.encode.machine import machine
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.errors import LimitError
from uhaverify.formats.weights.exported import split
from uhaverify.generators.models import random_trained, random_transformer
from uhaverify.lowering.transducers import transducers
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Float, Numbers
from uhaverify.models.transformer import Head


@dataclass(frozen=True, eq=False)
class SlopedHead(Head):
    slope: Annotated[Numbers | None, ""] = None


def sloped():
    model = random_transformer(Random(0), ("a", "b"), 2, 1)
    (layer,) = model.layers
    head = SlopedHead(**vars(layer.heads[0]), slope=model.output.bias)
    return model.changed(layers=(replace(layer, heads=(head,)),))


def test_a_new_field_is_written_and_is_not_plain():
    model = sloped()
    assert "layers.0.heads.0.slope" in split(model)[1]
    assert not (model.is_plain or model.is_as_in_paper or model.has_formula or model.is_leftmost)


@pytest.mark.parametrize(
    "reader",
    [
        lambda model: model.accepts("ab"),
        lambda model: machine(Comparison(Relation.EMPTY, (model,))),
        lambda model: unrolled(Comparison(Relation.EMPTY, (model,)), 2),
        transducers,
        uhaverify.margin,
        lambda model: uhaverify.translate(model, "ltl"),
    ],
)
def test_every_reader_refuses_a_part_that_it_does_not_know(reader):
    with pytest.raises(LimitError, match="SlopedHead"):
        reader(sloped())


def test_tensor_names_are_the_paths_of_the_fields():
    model, names = random_trained(Random(0), ("a", "b"), 2, 2, Float("float32"), heads=2), set()
    model.with_weights(lambda name, _: names.add(name))
    assert names == split(model)[1].keys() - {"marker"}
