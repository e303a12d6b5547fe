"""Transformers at finite precision, and their plain evaluator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from uhaverify.errors import LimitError, NotANumber
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.precision import Fixed, Numbers, Precision
from uhaverify.models.transformer import parts
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.head import Head
from uhaverify.models.transformer.layer import Layer
from uhaverify.models.transformer.output import Output
from uhaverify.models.transformer.positions import Positions

NO_PICK = -1


class Stage(NamedTuple):
    """The embedding or one layer's output, for words of one length.

    `x[word, row]` is an activation, `picks[head][word, row]` a position or `NO_PICK`, and
    `fetched[head][word, row]` what the head adds. Rows follow `Transformer.evaluated`.
    """

    x: Numbers
    picks: tuple[Numbers, ...] = ()
    fetched: tuple[Numbers, ...] = ()


@dataclass(frozen=True, eq=False)
class Transformer(Model, Block):
    """`embedding` has a row for each symbol, then one for the marker (unused under `last`).

    `bos` is a token at position 0 that heads can see. Under `start` it takes the marker's place.
    """

    kind = "uhat"
    not_members = ("alphabet", "readout", "precision", "inferred", "source")

    readout: Readout
    precision: Precision
    embedding: Annotated[Numbers, "tokens width"] = field(repr=False)
    bos: Annotated[Numbers | None, "width"] = field(default=None, repr=False, kw_only=True)
    positions: Positions | None = field(default=None, repr=False, kw_only=True)
    layers: tuple[Layer, ...] = field(repr=False)
    output: Output = field(repr=False)

    @cached_property
    def parts(self) -> frozenset[str]:
        return frozenset(self.optional_parts())

    def parts_beyond(self, known: frozenset[str]) -> list[str]:
        """The optional parts in use that are not in this set of `parts.py`."""
        return sorted(
            part
            for part in self.parts
            if known.isdisjoint((part, part.partition("=")[0], part.partition(".")[0]))
        )

    def check_parts(self, known: frozenset[str], reader: str) -> None:
        """Raises `LimitError` rather than let `reader` ignore a part that it does not know."""
        for part in self.parts_beyond(known):
            raise LimitError(f"{reader} does not cover a model with {part}")

    @property
    def dim(self) -> int:
        return int(self.embedding.shape[1])

    @property
    def heads(self) -> list[Head]:
        return [head for layer in self.layers for head in layer.heads]

    @property
    def weights(self) -> int:
        blocks = (layer.ffn.w1.size + layer.ffn.w2.size for layer in self.layers if layer.ffn)
        heads = (head.query.size + head.key.size + head.value.size for head in self.heads)
        return self.embedding.size + sum(blocks) + sum(heads)

    @property
    def arithmetic(self) -> str:
        return str(self.precision)

    @property
    def pools(self) -> bool:
        return any(isinstance(head.side, Pooling) for head in self.heads)

    @property
    def breaks_ties(self) -> bool:
        return any(isinstance(head.side, Side) for head in self.heads)

    @property
    def has_formula(self) -> bool:
        """Whether each layer can be named in LTL."""
        return not self.parts_beyond(parts.STAR_FREE)

    @property
    def is_as_in_paper(self) -> bool:
        """Hard attention over the symbols alone, with no positional encoding."""
        return not self.parts_beyond(parts.POSITIONWISE)

    @property
    def is_plain(self) -> bool:
        """Fixed precision, and none of the optional parts."""
        return isinstance(self.precision, Fixed) and not self.parts_beyond(parts.PLAIN)

    @property
    def is_leftmost(self) -> bool:
        leftmost = all(h.side is Side.LEFTMOST and h.mask is Mask.BEFORE for h in self.heads)
        return leftmost and self.has_formula

    @property
    def looks_back(self) -> bool:
        return self.readout is not Readout.START and not any(h.mask.sees_after for h in self.heads)

    def with_side(self, side: Side) -> Self:
        """The same weights with every tie broken to one side."""
        return self.with_sides(h.side if isinstance(h.side, Pooling) else side for h in self.heads)

    def with_sides(self, sides: Iterable[Side | Pooling]) -> Self:
        """The same weights with a side for each of `heads`."""
        each = iter(sides)
        layers = tuple(
            replace(layer, heads=tuple(replace(head, side=next(each)) for head in layer.heads))
            for layer in self.layers
        )
        return self.changed(layers=layers)

    def evaluated(self, length: int) -> range:
        """The positions that have an activation."""
        positions = self.readout.positions(length)
        return positions if self.bos is None else range(positions.stop)

    def visible(self, mask: Mask, i: int, length: int) -> range:
        seen = mask.visible(i, length)
        return range(seen.stop) if self.bos is not None and i and mask.sees_before else seen

    def embedded(self, tokens: Numbers, before: Numbers) -> Numbers:
        """Tokens are the symbols, the marker and `bos`. So many positions come `before` each."""
        rows = self.embedding if self.bos is None else np.vstack([self.embedding, self.bos])
        if self.positions is None:
            return np.asarray(rows[tokens])
        return self.precision.total(
            rows[tokens], [self.positions.table[self.positions.row(before)]]
        )

    def logit(self, x: Numbers) -> Numbers:
        """The output for each activation in x. A positive one accepts."""
        return self.output.of(self.precision, x)[..., 0]

    def accepts(self, word: Sequence[str]) -> bool:
        return self.accepts_each([tuple(word)])[0]

    def accepts_each(self, words: Sequence[Word]) -> list[bool]:
        """Raises `NotANumber` rather than answer for such an output."""
        if self.readout.position(len(words[0])) is None:
            return [False] * len(words)
        outputs = self.outputs(words)
        if (undefined := np.isnan(outputs)).any():
            raise NotANumber(self.name, words[int(undefined.argmax())])
        return list(map(bool, outputs > 0))

    def outputs(self, words: Sequence[Word]) -> Numbers:
        """At the readout position, which words of this one length must have."""
        position = self.readout.position(len(words[0]))
        assert position is not None
        for stage in self.stages(words):
            x = stage.x[:, self.evaluated(len(words[0])).index(position)]
        return self.logit(x)

    def stages(self, words: Sequence[Word]) -> Iterator[Stage]:
        """The embedding, then each layer's output, on words of one length."""
        self.check_parts(parts.FINITE_STATE, "the evaluator")
        length = len(words[0])
        positions = self.evaluated(length)
        index = {symbol: row for row, symbol in enumerate(self.alphabet)}
        marker = len(self.alphabet)
        first = marker + (self.bos is not None)
        padded = np.array([[first, *(index[s] for s in word), marker] for word in words])
        x = self.embedded(padded[:, positions.start : positions.stop], np.arange(len(positions)))
        yield Stage(x)
        for layer in self.layers:
            read = layer.attended(self.precision, x)
            results = [self._attention(head, read, length) for head in layer.heads]
            picks, fetched = (tuple(result[k] for result in results) for k in (0, 1))
            x = layer.finish(self.precision, x, fetched)
            yield Stage(x, picks, fetched)

    def _attention(self, head: Head, x: Numbers, length: int) -> tuple[Numbers, Numbers]:
        precision, positions, words = self.precision, self.evaluated(length), np.arange(len(x))
        queries, keys = head.queries(precision, x), head.keys(precision, x)
        values = head.values(precision, x)
        picks, fetched = np.full(x.shape[:2], NO_PICK), np.zeros_like(x)
        for row, i in enumerate(positions):
            if not (visible := self.visible(head.mask, i, length)):
                continue
            rows = slice(visible.start - positions.start, visible.stop - positions.start)
            scores = head.scores(precision, queries[:, row, None], keys[:, rows])[:, 0]
            best = scores.max(axis=1, keepdims=True)
            if isinstance(head.side, Pooling):
                terms = head.terms(precision, head.shares(precision, scores, best), values[:, rows])
                sums = np.zeros_like(terms[:, 0])
                for term in terms.swapaxes(0, 1):
                    sums = precision.total(sums, [term])
                fetched[:, row] = head.mean(precision, sums)
                continue
            if head.side is Side.LEFTMOST:  # argmax returns the first of the highest.
                picks[:, row] = visible[0] + scores.argmax(axis=1)
            else:
                picks[:, row] = visible[-1] - scores[:, ::-1].argmax(axis=1)
            picked = values[words, picks[:, row] - positions.start]
            fetched[:, row] = np.where(np.isnan(best), best, picked)
        return picks, fetched
