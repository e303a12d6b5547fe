"""What a head can fetch, over all the paths to each query: a set of weighted means.

Along a direction, the mean is at most m on every path iff the longest path under the terms
weight × (value - m) is at most 0. So m is raised to the mean on the longest path until that holds
(Dinkelbach's method). This is exact for the set's principal axes; the rest is bounded term by term.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Doubles, Numbers
from uhaverify.softmax.network import length
from uhaverify.softmax.trellis import Paths
from uhaverify.softmax.zonotopes import Zone

_AXES = 16
"""A set of this width or less is boxed along all its axes."""
_SAMPLED_AXES = 4
_SHARED_AXES = 4
_SLANTS = np.array(
    [(x, y, 0) for x, y in product([1, -1, 2.5, -2.5, 6, -6], repeat=2) if 1 in (abs(x), abs(y))]
    + [slant for x, y in product([1, -1], repeat=2) for slant in [(x, 0, y), (0, x, y)]]
)
"""Normals of the planes that cut the corners off the box, along its three longest axes."""
_SAMPLES = 24
_ROUNDS = 12
_FINE = 3e-4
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
        self._samples = samples = samples - self._centre[:, None]
        axes = _principal(samples, _AXES if samples.shape[2] <= _AXES else _SAMPLED_AXES)
        if samples.shape[2] > _AXES:
            # What the terms share cancels along every path, but would not cancel term by term.
            rests = self._rests(axes)[0] * (self._middle * paths.usable)[..., None]
            rests = rests.reshape(-1, *rests.shape[2:]).swapaxes(0, 1)
            axes = np.concatenate([axes, _principal(rests, _SHARED_AXES)], axis=1)
            axes = np.linalg.qr(axes.swapaxes(1, 2))[0].swapaxes(1, 2)
        self.zone = self._zone(axes, by_key)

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

    def _rests(self, axes: Doubles) -> tuple[Doubles, Doubles]:
        """What the axes leave of each value's offset, and of the own value's."""
        terms, (offsets, own) = self._terms, self._along(axes)
        rests = terms.values[:, :, None] - self._centre
        rests -= np.einsum("csqk,qkd->csqd", offsets, axes, optimize=True)
        return rests, terms.own_values - self._centre - (own[:, None] @ axes)[:, 0]

    def _zone(self, axes: Doubles, by_key: bool) -> Zone:
        terms, centre, count = self._terms, self._centre, axes.shape[1]
        offsets, own = self._along(axes)
        seen = self._samples @ axes.swapaxes(1, 2)
        ends = self._greatest(
            np.concatenate([offsets, -offsets], axis=3),
            np.hstack([own, -own]),
            np.hstack([seen.max(axis=1), -seen.min(axis=1)]),
        )
        middle, half = (
            (ends[:, :count] - ends[:, count:]) / 2,
            (ends[:, :count] + ends[:, count:]) / 2,
        )
        self._axes, self._box = axes, (middle, half)
        zone = Zone(
            centre + (middle[:, None] @ axes)[:, 0],
            half[..., None] * axes,
            self._mean_of(terms.errors[..., None], terms.own_errors),
        )
        if count == centre.shape[1]:
            return zone
        rests, own_rest = self._rests(axes)
        rest = Zone.of_points(0 * centre).widened(self._mean_of(length(rests), length(own_rest)))
        if by_key:
            exact = self._term_by_term(rests, own_rest)
            better = exact.extent < 2 * rest.radius  # A ball reaches that far in every direction.
            rest = Zone(
                np.where(better[:, None], exact.centre, 0),
                np.where(better[:, None, None], exact.generators, 0),
                np.where(better, exact.radius, rest.radius),
            )
        generators = np.concatenate([zone.generators, rest.generators], axis=1)
        return Zone(zone.centre + rest.centre, generators, zone.radius + rest.radius)

    def corners(self) -> tuple[Doubles, Doubles]:
        """[query, k]: a normal and a limit. On every path, the coefficients of the zone's
        generators times the normal add up to no more than the limit."""
        count = min(3, self._axes.shape[1])
        middle, half = (x[:, None, :count] for x in self._box)
        slants = _SLANTS[:, :count] / np.maximum(half, 1e-9)
        limits = self._furthest(slants @ self._axes[:, :count]) - (slants * middle).sum(axis=2)
        normals = np.zeros((*limits.shape, self.zone.generators.shape[1]))
        normals[..., :count] = slants * half
        return normals, limits

    def reach(self, directions: Doubles) -> Doubles:
        """[query, k]: how far the generators of the zone go along a direction, on any path."""
        shift = (directions @ (self._centre - self.zone.centre)[..., None])[..., 0]
        remainder = length(directions) * self.zone.radius[:, None]
        return np.asarray(self._furthest(directions) + shift + remainder)

    def _furthest(self, directions: Doubles) -> Doubles:
        """[query, k]: how far the mean of the stated values lies from the centre that way."""
        seen = (self._samples @ directions.swapaxes(1, 2)).max(axis=1)
        # A long direction magnifies the rounding of doubles.
        size = length(self._keys).max(initial=0) + length(self._terms.own_values)[:, None]
        rounding = _OWN_ROUNDING * (1 + length(directions) * size)
        return np.asarray(self._greatest(*self._along(directions), seen, _FINE) + rounding)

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

    def _greatest(
        self, offsets: Doubles, own: Doubles, guess: Doubles, slack: float = 0.01
    ) -> Doubles:
        """[query, k]: an upper bound on the mean of the offsets, on every path. It aims to be
        within the share `slack` of the greatest."""
        counted = (self._paths.usable & (self._terms.high > 0))[..., None]
        bound = offsets.max(axis=(0, 1), where=counted, initial=-np.inf)
        bound = np.maximum(bound, np.where(self._terms.own_high[:, None] > 0, own, -np.inf))
        tolerance = slack * (abs(guess) + abs(guess).max(axis=1, keepdims=True) / 10) + 1e-9
        for _ in range(_ROUNDS):
            guess = guess + tolerance
            sums = self._paths.longest(_weighted(offsets - guess, self._middle, self._doubt))
            sums += _weighted(own - guess, self._own_middle, self._own_doubt)
            # If no path's terms add up to more than this, no mean exceeds the guess by more.
            bound = np.fmin(
                bound, guess + np.where(sums.real <= 0, 0, sums.real / self._least[:, None])
            )
            guess = guess + np.where(sums.real > 0, sums.real / sums.imag, 0)
            tolerance = np.maximum(tolerance, slack * abs(guess)) * (bound > guess)
            if (bound <= guess + 2 * tolerance).all():
                break
        return np.asarray(bound)

    def pulls(self, directions: Doubles) -> Doubles:
        """[column, slot, query]: about how much each key helps the mean to go furthest that way."""
        offsets = self._along(directions[:, None])[0][..., 0]
        offsets -= self._furthest(directions[:, None])[:, 0]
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


def _principal(points: Doubles, most: int) -> Doubles:
    """[set, k]: the axes along which `points[set]` reach furthest. Any would be sound."""
    points = np.where(abs(points) < 1e100, points, 0)
    return np.linalg.svd(points, full_matrices=False)[2][:, :most]


def _weighted(offsets: Doubles, middle: Doubles, doubt: Doubles) -> Numbers:
    """The greatest term that the weights allow, with its weight as the imaginary part."""
    result = np.empty(offsets.shape, complex)
    result.imag = weights = middle[..., None] + np.copysign(doubt[..., None], offsets)
    result.real = weights * offsets
    return result
