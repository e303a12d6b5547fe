"""Places a graph with Graphviz's `dot`.

Graphviz is given sizes and never text. Its wheel has no fonts, so text would be measured
differently on each machine, and this way nothing that a user wrote is read as DOT.
"""

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

from uhaverify.drawing.scene import (
    LINE_HEIGHT,
    MARGIN,
    Colour,
    Curve,
    Point,
    Scene,
    Text,
    text_width,
)

_INCH = 72
_LABEL_SIZE = 11


class Node(NamedTuple):
    width: float
    height: float
    shape: str = "box"


class Edge(NamedTuple):
    """An arrow between two nodes, given by their indices. `label` has its lines of text."""

    tail: int
    head: int
    label: Sequence[str] = ()
    colour: Colour = Colour.INK
    thickness: float = 0.8
    dashed: bool = False


def laid_out(
    nodes: Sequence[Node], edges: Sequence[Edge], direction: str
) -> tuple[Scene, list[Point]]:
    """A scene with the edges, and the centre of each node."""
    from pygraphviz import AGraph

    graph = AGraph(string=_dot(nodes, edges, direction))
    placed = json.loads(graph.draw(format="json0", prog="dot"))
    left, bottom, right, top = map(float, placed["bb"].split(","))
    scene = Scene(right - left + 2 * MARGIN, top - bottom + 2 * MARGIN + 4)

    def point(text: str) -> Point:
        x, y = map(float, text.split(",")[-2:])
        return complex(x - left + MARGIN, top - y + MARGIN)

    for route in sorted(placed.get("edges", ()), key=lambda route: int(route["id"])):
        edge = edges[int(route["id"])]
        tip, *points = map(point, route["pos"].split())
        scene.curves.append(Curve(tuple(points), tip, edge.colour, edge.thickness, edge.dashed))
        for number, line in enumerate(edge.label):
            down = (number - (len(edge.label) - 1) / 2) * _LABEL_SIZE * LINE_HEIGHT
            scene.texts.append(Text(point(route["lp"]) + 1j * down, line, _LABEL_SIZE, edge.colour))
    centres = {int(node["name"]): point(node["pos"]) for node in placed["objects"]}
    return scene, [centres[number] for number in range(len(nodes))]


def _dot(nodes: Sequence[Node], edges: Sequence[Edge], direction: str) -> str:
    lines = [
        f"rankdir={direction}; nodesep=0.25; ranksep=0.33",
        'node [label="", fixedsize=true]; edge [arrowsize=0.6]',
    ]
    for number, (width, height, shape) in enumerate(nodes):
        size = f"width={width / _INCH:.3f}, height={height / _INCH:.3f}"
        lines.append(f"{number} [shape={shape}, {size}]")
    for number, edge in enumerate(edges):
        lines.append(f"{edge.tail} -> {edge.head} [id={number}{_room_for(edge.label)}]")
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _room_for(label: Sequence[str]) -> str:
    if not label:
        return ""
    width = math.ceil(max(text_width(line, _LABEL_SIZE) for line in label)) + 6
    height = math.ceil(len(label) * _LABEL_SIZE * LINE_HEIGHT) + 2
    size = f'fixedsize="true" width="{width}" height="{height}"'
    return f', label=<<table border="0" cellpadding="0" {size}><tr><td></td></tr></table>>'
