"""Small questions about softmax models, and their answers by the plain evaluators."""

from dataclasses import replace
from itertools import product
from random import Random

import numpy as np

from uhaverify import load
from uhaverify.generators.models import GPT2_PARTS, LLAMA_PARTS, random_predictor, random_trained
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Float
from uhaverify.models.prediction import Allow, Mistakes
from uhaverify.models.transformer import Head, Layer, Output, Transformer
from uhaverify.translations.translation import minimal_dfa

AB, FLOAT32, LONGEST = ("a", "b"), Float("float32"), 8
ASSUMPTIONS = (None, "(a|bb)*", None, "a*ba*b?", ".*ab")


def dfa(pattern):
    return minimal_dfa(load(f"re:{pattern}", AB))


def words_of(length):
    return list(product(AB, repeat=length))


def classifier_question(seed):
    """Its bias leaves a few words of up to `LONGEST` symbols accepted, or none."""
    rng = Random(seed)
    model = random_trained(
        rng, AB, 4, 1 + seed % 2, FLOAT32, heads=2, readout=list(Readout)[seed % 3],
        sides=(Pooling.SOFT, Side.LEFTMOST) if seed % 7 == 6 else (Pooling.SOFT,),
        masks=tuple(Mask) if seed % 4 < 2 else (Mask.BEFORE, Mask.UP_TO),
        parts=rng.choice((GPT2_PARTS, LLAMA_PARTS, ("norm", "positions"))),
    )  # fmt: skip
    outputs = np.sort(np.concatenate([model.outputs(words_of(n)) for n in range(1, LONGEST + 1)]))
    bias = np.asarray(model.output.bias - outputs[-rng.choice((1, 3, 20))], "f")
    model = replace(model, output=replace(model.output, bias=bias))
    assumed = ASSUMPTIONS[seed % 5]
    return Comparison(Relation.EMPTY, (model,), assumed and dfa(assumed), rng.choice((0, 0, 3, 6)))


def predictor_question(seed):
    rng, language = Random(seed), dfa("(a|ba)*")
    model = random_predictor(rng, AB, 4, 1 + seed % 2, FLOAT32, specials=("<eos>",))
    live = frozenset(range(len(language.next))) - (language.absorbing() - language.accepting)
    allow = Allow.named(("top", "top", "positive", "p>0.05")[seed % 4])
    assumed, mistakes = ASSUMPTIONS[seed % 5], Mistakes(AB, model, language, live, allow)
    return Comparison(Relation.EMPTY, (mistakes,), assumed and dfa(assumed), seed % 3 * 2)


def questions():
    yield from map(classifier_question, range(20))
    yield from map(predictor_question, range(8))


def first_failing_length(comparison):
    """Or the one after `LONGEST`."""
    failing = (n for n in range(LONGEST + 1) if any(comparison.refuted_by(words_of(n))))
    return next(failing, LONGEST + 1)


def diluting(first_failure):
    """Accepts when a large enough share of the symbols is b. From that length, one b is too few."""
    zero, embedding = np.zeros((1, 1), "f"), np.array([[0], [1], [0]], "f")
    head = Head(Pooling.SOFT, Mask.BEFORE, zero, zero, zero + 1)
    output = Output.plain(np.ones(1, "f"), -1 / (first_failure - 0.5))
    return Transformer(AB, Readout.END, FLOAT32, embedding, (Layer((head,)),), output)
