"""A scene as TikZ, set in the document's own font."""

from uhaverify.drawing.scene import Colour, Point, Scene
from uhaverify.drawing.tex import document, escaped
from uhaverify.errors import InputError

_ANCHORS = {"start": "base west", "middle": "base", "end": "base east"}
_AT_MOST_A_LINE = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
_MAX_POINTS = 14_000
"""The longest side of a picture. Neither TeX nor PDF has much larger pages."""


def tikz(scene: Scene, fragment: bool = False) -> str:
    if (size := max(scene.width, scene.height)) > _MAX_POINTS:
        raise InputError(f"too large for TeX: {size:,.0f} points, and the limit is {_MAX_POINTS:,}")
    lines = [
        r"\begin{tikzpicture}[x=1pt, y=-1pt, inner sep=0pt, >=latex]",
        *(rf"\definecolor{{{_name(colour)}}}{{HTML}}{{{colour[1:]}}}%" for colour in Colour),
        rf"\useasboundingbox (0,0) rectangle {_at(complex(scene.width, scene.height))};",
    ]
    for curve in scene.curves:
        style = f"{_name(curve.colour)}, line width={curve.thickness:.2f}pt"
        pieces = "".join(
            " .. controls {} and {} .. {}".format(*map(_at, piece)) for piece in curve.pieces
        )
        path = f"{_at(curve.points[0])}{pieces}"
        if curve.tip is not None:
            style, path = f"->, {style}", f"{path} -- {_at(curve.tip)}"
        lines.append(rf"\draw[{style}{', densely dashed' * curve.dashed}] {path};")
    for box in scene.boxes:
        style = f"{_name(box.colour)}, fill={_name(box.fill)}, line width={box.thickness:g}pt"
        half = complex(box.width, box.height) / 2
        if half == box.radius * (1 + 1j):
            lines.append(rf"\draw[{style}] {_at(box.centre)} circle[radius={box.radius:g}pt];")
        else:
            path = f"{_at(box.centre - half)} rectangle {_at(box.centre + half)}"
            lines.append(rf"\draw[{style}, rounded corners={box.radius:g}pt] {path};")
    for text in scene.texts:
        font = r"\small" if text.size < 10 else r"\normalsize" + r"\bfseries" * text.bold
        style = f"anchor={_ANCHORS[text.anchor]}, text={_name(text.colour)}, font={font}"
        lines.append(rf"\node[{style}] at {_at(text.baseline)} {{{escaped(text.text)}}};")
    page = f"paperwidth={scene.width + 2:.0f}pt, paperheight={scene.height + 2:.0f}pt, margin=0pt"
    preamble = [r"\usepackage{tikz}", rf"\usepackage[{page}]{{geometry}}", r"\parindent=0pt"]
    body = "\n".join([*lines, r"\end{tikzpicture}"])
    if fragment:
        body = f"\\noindent\\resizebox{{{_AT_MOST_A_LINE}}}{{!}}{{%\n{body}}}\\par"
    return document(body + "\n", preamble, fragment)


def _name(colour: Colour) -> str:
    return "uha" + colour.name.title().replace("_", "")


def _at(point: Point) -> str:
    return f"({point.real:.1f},{point.imag:.1f})"
