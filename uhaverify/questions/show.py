"""`show`: chooses the picture, finds the word and the tie for it, and writes the file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from uhaverify.automata.cycle import Cycle
from uhaverify.decide.results import Tie, Verdict
from uhaverify.displayed import Displayed
from uhaverify.drawing import formula
from uhaverify.drawing.attention import MAX_HEADS, MAX_SYMBOLS, Panel, attention_scene
from uhaverify.drawing.dependencies import dependency_scene
from uhaverify.drawing.heads import head_name, looks
from uhaverify.drawing.labels import symbol_label
from uhaverify.drawing.scene import Colour, Scene, check_size
from uhaverify.drawing.svg import svg
from uhaverify.drawing.tikz import tikz
from uhaverify.errors import InputError, LimitError, Place
from uhaverify.formats.files import FilePath, write_text
from uhaverify.inputs.alphabets import given_word, has_stand_in
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.outputs import check_outputs
from uhaverify.inputs.question import attending, load_alone
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, strictness
from uhaverify.models.attention import Side
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import Formula
from uhaverify.models.syntactic import Syntactic
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer

FORMS = ("svg", "png", "pdf", "tex")


class View(StrEnum):
    AUTOMATON = "automaton"
    DEPENDENCIES = "dependencies"
    ATTENTION = "attention"
    FORMULA = "formula"


_KINDS = {
    View.DEPENDENCIES: (("ltl", "brasp"), "an LTL formula or a program"),
    View.ATTENTION: (("brasp", "uhat"), "a transformer or a program"),
    View.FORMULA: (formula.KINDS, "a formula or a program"),
}


@dataclass(frozen=True)
class Picture(Displayed):
    """A drawing. `data` is the content of its file.

    `answers` has the answer on `word` in each panel, the model's own first. For attention,
    `panels` names the tie rule of each.
    `shortest` is set if the word was searched for, and `states` and `certificate` for an automaton.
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
    data: bytes = field(default=b"", repr=False)
    conditions: tuple[str, ...] = field(default=(), repr=False)


def show(
    model: ModelLike,
    word: str | Sequence[str] | None = None,
    output: FilePath | None = None,
    *,
    view: str | None = None,
    sink: bool = False,
    as_given: bool = False,
    legend: bool = True,
    fragment: bool = False,
    vector: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **reading: Unpack[ReadingOptions],
) -> Picture:
    """Draws a model, as `output`'s ending says. With no file it is SVG, or LaTeX for a formula."""
    asked = None if view is None else one_of(View, view)
    form = _form(output, asked)
    if fragment and form != "tex":
        raise InputError("--fragment is for .tex files")
    check_outputs([output], [model])

    def work() -> Picture:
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
        return replace(
            picture, data=_written(scene.with_legend() if legend else scene, form, fragment)
        )

    picture = limited(work, timeout)
    if output is None:
        return picture
    write_text(output, picture.data)
    return replace(picture, output=os.fspath(output))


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
    if model.kind == "uhat" or (on_word and model.kind == "brasp"):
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
    for name, given, views in (
        ("WORD", has_word, (View.ATTENTION, View.AUTOMATON)),
        ("--sink", sink, (View.AUTOMATON,)),
        ("--as-given", as_given, (View.ATTENTION,)),
    ):
        if given and view not in views:
            raise InputError(f"{name} is for the view {' or '.join(views)}, not {view}")


def _sides(model: "Program | Transformer") -> list[object]:
    """The tie rule of each head or operation. Refuses a model with too many to draw."""
    if isinstance(model, Program):
        sides, what = [operation.label[0] for operation in model.operations], "attention operations"
    else:
        sides, what = [head.side for head in model.heads], "heads"
    check_size(len(sides), MAX_HEADS, what)
    return sides


def _panel_sides(model: "Program | Transformer") -> list[Side | None]:
    """The side to which each panel breaks all ties; None leaves them as they are.

    The first panel always shows the model as it was given.
    """
    own = [side for side in Side if side in _sides(model)]
    if len(own) == 1:
        return [own[0], own[0].mirrored]
    return [None, *own]


def _with_separating_word(
    picture: Picture, model: "Program | Transformer", timeout: float
) -> Picture:
    """The picture with a word on which the sides differ or, if none exists, the automaton view."""
    from uhaverify.questions.compare import separate

    if any(isinstance(side, Side) for side in _sides(model)):
        result = separate(model, timeout=timeout)
        if result.verdict is Verdict.UNKNOWN:
            raise LimitError(f"no separating word was found, as {result.reason}; give a WORD")
        if result.verdict is Verdict.REFUTED:
            return replace(picture, word=result.counterexample, shortest=result.shortest)
    return replace(picture, view=View.AUTOMATON, note="no word separates leftmost from rightmost")


def _drawn(picture: Picture, model: Model, sink: bool, as_given: bool) -> tuple[Picture, Scene]:
    if picture.view is View.ATTENTION:
        return _attention(picture, attending(model), as_given)
    if picture.view is View.DEPENDENCIES:
        assert isinstance(model, Formula | Program)
        return picture, dependency_scene(model)
    from uhaverify.drawing.automaton import automaton_scene
    from uhaverify.questions.small_automaton import small_automaton

    automaton = small_automaton(model)
    scene, cycle = automaton_scene(automaton, picture.word, sink)
    answers = () if picture.word is None else (automaton.accepts(picture.word),)
    states = len(automaton.next)
    return replace(picture, answers=answers, states=states, certificate=cycle), scene


def _attention(
    picture: Picture, model: "Program | Transformer", as_given: bool
) -> tuple[Picture, Scene]:
    word = picture.word
    assert word is not None
    check_size(len(word), MAX_SYMBOLS, "symbols in the word")
    if not _sides(model):
        raise InputError("the model has no attention to draw", Place(model.name))
    if (answer_at := model.readout.position(len(word))) is None:
        raise InputError("under readout last the empty word has no position to draw")
    panels = [
        Panel(
            side, (model.with_side(side) if side else model).accepts(word), looks(model, word, side)
        )
        for side in ([None] if as_given else _panel_sides(model))
    ]
    answers, tie, marked = tuple(panel.accepts for panel in panels), None, None
    if len({panel.accepts for panel in panels if panel.side}) > 1:
        from uhaverify.ties.deciding import deciding_tie

        tie = deciding_tie(model, word)
        marked = tie.vector or head_name(tie.layer, tie.head), tie.position
    bos = not isinstance(model, Program) and model.bos is not None
    scene = attention_scene(word, panels, answer_at, bos, marked)
    names = tuple(panel.name for panel in panels)
    return replace(picture, answers=answers, panels=names, tie=tie), scene


def _written(scene: Scene, form: str, fragment: bool) -> bytes:
    if form == "svg":
        return svg(scene).encode()
    if form == "tex":
        return tikz(scene, fragment).encode()
    from uhaverify.drawing.painted import painted

    return painted(scene, form)
