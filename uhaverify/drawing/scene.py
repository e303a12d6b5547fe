"""A picture as boxes, curves and text. Lengths are in points, and y grows downwards."""

import math
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from typing import Literal, NamedTuple

from uhaverify.errors import InputError

Point = complex
"""x + y·1j, which gives sums, scaling and turning for free."""

MARGIN = 8
LINE_HEIGHT = 1.3
SMALL = 9
_NOTE_COLUMNS = 64


class Colour(StrEnum):
    """Okabe and Ito's colour-blind safe hues. No picture marks a thing by colour alone."""

    INK = "#1A1A1A"
    GREY = "#6B6B6B"
    FAINT = "#A8A8A8"
    PAPER = "#FFFFFF"
    SHADE = "#F2F2F2"
    BLUE = "#0072B2"
    PALE_BLUE = "#DCEDF7"
    RED = "#D55E00"
    PALE_RED = "#FBE5D4"
    YELLOW = "#F7EE8A"


class Box(NamedTuple):
    """A rectangle with corners of this `radius`; a circle if that is half of each side."""

    centre: Point
    width: float
    height: float
    radius: float = 3
    fill: Colour = Colour.PAPER
    colour: Colour = Colour.INK
    thickness: float = 0.8


class Curve(NamedTuple):
    """A start, then three points for each cubic piece. Any arrowhead goes on to `tip`."""

    points: tuple[Point, ...]
    tip: Point | None
    colour: Colour = Colour.INK
    thickness: float = 0.8
    dashed: bool = False

    @property
    def pieces(self) -> list[tuple[Point, ...]]:
        return [self.points[k : k + 3] for k in range(1, len(self.points), 3)]

    @property
    def head(self) -> tuple[Point, Point, Point]:
        assert self.tip is not None
        base = self.points[-1]
        along = self.tip - base
        across = along / (abs(along) or 1) * 1j * (1.5 + self.thickness)
        return base + across, self.tip, base - across


class Text(NamedTuple):
    """One line, vertically centred on `at`."""

    at: Point
    text: str
    size: float = 11
    colour: Colour = Colour.INK
    anchor: Literal["start", "middle", "end"] = "middle"
    bold: bool = False

    @property
    def baseline(self) -> Point:
        return self.at + 0.35j * self.size


@dataclass
class Scene:
    """Curves are drawn first, then boxes, then text. The top left corner is 0."""

    width: float
    height: float
    curves: list[Curve] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    notes: list[tuple[str, Colour]] = field(default_factory=list)

    def with_legend(self) -> Scene:
        """A copy with the notes drawn in small print under the picture."""
        scene = replace(self, texts=list(self.texts), notes=[])
        columns = max(_NOTE_COLUMNS, int(self.width / (0.58 * SMALL)))
        for note, colour in self.notes:
            for line in textwrap.wrap(note, columns):
                scene.texts.append(Text(MARGIN + 1j * scene.height, line, SMALL, colour, "start"))
                scene.width = max(scene.width, 2 * MARGIN + text_width(line, SMALL))
                scene.height += SMALL * LINE_HEIGHT
        return scene


def disc(centre: Point, diameter: float, fill: Colour, colour: Colour = Colour.INK) -> Box:
    return Box(centre, diameter, diameter, diameter / 2, fill, colour)


def line(
    corners: Sequence[Point], colour: Colour, thickness: float = 0.8, dashed: bool = False
) -> Curve:
    """Straight pieces, with no arrowhead."""
    pieces = (point for start, end in pairwise(corners) for point in (start, end, end))
    return Curve((corners[0], *pieces), None, colour, thickness, dashed)


def text_width(text: str, size: float) -> float:
    """An estimate for DejaVu Sans, the widest font that we name, without consulting any font."""
    return size * math.fsum(map(_advance, text))


def _advance(character: str) -> float:
    if character in " ,.:;!|'()[]ijlftrI":
        return 0.36
    if character in "mwMW%@…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.63 if character.islower() or character.isdigit() else 0.75


def legible(text: str, limit: int = 40) -> str:
    """A user's text, cut short, with what cannot be seen spelt out."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[: limit + 1])
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def check_size(count: int, limit: int, what: str, at_least: bool = False) -> None:
    if count > limit:
        amount = f"{'at least ' * at_least}{count:,}"
        raise InputError(f"too large to show legibly: {amount} {what}, and the limit is {limit}")
