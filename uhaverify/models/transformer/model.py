"""Transformers at finite precision, and their plain evaluator."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np

from uhaverify.errors import InputError, LimitError, NotANumber, Place
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.precision import Fixed, Numbers, Precision
from uhaverify.models.transformer import parts
from uhaverify.models.transformer.attention import NO_PICK, attend_spans
from uhaverify.models.transformer.block import Block
from uhaverify.models.transformer.head import Head
from uhaverify.models.transformer.layer import Layer
from uhaverify.models.transformer.output import Output
from uhaverify.models.transformer.positions import Extend, Positions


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
    """A classifier. `embedding` has a row per symbol, then the marker's (unused under `last`).

    `bos` is a token at position 0 that heads can see. Under `start` it takes the marker's place.
    `context` is the most positions that it can evaluate, `bos` and marker included.
    """

    kind = "uhat"
    part_name = "Transformer"
    not_members: ClassVar[tuple[str, ...]] = (*(f.name for f in fields(Model)), "precision")

    readout: Readout
    precision: Precision
    embedding: Annotated[Numbers, "tokens width"] = field(repr=False)
    bos: Annotated[Numbers | None, "width"] = field(default=None, repr=False, kw_only=True)
    positions: Positions | None = field(default=None, repr=False, kw_only=True)
    context: int | None = field(default=None, kw_only=True)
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
    def longest(self) -> int | None:
        rows = (
            self.positions.table if self.positions and self.positions.extend is Extend.END else ()
        )
        limits = [limit for limit in (self.context, len(rows)) if limit]
        return min(limits) - len(self.evaluated(0)) if limits else None

    def fault(self) -> tuple[str, str] | None:
        if self.longest is not None and self.longest < 1:
            return "context" if self.context else "positions", "there is no room for a symbol"
        return None

    @property
    def heads(self) -> list[Head]:
        return [head for layer in self.layers for head in layer.heads]

    @property
    def attention(self) -> list[tuple[Side | Pooling, Mask]]:
        """The side and mask of each head."""
        return [(head.side, head.mask) for head in self.heads]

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
        """Whether it has hard attention over the symbols alone, with no positional encoding."""
        return not self.parts_beyond(parts.POSITIONWISE)

    @property
    def is_plain(self) -> bool:
        """Whether it has fixed precision, and none of the optional parts."""
        return isinstance(self.precision, Fixed) and not self.parts_beyond(parts.PLAIN)

    @property
    def is_leftmost(self) -> bool:
        return set(self.attention) <= {(Side.LEFTMOST, Mask.BEFORE)} and self.has_formula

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
        """The vectors of tokens (symbols, marker, `bos`) that have so many positions `before`."""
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
        """The logit at the readout position, for words of one length that have that position."""
        position = self.readout.position(len(words[0]))
        assert position is not None
        return self.logit(self.final(words, position))

    def final(self, words: Sequence[Word], position: int) -> Numbers:
        """The last layer's output at one position, which is all that this layer computes."""
        row = self.evaluated(len(words[0])).index(position)
        for stage in self.stages(words, slice(row, row + 1)):
            x = stage.x
        return x[:, 0 if self.layers else row]

    def stages(self, words: Sequence[Word], last_rows: slice = slice(None)) -> Iterator[Stage]:
        """The embedding, then each layer's output, on words of one length.

        The last layer's has only the `last_rows`.
        """
        self.check_parts(parts.EVALUATED, "the evaluator")
        length, precision = len(words[0]), self.precision
        if self.longest is not None and length > self.longest:
            cause = f"the word has {length:,} symbols, but the context ends at {self.longest:,}"
            raise InputError(cause, Place(self.name))
        positions = self.evaluated(length)
        index = {symbol: row for row, symbol in enumerate(self.alphabet)}
        marker, before = len(self.alphabet), np.arange(len(positions))
        first = marker + (self.bos is not None)
        padded = np.array([[first, *(index[s] for s in word), marker] for word in words])
        x = self.embedded(padded[:, positions.start : positions.stop], before)
        yield Stage(x)
        spans = {mask: self.spans(mask, length) for mask in {head.mask for head in self.heads}}
        for depth, layer in enumerate(self.layers, 1):
            rows = last_rows if depth == len(self.layers) else slice(None)
            read, picks, fetched = layer.attended(precision, x), [], []
            for head in layer.heads:
                queries = head.turned(
                    precision, head.queries(precision, read[:, rows]), before[rows]
                )
                keys = head.turned(precision, head.keys(precision, read), before)
                values, seen = head.values(precision, read), spans[head.mask][:, rows]
                picked, added = attend_spans(precision, head, queries, keys, values, seen)
                picks.append(np.where(picked == NO_PICK, NO_PICK, picked + positions.start))
                fetched.append(added)
            x = layer.finish(precision, x[:, rows], fetched)
            yield Stage(x, tuple(picks), tuple(fetched))

    def spans(self, mask: Mask, length: int) -> Numbers:
        """For each row, the first row that it sees, and the one after the last."""
        positions = self.evaluated(length)
        seen = [self.visible(mask, i, length) for i in positions]
        spans = np.array([[x.start for x in seen], [x.stop for x in seen]], int)
        return np.asarray(spans - positions.start)
