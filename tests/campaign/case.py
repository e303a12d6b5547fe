"""One question, and the work on it that its judges share."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import inf
from unittest.mock import patch

from uhaverify.decide.verdict import decide
from uhaverify.encode.machine import machine
from uhaverify.errors import NotANumber
from uhaverify.formats.load import as_written
from uhaverify.inputs.question import Kind, Question
from uhaverify.models.comparison import Comparison
from uhaverify.queries.machine import one_way

_BRUTE_FORCE_LENGTH = {1: 12, 2: 6, 3: 4, 4: 3}
"""By the number of symbols."""


@dataclass(eq=False)
class Case:
    comparison: Comparison
    equal: bool = False
    """Whether one model is a translation of the other."""
    meanings: tuple = ()
    """For each model, a function from a word to its answer. Brute force then uses these."""
    max_len: int | None = None
    exhaustive: float = inf
    """Brute force tries only a sample of the words that are longer."""
    predicts: tuple = ()
    """The next-token model and its language, if that is the question."""
    allow: str | None = None
    margins: dict = field(default_factory=dict)
    """For softmax, the least margin at each short length; minus infinity if a word fails there."""

    @property
    def question(self):
        c = self.comparison
        return Question(
            Kind.PREDICTS if self.predicts else Kind(c.relation),
            self.predicts or c.models,
            max_len=self.max_len,
            min_len=c.min_len,
            assuming=c.assuming,
            every_position=c.every_position,
            allow=self.allow,
        )

    @cached_property
    def longest(self):
        return min(x for x in (self.max_len, self.comparison.longest, inf) if x is not None)

    @cached_property
    def short_words(self):
        return short_words(self.comparison.alphabet, min(self.longest, self.exhaustive))

    @cached_property
    def query(self):
        return machine(self.comparison)

    @cached_property
    def one_way(self):
        return one_way(self.query)

    @cached_property
    def result(self):
        def shared(comparison):
            return self.query if comparison is self.comparison else machine(comparison)

        with patch("uhaverify.decide.verdict.machine", shared):
            *_, result = decide(self.comparison, self.max_len, shortest=True)
        return result

    def first_bad(self, words):
        """Of these words of one length, one that is a counterexample or gives NaN, if any."""
        comparison = self.comparison
        try:
            if not self.meanings:
                fails = comparison.refuted_by(words)
            else:
                fails = [
                    admitted and comparison.relation.fails(*(f(word) for f in self.meanings))
                    for word, admitted in zip(words, comparison.admits(words), strict=True)
                ]
        except NotANumber as error:
            return error.word
        return words[fails.index(True)] if True in fails else None


def short_words(alphabet, longest=inf):
    """A list for each length that brute force tries."""
    lengths = range(min(_BRUTE_FORCE_LENGTH[len(alphabet)], longest) + 1)
    return [list(product(alphabet, repeat=length)) for length in lengths]


def reread(model):
    """As a user would get it from a file, so that the formats are on trial too."""
    return as_written(model)[1]


def written(comparison):
    assuming = comparison.assuming and reread(comparison.assuming)
    return replace(comparison, models=tuple(map(reread, comparison.models)), assuming=assuming)
