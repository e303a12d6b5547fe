"""The comparison that answers a question."""

from uhaverify.inputs.question import Kind, Question
from uhaverify.models.base import Model
from uhaverify.models.comparison import Comparison


def posed(question: Question, loaded: list[Model]) -> Comparison:
    """`loaded` is the result of `question.loaded`."""
    if question.kind is not Kind.PREDICTS:
        return question.comparison(loaded)
    from uhaverify.questions.prediction import prediction  # numpy is slow to load.

    return prediction(question, loaded)
