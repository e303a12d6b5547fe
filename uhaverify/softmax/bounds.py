"""Proves all the words of a length at once, by bounding the logits over each cell's set.

A cell that stays open is split in two ways. Its set is cut into smaller boxes, which shrinks what
the norms and activations lose. Its paths are parted by the key in one column, which in the end
leaves single words. The path that pushes hardest towards a failure is tried as a counterexample.
"""

from collections import deque
from collections.abc import Iterator
from itertools import product
from math import inf
from typing import NamedTuple

import numpy as np

from uhaverify.models.base import Readout
from uhaverify.models.precision import Doubles, Numbers, quietly
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.boxes import CellMargins
from uhaverify.softmax.cells import Attended, Cells, Trellis
from uhaverify.softmax.chunks import Truths, has_root, rejects_unread
from uhaverify.softmax.reader import Reader
from uhaverify.softmax.task import Cleared, Task
from uhaverify.softmax.zonotopes import Zone

_NUMBERS_AT_ONCE = 1 << 21
_MOST_BRANCHES = 1 << 14
"""Of paths, for one length."""
_BRANCHES_AT_ONCE = 32
_MOST_OPEN_LENGTHS = 8
_FEW_WORDS = 4


class _Branches(NamedTuple):
    """Each is some of the paths to a cell: those that take only `allowed[column, slot, branch]`."""

    cells: Numbers
    allowed: Truths

    def taken(self, which: Numbers | slice) -> _Branches:
        return _Branches(self.cells[which], self.allowed[..., which])


