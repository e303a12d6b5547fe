"""When a next-token model is right about a language."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from uhaverify.errors import InputError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Word
from uhaverify.models.precision import Doubles, Numbers, quietly
from uhaverify.models.transformer import Transformer
from uhaverify.models.transformer.functions import exp
from uhaverify.models.transformer.predictor import EOS, Predictor

Tokens = NDArray[np.bool_]
"""Sets of tokens, with an entry for each along the last axis."""


@dataclass(frozen=True)
class Allow:
    """Which tokens a model allows: the `top` ones, the `positive` ones, or for "p" those of
    more than some `probability`."""

    rule: str = "top"
    probability: float = 0.0

    @classmethod
    def named(cls, name: str) -> Allow:
        """The inverse of `str`."""
        if name in ("top", "positive"):
            return cls(name)
        rule, _, number = name.partition(">")
        with suppress(ValueError):
            if rule.strip() == "p" and 0 < float(number) < 1:
                return cls("p", float(number))
        raise InputError(f"--allow is top, positive, or such as 'p>0.01' (quoted), not {name!r}")

    def __str__(self) -> str:
        return f"p>{self.probability}" if self.rule == "p" else self.rule

    @quietly
    def allowed(self, logits: Doubles) -> Tokens:
        if self.rule == "positive":
            return logits > 0
        best = logits.max(axis=-1, keepdims=True)
        if self.rule == "top":
            return np.asarray(logits == best)
        shares = np.where(logits == best, 1.0, exp(logits - best, np))
        return np.asarray(shares > self.probability * np.add.accumulate(shares, -1)[..., -1:])

    def is_wrong(self, logits: Doubles, legal: Tokens) -> NDArray[np.bool_]:
        allowed = self.allowed(logits)
        return np.asarray((allowed & ~legal if self.rule == "top" else allowed != legal).any(-1))

    def is_wrong_for_each(self, logits: Doubles, sets: Tokens) -> NDArray[np.bool_]:
        """As `is_wrong`, with a last axis for these sets of legal tokens."""
        allowed, legal = self.allowed(logits).astype(float), sets.T.astype(float)
        illegal, missing = allowed @ (1 - legal), (1 - allowed) @ legal
        return np.asarray((illegal if self.rule == "top" else illegal + missing) > 0)

    @quietly
    def margin(self, logits: Doubles, legal: Tokens) -> Doubles:
        """How far the logits are from being wrong; negative if they are.

        For "p" it is in log-probability. For "top" it is the lead of the best legal token.
        """
        if self.rule == "top":
            best, rival = (np.where(x, logits, -np.inf).max(-1) for x in (legal, ~legal))
            return np.asarray(best - rival)
        if self.rule == "p":
            logits = logits - logits.max(-1, keepdims=True)
            logits = logits - np.log(np.exp(logits).sum(-1, keepdims=True) * self.probability)
        return np.asarray(np.where(legal, logits, -logits).min(-1))


@dataclass(frozen=True, eq=False)
class Reduced(Transformer):
    """A predictor as a classifier, whose output is a `rule` of the logits.

    The rule gets them as the precision stores them. For the tables, it may give several outputs.
    """

    not_members = (*Transformer.not_members, "rule")

    rule: Callable[[Numbers], Numbers] = field(repr=False)

    @classmethod
    def of(cls, predictor: Predictor, rule: Callable[[Numbers], Numbers]) -> Reduced:
        return cls(**{f.name: getattr(predictor, f.name) for f in fields(Transformer)}, rule=rule)

    @property
    def is_plain(self) -> bool:
        """False, since its output is a rule and no weighted sum."""
        return False

    def logit(self, x: Numbers) -> Numbers:
        return self.rule(self.output.of(self.precision, x))


@dataclass(frozen=True, eq=False)
class Mistakes(Model):
    """Accepts the prefixes of the language's words after which the predictor is wrong.

    The three have one alphabet, in one order. `live` has the states from which a word is accepted.
    """

    kind = "mistakes"

    readout: None = field(default=None, init=False, repr=False)
    predictor: Predictor
    language: Automaton
    live: frozenset[int]
    allow: Allow

    @property
    def name(self) -> str:
        return self.predictor.name

    @property
    def weights(self) -> int:
        return self.predictor.weights

    @property
    def arithmetic(self) -> str:
        return self.predictor.arithmetic

    @property
    def longest(self) -> int | None:
        return self.predictor.longest

    @cached_property
    def legal(self) -> Tokens:
        """The legal next tokens in each state of the language's automaton."""
        language, tokens = self.language, self.predictor.tokens
        columns = dict(zip(self.alphabet, np.isin(language.next, list(self.live)).T, strict=True))
        columns[EOS] = np.isin(range(len(language.next)), list(language.accepting))
        never = np.zeros(len(language.next), bool)
        return np.stack([columns.get(token, never) for token in tokens], axis=1)

    def legal_after(self, prefix: Word) -> tuple[str, ...]:
        return tuple(compress(self.predictor.tokens, self.legal[self.language.states(prefix)[-1]]))

    def accepts(self, word: Sequence[str]) -> bool:
        return self.accepts_each([tuple(word)])[0]

    def accepts_each(self, words: Sequence[Word]) -> list[bool]:
        states = {word: self.language.states(word)[-1] for word in words}
        predicted = bool(words[0]) or self.predictor.bos is not None
        if not (asked := [word for word in states if predicted and states[word] in self.live]):
            return [False] * len(words)
        legal = self.legal[[states[word] for word in asked]]
        wrong = self.allow.is_wrong(self.predictor.logits(asked), legal)
        answers = dict(zip(asked, wrong.tolist(), strict=True))
        return [answers.get(word, False) for word in words]
