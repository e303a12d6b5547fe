"""Random models and languages for the tests of the bounds."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np

from uhaverify.generators.models import random_automaton, random_trained
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.precision import Float

AB = ("a", "b")
EVERYTHING = Automaton(AB, 0, frozenset({0}), ((0, 0),))
SHORT = Automaton(AB, 0, frozenset({0, 2, 3}), ((1, 1), (2, 2), (3, 4), (4, 4), (4, 4)))
OPTIONAL = ("biases", "projection", "scale", "norm", "rms", "gate", "bos", "positions", "rotary")
CAUSAL = (Mask.BEFORE, Mask.UP_TO)


def random_model(seed, layers, dim, readout=None, masks=tuple(Mask), sides=None, parts=None):
    """Small weights, so that most sets stay bounded. Only the last layer may look ahead."""
    rng = Random(seed)
    if parts is None:
        parts = [part for part in OPTIONAL if rng.random() < 0.6]
        if layers > 1 and "gate" in parts:  # Without a norm, an overflow cannot be ruled out.
            parts.append("norm")
        parts.append(rng.choice(("relu", "gelu", "gelu_tanh", "silu")))
    sides = sides or (Pooling.SOFT,) * 9 + (Pooling.AVERAGE, *Side)
    readout = readout or rng.choice([x for x in Readout if layers == 1 or x is not Readout.START])
    pool = np.random.default_rng(seed).normal(size=999) * rng.choice((0.7, 1.5)) / dim**0.5
    model = random_trained(
        rng, AB, dim, layers, Float("float32"), heads=rng.choice((1, 2)), sides=sides,
        masks=CAUSAL, readout=readout, parts=parts, pool=pool, context=rng.choice((None, 14)),
    )  # fmt: skip
    *lower, last = model.layers
    last = replace(last, heads=tuple(replace(x, mask=rng.choice(masks)) for x in last.heads))
    return model.changed(layers=(*lower, last), embedding=model.embedding * np.float32(3))


def with_values_times(model, factor):
    layers = (
        replace(x, heads=tuple(replace(h, value=h.value * np.float32(factor)) for h in x.heads))
        for x in model.layers
    )
    return model.changed(layers=tuple(layers))


def random_language(seed):
    rng = Random(seed)
    language = random_automaton(rng, AB, rng.randint(2, 4), rng.random() < 0.2)
    if len(words_of(language, 5)) + len(words_of(language, 6)) < 4:
        return rng.choice((EVERYTHING, EVERYTHING, SHORT))
    return language


def words_of(language, length):
    return [word for word in product(AB, repeat=length) if language.accepts(word)]
