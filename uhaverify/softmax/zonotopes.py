"""Sets of activations, and their images under the position-wise blocks, rounding included.

A set is a zonotope (a centre plus generators with coefficients from -1 to 1) and a remainder.
Linear maps keep the generators exact. A norm or an activation is replaced by a linear map, and what
that leaves out joins the remainder. The remainder is known by its length and, more tightly, by how
far it reaches in a given direction.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Doubles, Numbers
from uhaverify.softmax.network import (
    TINY,
    BoundedLayer,
    BoundedModel,
    Dense,
    Linear,
    Normaliser,
    length,
)

Pullback = Callable[[Doubles], tuple[Doubles, Doubles]]
"""From directions [set, k, coordinate] to directions for the first set, and a slack for each.

Along a direction, the remainder reaches no further than the first set's along the other direction,
plus the slack.
"""


def _unchanged(directions: Doubles) -> tuple[Doubles, Doubles]:
    return directions, np.zeros(directions.shape[:2])


class Zone(NamedTuple):
    """Many sets: `centre[set]`, `generators[set, k]`, and a remainder no longer than `radius`."""

    centre: Doubles
    generators: Doubles
    radius: Doubles
    back: Pullback = _unchanged

    @classmethod
    def of_points(cls, points: Doubles) -> Zone:
        return cls(points, np.zeros((len(points), 0, points.shape[1])), np.zeros(len(points)))

    def taken(self, sets: Numbers | slice) -> Zone:
        """Some of the sets, as first sets."""
        return Zone(self.centre[sets], self.generators[sets], self.radius[sets])

    @property
    def extent(self) -> Doubles:
        """No point is further from the centre."""
        gram = abs(self.generators @ self.generators.swapaxes(1, 2)).sum(axis=(1, 2))
        return np.asarray(np.sqrt(gram) + self.radius)

    @property
    def size(self) -> Doubles:
        """No point is longer. It is cruder than `extent`, and only ever scales a rounding error."""
        return np.asarray(length(self.centre) + length(self.generators).sum(axis=1) + self.radius)

    def widened(self, radius: Doubles) -> Zone:
        """With a further error of at most this length."""

        def back(directions: Doubles) -> tuple[Doubles, Doubles]:
            first, slack = self.back(directions)
            return first, slack + length(directions) * radius[:, None]

        return Zone(self.centre, self.generators, self.radius + radius, back)

    def reduced(self, most: int) -> Zone:
        """With the longest generators only, as first sets."""
        if self.generators.shape[1] <= most:
            return self.taken(slice(None))
        order = np.argsort(-length(self.generators), axis=1)[..., None]
        kept, rest = np.split(np.take_along_axis(self.generators, order, 1), [most], axis=1)
        return Zone(self.centre, kept, Zone(self.centre, rest, self.radius).extent)


def normalised(norm: Normaliser, x: Zone, alone: bool = True) -> tuple[Zone, Doubles]:
    """Without the weight and bias. With s the spread, the image is centre / s, moved by d' / s,
    where d' is the move d across the centre, and shrunk a little as d' lengthens the spread.

    Unless it stands `alone`, 1 / s is taken at its middle, so that the generators keep their
    coefficients. The set then lacks a copy of itself about the centre, at the returned scale.
    """
    dim = x.centre.shape[1]
    mean = x.centre.mean(axis=1) * norm.centres
    mean_reach = abs(x.generators.mean(axis=2)).sum(axis=1) + x.radius / norm.root
    centred = x.centre - mean[:, None]
    spread = np.sqrt(length(centred) ** 2 / dim + norm.eps)
    centre = centred / spread[:, None]

    def across(moves: Doubles) -> Doubles:
        moves = moves - moves.mean(axis=2, keepdims=True) if norm.centres else moves
        return np.asarray(moves - (moves @ centre[..., None] / dim) * centre[:, None])

    generators = across(x.generators)
    along = abs(x.generators @ centre[..., None]).sum(axis=(1, 2)) / dim + x.radius / norm.root
    sideways = Zone(centre, generators, x.radius).extent ** 2 / dim
    sideways += along**2 * np.maximum(0, 1 - length(centre) ** 2 / dim)
    least = np.where(spread > along, spread - along, np.nan)
    greatest = np.sqrt((spread + along) ** 2 + sideways)
    shrinks = (1 - least / np.sqrt(least**2 + sideways))[:, None] / 2
    scale = 1 / least if alone else (1 / least + 1 / greatest) / 2

    def back(directions: Doubles) -> tuple[Doubles, Doubles]:
        return x.back(across(directions) * scale[:, None, None])

    generators = np.concatenate([generators * scale[:, None, None], (centre * shrinks)[:, None]], 1)
    image = Zone(centre * (1 - shrinks), generators, x.radius * scale, back)
    rounding = norm.rounding(abs(mean) + mean_reach, least)
    return image.widened(rounding), 1 / (least * scale) - 1


def settled(norm: Normaliser | None, x: Zone, network: BoundedModel) -> Zone:
    """Through a norm that follows a block, with its weight and bias."""
    if norm is None:
        return x
    y, gain = normalised(norm, x)[0], float(abs(norm.weight).max())
    centre, generators = y.centre * norm.weight + norm.bias, y.generators * norm.weight
    image = Zone(centre, generators, gain * y.radius, lambda f: y.back(f * norm.weight))
    return image.widened(network.roundoff.of(2) * (gain * y.size + length(norm.bias)) + TINY)


def _times(x: Doubles, matrix: Doubles) -> Doubles:
    """As one product, which is faster than one for each set."""
    flat = x.reshape(x.shape[0] * x.shape[1], x.shape[2])
    product: Doubles = (flat @ matrix).reshape(*x.shape[:2], matrix.shape[1])
    return product


class _Units(NamedTuple):
    """The image of a set under a `Linear`. Each unit lies within `reach` of its centre."""

    centre: Doubles
    generators: Doubles
    reach: Doubles
    slip: Doubles

    @classmethod
    def of(cls, linear: Linear, y: Zone, copy: Doubles) -> _Units:
        generators, slip = (
            _times(y.generators, linear.matrix.T),
            linear.rounding(y.size * (1 + copy)),
        )
        reach = abs(generators).sum(axis=1) + y.radius[:, None] * length(linear.matrix)
        reach = reach * (1 + copy[:, None]) + slip[:, None]
        return cls(y.centre @ linear.matrix.T + linear.bias, generators, reach, slip)


def fed_forward(dense: Dense, x: Zone, network: BoundedModel) -> Zone:
    y, copy = normalised(dense.before, x, alone=False) if dense.before else (x, 0 * x.radius)
    curve, second = dense.curve, dense.second.matrix
    first = _Units.of(dense.first, y, copy)
    slope, hidden, error = curve.chord(first.centre - first.reach, first.centre + first.reach)
    error += dense.curve_error * (abs(first.centre) + first.reach) + curve.offset
    hidden_reach = abs(slope) * first.reach + error
    branches = [(dense.first, first, slope)]
    if dense.gate is not None:
        gate = _Units.of(dense.gate, y, copy)
        branches = [(dense.first, first, slope * gate.centre), (dense.gate, gate, hidden)]
        largest = (abs(hidden) + hidden_reach) * (abs(gate.centre) + gate.reach)
        error = (
            error * abs(gate.centre) + hidden_reach * gate.reach + network.roundoff.of(1) * largest
        )
        hidden, hidden_reach = hidden * gate.centre, largest - abs(hidden * gate.centre) + error
    added = _times(sum(units.generators * by[:, None] for _, units, by in branches), second.T)  # type: ignore[arg-type]
    steepest = [abs(by).max(axis=1, initial=0) for _, _, by in branches]
    slips = sum(units.slip * most for (_, units, _), most in zip(branches, steepest, strict=True))
    gain: Doubles | float = dense.gain
    if dense.gate is not None:
        gain = dense.second.gain * (dense.first.gain * steepest[0] + dense.gate.gain * steepest[1])
    errors = np.minimum(dense.second.gain * length(error), error @ length(second, 0))
    radius = x.radius + gain * y.radius * (1 + copy) + dense.second.gain * slips + errors

    def back(directions: Doubles) -> tuple[Doubles, Doubles]:
        at_hidden = _times(directions, second)
        slack, at_y = (abs(at_hidden) @ error[..., None])[..., 0], np.zeros_like(directions)
        for linear, units, by in branches:
            at_units = at_hidden * by[:, None]
            slack += length(at_units) * units.slip[:, None]
            at_y += _times(at_units, linear.matrix)
        (through, more), (direct, rest) = y.back(at_y), x.back(directions)
        return through + direct, slack + more + rest + length(at_y) * (copy * y.radius)[:, None]

    generators = added.copy()
    generators[:, : x.generators.shape[1]] += x.generators
    if dense.before:
        generators = np.concatenate([generators, added * copy[:, None, None]], axis=1)
    image = Zone(x.centre + hidden @ second.T + dense.second.bias, generators, radius, back)
    rounding = dense.second.rounding(length(abs(hidden) + hidden_reach))
    return settled(dense.after, image.widened(rounding + network.roundoff.of(2) * x.size), network)


def finished(level: BoundedLayer, y: Zone, network: BoundedModel) -> Zone:
    """A layer's output, from the sum of its input and its heads."""
    y = settled(level.after, y, network)
    return y if level.dense is None else fed_forward(level.dense, y, network)


