"""Bounds the rounding on one word as a set, which is slower and tighter than the fast evaluator."""

from dataclasses import replace

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.errors import LimitError
from uhaverify.models.precision import quietly
from uhaverify.softmax.cells import Trellis
from uhaverify.softmax.task import Task
from uhaverify.softmax.zonotopes import lows

_LONGEST = 2048
_MOST_WORK = 5_000_000
"""Of pairs of positions in the lower layers, times the width: about a second."""


@quietly
def fails_in_any_kernel(task: Task, word: tuple[int, ...]) -> bool:
    """True only if that is proved."""
    size, model = len(word), task.models[0]
    if (
        not 0 < size <= _LONGEST
        or size**2 * max(model.dim, 32) * (len(model.layers) - 1) > _MOST_WORK
    ):
        return False
    only_word = np.full((size + 1, task.next.shape[1]), GONE)
    only_word[np.arange(size), word] = np.arange(size) + 1
    asked = np.arange(size + 1) == size
    try:
        trellis = Trellis(replace(task, next=only_word, asked=asked, shortest=size, longest=size))
    except LimitError:
        return False
    cells, x = trellis.grown(size + 1, 2 * size + 3)
    depth, rule = len(model.layers) - 1, task.rule
    zone = trellis.attended(depth, cells, x, trellis.everything(depth, cells)).zone
    highs = -lows(trellis.network, zone, -rule.forms).low
    # The margin grows with each form, so their upper bounds give one on the margin.
    most = rule.least_margin(highs, task.states(np.array([word]))[:, -1])[0] + 2 * rule.rounding
    return bool(trellis.any_kernel and np.isfinite(highs).all() and most.item() < 0)
