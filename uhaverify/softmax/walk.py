"""Tries every word, keeping each prefix's keys and values so that a word costs one position.

The tree of words is cut into small subtrees. Those below prefixes in one state have one shape, so
many are evaluated at once. A pass goes depth first to some length, and the next goes further.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.errors import InternalError, LimitError
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers, quietly
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.chunks import Tree, Truths
from uhaverify.softmax.reader import Care, Judgement, Memories, Reader, joined
from uhaverify.softmax.task import Cleared, Task

FIRST_PASS = 1 << 10
"""Words."""
_GROWTH = 4
_SUBTREE = 96
"""Nodes. With fewer, the calls to numpy cost more than its work."""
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


class _Shape(NamedTuple):
    """The words of up to some length from one state. `ways[leaf]` lists the nodes to a leaf."""

    tree: Tree
    states: Numbers
    ways: Numbers


class _Batch(NamedTuple):
    """Prefixes in one state. Those that are `shared` are still in every worker's share."""

    state: int
    words: Numbers
    memories: Memories
    shared: bool


class _Pending(NamedTuple):
    """The prefixes `rows` of a batch, each continued to one of the `leaves` of its subtree."""

    batch: _Batch
    shape: _Shape
    memories: list[Numbers]
    rows: Numbers
    leaves: Numbers
    shared: bool

    def as_batch(self) -> _Batch:
        rows, ways = self.rows, self.shape.ways[self.leaves]
        memories = tuple(
            joined(None if old is None else old[rows], new[rows[:, None], :, ways].swapaxes(1, 2))
            for old, new in zip(self.batch.memories, self.memories, strict=True)
        )
        words = np.concatenate([self.batch.words[rows], self.shape.tree.symbols[0, ways]], axis=1)
        return _Batch(int(self.shape.states[ways[0, -1]]), words, memories, self.shared)


class _TooClose(Exception):
    """So many words are within rounding of failing that more care with all is quicker."""


def pass_lengths(task: Task) -> Iterator[int]:
    """Each pass has several times the words of the one before, so repeating those costs little."""
    totals: list[int] = []
    growing = accumulate(sum(level.values()) for level in islice(task.counts(), task.longest + 1))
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
        wanted = words * _GROWTH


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
        root = _Batch(0, np.zeros((1, 0), np.int32), reader.start(), self.share.workers > 1)
        if task.shortest == 0 and task.asked[0]:
            judgement = reader.whole(root.words, np.zeros(1, int))
            yield from self._record(judgement, np.zeros(1, int), lambda *_: [])
        stack: list[_Pending] = []
        yield from self._visit(root, stack)
        while stack:
            pending = stack.pop()
            if pending.batch.words.shape[1] + pending.shape.ways.shape[1] < self._longest:
                yield from self._visit(pending.as_batch(), stack)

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

    def _step(self, state: int, length: int) -> int:
        """The depth of the next subtree. The last ones hold most words, so they are full."""
        left, size = self._planned - length, _SUBTREE * (1 + (length > 2 * _SUBTREE))
        deepest = max(1, int(np.searchsorted(self._below[: size + 1, state], size, "right")) - 1)
        return (left - 1) % deepest + 1

    def _visit(self, batch: _Batch, stack: list[_Pending]) -> Iterator[Refuted]:
        task, (count, length) = self.task, batch.words.shape
        if length >= self._longest or not self._below[1, batch.state]:
            return
        shape = self._shape(batch.state, self._step(batch.state, length))
        tree = shape.tree._replace(
            symbols=np.broadcast_to(shape.tree.symbols, (count, len(shape.states)))
        )
        memories, judgement = self.reader.extend(batch.memories, tree, length, shape.states)
        self._spare += tree.symbols.size // 4
        lengths = length + tree.depths
        (asked,) = np.nonzero(task.asked[shape.states] & (lengths >= task.shortest))

        def word(row: int, k: int) -> list[int]:
            symbols = shape.tree.symbols[0]
            return [*batch.words[row], *symbols[tree.above[asked[k]]], symbols[asked[k]]]

        yield from self._record(judgement.at(asked), lengths[asked], word)
        if (length := length + shape.ways.shape[1]) < self._longest:
            stack += self._continuations(batch, shape, memories, length)

    def _continuations(
        self, batch: _Batch, shape: _Shape, memories: list[Numbers], length: int
    ) -> Iterator[_Pending]:
        """The heaviest first, so that they are popped last and the stack stays short."""
        states, below = shape.states[shape.ways[:, -1]], self._below[self._planned - length]
        for state in sorted(set(states.tolist()), key=lambda state: -below[state]):
            rows, leaves = np.nonzero(
                np.broadcast_to(states == state, (len(batch.words), len(states)))
            )
            light = below[state] * _PIECES * self.share.workers <= self._below[-1, 0]
            if batch.shared and light:
                words = np.concatenate(
                    [batch.words[rows], shape.tree.symbols[0, shape.ways[leaves]]], 1
                )
                mixing = np.random.default_rng(length).integers(1 << 20, size=length)
                mine = (words @ mixing >> 4) % self.share.workers == self.share.number
                rows, leaves = rows[mine], leaves[mine]
            nodes = max(1, int(self._below[self._step(state, length), state]))
            size = max(1, _NUMBERS_AT_ONCE // (max(nodes, 16) * max(length + nodes, self._width)))
            for at in range(0, len(rows), size):
                some = slice(at, at + size)
                yield _Pending(
                    batch, shape, memories, rows[some], leaves[some], batch.shared and not light
                )

    @quietly
    def _record(
        self, judgement: Judgement, lengths: Numbers, word: Callable[[int, int], list[int]]
    ) -> Iterator[Refuted]:
        """Notes the margins, and gives the plain evaluators what is not known to be right."""
        margins = judgement.proved()
        for k in np.flatnonzero(~judgement.right.all(axis=0)).tolist():
            if (length := int(lengths[k])) > self._longest:
                continue
            rows = np.flatnonzero(~judgement.right[:, k])
            rows = rows[np.argsort(judgement.margin[rows, k])]
            for some in filter(len, (rows[:1], rows[1:])):
                words = np.array([word(row, k) for row in some.tolist()], int)
                margins[some, k], failure = self._second_look(words.reshape(len(some), length))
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

    def _built_shape(self, state: int, depth: int) -> _Shape:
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
        return _Shape(tree, np.array(states), leaves)
