"""A scene as SVG. It has no ids or style sheet, so several can stand in one page."""

from html import escape

from uhaverify.drawing.scene import Colour, Point, Scene

_FONTS = "'DejaVu Sans', Verdana, Helvetica, Arial, sans-serif"


def svg(scene: Scene) -> str:
    width, height = f"{scene.width:.0f}", f"{scene.height:.0f}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" font-family="{_FONTS}">',
        f'<rect width="{width}" height="{height}" fill="{Colour.PAPER}"/>',
    ]
    for curve in scene.curves:
        dashes = ' stroke-dasharray="3 2"' * curve.dashed
        lines.append(
            f'<path d="M{_points(curve.points[0])} C{_points(*curve.points[1:])}" fill="none" '
            f'stroke="{curve.colour}" stroke-width="{curve.thickness:.2f}"{dashes}/>'
        )
        if curve.tip is not None:
            lines.append(f'<polygon points="{_points(*curve.head)}" fill="{curve.colour}"/>')
    for box in scene.boxes:
        lines.append(
            f"<rect {_at(box.centre - complex(box.width, box.height) / 2)} "
            f'width="{box.width:.1f}" height="{box.height:.1f}" rx="{box.radius:g}" '
            f'fill="{box.fill}" stroke="{box.colour}" stroke-width="{box.thickness:g}"/>'
        )
    for text in scene.texts:
        weight = ' font-weight="bold"' * text.bold
        lines.append(
            f'<text {_at(text.baseline)} font-size="{text.size:g}" fill="{text.colour}" '
            f'text-anchor="{text.anchor}"{weight} xml:space="preserve">{escape(text.text)}</text>'
        )
    return "\n".join([*lines, "</svg>\n"])


def _points(*points: Point) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def _at(point: Point) -> str:
    return f'x="{point.real:.1f}" y="{point.imag:.1f}"'
