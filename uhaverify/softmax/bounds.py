"""Proves all the words of a length at once, by bounding the logits over each cell's set.

A cell that stays open is split in two ways. Its set is cut into smaller boxes, which shrinks what
the norms and activations lose. Its paths are parted by the key in one column, which in the end
leaves single words. The path that pushes hardest towards a failure is tried as a counterexample.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uhaverify.models.base import Readout
from uhaverify.models.precision import Doubles, Numbers
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.cells import Attended, Cells, Trellis
from uhaverify.softmax.chunks import Truths, has_root
from uhaverify.softmax.network import length
from uhaverify.softmax.reader import Reader
from uhaverify.softmax.task import Cleared, Task
from uhaverify.softmax.zonotopes import Zone, lows

_NUMBERS_AT_ONCE = 1 << 21
_BOXES = 64
"""That one set may be cut into."""
_BRANCHES = 1 << 14
"""Of paths, for one length."""


class _Branches(NamedTuple):
    """Each is some of the paths to a cell: those that take only `allowed[column, slot, branch]`."""

    cells: Numbers
    allowed: Truths

    def taken(self, which: Numbers | slice) -> "_Branches":
        return _Branches(self.cells[which], self.allowed[..., which])


class Bounds:
    """Raises `LimitError` if the task is not one that it can bound."""

    def __init__(self, task: Task) -> None:
        self.task, self.trellis = task, Trellis(task)
        self._network, self._reader = self.trellis.network, Reader(task)
        self._depth = len(self._network.levels) - 1
        self._longest = task.longest
        self.boxes = self.branches = 0

    def __iter__(self) -> Iterator[Cleared | Refuted]:
        """Length by length. It ends at a failure, or when too many lengths stay open."""
        trellis, model = self.trellis, self.task.models[0]
        open_lengths = 0
        while trellis.length < self._longest and open_lengths < 8:
            first = trellis.length + 1
            keys = (first + 8) * len(model.alphabet) * max(model.dim, 32) * max(1, len(model.heads))
            self._at_once = max(4, _NUMBERS_AT_ONCE // keys)
            with np.errstate(all="ignore"):
                cells, x = trellis.grown(
                    min(first + 8, self._longest - trellis.length), self._at_once
                )
                findings = list(self._settled(cells, x, first))
            yield from findings
            cleared = sum(len(x.margins) for x in findings if isinstance(x, Cleared))
            open_lengths += trellis.length + 1 - first - cleared

    def _settled(self, cells: Cells, x: Zone, first: int) -> Iterator[Cleared | Refuted]:
        margins = np.full(self.trellis.length + 1 - first, np.inf)
        if (
            first == 0
            and self.task.models[0].readout is Readout.LAST
            and not has_root(self.task.models[0])
        ):
            margins[0] = -np.inf
        spent = np.zeros(len(margins), int)
        pending = []
        if len(cells.tokens):
            pending.append(
                _Branches(np.arange(len(cells.tokens)), self.trellis.everything(self._depth, cells))
            )
        while pending:
            branches = pending.pop()
            at = cells.lengths[branches.cells] - first
            branches = branches.taken(
                np.flatnonzero((margins[at] > 0) & (at + first <= self._longest))
            )
            if len(branches.cells) > self._at_once:
                order = np.argsort(cells.lengths[branches.cells], kind="stable")
                pending += [
                    branches.taken(order[self._at_once :]),
                    branches.taken(order[: self._at_once]),
                ]
                continue
            if not len(branches.cells):
                continue
            some, at = cells.taken(branches.cells), cells.lengths[branches.cells] - first
            attended = self.trellis.attended(
                self._depth, some, x.taken(branches.cells), branches.allowed
            )
            proved, pushes = self._boxed(attended.zone, some.states)
            self.branches += len(at)
            np.add.at(spent, at, 1)
            np.minimum.at(margins, at, np.where(proved > 0, proved, np.inf))
            if (proved > 0).all():
                continue
            yield from self._tried(attended, some, pushes, ~(proved > 0))
            parted, stuck = self._parted(
                branches,
                attended,
                ~(proved > 0) & (spent[at] < (_BRANCHES if self._depth == 0 else 1)),
            )
            margins[at[stuck & ~(proved > 0)]] = -np.inf
            pending.append(parted)
        for k, margin in enumerate(margins.tolist()):
            if margin > 0 and first + k <= self._longest:
                yield Cleared(first + k, np.array([margin]), np.array([self.trellis.any_kernel]))

    def _boxed(self, zone: Zone, states: Numbers) -> tuple[Doubles, Doubles]:
        """A lower bound on each set's margin, and the direction in which it falls."""
        rule, network, count = self.task.rule, self._network, len(states)
        dense = network.levels[-1].dense
        sizes = (
            abs(zone.generators @ dense.first.matrix.T).sum(axis=2)
            if dense
            else length(zone.generators)
        )
        margins, pushes, made = (
            np.full(count, np.inf),
            np.zeros_like(zone.centre),
            np.ones(count, int),
        )
        owners, shifts, scales = np.arange(count), np.zeros(sizes.shape), np.ones(sizes.shape)
        while len(owners):
            self.boxes += len(owners)
            generators = zone.generators[owners]
            centres = zone.centre[owners] + (shifts[:, None] @ generators)[:, 0]
            found = lows(
                network,
                Zone(centres, generators * scales[..., None], zone.radius[owners]),
                rule.forms,
            )
            margin, form = rule.least_margin(found.low, states[owners])
            if (made == 1).all():
                pushes = -np.nan_to_num(found.direction[np.arange(count), form])
            holds, weights = margin > 0, sizes[owners] * scales
            np.add.at(made, owners, 2 * ~holds)
            # No cutting helps if the centre itself fails, or if many generators share the blame.
            hopeless = ~holds & (
                (made[owners] > _BOXES)
                | (weights.max(axis=1, initial=0) <= 0.05 * weights.sum(axis=1))
            )
            np.minimum.at(
                margins, owners, np.where(holds, margin, np.where(hopeless, -np.inf, np.inf))
            )
            cut = np.flatnonzero(~holds & (margins[owners] > 0))
            if not len(cut):
                break
            halves = np.zeros((len(cut), sizes.shape[1]))
            longest = np.arange(len(cut)), weights[cut].argmax(axis=1)
            halves[longest] = scales[cut][longest] / 2
            owners, scales = np.tile(owners[cut], 2), np.tile(scales[cut] - halves, (2, 1))
            shifts = np.vstack([shifts[cut] - halves, shifts[cut] + halves])
        return margins, pushes

    def _tried(
        self, attended: Attended, cells: Cells, pushes: Doubles, open_: Truths
    ) -> Iterator[Refuted]:
        """The paths that go furthest along `pushes`."""
        paths, model = attended.paths, self.task.models[0]
        pulls = sum((means.pulls(pushes) for means in attended.means), np.zeros(paths.usable.shape))
        tokens = paths.tokens_of(paths.best_edges(np.nan_to_num(pulls)[..., None]))[..., 0].T
        for size in np.unique(cells.lengths[open_]).tolist():
            if size > self._longest:
                return
            rows = np.flatnonzero(open_ & (cells.lengths == size))[:8]
            words = tokens[rows, has_root(model) : cells.ends[rows[0]]]
            if model.readout is Readout.LAST and size:
                words = np.c_[words, cells.tokens[rows]]
            margin = self._reader.last(words).margin[:, 0]
            word = words[margin.argmin()].tolist()
            if margin.min() <= 0 and self.task.refutes([word])[0]:
                self._longest = size - 1
                yield Refuted(tuple(word))

    def _parted(
        self, branches: _Branches, attended: Attended, wanted: Truths
    ) -> tuple[_Branches, Truths]:
        """Two branches for each that is wanted, and which ones were not parted."""
        usable = attended.paths.usable
        sways = sum((means.sways() for means in attended.means), np.zeros(usable.shape[::2]))
        sways = np.where(usable.sum(axis=1) > 1, np.nan_to_num(sways), -1)
        stuck = ~wanted | (sways.max(axis=0, initial=-1) < 0)
        (rows,) = np.nonzero(~stuck)
        allowed = np.concatenate([usable[..., rows]] * 2, axis=2)
        for k, row in enumerate(rows.tolist()):
            column = sways[:, row].argmax()
            one, other = np.array_split(np.flatnonzero(usable[column, :, row]), 2)
            allowed[column, one, k] = allowed[column, other, len(rows) + k] = False
        return _Branches(np.tile(branches.cells[rows], 2), allowed), stuck
