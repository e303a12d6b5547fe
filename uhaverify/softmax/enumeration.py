"""Tries every word on its own, for a model whose early positions depend on the later ones."""

from collections.abc import Iterator

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.models.precision import Numbers
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.reader import Reader
from uhaverify.softmax.task import Cleared, Task

_POSITIONS_AT_ONCE = 1 << 13


def each_length(task: Task) -> Iterator[Cleared | Refuted]:
    """Shortest first, until a word fails."""
    reader = Reader(task)
    for length in range(task.shortest, task.longest + 1):
        least, any_kernel = np.inf, not reader.is_exact
        for words, states in _words(task, length):
            judgement = reader.whole(words, states)
            if len(doubtful := words[~judgement.right[:, 0]]):
                fails, any_kernel = task.refutes(doubtful.tolist()), False
                if True in fails:
                    yield Refuted(tuple(doubtful[fails.index(True)].tolist()))
                    return
            least = min(least, judgement.proved().min())
        yield Cleared(length, np.array([least]), np.array([any_kernel]))


def _words(task: Task, length: int) -> Iterator[tuple[Numbers, Numbers]]:
    """Batches of those that the task asks about, with their states."""
    size = max(1, _POSITIONS_AT_ONCE // (length + 1))
    stack = [(np.zeros((1, 0), int), np.zeros(1, int))]
    while stack:
        words, states = stack.pop()
        if words.shape[1] < length:
            rows, symbols = np.nonzero(task.next[states] != GONE)
            words, states = np.c_[words[rows], symbols], task.next[states[rows], symbols]
            stack += [
                (words[k : k + size], states[k : k + size]) for k in range(0, len(rows), size)
            ]
        elif (asked := task.asked[states]).any():
            yield words[asked], states[asked]
