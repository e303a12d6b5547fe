"""The sizes that a user asks for, and a model brought to them."""

from dataclasses import dataclass, replace

import numpy as np

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.models.attention import HeadScheme
from uhaverify.models.precision import MAX_BITS, Fixed, Numbers
from uhaverify.models.transformer import FeedForward, Head, Layer, Output, Transformer

_LEAST = {"layers": 0, "heads": 0, "dim": 1, "key_dim": 1, "hidden": 0, "bits": MAX_BITS, "frac": 0}


@dataclass(frozen=True)
class Sizes:
    """A transformer's sizes, None where free. Those of a layer are the largest in any layer."""

    layers: int | None = None
    heads: int | None = None
    dim: int | None = None
    key_dim: int | None = None
    hidden: int | None = None
    bits: int | None = None
    frac: int | None = None

    @classmethod
    def of(cls, model: Transformer) -> Sizes:
        assert isinstance(model.precision, Fixed)
        return cls(
            len(model.layers),
            max((len(layer.heads) for layer in model.layers), default=0),
            model.dim,
            max((len(head.key) for head in model.heads), default=0),
            max((len(layer.ffn.w1) for layer in model.layers if layer.ffn), default=0),
            model.precision.bits,
            model.precision.frac,
        )

    @property
    def given(self) -> dict[str, int]:
        return {name: size for name, size in vars(self).items() if size is not None}

    @property
    def is_narrow(self) -> bool:
        return bool(self.given.keys() - {"layers"})

    def shape(self, alphabet: tuple[str, ...], scheme: HeadScheme, **free: int) -> Shape:
        """These sizes as a `Shape`, filled in from `free`. Raises `InputError` if impossible."""
        sizes = _LEAST | free | self.given
        return Shape(alphabet, **sizes, mask=scheme.mask, readout=scheme.readout)


def resized(model: Transformer, sizes: Sizes, scheme: HeadScheme) -> Transformer | None:
    """The model padded with zeros and scaled to the given sizes, or None if it is larger.

    Fewer bits saturate sooner, so the caller must check the result.
    """
    own = Sizes.of(model).given
    wanted = own | {"key_dim": max(1, own["key_dim"])} | sizes.given
    if any(wanted[name] < own[name] for name in own if name != "bits"):
        return None
    dim, shift = wanted["dim"], wanted["frac"] - own["frac"]
    extremes = [0]

    def grown(array: Numbers, *shape: int) -> Numbers:
        extremes.append(int(np.maximum(array << shift, ~(array << shift)).max(initial=0)))
        return np.pad(array << shift, [(0, n - m) for n, m in zip(shape, array.shape, strict=True)])

    def head(old: Head) -> Head:
        query, key = (grown(x, wanted["key_dim"], dim) for x in (old.query, old.key))
        return replace(old, query=query, key=key, value=grown(old.value, dim, dim))

    nothing = np.zeros((0, 0), np.int64)
    idle = Head(scheme.sides[0], scheme.mask, nothing, nothing, nothing)

    def layer(old: Layer) -> Layer:
        heads = (*old.heads, *[idle] * ((sizes.heads or 0) - len(old.heads)))
        ffn = old.ffn or FeedForward(nothing, nothing.ravel(), nothing, nothing.ravel())
        hidden = sizes.hidden or len(ffn.w1)
        matrices = grown(ffn.w1, hidden, dim), grown(ffn.b1, hidden), grown(ffn.w2, dim, hidden)
        block = FeedForward(*matrices, grown(ffn.b2, dim)) if hidden else None
        return Layer(tuple(map(head, heads)), block)

    layers = (*model.layers, *[Layer(())] * (wanted["layers"] - own["layers"]))
    result = model.changed(
        embedding=grown(model.embedding, len(model.embedding), dim),
        layers=tuple(map(layer, layers)),
        output=Output.plain(grown(model.output.weight, dim), grown(model.output.bias[None], 1)[0]),
    )
    bits = sizes.bits or max(1 + max(extremes).bit_length(), wanted["frac"])
    if max(extremes).bit_length() >= bits or bits > MAX_BITS:
        return None
    return result.changed(precision=Fixed(bits, wanted["frac"]))
