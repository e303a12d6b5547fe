"""Attention on a word: a panel for the model, one for each other tie rule, and a band a head.

A band has the positions twice. Arrows go from the one that looks, above, to the symbol that it
picks, below. The first layer is at the bottom.
"""

from collections.abc import Sequence
from typing import NamedTuple

from uhaverify.drawing.heads import Looks
from uhaverify.drawing.labels import symbol_label
from uhaverify.drawing.scene import (
    MARGIN,
    SMALL,
    Box,
    Colour,
    Curve,
    Point,
    Scene,
    Text,
    disc,
    legible,
    text_width,
)
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.base import Word

MAX_SYMBOLS = 32
MAX_HEADS = 16

_COLOURS = {Side.LEFTMOST: Colour.BLUE, Side.RIGHTMOST: Colour.RED, None: Colour.INK}
_TITLE, _BAND, _DROP, _CELL, _GAP = 36, 94, 54, 20, 30
_FAINTEST = 0.02
"""A smaller share of an average gets no arrow."""


class Panel(NamedTuple):
    """One run of the model, with all ties broken to `side`, or as given if that is None."""

    side: Side | None
    outcome: str
    heads: Sequence[Looks]

    @property
    def name(self) -> str:
        return self.side.value if self.side else "as given"


def attention_scene(
    word: Word, panels: Sequence[Panel], answer_at: int, bos: bool, tie: tuple[str, int] | None
) -> Scene:
    """The panels side by side, the given model first. `tie` is the deciding head and position."""
    heads = panels[0].heads
    symbols = ["bos" if bos else "start", *map(symbol_label, word), "end"]
    cells = {i: symbols[i] for i in heads[0].weights}
    cell_width = max(_CELL, *(text_width(text, 11) + 8 for text in cells.values()))
    step = cell_width + 8
    labels = [_label(head, panels[0].side is None) for head in heads]
    left = MARGIN + 14 + max(text_width(line, 10) for label in labels for line in label)
    width = max(step * len(cells), 170, 80 + text_width(panels[0].outcome, 13))
    bottom = _TITLE + _BAND * len(heads)
    scene = Scene(left + len(panels) * (width + _GAP) - _GAP + MARGIN, bottom + 6)
    tops = [bottom - _BAND * (k + 1) + 4 for k in range(len(heads))]
    for top, (name, detail) in zip(tops, labels, strict=True):
        if top != tops[-1]:
            rule = complex(scene.width / 2, top - 16), scene.width - 2 * MARGIN, 0.6, 0
            scene.boxes.append(Box(*rule, Colour.SHADE, Colour.SHADE))
        scene.texts.append(Text(complex(MARGIN, top + 22), name, 10, anchor="start"))
        scene.texts.append(Text(complex(MARGIN, top + 35), detail, SMALL, Colour.GREY, "start"))

    for number, panel in enumerate(panels):
        middle = left + number * (width + _GAP) + width / 2
        xs = {i: middle + (k - (len(cells) - 1) / 2) * step for k, i in enumerate(cells)}
        colour = _COLOURS[panel.side]
        name = f"all {panel.side}" if number else "as given" + f", {panel.side}" * bool(panel.side)
        title = f"{name}: {panel.outcome}"
        opposite = next((x for x in panels if panel.side and x.side is panel.side.mirrored), panel)
        scene.texts.append(Text(complex(middle, MARGIN + 7), title, 12, colour, bold=True))
        for k, head in enumerate(panel.heads):
            deciding = tie[1] if tie and panel.side and tie[0] == head.name else None
            other = opposite.heads[k]
            _add_arrows(scene, head, other, xs, tops[k], colour, deciding)
            for i, x in xs.items():
                _add_query(scene, head, i, complex(x, tops[k]), i == deciding)
                tied = deciding is not None and i in head.best[deciding]
                centre = complex(x, tops[k] + _DROP)
                _add_cell(scene, cells[i], centre, cell_width, tied, 1 <= i <= len(word))
        for i, x in xs.items():
            scene.texts.append(Text(complex(x, bottom - 17), str(i), SMALL, Colour.GREY))
    scene.notes = _notes(panels, answer_at, tie)
    return scene


def _label(head: Looks, as_given: bool) -> tuple[str, str]:
    with_side = as_given or isinstance(head.side, Pooling)
    return legible(head.name, 24), f"{head.side}, {head.mask}" if with_side else f"mask {head.mask}"


def _add_arrows(
    scene: Scene,
    head: Looks,
    other: Looks,
    xs: dict[int, float],
    top: float,
    colour: Colour,
    deciding: int | None,
) -> None:
    """Draws a head's picks. Those that it shares with `other`, the opposite side, are grey."""
    for i in sorted(xs, key=lambda i: i == deciding):
        differs = head is other or head.weights[i] != other.weights[i]
        for j, weight in head.weights[i].items():
            if weight < _FAINTEST:
                continue
            thickness = 2.4 if i == deciding else 0.9
            if isinstance(head.side, Pooling):
                thickness = 0.15 + 1.8 * weight
            start, tip = complex(xs[i], top + 4), complex(xs[j], top + _DROP - _CELL / 2 - 1)
            end = tip - (4.5 + thickness) * 1j
            points = start, start + 20j, end - 16j, end
            scene.curves.append(Curve(points, tip, colour if differs else Colour.FAINT, thickness))


def _add_query(scene: Scene, head: Looks, i: int, centre: Point, deciding: bool) -> None:
    fill = Colour.YELLOW if deciding else Colour.PAPER
    if head.values is None:
        box = disc(centre, 11 if deciding else 8, fill, Colour.GREY)
    else:
        box = disc(centre, 14, fill, Colour.GREY)
        scene.texts.append(Text(centre, str(head.values[i]), SMALL))
    scene.boxes.append(box._replace(colour=Colour.INK, thickness=1.6) if deciding else box)


def _add_cell(
    scene: Scene, text: str, centre: Point, width: float, tied: bool, is_symbol: bool
) -> None:
    box = Box(centre, width, _CELL, 3, Colour.SHADE if is_symbol else Colour.PAPER, Colour.FAINT)
    marked = box._replace(fill=Colour.YELLOW, colour=Colour.INK, thickness=1.6)
    scene.boxes.append(marked if tied else box)
    scene.texts.append(Text(centre, text) if is_symbol else Text(centre, text, SMALL, Colour.GREY))


def _notes(
    panels: Sequence[Panel], answer_at: int, tie: tuple[str, int] | None
) -> list[tuple[str, Colour]]:
    heads, notes = panels[0].heads, []
    if tie:
        text = f"Bold: the deciding tie. Position {tie[1]} scores the framed symbols equally."
        notes.append((text, Colour.INK))
    keys = [f"The answer is read at position {answer_at}."]
    if len(panels) > 1:
        keys.append("Grey arrows are alike on both sides.")
    if heads[0].values is not None:
        keys.append("Circles hold the vector's values.")
    if any(isinstance(head.side, Pooling) for head in heads):
        keys.append("In an average, width shows weight.")
    if len(panels) > len(Side):
        notes.append(("The tie rules on the left are those of the first panel.", Colour.GREY))
    return [*notes, (" ".join(keys), Colour.GREY)]
