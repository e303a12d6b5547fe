"""The sizes of a transformer, and a model of those sizes whose weights are still to be chosen."""

import itertools
from dataclasses import dataclass, fields
from math import prod

import numpy as np

from uhaverify.errors import InputError
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import MAX_BITS, Fixed, Numbers
from uhaverify.models.transformer import FeedForward, Head, Layer, Output, Transformer

MAX_LAYERS = 256
MAX_HEADS = 256
MAX_WIDTH = 4096
MAX_WEIGHTS = 10_000_000


@dataclass(frozen=True)
class Shape:
    """A transformer's sizes, alike in each layer. With `hidden` 0 it has no feed-forward block."""

    alphabet: tuple[str, ...]
    layers: int
    heads: int
    dim: int
    key_dim: int
    hidden: int
    bits: int
    frac: int
    mask: Mask
    readout: Readout

    def __post_init__(self) -> None:
        if not self.alphabet or len(set(self.alphabet)) < len(self.alphabet):
            raise InputError("the alphabet needs at least one symbol, and none twice")
        for name, least, most in (
            ("layers", 0, MAX_LAYERS),
            ("heads", 0, MAX_HEADS),
            ("dim", 1, MAX_WIDTH),
            ("key_dim", 1, MAX_WIDTH),
            ("hidden", 0, MAX_WIDTH),
            ("bits", 1, MAX_BITS),
            ("frac", 0, self.bits),
        ):
            if not least <= (size := getattr(self, name)) <= most:
                raise InputError(f"{name} must be from {least} to {most}, not {size}")
        if self.weights > MAX_WEIGHTS:
            raise InputError(
                f"this shape has {self.weights:,} weights, and the limit is {MAX_WEIGHTS:,}"
            )

    def __str__(self) -> str:
        return ", ".join(f"{field.name} {getattr(self, field.name)}" for field in fields(self)[1:])

    @property
    def precision(self) -> Fixed:
        return Fixed(self.bits, self.frac)

    @property
    def weights(self) -> int:
        return sum(map(prod, self.arrays().values()))

    def arrays(self) -> dict[str, tuple[int, ...]]:
        """The name and the sizes of each array of weights."""
        dim, hidden = self.dim, self.hidden
        arrays: dict[str, tuple[int, ...]] = {"embedding": (len(self.alphabet), dim)}
        if self.readout is not Readout.LAST:
            arrays["marker"] = (dim,)
        head = {"query": (self.key_dim, dim), "key": (self.key_dim, dim), "value": (dim, dim)}
        ffn = {"w1": (hidden, dim), "b1": (hidden,), "w2": (dim, hidden), "b2": (dim,)}
        for layer, heads in _parts(self).items():
            arrays |= {f"{name}.{part}": sizes for name in heads for part, sizes in head.items()}
            if self.hidden:
                arrays |= {f"{layer}.{part}": sizes for part, sizes in ffn.items()}
        return arrays | {"output.weight": (dim,), "output.bias": ()}

    def weight_names(self) -> list[str]:
        """A name for each weight, in the order in which `filled` takes them."""
        return [
            ".".join([name, *map(str, index)])
            for name, sizes in self.arrays().items()
            for index in itertools.product(*map(range, sizes))
        ]


def filled(shape: Shape, part: Shape, weights: Numbers) -> Transformer:
    """The leftmost model of `shape` with these weights for a `part` of it, and zeros elsewhere.

    Zeros add nothing to the residual stream, so it answers as the part does on the part's symbols.
    """
    arrays = {name: np.zeros(sizes, np.int64) for name, sizes in shape.arrays().items()}
    for name, sizes in part.arrays().items():
        taken, weights = np.split(weights, [prod(sizes)])
        arrays[name][tuple(map(slice, sizes))] = taken.reshape(sizes)

    def head(name: str) -> Head:
        query, key, value = (arrays[f"{name}.{matrix}"] for matrix in ("query", "key", "value"))
        return Head(Side.LEFTMOST, shape.mask, query, key, value)

    def ffn(name: str) -> FeedForward:
        w1, b1, w2, b2 = (arrays[f"{name}.{part}"] for part in ("w1", "b1", "w2", "b2"))
        return FeedForward(w1, b1, w2, b2)

    layers = tuple(
        Layer(tuple(map(head, heads)), ffn(layer) if shape.hidden else None)
        for layer, heads in _parts(shape).items()
    )
    embedding = np.vstack([arrays["embedding"], arrays.get("marker", [0] * shape.dim)])
    output = Output(arrays["output.weight"], arrays["output.bias"])
    return Transformer(shape.alphabet, shape.readout, shape.precision, embedding, layers, output)


def _parts(shape: Shape) -> dict[str, list[str]]:
    """The name of each layer, with the names of its heads."""
    return {
        f"layer{layer}": [f"layer{layer}.head{head}" for head in range(1, shape.heads + 1)]
        for layer in range(1, shape.layers + 1)
    }
