"""Attention on a word too long for arrows: each head's weights where the answer is read."""

from collections.abc import Sequence

from uhaverify.drawing.heads import Looks
from uhaverify.drawing.labels import word_label
from uhaverify.drawing.plot import Axes
from uhaverify.drawing.scene import MARGIN, SMALL, Colour, Scene, Text, line
from uhaverify.models.base import Word

_WIDTH, _HEIGHT, _LEFT, _TOP, _BAND = 420, 56, 60, 46, 98


def weights_scene(word: Word, heads: Sequence[Looks], answer_at: int, outcome: str) -> Scene:
    """A bar chart for each head, with the first layer at the bottom."""
    scene = Scene(_LEFT + _WIDTH + 24, _TOP + _BAND * len(heads) - 2)
    title = f"as given: {outcome}"
    scene.texts.append(Text(complex(MARGIN, MARGIN + 7), title, 12, anchor="start", bold=True))
    last = max(len(word), answer_at)
    for k, head in enumerate(reversed(heads)):
        weights, corner = head.weights[answer_at], complex(_LEFT, _TOP + _BAND * k)
        axes = Axes(corner, _WIDTH, _HEIGHT, last, 0, max(weights.values(), default=1))
        axes.draw(scene, y_steps=4)
        name = f"{head.name}: {head.side}, {head.mask}"
        scene.texts.append(Text(corner - 11j, name, SMALL, anchor="start"))
        bottom, thickness = corner.imag + _HEIGHT, min(5, max(1.6, 0.6 * _WIDTH / last))
        for top in axes.thinned(weights.items(), max):
            scene.curves.append(line((complex(top.real, bottom), top), Colour.BLUE, thickness))
    scene.texts.append(Text(complex(_LEFT + _WIDTH / 2, scene.height - 15), "position", SMALL))
    text = f"The weight that position {answer_at:,}, where the answer is read, gives to each."
    scene.notes = [(f"The word is {word_label(word)}", Colour.INK), (text, Colour.GREY)]
    return scene
