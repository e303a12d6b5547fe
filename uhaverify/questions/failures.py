"""The words that a trained model gets wrong, with the right answers."""

from collections.abc import Iterator
from typing import NamedTuple

from uhaverify.decide.softmax import failures
from uhaverify.decide.verdict import check_assumption
from uhaverify.inputs.question import Question
from uhaverify.models.base import Model, Word
from uhaverify.models.prediction import Mistakes
from uhaverify.questions.posing import posed


class Failure(NamedTuple):
    """A word that the model gets wrong, with the right `label` and any `legal` next tokens."""

    word: Word
    label: bool
    legal: tuple[str, ...] | None


def each_failure(question: Question, loaded: list[Model], seed: int) -> Iterator[Failure]:
    """Distinct failures of the first model, for as long as the search goes on."""
    comparison = posed(question, loaded)
    mistakes = model if isinstance(model := comparison.models[0], Mistakes) else None
    if mistakes is None:
        check_assumption(comparison, question.bound(loaded))
    for word in failures(comparison, question.max_len, seed):
        legal = mistakes.legal_after(word) if mistakes else None
        yield Failure(word, loaded[1].accepts(word), legal)
