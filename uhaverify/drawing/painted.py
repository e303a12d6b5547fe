"""A scene as PNG or PDF, by matplotlib, since it brings a font and Graphviz's wheel does not."""

import io
import pathlib
from collections.abc import Iterable

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.patches import BoxStyle, FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from uhaverify.drawing.scene import Point, Scene
from uhaverify.errors import InputError

_FONTS = pathlib.Path(matplotlib.get_data_path(), "fonts", "ttf")
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}
_INCH = 72
_DPI = 216
_MAX_PIXELS = 6000
"""The limit for the longer side of a picture."""


def painted(scene: Scene, form: str) -> bytes:
    """The bytes of a PNG or PDF. This resets matplotlib's settings, so call it in a worker."""
    _check_glyphs(scene)
    matplotlib.rcdefaults()
    matplotlib.rcParams["pdf.fonttype"] = 42  # Publishers refuse Type 3 fonts.
    figure = Figure((scene.width / _INCH, scene.height / _INCH))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0))
    axes.set_axis_off()
    for curve in scene.curves:
        path = Path(_xy(curve.points), [Path.MOVETO, *[Path.CURVE4] * (len(curve.points) - 1)])
        style = "--" if curve.dashed else "-"
        axes.add_artist(PathPatch(path, fill=False, ec=curve.colour, lw=curve.thickness, ls=style))
        if curve.tip is not None:
            axes.add_artist(Polygon(_xy(curve.head), fc=curve.colour, lw=0))
    for box in scene.boxes:
        inner = complex(box.width, box.height) - 2 * box.radius * (1 + 1j)
        (corner,) = _xy([box.centre - inner / 2])
        shape = BoxStyle.Round(box.radius) if inner else BoxStyle.Circle(box.radius)
        patch = FancyBboxPatch(corner, inner.real, inner.imag, shape, fc=box.fill, ec=box.colour)
        patch.set(linewidth=box.thickness, snap=False)
        axes.add_artist(patch)
    for text in scene.texts:
        font = FontProperties(fname=_font(text.bold), size=text.size)
        at, align = text.baseline, _ALIGNMENTS[text.anchor]
        axes.text(
            at.real, at.imag, text.text, font=font, color=text.colour, ha=align, parse_math=False
        )
    file = io.BytesIO()
    dpi = min(_DPI, _MAX_PIXELS * _INCH / max(scene.width, scene.height))
    # Without a date, the same picture is the same bytes.
    metadata = {"CreationDate": None} if form == "pdf" else {}
    figure.savefig(file, format=form, dpi=dpi, metadata=metadata)
    return file.getvalue()


def _font(bold: bool) -> pathlib.Path:
    return _FONTS / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")


def _xy(points: Iterable[Point]) -> list[tuple[float, float]]:
    return [(point.real, point.imag) for point in points]


def _check_glyphs(scene: Scene) -> None:
    """Refuses a character that the font lacks, since it would be drawn as an empty box."""
    known = get_font(_font(False)).get_charmap()
    for text in scene.texts:
        if missing := [character for character in text.text if ord(character) not in known]:
            raise InputError(f"the font of PNG and PDF pictures has no {missing[0]}; write .svg")
