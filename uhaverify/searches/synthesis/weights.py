"""Weights of a narrow shape, by counterexample-guided SMT, and proofs that there are none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, product

import numpy as np

from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.encode.unrolled.unknowns import Grid, fitting, fitting_tables
from uhaverify.engines.smt import solutions
from uhaverify.errors import LimitError, counted
from uhaverify.languages.targets import FIRST_WORDS, Task, first_words
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.base import Word
from uhaverify.models.transformer import Transformer
from uhaverify.searches.synthesis.results import Attempt
from uhaverify.searches.synthesis.sizes import Sizes

_FIRST_SECONDS = 1.0
_FREE_BITS = 4
_MAX_TABLE_WORDS = 1024
_MAX_BITS_FOR_ANY_HEADS = 2


def small_weights(target: Task, scheme: HeadScheme, sizes: Sizes) -> Iterator[Attempt]:
    """Tries small weights in small parts of the shape, in turns that grow longer."""
    examples = first_words(target)
    bits, frac = sizes.bits or _FREE_BITS + (sizes.frac or 0), sizes.frac or 0
    whole = sizes.shape(target.alphabet, scheme, bits=bits)
    step = 1 << frac if bits - frac >= 2 else 1
    tried: dict[tuple[Shape, Grid, tuple[Side, ...]], float] = {}
    for rank in count():
        for heads, dim, ffn, fine in product(range(rank + 1), range(rank + 1), (0, 1), (0, 1, 2)):
            if 2 * heads + dim + ffn + fine != rank:
                continue
            wanted = {"heads": 1 + heads, "dim": 1 + dim, "hidden": ffn * (1 + dim)}
            wanted["key_dim"] = 1 + dim // 2
            capped = {name: min(n, sizes.given.get(name, n)) for name, n in wanted.items()}
            part = replace(whole, **capped)  # type: ignore[arg-type]
            grid = Grid(min(2 + fine, bits + 1 - step.bit_length()), step)
            for side in scheme.sides:
                tried.setdefault((part, grid, (side,) * (part.layers * part.heads)), _FIRST_SECONDS)
        if not any(tried.values()) and rank > 2 * whole.heads + whole.dim + 4:
            return
        for attempt, seconds in tried.items():
            try:
                found = _fitted(target, *attempt, examples, seconds) if seconds else None
                tried[attempt] = 0
            except LimitError:
                found, tried[attempt] = None, 2 * seconds
            if found:
                yield Attempt(found)
                return


def all_weights(target: Task, scheme: HeadScheme, sizes: Sizes) -> Iterator[Attempt]:
    """A model, or the reason why there is none, if the shape leaves only finitely many."""
    if not sizes.given.keys() >= {"heads", "dim", "key_dim", "hidden", "bits"}:
        return
    examples = first_words(target)
    for frac in range((sizes.bits or 0) + 1) if sizes.frac is None else [sizes.frac]:
        shape = sizes.shape(target.alphabet, scheme, frac=frac)
        for sides in product(scheme.sides, repeat=shape.layers * shape.heads):
            if found := _fitted(target, shape, Grid(shape.bits), sides, examples):
                yield Attempt(found)
                return
    yield Attempt(reason=f"no weights of this shape are right on {_some(examples)}")


def any_tables(target: Task, scheme: HeadScheme, sizes: Sizes) -> Iterator[Attempt]:
    """Yields why there is no model, if none fits even with arbitrary tables for its matrices."""
    if sizes.bits == 1 and any(map(target.label, target.words())):
        yield Attempt(reason="one bit holds no positive number, so every model rejects every word")
    most = 2 * FIRST_WORDS
    while sizes.layers is not None and most <= _MAX_TABLE_WORDS:
        labels = {word: bool(target.label(word)) for word in islice(target.words(), most)}
        # There are no more activations to tell apart than there are positions.
        bits = sum(len(word) + 2 for word in labels).bit_length()
        bits = min(bits, (sizes.bits or bits) * (sizes.dim or bits))
        if sizes.heads is None and bits > _MAX_BITS_FOR_ANY_HEADS:
            return
        query = fitting_tables(scheme, sizes.layers, sizes.heads, bits, labels)
        if next(solutions(query), None) is None:
            reason = f"even with any tables for its matrices, no model is right on {_some(labels)}"
            yield Attempt(reason=reason)
            return
        most *= 2


def _some(words: Sequence[Word] | dict[Word, bool]) -> str:
    return f"{counted(len(words), 'word')} of up to {counted(max(map(len, words)), 'symbol')}"


def _fitted(
    target: Task,
    shape: Shape,
    grid: Grid,
    sides: Sequence[Side],
    examples: list[Word],
    seconds: float | None = None,
) -> Transformer | None:
    while True:
        labels = {word: bool(target.label(word)) for word in examples}
        if not (found := next(solutions(fitting(shape, grid, sides, labels), seconds), None)):
            return None
        weights = grid.step * np.array(found.weights, np.int64)
        model = filled(shape, shape, weights).with_sides(sides)
        if (word := target.mistake(model)) is None:
            return model
        assert word not in examples
        examples.append(word)
