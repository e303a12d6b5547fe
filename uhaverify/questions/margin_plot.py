"""The margins of a comparison, as a picture."""

from typing import Unpack

from uhaverify.decide.results import Result, Verdict
from uhaverify.drawing.margins import MarkedFailure, margin_scene
from uhaverify.drawing.scene import Colour, Scene, legible
from uhaverify.errors import InputError, LimitError
from uhaverify.inputs.question import QuestionOptions
from uhaverify.inputs.reading import ModelLike, Reading
from uhaverify.questions.against import question_for
from uhaverify.questions.compare import ask
from uhaverify.runtime.processes import limited


def compared(
    model: ModelLike, language: ModelLike, timeout: float, **options: Unpack[QuestionOptions]
) -> Result:
    """The result of `predicts` or `equiv`, with all the time spent on the first failure."""
    kind = limited(lambda: question_for(Reading().load(model), options.get("allow")), timeout)
    return ask(kind, (model, language), timeout=timeout, shortest=True, **options)


def result_scene(result: Result) -> Scene:
    if result.margin is None:
        if result.verdict is Verdict.UNKNOWN:
            raise LimitError(f"no margin was proved, as {result.reason}")
        cause = f"the verdict is {result.verdict}, but only soft attention in float32 has"
        raise InputError(f"{cause} a margin at each length; `margin` gives the least of all")
    word = result.counterexample
    failure = None if word is None else MarkedFailure(word, result.margin, bool(result.shortest))
    title = " against ".join(legible(model.name, 28) for model in result.models)
    scene = margin_scene(title, result.margin_by_length, failure)
    scene.notes += [(f"Where {legible(text, 200)}.", Colour.GREY) for text in result.conditions]
    return scene
