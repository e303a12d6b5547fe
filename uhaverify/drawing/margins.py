"""The proved margin against the length, with the failure marked."""

from collections.abc import Sequence
from typing import NamedTuple

from uhaverify.drawing.labels import word_label
from uhaverify.drawing.plot import Axes
from uhaverify.drawing.scene import MARGIN, SMALL, Colour, Scene, Text, disc, line, text_width
from uhaverify.models.base import Word

_WIDTH, _HEIGHT, _LEFT, _TOP = 380, 170, 48, 46
_MOST_DOTS = 60


class MarkedFailure(NamedTuple):
    """A counterexample, and the margin by which the model is wrong on it."""

    word: Word
    margin: float
    shortest: bool


def margin_scene(
    title: str, margins: Sequence[float | None], failure: MarkedFailure | None
) -> Scene:
    """The plot. `margins` starts at length 0, and has None where no word is asked about."""
    known = [(length, margin) for length, margin in enumerate(margins) if margin is not None]
    values = [0, *(margin for _, margin in known), -failure.margin if failure else 0]
    room = (max(values) - min(values)) / 12 or 1
    low, high = min(values) - room * bool(failure), max(values) + room
    last = max(1, len(failure.word) if failure else len(margins) - 1)
    axes = Axes(complex(_LEFT, _TOP), _WIDTH, _HEIGHT, last, low, high)
    scene = Scene(max(_LEFT + _WIDTH + 24, text_width(title, 12) * 1.15), _TOP + _HEIGHT + 42)
    axes.draw(scene)
    scene.texts += [
        Text(complex(MARGIN, MARGIN + 7), title, 12, anchor="start", bold=True),
        Text(complex(MARGIN, _TOP - 11), "proved margin", SMALL, anchor="start"),
        Text(axes.at(last / 2, low) + 25j, "length", SMALL),
    ]
    points = axes.thinned(known, min)
    if len(points) > 1:
        scene.curves.append(line(points, Colour.BLUE, 1.3))
    if len(points) <= _MOST_DOTS:
        scene.boxes += [disc(point, 3, Colour.BLUE, Colour.BLUE) for point in points]
    text = "At each length the model is right by at least this much; it may be by more."
    scene.notes.append((text, Colour.GREY))
    if failure:
        _add_failure(scene, axes, failure, len(margins))
    return scene


def _add_failure(scene: Scene, axes: Axes, failure: MarkedFailure, first_open: int) -> None:
    length = len(failure.word)
    point = axes.at(length, -failure.margin)
    scene.curves += [
        line((axes.at(0, 0), axes.at(axes.last, 0)), Colour.FAINT, 0.6),
        line((axes.at(length, axes.high), axes.at(length, axes.low)), Colour.RED, dashed=True),
    ]
    scene.boxes.append(disc(point, 7, Colour.RED, Colour.RED))
    label = f"{'first ' * failure.shortest}wrong at {length:,}"
    above = axes.at(axes.last, axes.high) - 11j
    scene.texts.append(Text(above, label, SMALL, Colour.RED, "end", bold=True))
    text = f"Wrong by {failure.margin:.3g} on {word_label(failure.word)}"
    scene.notes.insert(0, (text, Colour.RED))
    if not failure.shortest and first_open < length:
        text = f"Lengths {first_open:,} to {length - 1:,} are not settled."
        scene.notes.append((text, Colour.GREY))