class Bounds:
    """Raises `LimitError` if the task is not one that it can bound."""

    def __init__(self, task: Task) -> None:
        self.task, self.trellis = task, Trellis(task)
        self._network, self._reader = self.trellis.network, Reader(task)
        self._depth = len(self._network.levels) - 1
        self._longest = task.longest

    def __iter__(self) -> Iterator[Cleared | Refuted]:
        """It ends once it has passed a failure, or when too many lengths stay open."""
        hard: deque[tuple[Cells, Zone, float]] = deque()
        trellis, given_up = self.trellis, 0
        while given_up < _MOST_OPEN_LENGTHS:
            waiting = int(hard[0][0].lengths[0]) if hard else None
            # Parting paths is slow, so it waits until longer words have had a chance to fail.
            if trellis.length < min(self._longest, inf if waiting is None else 2 * waiting + 16):
                yield from self._grown(hard)
            elif waiting is None or waiting > self._longest:
                return
            else:
                cells, x, margin = hard.popleft()
                cleared, failures = self._refined(cells, x, margin)
                yield from [cleared] if cleared else failures
                given_up += not cleared

    def _grown(self, hard: deque[tuple[Cells, Zone, float]]) -> Iterator[Cleared | Refuted]:
        """Bounds some more lengths. Of each that stays open, `hard` gets the open cells and the
        least margin of the others."""
        trellis, model = self.trellis, self.task.models[0]
        first = trellis.length + 1
        keys = (first + 8) * len(model.alphabet) * max(model.dim, 32) * max(1, len(model.heads))
        self._at_once = max(4, _NUMBERS_AT_ONCE // keys)
        lengths = min(first + 8, self._longest - trellis.length)
        cells, x = quietly(trellis.grown)(lengths, self._at_once)
        margins = np.full(len(cells.tokens), -np.inf)
        yield from self._swept(cells, x, margins, np.arange(len(margins)), cutting=False)
        first = max(first, rejects_unread(model, 0))  # Then no cell answers for the empty word.
        for size in range(first, trellis.length + 1):
            own = cells.lengths == size
            if size <= self._longest:
                yield from self._swept(cells, x, margins, np.flatnonzero(own & (margins < 0)), True)
            if size > self._longest:
                return
            margin = margins[own & (margins > 0)].min(initial=inf)
            if len(rows := np.flatnonzero(own & (margins < 0))):
                hard.append((cells.taken(rows), x.taken(rows), margin))
            else:
                yield Cleared(size, np.array([margin]), np.array([trellis.any_kernel]))

    def _whole(self, cells: Cells) -> _Branches:
        return _Branches(np.arange(len(cells.tokens)), self.trellis.everything(self._depth, cells))

    def _swept(
        self, cells: Cells, x: Zone, margins: Doubles, rows: Numbers, cutting: bool
    ) -> Iterator[Refuted]:
        """Fills in the margins of these rows, over all their paths at once."""
        for at in range(0, len(rows), self._at_once):
            some = rows[at : at + self._at_once]
            branches = self._whole(cells.taken(some))._replace(cells=some)
            _, margins[some], failures = self._bounded(cells, x, branches, cutting)
            yield from failures

    def _refined(self, cells: Cells, x: Zone, least: float) -> tuple[Cleared | None, list[Refuted]]:
        """Parts the paths of these cells of one length, until all hold or it gives up."""
        # In a later layer the keys are sets themselves, and parting the paths leaves them as wide.
        pending, spare = [self._whole(cells)], _MOST_BRANCHES * (self._depth == 0)
        any_kernel = self.trellis.any_kernel
        while pending and spare > 0:
            branches, at_once = pending.pop(), min(self._at_once, _BRANCHES_AT_ONCE)
            if len(branches.cells) > at_once:
                pending.append(branches.taken(slice(at_once, None)))
                branches = branches.taken(slice(at_once))
            attended, margins, failures = self._bounded(cells, x, branches, True)
            if failures:
                return None, failures
            least = min(least, margins[margins > 0].min(initial=inf))
            spare -= len(margins)
            choices = attended.paths.usable.sum(axis=1).clip(1).prod(axis=0, dtype=float)
            for row in np.flatnonzero((margins < 0) & (choices <= _FEW_WORDS)).tolist():
                # These may be within rounding of failing, where only the stated arithmetic knows.
                words = self._words(attended, cells.taken(branches.cells), row)
                if any(fails := self.task.refutes(words)):
                    self._longest = len(words[0]) - 1
                    return None, [Refuted(tuple(words[fails.index(True)]))]
                least, any_kernel = 0, False
            if len(rows := np.flatnonzero((margins < 0) & (choices > _FEW_WORDS))):
                pending.append(_parted(branches, attended, rows))
        cleared = Cleared(int(cells.lengths[0]), np.array([least]), np.array([any_kernel]))
        return None if pending else cleared, []

    def _words(self, attended: Attended, cells: Cells, row: int) -> list[list[int]]:
        """Every word of a branch in the first layer, and perhaps some others."""
        model = self.task.models[0]
        columns = self.trellis.columns[has_root(model) : cells.ends[row]]
        usable = attended.paths.usable[has_root(model) :, :, row]
        choices = [
            (tokens := np.unique(column.tokens))[slots[: len(tokens)]].tolist()
            for column, slots in zip(columns, usable, strict=False)
        ]
        if model.readout is Readout.LAST and cells.lengths[row]:
            choices.append([int(cells.tokens[row])])
        return list(map(list, product(*choices)))

    @quietly
    def _bounded(
        self, cells: Cells, x: Zone, branches: _Branches, cutting: bool
    ) -> tuple[Attended, Doubles, list[Refuted]]:
        cells, x = cells.taken(branches.cells), x.taken(branches.cells)
        attended = self.trellis.attended(self._depth, cells, x, branches.allowed)
        margins, pushes = CellMargins(self._network, self.task.rule, attended, cells.states).least(
            cutting
        )
        open_ = margins < 0
        failures = list(self._tried(attended, cells, pushes, open_)) if open_.any() else []
        return attended, margins, failures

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


@quietly
def _parted(branches: _Branches, attended: Attended, rows: Numbers) -> _Branches:
    """Two branches for each of these, by the column that sways it most."""
    usable = attended.paths.usable
    sways = sum((means.sways() for means in attended.means), np.zeros(usable.shape[::2]))
    sways = np.where(usable.sum(axis=1) > 1, np.nan_to_num(sways), -1)[:, rows]
    allowed = np.concatenate([usable[..., rows]] * 2, axis=2)
    for k, (row, column) in enumerate(zip(rows, sways.argmax(axis=0), strict=True)):
        one, other = np.array_split(np.flatnonzero(usable[column, :, row]), 2)
        allowed[column, one, k] = allowed[column, other, len(rows) + k] = False
    return _Branches(np.tile(branches.cells[rows], 2), allowed)
