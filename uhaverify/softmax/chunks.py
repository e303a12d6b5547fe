"""The unit of work: some positions that continue each of many prefixes."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from uhaverify.models.attention import Mask
from uhaverify.models.base import Readout
from uhaverify.models.precision import Doubles, Numbers
from uhaverify.models.transformer import Predictor, Transformer

Truths = NDArray[np.bool_]


class Chunk(NamedTuple):
    """`tokens[prefix, node]` stands at `positions[node]`, counted from the first evaluated one.

    `sees(mask)` says whether the nodes see the prefix, and which node sees which (as [query, key]).
    Logits are wanted at the nodes `asked`. The fast evaluator also takes counts, for how often a
    node sees each of the first `seen` nodes.
    """

    tokens: Numbers
    positions: Numbers
    sees: Callable[[Mask], tuple[bool, Numbers]]
    asked: slice
    seen: int | None = None

    @property
    def is_uniform(self) -> bool:
        """Whether several prefixes get the same tokens, and so the same first activations."""
        return len(self.tokens) > 1 and bool((self.tokens == self.tokens[0]).all())


class Extension(NamedTuple):
    """`memory[prefix, :, node]` is what later positions need of a node: its keys and values.

    Any float32 kernel gives logits within `error` of `logits[prefix, node, token]`. The error is
    None if the logits are those of the stated arithmetic, and nothing is known of other kernels.
    """

    memory: Numbers
    logits: Numbers
    error: Doubles | None


class Evaluator(Protocol):
    model: Transformer

    def extend(self, memory: Numbers | None, chunk: Chunk) -> Extension:
        """`memory` is that of the prefixes' positions, in order, if they have any."""


class Tree(NamedTuple):
    """Continuations that share their beginnings. Node k adds `symbols[prefix, k]`, `depths[k]`
    symbols after the prefix, and `above[k]` marks the nodes on the way to it."""

    symbols: Numbers
    depths: Numbers
    above: Truths


def chain(symbols: Numbers) -> Tree:
    count = symbols.shape[1]
    return Tree(symbols, np.arange(1, count + 1), np.tri(count, k=-1, dtype=bool))


def reads_in_order(model: Transformer) -> bool:
    """Whether a prefix settles what the readout sees of it, so that words can share the work.

    The last layer matters only at the readout, so it may have any mask.
    """
    if model.readout is Readout.START:
        return len(model.layers) <= 1
    return not any(head.mask.sees_after for layer in model.layers[:-1] for head in layer.heads)


def has_root(model: Transformer) -> bool:
    """Whether `bos` is a node of its own. Under `start` it is the marker."""
    return model.bos is not None and model.readout is not Readout.START


def rejects_unread(model: Transformer, length: int) -> bool:
    """Whether there is no position to read, as for the empty word and a classifier under `last`."""
    reads_root = has_root(model) and isinstance(model, Predictor)
    return model.readout.position(length) is None and not reads_root


def readout_token(model: Transformer) -> int:
    """The row of the embedding at which a model with a marker is read."""
    return len(model.alphabet) + (model.readout is Readout.START and model.bos is not None)


def sees_symbols(model: Transformer, mask: Mask) -> bool:
    """Whether the readout position sees the others, for a model that `reads_in_order`."""
    return mask.sees_after if model.readout is Readout.START else mask.sees_before


def tree_chunk(model: Transformer, tree: Tree, length: int) -> Chunk:
    """The tree's nodes after prefixes of this length, then a marker after each if there is one."""
    tokens, count = tree.symbols, len(tree.depths)
    positions, above = length + tree.depths - (0 not in model.evaluated(0)), tree.above
    if model.readout is not Readout.LAST:
        tokens = np.concatenate([tokens, np.full_like(tokens, readout_token(model))], axis=1)
        positions = np.r_[positions, (positions + 1) * (model.readout is Readout.END)]
        above = np.zeros((2 * count, 2 * count), bool)
        above[:count, :count], above[count:, :count] = (
            tree.above,
            tree.above | np.eye(count, dtype=bool),
        )

    def sees(mask: Mask) -> tuple[bool, Truths]:
        others = sees_symbols(model, mask)
        return others, above & others | np.eye(len(above), dtype=bool) & mask.sees_self

    return Chunk(tokens, positions, sees, slice(len(positions) - count, None))


def word_chunk(model: Transformer, words: Numbers) -> Chunk:
    """Whole words of one length, under any masks. The readout position must exist."""
    length, marker = words.shape[1], len(model.alphabet)
    rows = model.evaluated(length)
    padded = np.pad(words, [(0, 0), (1, 1)], constant_values=marker)
    padded[:, 0] += model.bos is not None
    j, read = np.arange(len(rows)), (model.readout.position(length) or 0) - rows.start

    def sees(mask: Mask) -> tuple[bool, Truths]:
        starts, stops = model.spans(mask, length)[..., None]
        return False, (starts <= j) & (j < stops)

    return Chunk(padded[:, rows.start : rows.stop], j, sees, slice(read, read + 1))
