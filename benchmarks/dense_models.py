"""Seeded dense 8-bit transformers with non-trivial languages, and copies of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count, islice, product
from random import Random
from typing import NamedTuple

import numpy as np

from cases import CANDIDATES, is_balanced, letters
from uhaverify.generators.models import random_transformer
from uhaverify.models.attention import Side
from uhaverify.models.transformer import FeedForward, Layer, Transformer


class Shape(NamedTuple):
    symbols: int
    width: int
    layers: int
    heads: int = 1
    side: Side = Side.LEFTMOST

    def __str__(self) -> str:
        return f"s{self.symbols}-w{self.width}-l{self.layers}-h{self.heads}-{self.side}"


def _balanced_models(shape: Shape) -> Iterator[Transformer]:
    alphabet, _ = letters(shape.symbols)
    for attempt in count():
        rng = Random(f"{shape} {attempt}")
        sizes = shape.width, shape.layers, shape.heads
        if is_balanced(model := random_transformer(rng, alphabet, *sizes, sides=[shape.side])):
            yield model


@cache
def dense_model(shape: Shape) -> Transformer:
    """The richest of a few, since even a balanced language often has only a handful of states."""
    return max(islice(_balanced_models(shape), CANDIDATES), key=_states_seen)


def _states_seen(model: Transformer) -> int:
    """How many of some random prefixes a few suffixes tell apart."""
    rng = Random(0)
    prefixes, suffixes = (
        [tuple(rng.choices(model.alphabet, k=length)) for _ in range(48)] for length in (5, 3)
    )
    answers = model.accepts_each([u + v for u in prefixes for v in suffixes[:12]])
    return len(np.unique(np.reshape(answers, (len(prefixes), -1)), axis=0))


@cache
def model_by_ties(shape: Shape, separable: bool, max_len: int) -> Transformer:
    """The first on which brute force finds that the tie rule matters, or that it does not."""
    return next(m for m in _balanced_models(shape) if _ties_matter(m, max_len) == separable)


def _ties_matter(model: Transformer, max_len: int) -> bool:
    left, right = map(model.with_side, Side)
    batches = (list(product(model.alphabet, repeat=length)) for length in range(max_len + 1))
    return any(left.accepts_each(words) != right.accepts_each(words) for words in batches)


def shuffled(model: Transformer) -> Transformer:
    """The same function, with the residual, key and hidden coordinates each in another order."""
    permutation = np.random.default_rng(0).permutation
    stream = permutation(model.dim)

    def shuffled_layer(layer: Layer) -> Layer:
        heads = []
        for head in layer.heads:
            keys = np.ix_(permutation(len(head.key)), stream)
            value = head.value[np.ix_(stream, stream)]
            heads.append(replace(head, query=head.query[keys], key=head.key[keys], value=value))
        if ffn := layer.ffn:
            hidden = permutation(len(ffn.b1))
            w1, w2 = ffn.w1[np.ix_(hidden, stream)], ffn.w2[np.ix_(stream, hidden)]
            ffn = FeedForward(w1, ffn.b1[hidden], w2, ffn.b2[stream])
        return Layer(tuple(heads), ffn)

    layers = tuple(map(shuffled_layer, model.layers))
    embedding, weight = model.embedding[:, stream], model.output.weight[stream]
    return model.changed(
        embedding=embedding, layers=layers, output=replace(model.output, weight=weight)
    )


def one_weight_changed(model: Transformer) -> Transformer:
    """One value weight of the first head, raised by the smallest step."""
    layer, *later = model.layers
    head, *others = layer.heads
    value = head.value.copy()
    value[0, 0] += 1
    return model.changed(
        layers=(replace(layer, heads=(replace(head, value=value), *others)), *later)
    )
