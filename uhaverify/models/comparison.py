"""A statement about the languages of one or two models, which a single word can refute."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import compress

from uhaverify.models.base import Model, Word
from uhaverify.models.logic import Logical


class Relation(StrEnum):
    EQUIV = "equiv"
    SUBSET = "subset"
    EMPTY = "empty"

    def fails(self, first: bool, second: bool = False) -> bool:
        return first != second if self is Relation.EQUIV else first and not second


@dataclass(frozen=True)
class Comparison:
    """`relation` holds between `models` on each word of at least `min_len` symbols that
    `assuming` accepts.

    All the models have the same symbols, in any order. With `every_position`, they are two
    formulas or programs and must agree at positions 1 … n, and at the marker if they share one.
    """

    relation: Relation
    models: tuple[Model, ...]
    assuming: Model | None = None
    min_len: int = 0
    every_position: bool = False

    @property
    def alphabet(self) -> tuple[str, ...]:
        return self.models[0].alphabet

    @property
    def everything(self) -> tuple[Model, ...]:
        """The models, then the assumed one if there is any."""
        return self.models if self.assuming is None else (*self.models, self.assuming)

    @property
    def longest(self) -> int | None:
        """The most symbols that all the models can read, if the positions of one run out."""
        return min((x.longest for x in self.everything if x.longest is not None), default=None)

    @property
    def is_reflexive(self) -> bool:
        """Whether it compares a model with that very model, and so holds."""
        return len(self.models) == 2 and self.models[0] is self.models[1]

    def refuted_by(self, words: Sequence[Word]) -> list[bool]:
        """Which of these words, all of one length, are counterexamples by the plain evaluators."""
        # A model may give NaN on the other words, so it never sees them.
        admitted = list(compress(words, self.admits(words)))
        if self.every_position or not admitted:
            fails = [self.differing_position(word) is not None for word in admitted]
        else:
            answers = [model.accepts_each(admitted) for model in self.models]
            fails = list(map(self.relation.fails, *answers, strict=True))
        refuting = set(compress(admitted, fails))
        return [word in refuting for word in words]

    def admits(self, words: Sequence[Word]) -> list[bool]:
        """Which of these words, all of one length, the statement is about."""
        if self.assuming is None or len(words[0]) < self.min_len:
            return [len(words[0]) >= self.min_len] * len(words)
        return self.assuming.accepts_each(words)

    def is_counterexample(self, word: Word, max_len: int | None) -> bool:
        """Whether a word that may have any symbols and any length refutes the statement."""
        fits = set(word) <= set(self.alphabet) and (max_len is None or len(word) <= max_len)
        return fits and self.refuted_by([word])[0]

    def differing_position(self, word: Word) -> int | None:
        """The first position of the word at which the two models differ, if there is one."""
        first, second = self.models
        assert isinstance(first, Logical) and isinstance(second, Logical)
        shared = first.readout is second.readout
        positions = first.readout.positions(len(word)) if shared else range(1, len(word) + 1)
        one, other = first.column(word), second.column(word)
        return next((i for i in positions if one[i] != other[i]), None)
