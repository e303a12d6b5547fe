"""A question as these engines see it: an automaton, and what the logits must be in each state."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.models.precision import Doubles, Numbers, quietly
from uhaverify.models.prediction import Allow
from uhaverify.models.transformer import Transformer
from uhaverify.softmax.chunks import Truths


class Rule(ABC):
    """Judges the logits of all the transformers, side by side along the last axis."""

    sensitivity = 1.0
    """The most that a margin moves when no logit moves by more than 1."""
    rounding = 0.0
    """What a user's own softmax of the logits may add to that."""

    @abstractmethod
    def is_wrong(self, logits: Numbers, states: Numbers) -> Truths: ...

    @abstractmethod
    def margin(self, logits: Numbers, states: Numbers) -> Numbers:
        """Positive only if the logits are right, and negative only if they are wrong."""

    @property
    @abstractmethod
    def forms(self) -> Doubles:
        """Rows of weights on the logits of one transformer, from which the margin follows."""

    @abstractmethod
    def least_margin(self, lows: Doubles, states: Numbers) -> tuple[Doubles, Numbers]:
        """Given a lower bound on each form: one on the margin, and the form that holds it down."""


@dataclass
class Answers(Rule):
    """`bad[state, k]` says that it is a failure if just the classifiers in the bits of k accept."""

    bad: Truths

    def is_wrong(self, logits: Numbers, states: Numbers) -> Truths:
        return np.asarray(self.bad[states, (logits > 0) @ (1 << np.arange(logits.shape[-1]))])

    def margin(self, logits: Numbers, states: Numbers) -> Numbers:
        least = np.full(logits.shape[:-1], np.inf)
        for k in range(self.bad.shape[1]):
            away = np.where(k >> np.arange(logits.shape[-1]) & 1, -logits, logits).max(-1)
            least = np.minimum(least, np.where(self.bad[states, k], away, np.inf))
        return least

    @property
    def forms(self) -> Doubles:
        return np.array([[1.0], [-1.0]])

    def least_margin(self, lows: Doubles, states: Numbers) -> tuple[Doubles, Numbers]:
        return _least(lows, self.bad[states])


class NextTokens(Rule):
    """`legal[state]` marks the tokens that may come next."""

    def __init__(self, allow: Allow, legal: Truths) -> None:
        self.allow, self.legal = allow, legal
        self.sensitivity = 1.0 if allow.rule == "positive" else 2.0
        if allow.rule == "p":
            underflows = (
                allow.probability < 1e-36
            )  # A float32 softmax cannot tell such a one from 0.
            self.rounding = np.inf if underflows else (legal.shape[1] + 200) * 2.0**-22

    def is_wrong(self, logits: Numbers, states: Numbers) -> Truths:
        return self.allow.is_wrong(logits, self.legal[states])

    def margin(self, logits: Numbers, states: Numbers) -> Numbers:
        return self.allow.margin(logits, self.legal[states])

    @cached_property
    def forms(self) -> Doubles:
        """Each logit and its negation, or each logit less each other."""
        each = np.eye(self.legal.shape[1])
        if self.allow.rule == "positive":
            return np.vstack([each, -each])
        return (each[:, None] - each).reshape(-1, len(each))

    @quietly
    def least_margin(self, lows: Doubles, states: Numbers) -> tuple[Doubles, Numbers]:
        legal = self.legal[states]
        if self.allow.rule == "positive":
            return _least(lows, np.hstack([legal, ~legal]))
        leads = lows.reshape(*legal.shape, -1)  # [set, k, m]: of token k over token m.
        rows, tokens = np.arange(len(legal)), legal.shape[1]
        if self.allow.rule == "top":
            best_leads = np.where(legal[..., None], leads, -np.inf)
            margin, m = _least(best_leads.max(axis=1), ~legal)
            return margin, best_leads.argmax(axis=1)[rows, m] * tokens + m
        threshold = np.log(self.allow.probability)
        above = -np.logaddexp.reduce(-leads, axis=2) - threshold
        below = np.logaddexp.reduce(leads, axis=1) + threshold
        margin, k = _least(np.where(legal, above, below) - self.rounding, legal | True)
        rivals = leads[rows, k].argmin(axis=1), leads[rows, :, k].argmax(axis=1)
        return margin, np.where(legal[rows, k], k * tokens + rivals[0], rivals[1] * tokens + k)


def _least(values: Doubles, counted: Truths) -> tuple[Doubles, Numbers]:
    """The least of those that count, and where it stands. A NaN is least of all."""
    values = np.where(counted, np.where(np.isnan(values), -np.inf, values), np.inf)
    return values.min(axis=1), values.argmin(axis=1)


@dataclass(frozen=True)
class Task:
    """Is the `rule` kept after every word of `shortest` to `longest` symbols that ends in an
    `asked` state? Words start in state 0, and a move is `GONE` if it leads to no asked state.

    Words are indices into one alphabet, which all `models` have in the same order. `refutes` is
    the plain evaluators' judgement of words of one length. With `tabulated_floats`, the automaton
    stands for a floating-point model in the stated arithmetic, so no finding holds for any kernel.
    """

    models: tuple[Transformer, ...]
    next: Numbers
    asked: Truths
    rule: Rule
    shortest: int
    longest: int
    refutes: Callable[[Sequence[Sequence[int]]], list[bool]]
    tabulated_floats: bool = False

    def counts(self) -> Iterator[dict[int, int]]:
        """For each length from 0, how many words lead to each state. It ends when none does."""
        table, counts = self.next.tolist(), {0: 1}
        while counts:
            yield counts
            following: dict[int, int] = defaultdict(int)
            for state, count in counts.items():
                for target in table[state]:
                    following[target] += count
            counts = {state: count for state, count in following.items() if state != GONE}

    def totals(self) -> Iterator[int]:
        """For each length from 0 to the longest: how many paths have at most that length."""
        return accumulate(sum(level.values()) for level in islice(self.counts(), self.longest + 1))

    def covered(self, longest: int) -> int:
        """How many words of up to this length the task asks about."""
        levels = islice(self.counts(), self.shortest, longest + 1)
        return sum(count for level in levels for state, count in level.items() if self.asked[state])

    def states(self, words: Numbers) -> Numbers:
        """[word, length]: the state after each prefix. The words must have paths."""
        states = np.zeros((len(words), words.shape[1] + 1), int)
        for k, symbols in enumerate(words.T):
            states[:, k + 1] = self.next[states[:, k], symbols]
        return states


class Cleared(NamedTuple):
    """No word fails at the lengths from `first` on, one for each of `margins`.

    A margin is the least at its length, up to rounding, or a lower bound on that. It is infinite
    where no word is asked about. Where `any_kernel` is set, no float32 kernel's rounding can cross
    it. Otherwise the finding is about the stated arithmetic.
    """

    first: int
    margins: Doubles
    any_kernel: Truths
