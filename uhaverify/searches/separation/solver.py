"""Weights from the bit-vector query. Only here does finding nothing mean something."""

import itertools
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uhaverify.decide.verdict import decide
from uhaverify.encode.unrolled.shape import Shape
from uhaverify.encode.unrolled.unknowns import Grid, separation
from uhaverify.engines.smt import solutions
from uhaverify.errors import InternalError
from uhaverify.models.base import Word
from uhaverify.queries.smt import SmtQuery
from uhaverify.queries.verdicts import Bounded
from uhaverify.searches.separation.goal import Candidate, Goal, Impossible, sides
from uhaverify.searches.separation.limits import completeness, why_inseparable

_SHORT_WORD = 3
"""A word length with room for two positions that tie and one that reads them."""

_COARSE_BITS = 2


def search_query(shape: Shape, max_len: int, title: str = "", agree_below: int = 0) -> SmtQuery:
    """Satisfiable iff some model of the shape reaches the goal within `max_len` symbols."""
    lengths = range(1, agree_below)
    shorter = (word for n in lengths for word in itertools.product(shape.alphabet, repeat=n))
    return separation(shape, Grid(shape.bits), max_len, title, shorter)


def small_part(shape: Shape, max_len: int | None) -> Candidate | None:
    """A separating model with few weights of few bits, which a solver finds at once; or None."""
    short = _SHORT_WORD if max_len is None else min(max_len, _SHORT_WORD)
    whole_numbers_fit = shape.bits - shape.frac >= _COARSE_BITS
    grid = Grid(min(_COARSE_BITS, shape.bits), 1 << shape.frac if whole_numbers_fit else 1)
    narrow = replace(shape, alphabet=shape.alphabet[:2], heads=1, dim=1, key_dim=1, hidden=0)
    for layers in range(1, min(shape.layers, 2) + 1):
        if not why_inseparable(part := replace(narrow, layers=layers)):
            for found in deque(solutions(separation(part, grid, short)), maxlen=1):
                return Candidate(part, grid.step * np.array(found.weights, np.int64), found.word)
    return None


def exhaustive(
    shape: Shape, goal: Goal, seconds: float | None = None
) -> Iterator[Candidate | Impossible | Bounded]:
    """Searches all weights. Short words that must agree are added as they turn out to matter.

    Raises `LimitError` if one call of the solver takes more than `seconds`.
    """
    enough, agreeing = completeness(shape), list[Word]()
    for length in itertools.takewhile(goal.admits, itertools.count(goal.agree_below)):
        while True:
            query = separation(shape, Grid(shape.bits), length, "", agreeing, length)
            if (found := next(solutions(query, seconds), None)) is None:
                break
            candidate = Candidate(shape, np.array(found.weights, np.int64), found.word)
            if (word := _too_soon(candidate, goal)) is None:
                yield candidate
                return
            if word in agreeing:
                raise InternalError(f"the solver's model separates the sides on {list(word)}")
            agreeing.append(word)
        if enough and length >= enough.length:
            yield Impossible(
                f"{enough.reason}, so {enough.length} symbols would be enough, "
                f"and no weights {goal.text} on that many"
            )
            return
        yield Bounded(length)


def _too_soon(candidate: Candidate, goal: Goal) -> Word | None:
    if goal.is_plain:
        return None
    *_, result = decide(sides(candidate.model(candidate.part)), goal.agree_below - 1)
    return result.counterexample
