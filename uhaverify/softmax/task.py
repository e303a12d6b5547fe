"""A question as these engines see it: an automaton, and what the logits must be in each state."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.models.precision import Doubles, Numbers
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


class NextTokens(Rule):
    """`legal[state]` marks the tokens that may come next."""

    def __init__(self, allow: Allow, legal: Truths) -> None:
        self.allow, self.legal = allow, legal
        self.sensitivity = 1.0 if allow.rule == "positive" else 2.0
        self.rounding = (legal.shape[1] + 200) * 2.0**-22 * (allow.rule == "p")

    def is_wrong(self, logits: Numbers, states: Numbers) -> Truths:
        return self.allow.is_wrong(logits, self.legal[states])

    def margin(self, logits: Numbers, states: Numbers) -> Numbers:
        return self.allow.margin(logits, self.legal[states])


@dataclass(frozen=True)
class Task:
    """Is the `rule` kept after every word of `shortest` to `longest` symbols that ends in an
    `asked` state? Words start in state 0, and a move is `GONE` if it leads to no asked state.

    Words are indices into one alphabet, which all `models` have in the same order. `refutes` is
    the plain evaluators' judgement of words of one length.
    """

    models: tuple[Transformer, ...]
    next: Numbers
    asked: Truths
    rule: Rule
    shortest: int
    longest: int
    refutes: Callable[[Sequence[Sequence[int]]], list[bool]]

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

    A margin is a lower bound, and infinite where no word is asked about. Where `any_kernel` is
    set it includes rounding, and otherwise the finding is about the stated arithmetic.
    """

    first: int
    margins: Doubles
    any_kernel: Truths
