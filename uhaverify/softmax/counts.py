"""Tries every count of the symbols, for models that cannot tell in which order they came.

With one layer and no positions, a head sees only how often each symbol occurs. The order changes
the rounding alone, and the fast evaluator's bound on that holds for every order.
"""

from collections.abc import Iterator

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.errors import LimitError
from uhaverify.models.attention import Mask
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Transformer
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.chunks import Chunk, has_root, readout_token, sees_symbols
from uhaverify.softmax.reader import Care, Judgement, Reader
from uhaverify.softmax.task import Cleared, Task

_POINTS_AT_ONCE = 4096
_MOST_AT_A_LENGTH = 100_000
_MOST_POINTS = 40_000_000


class Counts:
    """Raises `LimitError` unless each model has float32, at most one soft layer and no positions.

    A point stands for the words with the same state and counts. It is one integer: the state, plus
    each count times its symbol's place value.
    """

    def __init__(self, task: Task) -> None:
        if any(
            len(model.layers) > 1 or model.positions or any(head.rotary for head in model.heads)
            for model in task.models
        ):
            raise LimitError("the order of the symbols matters to this model")
        self.task, self._readers = task, (Reader(task), Reader(task, Care.DOUBLES))
        if self._readers[0].is_exact:
            raise LimitError("the rounding in another order of the symbols cannot be bounded")
        self._states, symbols = task.next.shape
        self._base = min(task.longest + 1, int((2**61 / self._states) ** (1 / symbols)))
        self._places = self._states * self._base ** np.arange(symbols, dtype=np.int64)
        self._points = [np.zeros(1, np.int64)]

    def __iter__(self) -> Iterator[Cleared | Refuted]:
        """From length 1. It ends at a failure, or when there are too many points."""
        task, total = self.task, 0
        by_last = any(model.readout is Readout.LAST for model in task.models)
        for length in range(1, self._base):
            earlier = self._points[-1]
            total += len(earlier)
            if len(earlier) > _MOST_AT_A_LENGTH or total > _MOST_POINTS:
                return
            states = earlier % self._states
            rows, last = np.nonzero(task.next[states] != GONE)
            reached = task.next[states[rows], last]
            points = earlier[rows] - states[rows] + reached + self._places[last]
            distinct, first = np.unique(points, return_index=True)
            self._points.append(distinct)
            if length < task.shortest:
                continue
            moves = np.arange(len(points)) if by_last else first
            moves = moves[task.asked[reached[moves]]]
            before, last, reached = earlier[rows[moves]], last[moves], reached[moves]
            margins, right = self._margins(before, last, reached)
            if right.all():
                yield Cleared(length, np.array([margins.min(initial=np.inf)]), np.array([True]))
            elif margins[k := margins.argmin()] <= 0:
                word = (*self._word(int(before[k]), length - 1), int(last[k]))
                if task.refutes([word])[0]:
                    yield Refuted(word)
                    return

    def _margins(self, before: Numbers, last: Numbers, states: Numbers) -> tuple[Numbers, Numbers]:
        """After each point and one more symbol: the margin, and whether it exceeds the rounding."""
        margins, right = np.zeros(len(last)), np.zeros(len(last), bool)
        for reader in self._readers:
            (open_,) = np.nonzero(~right)
            for some in (
                open_[k : k + _POINTS_AT_ONCE] for k in range(0, len(open_), _POINTS_AT_ONCE)
            ):
                judgement = self._judged(reader, before[some], last[some], states[some])
                margins[some], right[some] = judgement.margin[0], judgement.right[0]
        return margins, right

    def _judged(self, reader: Reader, before: Numbers, last: Numbers, states: Numbers) -> Judgement:
        counts = before[:, None] // self._places % self._base
        results = [x.extend(None, _chunk(x.model, counts, last)) for x in reader.evaluators]
        return reader.judged(results, states[None])

    def _word(self, point: int, length: int) -> list[int]:
        """One of those that the point stands for."""
        word = []
        for earlier in reversed(self._points[:length]):
            state = point % self._states
            sources, symbols = np.nonzero(self.task.next == state)
            options = point - state + sources - self._places[symbols]
            possible = point // self._places[symbols] % self._base > 0
            found = earlier[np.searchsorted(earlier, options).clip(max=len(earlier) - 1)] == options
            k = (possible & found).argmax()
            point = int(options[k])
            word.append(int(symbols[k]))
        return word[::-1]


def _chunk(model: Transformer, counts: Numbers, last: Numbers) -> Chunk:
    """One node for each token, and then the readout position of each word."""
    size, words = len(model.alphabet), np.arange(len(last))
    seen = size + 1 + (model.bos is not None)
    own = last if model.readout is Readout.LAST else np.full_like(last, readout_token(model))
    others = np.zeros((len(last), seen), int)
    others[:, :size] = counts
    others[words, last] += model.readout is not Readout.LAST
    others[:, -1] += has_root(model)

    def sees(mask: Mask) -> tuple[bool, Numbers]:
        visible = np.zeros((seen + len(last), seen), int)
        visible[seen:] = others * sees_symbols(model, mask)
        visible[seen + words, own] += mask.sees_self
        return False, visible

    tokens = np.r_[np.arange(seen), own]
    return Chunk(tokens[None], np.zeros_like(tokens), sees, slice(seen, None), seen)
