"""The least layers, then width, then bits that reach a goal.

Fewer bits can do what more cannot, since numbers saturate, so each number of bits is its own case.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from uhaverify.encode.unrolled.shape import MAX_LAYERS, MAX_WIDTH, Shape
from uhaverify.errors import LimitError
from uhaverify.models.precision import MAX_BITS
from uhaverify.searches.separation.chain import chain
from uhaverify.searches.separation.goal import Candidate, Goal, Impossible
from uhaverify.searches.separation.limits import completeness, ruled_out
from uhaverify.searches.separation.local import climbs
from uhaverify.searches.separation.results import Minimality, SearchResult, verified
from uhaverify.searches.separation.solver import exhaustive

_CLIMBS = 3
"""Runs of the local search for each shape in each round."""

_FIRST_DIMS = 2
_FIRST_BITS = 3
"""How many widths and numbers of bits the first round tries. Every round adds one of each."""

_SOLVER_SECONDS = 1.0


class MainSizes(NamedTuple):
    layers: int
    dim: int
    bits: int


LARGEST = MainSizes(MAX_LAYERS, MAX_WIDTH, MAX_BITS)


class Smallest:
    """The search for the smallest model. `shape_of` adds the sizes that the caller has fixed."""

    def __init__(
        self, shape_of: Callable[[MainSizes], Shape], most: MainSizes, frac: int, goal: Goal
    ) -> None:
        self._shape_of, self._most, self._goal = shape_of, most, goal
        self._bits = range(max(2, frac), most.bits + 1)  # One bit has no positive number.
        self._impossible: dict[MainSizes, str] = {}
        self._climbs: dict[MainSizes, Iterator[Candidate | None]] = {}

    def results(self, start: Shape) -> Iterator[SearchResult]:
        """Yields ever smaller models. `start` is the shape to report if there is none."""
        most = self._most
        if reason := ruled_out(self._shape_of(most._replace(dim=1)), self._goal.agree_below):
            yield SearchResult("proved", start, reason)
            return
        depths = [layers for layers in range(1, most.layers + 1) if not self._shallow(layers)]
        # The chain is an answer to fall back on if time runs out, and ends the sweep at its size.
        known = {}
        for sizes in map(MainSizes._make, itertools.product(depths, [1], self._bits[:3])):
            if fallback := chain(self._shape_of(sizes), self._goal):
                known[sizes] = fallback
                yield from self._verified(sizes, fallback)
                break
        for turn in itertools.count():
            dims = range(1, min(most.dim, _FIRST_DIMS + turn) + 1)
            box = itertools.product(depths, dims, self._bits[: _FIRST_BITS + turn])
            for sizes in map(MainSizes._make, box):
                if found := known.get(sizes) or self._attempt(sizes, turn):
                    yield from self._verified(sizes, found)
                    return
            if all(map(self._excluded, depths)):
                reason = f"for each shape within the bounds, {self._impossible.popitem()[1]}"
                yield SearchResult("proved", start, reason)
                return

    def _attempt(self, sizes: MainSizes, turn: int) -> Candidate | None:
        shape = self._shape_of(sizes)
        if sizes in self._impossible:
            return None
        starts = self._climbs.setdefault(sizes, climbs(shape, self._goal, all_layers=True))
        if found := next(filter(None, itertools.islice(starts, _CLIMBS)), None):
            return found
        if completeness(shape):
            with suppress(LimitError):
                *_, outcome = exhaustive(shape, self._goal, _SOLVER_SECONDS * 2**turn)
                if isinstance(outcome, Candidate):
                    return outcome
                if isinstance(outcome, Impossible):
                    self._impossible[sizes] = outcome.reason
        return None

    def _verified(self, sizes: MainSizes, found: Candidate) -> Iterator[SearchResult]:
        layers, dim, bits = sizes
        fewer_bits = range(self._bits.start, bits)
        proved = Minimality(
            all(map(self._excluded, range(1, layers))),
            self._excluded(layers, dim - 1),
            all(MainSizes(layers, dim, fewer) in self._impossible for fewer in fewer_bits),
        )
        for result in verified(self._shape_of(sizes), self._goal, found):
            yield replace(result, proved_minimal=proved)

    def _shallow(self, layers: int) -> bool:
        """Whether an argument rules out this many layers at any width and bits."""
        shape = self._shape_of(MainSizes(layers, 1, self._most.bits))
        return ruled_out(shape, self._goal.agree_below) is not None

    def _excluded(self, layers: int, dim: int | None = None) -> bool:
        """Whether this many layers are proved to fail up to this width, with any bits."""
        dims = range(1, 1 + (self._most.dim if dim is None else dim))
        shapes = (MainSizes(layers, width, bits) for width in dims for bits in self._bits)
        return self._shallow(layers) or all(sizes in self._impossible for sizes in shapes)
