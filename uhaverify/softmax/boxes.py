"""Bounds the margin over a set by cutting the set into boxes.

A box is a range of coefficients for each generator. The smaller it is, the less the norms and the
activations lose, and the more of it may be shown to hold no path's mean at all.
"""

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Doubles, Numbers
from uhaverify.softmax.cells import Attended
from uhaverify.softmax.network import BoundedModel, length
from uhaverify.softmax.task import Rule
from uhaverify.softmax.zonotopes import Zone, lows

_MOST_BOXES = 256
"""That one set may be cut into."""
_FEW_BOXES = 16
_LEAST_SHARE = 0.05
_NUMBERS_AT_ONCE = 1 << 20


class _Boxes(NamedTuple):
    """Box k is of the set `owners[k]`, with coefficients from `low[k]` to `high[k]`."""

    owners: Numbers
    low: Doubles
    high: Doubles

    def taken(self, which: Numbers | slice) -> _Boxes:
        return _Boxes(*(x[which] for x in self))

    def of(self, zone: Zone) -> Zone:
        centre, generators, radius, _ = zone.taken(self.owners)
        shifts, scales = (self.high + self.low) / 2, (self.high - self.low) / 2
        centre = centre + (shifts[:, None] @ generators)[:, 0]
        return Zone(centre, generators * scales[..., None], radius)

    def halved(self, along: Numbers) -> _Boxes:
        at, low, high = (np.arange(len(along)), along), self.low.copy(), self.high.copy()
        low[at] = high[at] = (low[at] + high[at]) / 2
        owners = np.tile(self.owners, 2)
        return _Boxes(owners, np.vstack([self.low, low]), np.vstack([high, self.high]))

    def within(self, normals: Doubles, limits: Doubles) -> _Boxes:
        """Shrunk about their points that keep every limit, and dropped if they have none."""
        normals, low, high = normals[self.owners], self.low[:, None], self.high[:, None]
        least = (normals * np.where(normals > 0, low, high)).sum(axis=2)
        slack = (limits[self.owners] - least)[..., None]
        room = np.where(slack >= 0, slack / abs(normals), np.inf)
        shrunk = _Boxes(
            self.owners,
            np.fmax(low, np.where(normals < 0, high - room, low)).max(axis=1),
            np.fmin(high, np.where(normals > 0, low + room, high)).min(axis=1),
        )
        empty = (slack < 0).any(axis=(1, 2)) | (shrunk.low > shrunk.high).any(axis=1)
        return shrunk.taken(np.flatnonzero(~empty))


