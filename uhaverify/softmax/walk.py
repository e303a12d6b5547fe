"""Tries every word, keeping each prefix's keys and values so that a word costs one position.

The tree of words is cut into small subtrees. Those below prefixes in one state have one shape, so
many are evaluated at once. A pass goes to some length, and the next goes further.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.errors import InternalError, LimitError
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers, quietly
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.chunks import Tree, Truths
from uhaverify.softmax.frontier import Batch, BatchKey, Frontier, Visit, Waiting, WordTree
from uhaverify.softmax.reader import Care, Judgement, Reader
from uhaverify.softmax.task import Cleared, Task

FIRST_PASS = 1 << 10
"""Words."""
_GROWTH = 4
_SUBTREE = 96
"""Nodes. With fewer, the calls to numpy cost more than its work."""
_EXACT_SUBTREE = 16
"""In the stated arithmetic, even the keys that a node does not see are slow."""
_WIDE = 256
"""Words of each length, with which even small subtrees make large batches."""
_NUMBERS_AT_ONCE = 1 << 20
_PIECES = 64
"""Into at least so many subtrees, a pass is cut for each worker."""
_MOST_WORDS = 1 << 40
_SPARE_POSITIONS = 2000
"""That a pass may always spend on close calls."""


class Share(NamedTuple):
    """Worker `number` of `workers`, which together try every word."""

    number: int = 0
    workers: int = 1


class _TooClose(Exception):
    """So many words are within rounding of failing that more care with all is quicker."""


def pass_lengths(task: Task) -> Iterator[int]:
    """Each pass has several times the words of the one before, so repeating those costs little."""
    totals: list[int] = []
    growing = task.totals()
    length, wanted, end = task.shortest - 1, FIRST_PASS, task.longest
    while length < end:
        # Twice the words are worth it if that is the end.
        for total in growing:
            totals.append(total)
            if total > _MOST_WORDS or (total > 2 * wanted and len(totals) > length + 1):
                break
        else:  # No word is longer, so the rest need no pass.
            end = min(end, max(length + 1, len(totals) - 1))
        if totals[-1] <= (2 * wanted if length >= task.shortest else wanted):
            length = end
        else:
            length = max(length + 1, bisect_right(totals, wanted) - 1)
        if (words := totals[min(length, len(totals) - 1)]) > _MOST_WORDS:
            return
        yield length
        wanted = (words + 1) * _GROWTH  # Or else a binary tree would just miss each second length.


class Walk:
    """Raises `LimitError` if the words cannot share their prefixes' work."""

    def __init__(self, task: Task, share: Share = Share()) -> None:  # noqa: B008
        self.task, self.share, self.reader = task, share, Reader(task)
        if not self.reader.shares_prefixes:
            raise LimitError("a model that looks ahead cannot share the work on a prefix")
        self._shape = cache(self._built_shape)
        self._width = max(
            max([model.dim, *(len(x.ffn.w1) for x in model.layers if x.ffn)])
            for model in task.models
        )

    def up_to(self, longest: int) -> Iterator[Cleared | Refuted]:
        """Ever shorter failures in this share, then the lengths below them all."""
        # The plan decides who gets which word, so it must not follow what one worker finds.
        self._planned = self._longest = longest
        self._below = self._sizes(longest)
        while True:
            try:
                yield from self._pass()
                break
            except _TooClose:
                self.reader = Reader(self.task, Care(self.reader.care + 1))
        end = self._longest + 1
        yield Cleared(0, self._margins[:end], self._any_kernel[:end])

    def _pass(self) -> Iterator[Refuted]:
        task, reader = self.task, self.reader
        self._margins = np.full(self._planned + 1, np.inf)
        self._any_kernel = np.full(self._planned + 1, not reader.is_exact)
        self._spare = _SPARE_POSITIONS
        place = BatchKey(0, 0, self.share.workers > 1)
        root = Batch(place, np.zeros((1, 0), np.int32), reader.start())
        if task.shortest == 0 and task.asked[0]:
            judgement = reader.whole(root.words, np.zeros(1, int))
            yield from self._record(judgement, np.zeros(1, int), lambda *_: [])
        frontier = Frontier()
        for batch in chain([root], iter(frontier.pop, None)):
            yield from self._visit(batch, frontier)

    @quietly
    def _sizes(self, longest: int) -> Numbers:
        """[depth, state]: how many words of 1 to `depth` symbols start there."""
        if (longest + 1) * len(self.task.next) > 50_000_000:
            raise LimitError("the automaton has too many states for words of this length")
        sizes = np.zeros((longest + 1, len(self.task.next)))
        for depth in range(longest):
            sizes[depth + 1] = np.where(
                self.task.next == GONE, 0, 1 + sizes[depth][self.task.next]
            ).sum(1)
        return sizes

    def _step(self, place: BatchKey) -> int:
        """The depth of the next subtree. The last ones hold most words, so they are full.

        Until the words are shared out, every worker must take the same steps.
        """
        length, state, shared = place
        left = (self._planned if shared else self._longest) - length
        size = _SUBTREE * (1 + (length > 2 * _SUBTREE))
        if self.reader.is_exact and not shared and self._below[-1, 0] > _WIDE * self._planned:
            size = _EXACT_SUBTREE
        deepest = max(1, int(np.searchsorted(self._below[: size + 1, state], size, "right")) - 1)
        return (left - 1) % deepest + 1

    def _visit(self, batch: Batch, frontier: Frontier) -> Iterator[Refuted]:
        task, count, (length, state, _) = self.task, len(batch.words), batch.place
        if length >= self._longest or not self._below[1, state]:
            return
        shape = self._shape(state, self._step(batch.place))
        tree = shape.tree._replace(
            symbols=np.broadcast_to(shape.tree.symbols, (count, len(shape.states)))
        )
        memories, judgement = self.reader.extend(batch.memories, tree, length, shape.states)
        self._spare += tree.symbols.size // (32 if self.reader.care is Care.QUICK else 4)
        lengths = length + tree.depths
        (asked,) = np.nonzero(task.asked[shape.states] & (lengths >= task.shortest))

        def word(row: int, k: int) -> list[int]:
            symbols = shape.tree.symbols[0]
            return [*batch.words[row], *symbols[tree.above[asked[k]]], symbols[asked[k]]]

        yield from self._record(judgement.at(asked), lengths[asked], word)
        if (length := length + shape.ways.shape[1]) < self._longest:
            self._continue(Visit(batch, shape, memories), length, frontier)

    def _continue(self, visit: Visit, length: int, frontier: Frontier) -> None:
        """Leaves the words at the ends of the subtrees for later, if they are in this share."""
        batch, shape, workers = visit.batch, visit.shape, self.share.workers
        states, below = shape.states[shape.ways[:, -1]], self._below[self._planned - length]
        for state in set(states[below[states] > 0].tolist()):
            rows, leaves = np.nonzero(
                np.broadcast_to(states == state, (len(batch.words), len(states)))
            )
            light = bool(below[state] * _PIECES * workers <= self._below[-1, 0])
            if batch.place.shared and light:
                mixing = np.random.default_rng(length).integers(1 << 20, size=length)
                mine = (visit.words(rows, leaves) @ mixing >> 4) % workers == self.share.number
                rows, leaves = rows[mine], leaves[mine]
            place = BatchKey(length, state, batch.place.shared and not light)
            nodes = int(self._below[self._step(place), state])
            size = max(1, _NUMBERS_AT_ONCE // (max(nodes, 16) * max(length + nodes, self._width)))
            if len(rows):
                frontier.add(place, Waiting(visit, rows, leaves), size)

    @quietly
    def _record(
        self, judgement: Judgement, lengths: Numbers, word: Callable[[int, int], list[int]]
    ) -> Iterator[Refuted]:
        """Notes the margins, and looks again at what is not known to be right."""
        margins = judgement.proved()
        for length in np.unique(lengths[~judgement.right.all(axis=0)]).tolist():
            if length > self._longest:
                break
            cells = np.argwhere(~judgement.right & (lengths == length))
            leads = judgement.margin[tuple(cells.T)]
            # One that seems to fail goes alone, since it would spare us the others.
            for some in filter(len, np.split(cells[leads.argsort()], [int(leads.min() <= 0)])):
                words = np.array([word(row, k) for row, k in some.tolist()], int)
                margins[tuple(some.T)], failure = self._second_look(
                    words.reshape(len(some), length)
                )
                if failure:
                    self._longest = length - 1
                    yield failure
                    break
        np.minimum.at(self._margins, lengths, margins.min(axis=0))

    def _second_look(self, words: Numbers) -> tuple[Numbers, Refuted | None]:
        """The margins of these words, and one that fails, if any does."""
        care, margins = self.reader.care, np.zeros(len(words))
        self._spare -= words.size
        if self._spare < 0 and len(words) > 1 and self._can_take_more_care():
            raise _TooClose
        if care < Care.DOUBLES:
            judgement = self._careful_reader.last(words)
            margins, words = judgement.proved()[:, 0], words[~judgement.right[:, 0]]
        if not len(words):
            return margins, None
        self._any_kernel[words.shape[1]] = False
        fails = self.task.refutes(words.tolist())
        # Of several models, one may give NaN on a word that another assumes away.
        if care is Care.EXACT and len(self.task.models) == 1 and not all(fails):
            raise InternalError(f"the walk and the plain evaluator disagree about {words[0]}")
        return margins, Refuted(tuple(words[fails.index(True)].tolist())) if any(fails) else None

    def _can_take_more_care(self) -> bool:
        last = (
            Care.DOUBLES
            if any(x.readout is Readout.START for x in self.task.models)
            else Care.EXACT
        )
        return self.reader.care < last

    @cached_property
    def _careful_reader(self) -> Reader:
        return Reader(self.task, Care.DOUBLES)

    def _built_shape(self, state: int, depth: int) -> WordTree:
        nodes: list[tuple[int, int, list[int]]] = []  # A symbol, its state, and the way to it.
        level: list[tuple[int, list[int]]] = [(state, [])]
        for _ in range(depth):
            first = len(nodes)
            for source, way in level:
                for symbol, target in enumerate(self.task.next[source].tolist()):
                    if target != GONE:
                        nodes.append((symbol, target, [*way, len(nodes)]))
            level = [(target, way) for _, target, way in nodes[first:]]
        symbols, states, ways = zip(*nodes, strict=True)
        above: Truths = np.zeros((len(nodes), len(nodes)), bool)
        for way in ways:
            above[way[-1], way[:-1]] = True
        tree = Tree(np.array([symbols], np.int32), np.array(list(map(len, ways))), above)
        leaves = np.array([way for _, way in level], int).reshape(len(level), depth)
        return WordTree(tree, np.array(states), leaves)
