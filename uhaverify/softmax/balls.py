"""Activations as we compute them, each with a distance within which every float32 kernel's lies.

They are indexed by coordinate, prefix and node, so that numpy's inner loops are long. What is the
same after all prefixes has only one row for them.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.softmax.network import Linear, Normaliser, length


class Ball(NamedTuple):
    """No kernel's vector is further than `radius` from the `centre`, or longer than `size`."""

    centre: Numbers
    radius: Numbers
    size: Numbers

    @classmethod
    def around(cls, centre: Numbers, radius: Numbers) -> Ball:
        return cls(centre, radius, length(centre, 0) + radius)

    def at(self, nodes: slice) -> Ball:
        return Ball(*(np.ascontiguousarray(x[..., nodes]) for x in self))


def times(matrix: Numbers, x: Numbers) -> Numbers:
    flat: Numbers = matrix @ x.reshape(len(x), x.shape[1] * x.shape[2])
    return flat.reshape(len(matrix), *x.shape[1:])


def applied(linear: Linear, x: Numbers) -> Numbers:
    result = times(linear.matrix, x)
    result += linear.bias[:, None, None]
    return result


def normalised(norm: Normaliser | None, x: Ball) -> Ball:
    """The map's derivative is at most 1 / spread, and a spread moves by at most radius / root."""
    if norm is None:
        return x
    mean = x.centre.sum(0) / len(x.centre) if norm.centres else np.zeros_like(x.radius)
    centred = x.centre - mean
    size = length(centred, 0)
    spread = np.sqrt(size**2 / len(centred) + norm.eps)
    centred /= spread
    # `rounding` is finite only if our own mean and spread are within a hundredth of the spread.
    slack = x.radius / norm.root + 0.01 * spread
    least = spread - slack
    radius = x.radius / least + norm.rounding(abs(mean) + slack, least)
    return Ball(centred, radius, size / spread + radius)
