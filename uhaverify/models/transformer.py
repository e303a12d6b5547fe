"""Hard-attention transformers. Matrices have one row per output; see `precision` for numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np

from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.precision import Fixed, Numbers

NO_PICK = -1


@dataclass(frozen=True, eq=False)
class Head:
    side: Side
    mask: Mask
    query: Numbers
    key: Numbers
    value: Numbers

    def scores(self, precision: Fixed, queries: Numbers, keys: Numbers) -> Numbers:
        """The score of each activation in `queries` (rows) for each in `keys` (columns)."""
        projected = precision.affine(self.query, queries)
        return precision.affine(precision.affine(self.key, keys), projected)


@dataclass(frozen=True, eq=False)
class FeedForward:
    w1: Numbers
    b1: Numbers
    w2: Numbers
    b2: Numbers


@dataclass(frozen=True, eq=False)
class Layer:
    heads: tuple[Head, ...]
    ffn: FeedForward | None = None

    def finish(self, precision: Fixed, x: Numbers, fetched: Iterable[Numbers]) -> Numbers:
        """The next activation, from this one and what each head fetched."""
        y = precision.saturate(sum(fetched, precision.exact(x, len(self.heads))))
        if self.ffn is None:
            return y
        hidden = np.maximum(0, precision.affine(self.ffn.w1, y, self.ffn.b1))
        return precision.saturate(y + precision.affine(self.ffn.w2, hidden, self.ffn.b2))


class Stage(NamedTuple):
    """The embedding or one layer's output, for words of one length.

    `x[word, row]` is an activation and `picks[head][word, row]` a position or `NO_PICK`. Rows
    follow `readout.positions(length)`.
    """

    x: Numbers
    picks: tuple[Numbers, ...] = ()


@dataclass(frozen=True, eq=False)
class Transformer(Model):
    """`embedding` has a row for each symbol, then one for the marker (unused under `last`)."""

    kind = "uhat"

    readout: Readout
    precision: Fixed
    embedding: Numbers = field(repr=False)
    layers: tuple[Layer, ...] = field(repr=False)
    weight: Numbers = field(repr=False)
    bias: int = field(repr=False)

    @property
    def dim(self) -> int:
        return len(self.weight)

    @property
    def heads(self) -> list[Head]:
        return [head for layer in self.layers for head in layer.heads]

    @property
    def weights(self) -> int:
        blocks = (layer.ffn.w1.size + layer.ffn.w2.size for layer in self.layers if layer.ffn)
        heads = (head.query.size + head.key.size + head.value.size for head in self.heads)
        return self.embedding.size + sum(blocks) + sum(heads)

    @property
    def is_leftmost(self) -> bool:
        return all(h.side is Side.LEFTMOST and h.mask is Mask.BEFORE for h in self.heads)

    def with_side(self, side: Side) -> Self:
        """The same weights with every tie broken to one side."""
        return self.with_sides(repeat(side))

    def with_sides(self, sides: Iterable[Side]) -> Self:
        """The same weights with a side for each of `heads`."""
        each = iter(sides)
        layers = tuple(
            replace(layer, heads=tuple(replace(head, side=next(each)) for head in layer.heads))
            for layer in self.layers
        )
        return self.changed(layers=layers)

    def output(self, x: Numbers) -> Numbers:
        """R(weight·x + bias) for each activation in x. A positive one accepts."""
        return self.precision.affine(self.weight[None], x, np.array([self.bias]))[..., 0]

    def accepts(self, word: Sequence[str]) -> bool:
        return self.accepts_each([tuple(word)])[0]

    def accepts_each(self, words: Sequence[Word]) -> list[bool]:
        position = self.readout.position(len(words[0]))
        if position is None:
            return [False] * len(words)
        for stage in self.stages(words):
            x = stage.x[:, self.readout.positions(len(words[0])).index(position)]
        return list(map(bool, self.output(x) > 0))

    def stages(self, words: Sequence[Word]) -> Iterator[Stage]:
        """The embedding, then each layer's output, on words of one length."""
        length = len(words[0])
        positions = self.readout.positions(length)
        index = {symbol: row for row, symbol in enumerate(self.alphabet)}
        marker = len(self.alphabet)
        padded = np.array([[marker, *(index[s] for s in word), marker] for word in words])
        x = self.embedding[padded[:, positions.start : positions.stop]]
        yield Stage(x)
        for layer in self.layers:
            picks = tuple(self._picks(head, x, length) for head in layer.heads)
            fetched = (
                self.fetched(head, x, picked)
                for head, picked in zip(layer.heads, picks, strict=True)
            )
            x = layer.finish(self.precision, x, fetched)
            yield Stage(x, picks)

    def fetched(self, head: Head, x: Numbers, picks: Numbers) -> Numbers:
        """R(value·x_j) at each picked position j, and zeros where there is none."""
        rows = np.maximum(0, picks - self.readout.positions(0).start)
        picked = np.take_along_axis(x, rows[..., None], axis=1)
        return self.precision.affine(head.value, picked * (picks != NO_PICK)[..., None])

    def _picks(self, head: Head, x: Numbers, length: int) -> Numbers:
        positions = self.readout.positions(length)
        queries = self.precision.affine(head.query, x)
        keys = self.precision.affine(head.key, x)
        picks = np.full(x.shape[:2], NO_PICK)
        for row, i in enumerate(positions):
            if visible := head.mask.visible(i, length):
                rows = slice(visible.start - positions.start, visible.stop - positions.start)
                scores = self.precision.affine(keys[:, rows], queries[:, row, None])[:, 0]
                if head.side is Side.LEFTMOST:  # argmax returns the first of the highest.
                    picks[:, row] = visible[0] + scores.argmax(axis=1)
                else:
                    picks[:, row] = visible[-1] - scores[:, ::-1].argmax(axis=1)
        return picks
