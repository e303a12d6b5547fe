"""`show`: chooses the picture, finds the word and the tie for it, and writes the file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Unpack, cast

from uhaverify.automata.cycle import Cycle
from uhaverify.decide.results import Result, Tie, Verdict
from uhaverify.displayed import Displayed
from uhaverify.drawing import formula
from uhaverify.drawing.attention import MAX_HEADS, MAX_SYMBOLS, Panel, attention_scene
from uhaverify.drawing.dependencies import dependency_scene
from uhaverify.drawing.heads import head_name, looks
from uhaverify.drawing.labels import symbol_label
from uhaverify.drawing.scene import Colour, Scene, check_size, legible
from uhaverify.drawing.svg import svg
from uhaverify.drawing.tikz import tikz
from uhaverify.drawing.weights import weights_scene
from uhaverify.errors import InputError, LimitError, Place
from uhaverify.formats.files import FilePath, write_text
from uhaverify.formats.words import show_token
from uhaverify.inputs.alphabets import given_word, has_stand_in
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.outputs import check_outputs
from uhaverify.inputs.question import QuestionOptions, attending, load_alone
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, strictness
from uhaverify.inputs.roles import PREDICTOR, check_language
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import Formula
from uhaverify.models.syntactic import Syntactic
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer
    from uhaverify.models.transformer.predictor import Predictor

_NO_SCOPE = {"min_len": 0}
FORMS = ("svg", "png", "pdf", "tex")


class View(StrEnum):
    AUTOMATON = "automaton"
    DEPENDENCIES = "dependencies"
    ATTENTION = "attention"
    FORMULA = "formula"
    MARGIN = "margin"


_KINDS = {
    View.DEPENDENCIES: (("ltl", "brasp"), "an LTL formula or a program"),
    View.ATTENTION: (("brasp", "uhat", PREDICTOR), "a transformer or a program"),
    View.FORMULA: (formula.KINDS, "a formula or a program"),
}


@dataclass(frozen=True)
class Picture(Displayed):
    """A drawing. `data` is the content of its file.

    `answers` has the answer on `word` in each panel, the model's own first. For attention,
    `panels` names the tie rule of each.
    `shortest` is set if the word was searched for, and `states` and `certificate` for an automaton.
    A next-token model has its `top` tokens in place of answers. `result` is what a plot of margins
    was drawn from.
    """

    view: View
    format: str
    alphabet: tuple[str, ...]
    alphabet_inferred: bool
    readout: Readout | None
    output: str | None = None
    word: Word | None = None
    shortest: bool | None = None
    answers: tuple[bool, ...] = ()
    panels: tuple[str, ...] = ()
    tie: Tie | None = None
    states: int | None = None
    certificate: Cycle | None = None
    note: str | None = None
    top: tuple[str, ...] | None = None
    result: Result | None = None
    data: bytes = field(default=b"", repr=False)
    conditions: tuple[str, ...] = field(default=(), repr=False)


def show(
    model: ModelLike | Result,
    word: str | Sequence[str] | None = None,
    output: FilePath | None = None,
    *,
    view: str | None = None,
    sink: bool = False,
    as_given: bool = False,
    legend: bool = True,
    fragment: bool = False,
    vector: str | None = None,
    language: ModelLike | None = None,
    allow: str | None = None,
    assuming: ModelLike | None = None,
    min_len: int = 0,
    max_len: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **reading: Unpack[ReadingOptions],
) -> Picture:
    """Draws a model, as `output`'s ending says. With no file it is SVG, or LaTeX for a formula.

    Given a comparison's result, or a `language` to compare the model with, it plots the margins.
    """
    asked = None if view is None else one_of(View, view)
    scope = QuestionOptions(allow=allow, assuming=assuming, min_len=min_len, max_len=max_len)
    if _plots_margins(asked, isinstance(model, Result), language is not None, scope):
        _check_options(View.MARGIN, word is not None, sink, as_given)
    form = _form(output, asked)
    if fragment and form != "tex":
        raise InputError("--fragment is for .tex files")
    check_outputs([output], [model, language, assuming])
    if language is not None and not isinstance(model, Result):
        from uhaverify.questions.margin_plot import compared

        options: QuestionOptions = {**scope, **reading, "vector": vector}
        model = compared(model, language, timeout, **options)

    def written(picture: Picture, scene: Scene) -> Picture:
        data = _written(scene.with_legend() if legend else scene, form, fragment)
        return replace(picture, data=data)

    def work() -> Picture:
        if isinstance(model, Result):
            from uhaverify.questions.margin_plot import result_scene

            plot = Picture(View.MARGIN, form, model.alphabet, False, None, result=model)
            return written(plot, result_scene(model))
        subject = load_alone(model, Reading(**reading), vector=vector)
        chosen = asked or _default_view(subject, word is not None or as_given, sink, form)
        _check_view(chosen, subject, word is not None, sink, as_given)
        about = subject.alphabet, subject.inferred, subject.readout
        picture = Picture(chosen, form, *about, conditions=strictness(subject))
        if word is not None:
            open_ended = has_stand_in(subject, reading.get("alphabet"))
            parsed = given_word(word, subject.alphabet, "the word", open_ended)
            picture = replace(picture, word=parsed)
        if chosen is View.FORMULA:
            assert isinstance(subject, Syntactic)
            return replace(picture, data=formula.formula_document(subject, fragment).encode())
        if chosen is View.ATTENTION and word is None:
            picture = _with_separating_word(picture, attending(subject), timeout)
            if picture.word is None and (asked or as_given):
                raise InputError(f"{picture.note}; give a WORD to draw attention on")
        picture, scene = _drawn(picture, subject, sink, as_given)
        drawn = subject.alphabet if picture.view is View.AUTOMATON else picture.word or ()
        if subject.inferred and (stand_in := subject.alphabet[-1]) in drawn:
            scene.notes.append((f"{symbol_label(stand_in)} is any other symbol.", Colour.GREY))
        return written(picture, scene)

    picture = limited(work, timeout)
    if output is None:
        return picture
    write_text(output, picture.data)
    return replace(picture, output=os.fspath(output))


def _plots_margins(
    view: View | None, has_result: bool, has_language: bool, scope: QuestionOptions
) -> bool:
    """Refuses options that disagree on this."""
    given = [name for name, value in scope.items() if value != _NO_SCOPE.get(name)]
    if has_result and has_language:
        raise InputError("a result has its language already")
    if given and not has_language:
        raise InputError(f"--{given[0].replace('_', '-')} goes with --language only")
    if (plots := has_result or has_language) and view not in (None, View.MARGIN):
        what = "a result" if has_result else "--language"
        raise InputError(f"{what} is for the view margin, not {view}")
    if view is View.MARGIN and not plots:
        raise InputError("--view margin needs the --language that the model should have")
    return plots


def _form(output: FilePath | None, view: View | None) -> str:
    if output is None:
        return "tex" if view is View.FORMULA else "svg"
    form, place = Path(output).suffix.lower()[1:], Place(os.fspath(output))
    if form not in FORMS:
        raise InputError("the name of a picture ends in .svg, .png, .pdf or .tex", place)
    if view is View.FORMULA and form != "tex":
        raise InputError("--view formula writes LaTeX; end the name in .tex", place)
    return form


def _default_view(model: Model, on_word: bool, sink: bool, form: str) -> View:
    if sink:
        return View.AUTOMATON
    if model.kind in ("uhat", PREDICTOR) or (on_word and model.kind == "brasp"):
        return View.ATTENTION
    if not on_word and form == "tex" and model.kind in formula.KINDS:
        return View.FORMULA
    if not on_word and model.kind in _KINDS[View.DEPENDENCIES][0]:
        return View.DEPENDENCIES
    return View.AUTOMATON


def _check_view(view: View, model: Model, has_word: bool, sink: bool, as_given: bool) -> None:
    if view in _KINDS and model.kind not in _KINDS[view][0]:
        cause = f"--view {view} needs {_KINDS[view][1]}; `translate` writes one"
        raise InputError(cause, Place(model.name))
    _check_options(view, has_word, sink, as_given)


def _check_options(view: View, has_word: bool, sink: bool, as_given: bool) -> None:
    for name, given, views in (
        ("WORD", has_word, (View.ATTENTION, View.AUTOMATON)),
        ("--sink", sink, (View.AUTOMATON,)),
        ("--as-given", as_given, (View.ATTENTION,)),
    ):
        if given and view not in views:
            raise InputError(f"{name} is for the view {' or '.join(views)}, not {view}")


def _sides(model: Program | Transformer) -> list[object]:
    """The tie rule of each head or operation. Refuses a model with too many to draw."""
    sides: list[object] = [side for side, _ in model.attention]
    check_size(len(sides), MAX_HEADS, "heads" if model.weights else "attention operations")
    return sides


def _panel_sides(model: Program | Transformer) -> list[Side | None]:
    """The side to which each panel breaks all ties; None leaves them as they are.

    The first panel always shows the model as it was given.
    """
    own = [side for side in Side if side in _sides(model)]
    if len(own) == 1:
        return [own[0], own[0].mirrored]
    return [None, *own]


def _with_separating_word(
    picture: Picture, model: Program | Transformer, timeout: float
) -> Picture:
    """The picture with a word on which the sides differ or, if none exists, the automaton view."""
    from uhaverify.decide.tasks import has_no_table
    from uhaverify.questions.compare import separate

    no_word = InputError(
        "give a WORD to draw attention on, or a --language to plot margins", Place(model.name)
    )
    if model.kind == PREDICTOR:
        raise no_word
    if any(isinstance(side, Side) for side in _sides(model)):
        result = separate(model, timeout=timeout)
        if result.verdict is Verdict.UNKNOWN:
            raise LimitError(f"no separating word was found, as {result.reason}; give a WORD")
        if result.verdict is Verdict.REFUTED:
            return replace(picture, word=result.counterexample, shortest=result.shortest)
    if model.longest is not None or has_no_table(model):
        raise no_word
    return replace(picture, view=View.AUTOMATON, note="no word separates leftmost from rightmost")


def _drawn(picture: Picture, model: Model, sink: bool, as_given: bool) -> tuple[Picture, Scene]:
    if picture.view is View.ATTENTION:
        return _attention(picture, attending(model), as_given)
    if picture.view is View.DEPENDENCIES:
        assert isinstance(model, Formula | Program)
        return picture, dependency_scene(model)
    from uhaverify.drawing.automaton import automaton_scene
    from uhaverify.questions.small_automaton import small_automaton

    check_language(model)
    automaton = small_automaton(model)
    scene, cycle = automaton_scene(automaton, picture.word, sink)
    answers = () if picture.word is None else (automaton.accepts(picture.word),)
    states = len(automaton.next)
    return replace(picture, answers=answers, states=states, certificate=cycle), scene


def _attention(
    picture: Picture, model: Program | Transformer, as_given: bool
) -> tuple[Picture, Scene]:
    word = picture.word
    assert word is not None
    predicts, is_long = model.kind == PREDICTOR, len(word) > MAX_SYMBOLS
    if not (predicts or any(isinstance(side, Pooling) for side in _sides(model))):
        check_size(len(word), MAX_SYMBOLS, "symbols in the word")
    if not _sides(model):
        raise InputError("the model has no attention to draw", Place(model.name))
    if (answer_at := len(word) if predicts else model.readout.position(len(word))) is None:
        raise InputError("under readout last the empty word has no position to draw")
    sides = [None] if as_given or predicts or is_long else _panel_sides(model)
    if predicts:
        top = _top_tokens(cast("Predictor", model), word)
        picture = replace(picture, top=top, readout=None)
        outcomes = [legible(f"predicts {' '.join(map(show_token, top))}")]
    else:
        answers = tuple((model.with_side(x) if x else model).accepts(word) for x in sides)
        picture = replace(picture, answers=answers)
        outcomes = ["accepts" if answer else "rejects" for answer in answers]
    panels = [
        Panel(side, outcome, looks(model, word, side, answer_at if is_long else None))
        for side, outcome in zip(sides, outcomes, strict=True)
    ]
    picture = replace(picture, panels=tuple(panel.name for panel in panels))
    if is_long:
        return picture, weights_scene(word, panels[0].heads, answer_at, outcomes[0])
    tie = marked = None
    if len({panel.outcome for panel in panels if panel.side}) > 1:
        from uhaverify.ties.deciding import deciding_tie

        tie = deciding_tie(model, word)
        marked = tie.vector or head_name(tie.layer, tie.head), tie.position
    bos = not isinstance(model, Program) and model.bos is not None
    return replace(picture, tie=tie), attention_scene(word, panels, answer_at, bos, marked)


def _top_tokens(model: Predictor, word: Word) -> tuple[str, ...]:
    (logits,) = model.logits([word])
    return tuple(compress(model.tokens, logits == logits.max()))


def _written(scene: Scene, form: str, fragment: bool) -> bytes:
    if form == "svg":
        return svg(scene).encode()
    if form == "tex":
        return tikz(scene, fragment).encode()
    from uhaverify.drawing.painted import painted

    return painted(scene, form)
