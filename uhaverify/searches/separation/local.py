"""Seeded local search for weights whose sides first differ on ever longer words.

A population mutates a few weights at a time and keeps whatever is no worse, so it drifts along the
plateaus. A model is better if its shortest separating words are longer, or else fewer.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.models.precision import Fixed, Numbers
from uhaverify.searches.separation.batch import ModelBatch
from uhaverify.searches.separation.goal import Candidate, Goal
from uhaverify.searches.separation.limits import ruled_out

_POPULATION = 96
_PATIENCE = 120
"""Generations with no better model, after which a climb gives way to the next."""

_MUTATIONS = 2
_COPYING = 0.1
"""How often a model that meets a better one becomes it."""

_FIRST_HORIZON = 3
_MAX_SYMBOLS = 8
_MAX_WORDS = 1 << 14
"""The most words of the longest length. Each generation is run on them all."""

_batch = lru_cache(16)(ModelBatch)


def climbs(shape: Shape, goal: Goal, all_layers: bool = False) -> Iterator[Candidate | None]:
    """Yields a candidate or None for each restart, forever. Empty if there are too many words."""
    most = min(_MAX_SYMBOLS, int(_MAX_WORDS ** (1 / max(1, goal.agree_below)) + 1e-9))
    within = replace(shape, alphabet=shape.alphabet[:most])
    if ruled_out(within, goal.agree_below) or most == 1 < len(shape.alphabet):
        return
    for number in itertools.count():
        rng = np.random.default_rng(number)
        part = _part(within, goal, rng, number)
        yield _climb(replace(part, layers=shape.layers) if all_layers else part, goal, rng)


def _part(shape: Shape, goal: Goal, rng: Generator, number: int) -> Shape:
    """The part of the shape to search. Small ones climb fastest, so larger ones are rare."""

    def size(least: int, most: int) -> int:
        return min(most, least + int(rng.geometric(0.65 - 0.3 * number / (number + 20))) - 1)

    if shape.layers > 2 and number % 4 < 3:  # Depth is worth more than width, and costs less.
        shape = replace(shape, dim=min(2, shape.dim), key_dim=1, hidden=min(2, shape.hidden))
    dim = size(2, shape.dim)
    # Two layers get little further than their symbols let them. Deeper ones do better with fewer
    # words to run.
    symbols = size(2 + (goal.agree_below > 5), _MAX_SYMBOLS) if shape.layers < 3 else 2
    symbols += number % 8 == 7
    part = replace(
        shape,
        alphabet=shape.alphabet[:symbols],
        layers=size(max(2, (goal.agree_below + 3) // 3), shape.layers),
        heads=size(1 + (goal.agree_below > 2 * shape.layers + 1), shape.heads),
        dim=dim,
        key_dim=size(1, shape.key_dim),
        hidden=size(dim, shape.hidden),
    )
    while ruled_out(part, goal.agree_below):
        heads, layers = min(part.heads + 1, shape.heads), min(part.layers + 1, shape.layers)
        alphabet = shape.alphabet[: len(part.alphabet) + 1]
        part = replace(part, alphabet=alphabet, heads=heads, layers=layers)
    return part


def _climb(part: Shape, goal: Goal, rng: Generator) -> Candidate | None:
    weights = _drawn(part.precision, rng, part.weights * _POPULATION).reshape(-1, _POPULATION)
    fitness, best, idle = np.zeros(_POPULATION), 0.0, 0
    while idle < _PATIENCE:
        horizon = max(_FIRST_HORIZON, int(best) + 1)
        batch = _batch(part, horizon if goal.max_len is None else min(horizon, goal.max_len))
        if not batch.words:
            return None
        mutants = _mutated(weights, part.precision, rng)
        differences = batch.differences(mutants)
        scores = _fitness(differences, batch.lengths)
        if scores[top := scores.argmax()] >= max(1, goal.agree_below):
            return Candidate(part, mutants[:, top], batch.words[differences[:, top].argmax()])
        kept = scores >= fitness
        weights[:, kept], fitness[kept] = mutants[:, kept], scores[kept]
        others = rng.integers(_POPULATION, size=_POPULATION)
        copied = (fitness[others] > fitness) & (rng.random(_POPULATION) < _COPYING)
        weights[:, copied], fitness[copied] = weights[:, others[copied]], fitness[others[copied]]
        best, idle = (scores[top], 0) if scores[top] > best else (best, idle + 1)
    return None


def _fitness(differences: Numbers, lengths: Numbers) -> Numbers:
    """The shortest separating length, plus a fraction that grows as its words get fewer; or 0."""
    shortest = lengths[differences.argmax(axis=0)]
    count = (differences & (lengths[:, None] == shortest)).sum(axis=0)
    fitness: Numbers = np.where(count > 0, shortest + 1 / (count + 1), 0)
    return fitness


def _mutated(weights: Numbers, precision: Fixed, rng: Generator) -> Numbers:
    """The weights with some changed: half of those by a step, and half by a fresh draw."""
    hit = rng.random(weights.shape) < _MUTATIONS / len(weights)
    count, mutants = int(hit.sum()), weights.copy()
    steps = rng.choice([-1, 1], count) * rng.choice([1, _unit(precision)], count)
    stepped = precision.saturate(weights[hit] + steps)
    mutants[hit] = np.where(rng.random(count) < 0.5, stepped, _drawn(precision, rng, count))
    return mutants


def _drawn(precision: Fixed, rng: Generator, count: int) -> Numbers:
    """Random weights: mostly zeros and small whole numbers, and a few that can saturate."""
    unit = _unit(precision)
    sizes = (2**precision.bits / unit) ** (rng.random(count) ** 2)
    signs = rng.choice([-1, -1, 0, 1, 1], count)
    return precision.saturate(unit * signs * sizes.astype(np.int64))


def _unit(precision: Fixed) -> int:
    """The number 1, or the highest power of two that there is."""
    return 1 << min(precision.frac, max(0, precision.bits - 2))