class CellMargins:
    """Of the cells that are in these `states`, and whose last layer has `attended`."""

    def __init__(
        self, network: BoundedModel, rule: Rule, attended: Attended, states: Numbers
    ) -> None:
        self._network, self._rule, self._states, self._zone = network, rule, states, attended.zone
        self._dense = network.levels[-1].dense if network.levels else None
        # The heads' generators come last in the set.
        ends = np.cumsum([0, *(x.zone.generators.shape[1] for x in attended.means)])
        ends += self._zone.generators.shape[1] - ends[-1]
        self._heads = list(zip(attended.means, starmap(slice, pairwise(ends)), strict=True))

    def least(self, cutting: bool) -> tuple[Doubles, Doubles]:
        """For each set, a lower bound on the margin or -inf, and a direction in which it falls."""
        zone, ones = self._zone, np.ones(self._zone.generators.shape[:2])
        boxes = _Boxes(np.arange(len(ones)), -ones, ones)
        margins, pushes = self._of(boxes)
        open_ = margins < 0
        if not (cutting and ones.size and open_.any()):
            return margins, pushes
        boxes, corners, made = boxes.taken(open_), self._corners(), np.ones(len(ones), int)
        effects = zone.generators @ self._dense.first.matrix.T if self._dense else zone.generators
        sizes, margins[open_] = length(effects), np.inf
        while len(boxes.owners):
            weights = sizes[boxes.owners] * (boxes.high - boxes.low)
            np.add.at(made, boxes.owners, 2)
            # No cutting helps if many generators share the blame, or if a small box's centre fails.
            hopeless = weights.max(axis=1) <= _LEAST_SHARE * weights.sum(axis=1)
            if (small := made[boxes.owners] > _FEW_BOXES).any():
                centres = boxes.taken(small).of(zone)
                centres = centres._replace(generators=centres.generators[:, :0])
                low = lows(self._network, centres, self._rule.forms).low
                states = self._states[boxes.owners[small]]
                hopeless[small] |= ~(self._rule.least_margin(low, states)[0] > 0)
            margins[boxes.owners[hopeless | (made[boxes.owners] > _MOST_BOXES)]] = -np.inf
            going = margins[boxes.owners] > 0
            boxes = boxes.taken(going).halved(weights[going].argmax(axis=1)).within(*corners)
            found, falling = self._of(boxes, by_paths=True)
            pushes[boxes.owners[found < 0]] = falling[found < 0]
            np.minimum.at(margins, boxes.owners[found > 0], found[found > 0])
            boxes = boxes.taken(found < 0)
        # Each set has a path, so some box must have been left of it.
        return np.where(open_ & (margins == np.inf), -np.inf, margins), pushes

    def _of(self, boxes: _Boxes, by_paths: bool = False) -> tuple[Doubles, Doubles]:
        rule, (_, generators, dim) = self._rule, self._zone.generators.shape
        width = max(dim, len(self._dense.first.matrix) if self._dense else 0, len(rule.forms))
        at_once = _NUMBERS_AT_ONCE // ((generators + len(rule.forms)) * width) + 1
        margins, pushes = np.empty(len(boxes.owners)), np.empty((len(boxes.owners), dim))
        for part in (slice(at, at + at_once) for at in range(0, len(margins), at_once)):
            some = boxes.taken(part)
            low, directions, linear = lows(self._network, some.of(self._zone), rule.forms)
            margins[part], form = rule.least_margin(low, self._states[some.owners])
            worst = np.arange(len(form)), form
            pushes[part] = -np.nan_to_num(directions[worst])
            if by_paths and not (margins[part] > 0).all():
                low[worst] += self._regained(some, pushes[part], linear[worst])
                margins[part] = rule.least_margin(low, self._states[some.owners])[0]
        return np.where(margins > 0, margins, -np.inf), pushes

    def _regained(self, boxes: _Boxes, pushes: Doubles, linear: Doubles) -> Doubles:
        """How much of the `linear` terms' worst case no path attains.

        With coefficients c, the paths keep normal·c <= limit for the direction of the push. So
        linear·c >= (linear + normal)·c - limit, and the sum in brackets is next to nothing.
        """
        owners, zone = boxes.owners, self._zone
        normals = (zone.generators[owners] @ pushes[..., None])[..., 0]
        limits = abs(normals).sum(axis=1)
        ranks = np.tril(owners[:, None] == owners, -1).sum(axis=1)
        directions = np.zeros((len(zone.centre), ranks.max() + 1, pushes.shape[1]))
        directions[owners, ranks] = pushes
        for means, own in self._heads:
            most, reach = abs(normals[:, own]).sum(axis=1), means.reach(directions)[owners, ranks]
            limits -= most - np.where(reach >= -most, np.minimum(reach, most), most)
        limits -= (normals * (boxes.high + boxes.low) / 2).sum(axis=1)
        rest = abs(linear + normals * (boxes.high - boxes.low) / 2).sum(axis=1)
        # A limit below 0 would not survive the shrinking of the coefficients.
        return np.asarray(np.fmax(0, abs(linear).sum(axis=1) - rest - np.maximum(limits, 0)))

    def _corners(self) -> tuple[Doubles, Doubles]:
        """The limits of all the heads, and one that is idle."""
        count, generators, _ = self._zone.generators.shape
        normals, limits = [np.zeros((count, 1, generators))], [np.ones((count, 1))]
        for means, own in self._heads:
            normal, limit = means.corners()
            normals.append(np.pad(normal, [(0, 0), (0, 0), (own.start, generators - own.stop)]))
            # A head that sees nothing has no mean to keep a limit.
            sees = np.asarray(self._zone.generators[:, own].any(axis=(1, 2)))[:, None]
            known = sees & np.isfinite(limit) & np.isfinite(normal).all(axis=2)
            limits.append(np.where(known, limit, np.inf))
        return np.nan_to_num(np.concatenate(normals, axis=1)), np.hstack(limits)
