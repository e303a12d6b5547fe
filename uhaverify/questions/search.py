"""Is there a transformer of a given shape whose language depends on how ties are broken?"""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from uhaverify.encode.unrolled import unrolled
from uhaverify.encode.unrolled.separation import Grid, separation
from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.engines.smt import solutions
from uhaverify.errors import InputError, InternalError, LimitError
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout, Word
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.transformer import Transformer
from uhaverify.processes import DEFAULT_TIMEOUT, supervised
from uhaverify.queries.smt import SmtQuery, Solution
from uhaverify.questions.search_limits import completeness, why_inseparable

__all__ = ["SearchResult", "Shape", "search", "search_query"]

_SHORT_WORD = 3
"""Room for two positions that tie and one that reads them."""

_COARSE_BITS = 2


@dataclass(frozen=True)
class SearchResult:
    """Either a leftmost `model` that its rightmost twin contradicts on `counterexample` (refuted),
    or none at any length (proved), or none on words of up to `bound` symbols (unknown).

    `shortest` says that no shorter word separates that model.
    """

    verdict: Literal["refuted", "proved", "unknown"]
    shape: Shape
    reason: str
    model: Transformer | None = None
    counterexample: Word | None = None
    shortest: bool = False
    bound: int | None = None


def search(
    alphabet: Sequence[str],
    layers: int,
    dim: int,
    bits: int,
    *,
    heads: int = 1,
    key_dim: int | None = None,
    hidden: int | None = None,
    frac: int = 0,
    mask: Mask = Mask.BEFORE,
    readout: Readout = Readout.END,
    max_len: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> SearchResult:
    """Looks for weights and a word on which all-leftmost and all-rightmost answer differently.

    `key_dim` and `hidden` default to `dim`. With `hidden` 0 there are no feed-forward blocks.
    """
    key_dim, hidden = (dim if width is None else width for width in (key_dim, hidden))
    try:
        mask, readout = Mask(mask), Readout(readout)
    except ValueError as error:
        raise InputError(str(error)) from None
    shape = Shape(tuple(alphabet), layers, heads, dim, key_dim, hidden, bits, frac, mask, readout)
    if max_len is not None and max_len < 0:
        raise InputError(f"max_len must be 0 or more, not {max_len}")
    result = SearchResult("unknown", shape, "")
    try:
        for progress in supervised(lambda: _results(shape, max_len), timeout):
            result = progress
    except LimitError as error:
        if result.verdict == "unknown":
            return replace(result, reason=str(error))
    return result


def search_query(shape: Shape, max_len: int, title: str = "") -> SmtQuery:
    """Satisfiable iff some model of the shape separates the sides within `max_len` symbols."""
    return separation(shape, Grid(shape.bits), max_len, title)


def _results(shape: Shape, max_len: int | None) -> Iterator[SearchResult]:
    """Each result improves on the one before."""
    if reason := why_inseparable(shape):
        yield SearchResult("proved", shape, reason)
        return
    short = _SHORT_WORD if max_len is None else min(max_len, _SHORT_WORD)
    for part, grid in _small_parts(shape):
        if found := deque(solutions(separation(part, grid, short)), maxlen=1):
            yield from _separations(shape, part, grid, found[0])
            return
    yield from _exhaustive(shape, max_len)


def _small_parts(shape: Shape) -> Iterator[tuple[Shape, Grid]]:
    """Few weights of few bits: a solver finds those at once, and zeros fill the shape."""
    whole_numbers_fit = shape.bits - shape.frac >= _COARSE_BITS
    grid = Grid(min(_COARSE_BITS, shape.bits), 1 << shape.frac if whole_numbers_fit else 1)
    narrow = replace(shape, alphabet=shape.alphabet[:2], heads=1, dim=1, key_dim=1, hidden=0)
    for layers in range(1, min(shape.layers, 2) + 1):
        if not why_inseparable(part := replace(narrow, layers=layers)):
            yield part, grid


def _exhaustive(shape: Shape, max_len: int | None) -> Iterator[SearchResult]:
    """Every weight of the whole shape is free, so here finding nothing means something."""
    enough = completeness(shape)
    for length in itertools.count() if max_len is None else range(max_len + 1):
        if found := next(solutions(search_query(shape, length)), None):
            yield from _separations(shape, shape, Grid(shape.bits), found)
            return
        if enough and length >= enough.length:
            yield SearchResult("proved", shape, enough.reason)
            return
        reason = f"no model separates the sides up to length {length}, but one may on longer words"
        yield SearchResult("unknown", shape, reason, bound=length)


def _separations(shape: Shape, part: Shape, grid: Grid, found: Solution) -> Iterator[SearchResult]:
    """The model that was found, with ever shorter words."""
    model = filled(shape, part, grid.step * np.array(found.weights, np.int64))
    sides = Comparison(Relation.EQUIV, (model, model.with_side(Side.RIGHTMOST)))

    def replayed(solution: Solution) -> SearchResult:
        word = tuple(shape.alphabet[index] for index in solution.word)
        if not sides.refuted_by([word])[0]:
            raise InternalError(f"the solver's model does not separate the sides on {list(word)}")
        reason = "the model answers this word differently with ties broken leftmost and rightmost"
        return SearchResult("refuted", shape, reason, model, word)

    yield (result := replayed(found))
    for shorter in solutions(unrolled(sides, len(found.word) - 1)):
        yield (result := replayed(shorter))
    yield replace(result, shortest=True)