class Lows(NamedTuple):
    """[set, form]: a lower bound on a form of the logits, and the direction in the first set
    along which it grows.

    The bound allows for `linear[set, form]` times the first set's coefficients, all of which the
    norms may have shrunk by one factor from 0 to 1.
    """

    low: Doubles
    direction: Doubles
    linear: Doubles


def lows(network: BoundedModel, first: Zone, forms: Doubles) -> Lows:
    """For the last layer's sums of input and heads, or with no layer for the embedding."""
    x = finished(network.levels[-1], first, network) if network.levels else first
    y, output = normalised(network.norm, x)[0] if network.norm else x, network.output
    logits = y.centre @ output.matrix.T + output.bias
    terms = y.size[:, None] * length(output.matrix) + output.offset_sizes
    linear = _times(y.generators, (forms @ output.matrix).T).swapaxes(1, 2)
    reach = abs(linear).sum(axis=2)
    reach += (output.error * terms + TINY) @ abs(forms).T
    # A form and its negation reach equally far.
    signs = np.sign(forms[np.arange(len(forms)), (forms != 0).argmax(axis=1)])
    distinct, which = np.unique(forms * signs[:, None], axis=0, return_inverse=True)
    directions = np.broadcast_to(
        distinct @ output.matrix, (len(logits), len(distinct), y.centre.shape[1])
    )
    at_first, slack = y.back(directions)
    reach += (length(at_first) * first.radius[:, None] + slack)[:, which]
    linear = linear[..., : first.generators.shape[1]]
    return Lows(logits @ forms.T - reach, at_first[:, which] * signs[:, None], linear)
