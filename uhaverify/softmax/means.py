"""What a head can fetch, over all the paths to each query: a set of weighted means.

Along a direction, the mean is at most m on every path iff the longest path under the terms
weight × (value - m) is at most 0. So m is raised to the mean on the longest path until that holds
(Dinkelbach's method). This is exact for the set's principal axes; the rest is bounded term by term.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Doubles, Numbers
from uhaverify.softmax.network import length
from uhaverify.softmax.trellis import Paths
from uhaverify.softmax.zonotopes import Zone

_AXES = 16
"""A set of this width or less is boxed along all its axes."""
_AXES_OF_WIDE = 6
_SAMPLES = 24
_ROUNDS = 12
_OWN_ROUNDING = 1e-10
"""Of a sum of doubles along a path, relative to its terms."""


class Terms(NamedTuple):
    """A key's weight lies from `low` to `high`, and its value within `errors` of `values`.

    Weights are indexed by column, slot and query. Those `own` are for the query's own position.
    """

    low: Doubles
    high: Doubles
    values: Doubles
    errors: Doubles
    own_low: Doubles
    own_high: Doubles
    own_values: Doubles
    own_errors: Doubles


class Means:
    """`zone` holds the mean on every path. Some weight on each path must be above 0."""

    def __init__(self, paths: Paths, terms: Terms, by_key: bool, rng: np.random.Generator) -> None:
        self._paths, self._terms = paths, terms
        self._middle, self._own_middle = (
            (terms.low + terms.high) / 2,
            (terms.own_low + terms.own_high) / 2,
        )
        self._doubt = terms.high - self._middle + _OWN_ROUNDING * terms.high
        self._own_doubt = terms.own_high - self._own_middle + _OWN_ROUNDING * terms.own_high
        sums = paths.longest(np.stack([-terms.low, terms.high], axis=3))
        self._least = (terms.own_low - sums[:, 0]) * (1 - _OWN_ROUNDING)
        self._most = (terms.own_high + sums[:, 1]) * (1 + _OWN_ROUNDING)
        self._keys = terms.values.reshape(-1, terms.values.shape[2])
        samples = self._on(paths.random_edges(_SAMPLES, rng))
        self._centre = samples.mean(axis=1)
        samples -= self._centre[:, None]
        dim = samples.shape[2]
        axes = np.linalg.svd(samples, full_matrices=False)[2][
            :, : dim if dim <= _AXES else _AXES_OF_WIDE
        ]
        self.zone = self._zone(axes, samples, by_key)

    def _on(self, edges: Numbers) -> Doubles:
        """[query, k]: the mean on these paths, with the middle weights."""
        paths, (columns, slots, queries) = self._paths, self._middle.shape
        taken = paths.slots_of(edges)[:, None] == np.arange(slots)[:, None, None]
        weights = (taken * (self._middle * paths.usable)[..., None]).reshape(
            columns * slots, queries * edges.shape[2]
        )
        sums = (weights.T @ self._keys).reshape(queries, edges.shape[2], -1)
        sums += (self._own_middle[:, None] * self._terms.own_values)[:, None]
        total = weights.sum(axis=0).reshape(queries, -1) + self._own_middle[:, None]
        return np.asarray(sums / np.maximum(total, 1e-300)[..., None])

    def _along(self, directions: Doubles) -> tuple[Doubles, Doubles]:
        """Each value's offset from the centre along `directions[query, k]`, and the own value's."""
        flat = self._keys @ directions.reshape(-1, directions.shape[2]).T
        offsets = flat.reshape(*self._middle.shape, directions.shape[1])
        offsets -= (directions @ self._centre[..., None])[..., 0]
        return offsets, (directions @ (self._terms.own_values - self._centre)[..., None])[..., 0]

    def _zone(self, axes: Doubles, samples: Doubles, by_key: bool) -> Zone:
        terms, centre, count = self._terms, self._centre, axes.shape[1]
        offsets, own = self._along(axes)
        seen = samples @ axes.swapaxes(1, 2)
        ends = self._greatest(
            np.concatenate([offsets, -offsets], axis=3),
            np.hstack([own, -own]),
            np.hstack([seen.max(axis=1), -seen.min(axis=1)]),
        )
        middle, half = (
            (ends[:, :count] - ends[:, count:]) / 2,
            (ends[:, :count] + ends[:, count:]) / 2,
        )
        zone = Zone(
            centre + (middle[:, None] @ axes)[:, 0],
            half[..., None] * axes,
            self._mean_of(terms.errors[..., None], terms.own_errors),
        )
        if count == centre.shape[1]:
            return zone
        rests = (
            terms.values[:, :, None]
            - centre
            - np.einsum("csqk,qkd->csqd", offsets, axes, optimize=True)
        )
        own_rest = terms.own_values - centre - (own[:, None] @ axes)[:, 0]
        rest = Zone.of_points(0 * centre).widened(self._mean_of(length(rests), length(own_rest)))
        if by_key:
            exact = self._term_by_term(rests, own_rest)
            better = exact.extent < 2 * rest.radius  # A ball reaches that far in every direction.
            rest = Zone(
                *(
                    np.where(better.reshape(-1, *[1] * (x.ndim - 1)), x, y)
                    for x, y in zip(exact[:3], (np.zeros(1), np.zeros(1), rest.radius), strict=True)
                )
            )
        generators = np.concatenate([zone.generators, rest.generators], axis=1)
        return Zone(zone.centre + rest.centre, generators, zone.radius + rest.radius)

    def _term_by_term(self, rests: Doubles, own_rest: Doubles) -> Zone:
        """The terms' sum, with a generator for each choice in a column, over the weights' sum."""
        usable = self._paths.usable
        doubt = (self._doubt * length(rests) * usable).max(axis=1).sum(
            axis=0
        ) + self._own_doubt * length(own_rest)
        weighted = rests * (self._middle * usable)[..., None]
        first = np.take_along_axis(weighted, usable.argmax(axis=1)[:, None, :, None], axis=1)
        halves = ((weighted - first) * (usable[..., None] / 2)).swapaxes(0, 2)
        halves = halves[:, halves.any(axis=3).any(axis=0)]
        total = first.sum(axis=(0, 1)) + halves.sum(axis=1) + self._own_middle[:, None] * own_rest
        most, least = 1 / self._least[:, None], 1 / self._most[:, None]
        generators = np.concatenate(
            [halves * most[..., None], (total * (most - least) / 2)[:, None]], 1
        )
        return Zone(total * (most + least) / 2, generators, doubt * most[:, 0])

    def _mean_of(self, numbers: Doubles, own: Doubles) -> Doubles:
        """[query]: a bound on the mean of numbers that are not negative."""
        numbers = np.broadcast_to(numbers, self._middle.shape)[..., None]
        return self._greatest(numbers, own[:, None], np.zeros((len(own), 1)))[:, 0]

    def _greatest(self, offsets: Doubles, own: Doubles, guess: Doubles) -> Doubles:
        """[query, k]: an upper bound on the mean of the offsets, on every path."""
        counted = (self._paths.usable & (self._terms.high > 0))[..., None]
        bound = offsets.max(axis=(0, 1), where=counted, initial=-np.inf)
        bound = np.maximum(bound, np.where(self._terms.own_high[:, None] > 0, own, -np.inf))
        tolerance = 0.01 * abs(guess) + 1e-3 * abs(guess).max(axis=1, keepdims=True) + 1e-9
        for _ in range(_ROUNDS):
            guess = guess + tolerance
            sums = self._paths.longest(_weighted(offsets - guess, self._middle, self._doubt))
            sums += _weighted(own - guess, self._own_middle, self._own_doubt)
            # If no path's terms add up to more than this, no mean exceeds the guess by more.
            bound = np.fmin(
                bound, guess + np.where(sums.real <= 0, 0, sums.real / self._least[:, None])
            )
            guess = guess + np.where(sums.real > 0, sums.real / sums.imag, 0)
            tolerance = np.maximum(tolerance, 0.01 * abs(guess)) * (bound > guess)
            if (bound <= guess + 2 * tolerance).all():
                break
        return np.asarray(bound)

    def pulls(self, directions: Doubles) -> Doubles:
        """[column, slot, query]: about how far each key moves the mean along the direction."""
        offsets = self._along(directions[:, None])[0][..., 0]
        return np.asarray(
            offsets
            * self._middle
            / np.sqrt(self._most * np.maximum(self._least, 1e-6 * self._most))
        )

    def sways(self) -> Doubles:
        """[column, query]: about how far the choice in each column moves the mean."""
        usable, squares = self._paths.usable, length(self._terms.values)[..., None] ** 2
        towards = (self._keys @ self._centre.T).reshape(self._middle.shape)
        distances = np.sqrt(np.maximum(squares - 2 * towards + length(self._centre) ** 2, 0))
        return np.asarray((distances * self._middle * usable).max(axis=1) / self._most)


def _weighted(offsets: Doubles, middle: Doubles, doubt: Doubles) -> Numbers:
    """The greatest term that the weights allow, with its weight as the imaginary part."""
    result = np.empty(offsets.shape, complex)
    result.imag = weights = middle[..., None] + np.copysign(doubt[..., None], offsets)
    result.real = weights * offsets
    return result
