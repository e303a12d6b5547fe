"""What each vector of a program, or each subformula, is computed from."""

from collections.abc import Container

from uhaverify.drawing.layout import Edge, Node, laid_out
from uhaverify.drawing.scene import SMALL, Box, Colour, Scene, Text, check_size, legible, text_width
from uhaverify.formats.text import brasp, ltl
from uhaverify.models.attention import Side
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import LOOKS_AHEAD, LOOKS_BACK, Formula
from uhaverify.models.terms import Op, Term, postorder

MAX_NODES = 60
MAX_ARROWS = 160

_ELSEWHERE = LOOKS_BACK | LOOKS_AHEAD | {Op.AT_J}
_FILLS = {Side.LEFTMOST: Colour.PALE_BLUE, Side.RIGHTMOST: Colour.PALE_RED}


def dependency_scene(model: Formula | Program) -> Scene:
    what = "vectors" if isinstance(model, Program) else "subformulas"
    used = set(postorder(model.term))
    # Naming is the slow part, and each of these is sure to get a node.
    looking = sum(term.op in LOOKS_BACK | LOOKS_AHEAD or term.op is Op.ATTEND for term in used)
    check_size(looking, MAX_NODES, what, at_least=True)
    names: dict[Term, str] = {}
    for name, term in brasp.rows(model) if isinstance(model, Program) else ltl.rows(model):
        # A program's writer may name a vector that stands only inside a score.
        if term in used or term.args:
            names.setdefault(term, legible(name))
    reads = {model.term: _reads(model.term, names)}
    for term in (queue := [model.term]):
        for source, _ in reads[term]:
            if source not in reads:
                reads[source] = _reads(source, names)
                queue.append(source)
        check_size(len(queue), MAX_NODES, what, at_least=True)
    terms = [term for term in names if term in reads]
    edges = []
    for head, term in enumerate(terms):
        for source in dict.fromkeys(source for source, _ in reads[term]):
            for elsewhere in (False, True):
                if (source, elsewhere) in reads[term]:
                    colour = Colour.INK if elsewhere else Colour.GREY
                    edges.append(Edge(terms.index(source), head, (), colour, dashed=elsewhere))
    check_size(len(edges), MAX_ARROWS, "dependencies")

    bodies = _bodies(model) if isinstance(model, Formula) else {}
    details = [
        "{}, {}".format(*term.label) if term.op is Op.ATTEND else bodies.get(names[term], "")
        for term in terms
    ]
    nodes = [
        Node(max(text_width(names[term], 11), text_width(text, SMALL)) + 16, 34 if text else 22)
        for term, text in zip(terms, details, strict=True)
    ]
    scene, centres = laid_out(nodes, edges, "TB")
    for term, detail, node, centre in zip(terms, details, nodes, centres, strict=True):
        fill = Colour.PAPER if term.args else Colour.SHADE
        fill = _FILLS[term.label[0]] if term.op is Op.ATTEND else fill
        thickness = 2 if term is model.term else 0.8
        scene.boxes.append(Box(centre, node.width, node.height, 3, fill, thickness=thickness))
        scene.texts.append(Text(centre - 6j * bool(detail), names[term]))
        if detail:
            scene.texts.append(Text(centre + 8j, detail, SMALL))
    notes = "Solid: read at the same position. Dashed: at others."
    output = f"Bold: the output, at readout {model.readout}."
    scene.notes = [(notes, Colour.GREY), (output, Colour.GREY)]
    return scene


def _reads(term: Term, named: Container[Term]) -> dict[tuple[Term, bool], None]:
    """The nearest named terms below, each with whether it is read at another position."""
    found: dict[tuple[Term, bool], None] = {}
    seen = set()
    stack = [(arg, term.op in _ELSEWHERE) for arg in reversed(term.args)]
    while stack:
        part, elsewhere = read = stack.pop()
        if part in named:
            found[read] = None
        elif read not in seen:
            seen.add(read)
            stack += [(arg, elsewhere or part.op in _ELSEWHERE) for arg in reversed(part.args)]
    return found


def _bodies(formula: Formula) -> dict[str, str]:
    """What each `$name` stands for."""
    lines = (line.partition(" := ") for line in ltl.dumps(formula).splitlines())
    return {name: legible(body) for name, _, body in lines}
