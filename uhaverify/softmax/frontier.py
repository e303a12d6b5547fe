"""The prefixes that the walk has still to continue, gathered into large batches."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.softmax.chunks import Tree
from uhaverify.softmax.reader import Memories, joined

_MOST_BYTES = 64 << 20
_MOST_VISITS = 512
"""That are kept waiting for fuller batches."""


class WordTree(NamedTuple):
    """The words of up to some length from one state. `ways[leaf]` lists the nodes to a leaf."""

    tree: Tree
    states: Numbers
    ways: Numbers


class BatchKey(NamedTuple):
    """Of prefixes that can be in one batch. Those that are `shared` are in every worker's share."""

    length: int
    state: int
    shared: bool


class Batch(NamedTuple):
    place: BatchKey
    words: Numbers
    memories: Memories


@dataclass(eq=False)
class Visit:
    """A batch, the subtree below each of its prefixes, and the memories of that."""

    batch: Batch
    shape: WordTree
    memories: list[Numbers]

    @property
    def bytes(self) -> int:
        return sum(x.nbytes for x in (*self.batch.memories, *self.memories) if x is not None)

    def words(self, rows: Numbers, leaves: Numbers) -> Numbers:
        added = self.shape.tree.symbols[0, self.shape.ways[leaves]]
        return np.concatenate([self.batch.words[rows], added], axis=1)


class Waiting(NamedTuple):
    """The prefixes `rows` of a visit, each continued to one of the `leaves` of its subtree."""

    visit: Visit
    rows: Numbers
    leaves: Numbers

    def at(self, some: slice) -> Waiting:
        return Waiting(self.visit, self.rows[some], self.leaves[some])

    def memory(self, model: int) -> Numbers:
        visit, rows = self.visit, self.rows
        added = visit.memories[model][rows[:, None], :, visit.shape.ways[self.leaves]]
        earlier = visit.batch.memories[model]
        return joined(None if earlier is None else earlier[rows], added.swapaxes(1, 2))


class Frontier:
    """Short prefixes go first, since theirs join the longer ones. But a full batch goes at once,
    and so do the longest prefixes while too much is kept, which is a search depth first."""

    def __init__(self) -> None:
        self._waiting: dict[BatchKey, list[Waiting]] = {}
        self._sizes: dict[BatchKey, int] = {}
        self._counts: Counter[BatchKey] = Counter()
        self._uses: Counter[Visit] = Counter()
        self._bytes = 0

    def add(self, place: BatchKey, waiting: Waiting, batch_size: int) -> None:
        self._waiting.setdefault(place, []).append(waiting)
        self._sizes[place] = batch_size
        self._counts[place] += len(waiting.rows)
        self._bytes += waiting.visit.bytes * (waiting.visit not in self._uses)
        self._uses[waiting.visit] += 1

    def pop(self) -> Batch | None:
        if not self._waiting:
            return None
        if self._bytes > _MOST_BYTES or len(self._uses) > _MOST_VISITS:
            place = max(self._waiting)
        else:
            full = (x for x in self._waiting if self._counts[x] >= self._sizes[x])
            place = max(full, default=min(self._waiting))
        pieces = self._taken(place)
        words = np.concatenate([x.visit.words(x.rows, x.leaves) for x in pieces])
        models = range(len(pieces[0].visit.memories))
        memories = tuple(np.concatenate([x.memory(k) for x in pieces]) for k in models)
        return Batch(place, words, memories)

    def _taken(self, place: BatchKey) -> list[Waiting]:
        """A batch's worth, the oldest first."""
        queue, room, pieces = self._waiting[place], self._sizes[place], []
        while queue and room:
            pieces.append(piece := queue[0].at(slice(room)))
            queue[0] = queue[0].at(slice(room, None))
            room -= len(piece.rows)
            self._counts[place] -= len(piece.rows)
            if not len(queue[0].rows):
                self._release(queue.pop(0).visit)
        if not queue:
            del self._waiting[place], self._sizes[place], self._counts[place]
        return pieces

    def _release(self, visit: Visit) -> None:
        self._uses[visit] -= 1
        if not self._uses[visit]:
            del self._uses[visit]
            self._bytes -= visit.bytes
