"""Runs all the transformers of a task on the same words, and judges the result."""

from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers, quietly
from uhaverify.softmax.chunks import (
    Evaluator,
    Extension,
    Tree,
    Truths,
    chain,
    has_root,
    reads_in_order,
    rejects_unread,
    tree_chunk,
    word_chunk,
)
from uhaverify.softmax.exact import ExactEvaluator
from uhaverify.softmax.fast import FastEvaluator
from uhaverify.softmax.task import Task

_STRETCH = 128
"""Positions of a long word that are evaluated at once."""
_UFUNC_BUFFER = 256
"""Numbers. numpy copies shorter rows than this before it broadcasts, and our rows are long."""

Memories = tuple[Numbers | None, ...]
"""For each transformer, what it keeps of each prefix: [prefix, row, position]."""


class Judgement(NamedTuple):
    """For each word: its `margin`, the `error` of that, and whether it is known to be `right`.

    With no error, the margin is that of the stated arithmetic, which also settles `right`.
    """

    margin: Numbers
    error: Numbers | None
    right: Truths

    def proved(self) -> Numbers:
        """The margins, but 0 for a word that is not known to be right."""
        return np.where(self.right & (self.margin > 0), self.margin, 0)

    def at(self, columns: Numbers | slice) -> Judgement:
        error = None if self.error is None else self.error[:, columns]
        return Judgement(self.margin[:, columns], error, self.right[:, columns])


class Care(IntEnum):
    """Ever slower ways to evaluate, with ever smaller errors. `EXACT` is the stated arithmetic."""

    QUICK = 0
    CAREFUL = 1
    DOUBLES = 2
    EXACT = 3


class Reader:
    """It is `EXACT` if the fast evaluator does not apply, whatever `care` was asked for."""

    def __init__(self, task: Task, care: Care = Care.QUICK) -> None:
        self.task, dtype = task, np.float64 if care is Care.DOUBLES else np.float32
        self.evaluators: Sequence[Evaluator] = []
        with suppress(LimitError):
            if care is not Care.EXACT:
                self.evaluators = [FastEvaluator(x, dtype, care > Care.QUICK) for x in task.models]
        self.care = care if self.evaluators else Care.EXACT
        self.is_exact = not self.evaluators
        self.evaluators = self.evaluators or list(map(ExactEvaluator, task.models))
        self.shares_prefixes = all(
            reads_in_order(model) and not (self.is_exact and model.readout is Readout.START)
            for model in task.models
        )

    def start(self) -> Memories:
        """Of the empty prefix."""
        nothing = np.zeros((1, 0), int)
        return tuple(
            x.extend(None, word_chunk(x.model, nothing)).memory[..., :1]
            if has_root(x.model)
            else None
            for x in self.evaluators
        )

    @quietly
    def extend(
        self, memories: Memories, tree: Tree, length: int, states: Numbers
    ) -> tuple[list[Numbers], Judgement]:
        """The memory of each node of the tree, and the judgement of the word that ends there."""
        np.setbufsize(_UFUNC_BUFFER)  # Until `quietly` ends.
        results = [
            x.extend(memory, tree_chunk(x.model, tree, length))
            for x, memory in zip(self.evaluators, memories, strict=True)
        ]
        count = len(tree.depths)
        return [result.memory[..., :count] for result in results], self.judged(results, states)

    def whole(self, words: Numbers, states: Numbers) -> Judgement:
        """Of words of one length, each on its own, as [word, 1]."""
        results = [
            Extension(words, np.full((len(words), 1, 1), -1e30), np.zeros((len(words), 1)))
            if rejects_unread(x.model, words.shape[1])
            else x.extend(None, word_chunk(x.model, words))
            for x in self.evaluators
        ]
        return self.judged(results, states[:, None])

    def along(self, words: Numbers) -> Judgement:
        """[word, length - 1]: of every prefix but the empty one. Needs `shares_prefixes`."""
        states, pieces = self.task.states(words), []
        memories = tuple(None if x is None else np.repeat(x, len(words), 0) for x in self.start())
        for at in range(0, words.shape[1], _STRETCH):
            tree, reached = (
                chain(words[:, at : at + _STRETCH]),
                states[:, at + 1 : at + 1 + _STRETCH],
            )
            added, judgement = self.extend(memories, tree, at, reached)
            memories = tuple(map(joined, memories, added, strict=True))
            pieces.append(judgement)
        margin, error, right = zip(*pieces, strict=True)
        return Judgement(
            np.hstack(margin), None if self.is_exact else np.hstack(error), np.hstack(right)
        )

    def last(self, words: Numbers) -> Judgement:
        """[word, 1]: of words of one length, by whichever way is open."""
        if self.shares_prefixes and words.shape[1] > _STRETCH:
            return self.along(words).at(slice(-1, None))
        return self.whole(words, self.task.states(words)[:, -1])

    @quietly
    def judged(self, results: list[Extension], states: Numbers) -> Judgement:
        rule = self.task.rule
        logits = np.concatenate([result.logits for result in results], axis=2, dtype=np.float64)
        undefined = np.isnan(logits).any(axis=2)
        margin = np.where(undefined, -np.inf, rule.margin(logits, states))
        if self.is_exact:
            return Judgement(margin, None, ~(rule.is_wrong(logits, states) | undefined))
        errors = [result.error for result in results if result.error is not None]
        error = rule.sensitivity * np.max(errors, axis=0) + rule.rounding
        return Judgement(margin, error, margin > error)


def joined(earlier: Numbers | None, later: Numbers) -> Numbers:
    """One memory after another."""
    return later if earlier is None else np.concatenate([earlier, later], axis=2)
