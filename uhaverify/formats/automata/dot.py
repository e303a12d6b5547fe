"""Automata as Graphviz drawings: which nodes are states, and which of them start or accept."""

import re
from collections import defaultdict
from collections.abc import Sequence

from uhaverify.formats.automata import dot_labels
from uhaverify.formats.automata.acceptor import NOT_AN_ACCEPTOR, Nfa, doubtful_epsilon
from uhaverify.formats.automata.dot_graph import Attributes, DotEdge, DotNode, Graph
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Source

_MARKER_NAME = re.compile(r"(?i)_*(?:start|init|initial)_*\d*|")
_TRUE = ("true", "yes", "1")
_LOOKS = ("shape", "style", "color", "fillcolor", "penwidth")
_ACCEPTING_WORD = re.compile(r"(?i)(?<![a-z])(?:is_?)?(?:accept|final)")


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Automaton:
    graph, acceptor = Graph(source), Nfa()
    if graph.title == "MONA_DFA" and graph.version > 1:
        cause = "MONA's labels are conditions on several variables, and not symbols"
        raise graph.error(f"{cause}; list the symbols on each edge, and rename the graph", 0)
    edges = _visible_edges(graph)
    markers = _markers(graph, edges)
    ends = {name for edge, _ in edges for name in (edge.tail, edge.head)}
    states = {name: node for name, node in graph.nodes.items() if name not in markers}
    for name, node in states.items():
        number = acceptor.state(name)
        if _is_accepting(node.attributes):
            acceptor.finals.add(number)
    _add_transitions(graph, [pair for pair in edges if pair[0].tail not in markers], acceptor)
    _check_acceptor(graph, [states[name] for name in states if name in ends], bool(acceptor.finals))
    arrows = {edge.head for edge, _ in edges if edge.tail in markers}
    acceptor.starts.update(map(acceptor.state, _starts(graph, arrows)))
    return acceptor.automaton(source.name, alphabet)


def _get(attributes: Attributes, key: str) -> str:
    return attributes[key].text.strip().lower() if key in attributes else ""


def _is_accepting(attributes: Attributes) -> bool:
    if outlines := re.fullmatch(r"[0-9]{1,9}", _get(attributes, "peripheries")):
        return int(outlines[0]) > 1
    return _get(attributes, "shape") in ("doublecircle", "doubleoctagon")


def _visible_edges(graph: Graph) -> list[tuple[DotEdge, str]]:
    """The visible edges, each with its label. An invisible edge only serves the layout."""
    edges = []
    for edge in graph.edges:
        label = edge.attributes.get("label")
        text = dot_labels.drawn_text(label, graph.error) if label else ""
        if label and len(edge.attributes) == 1:  # By far the most common.
            edges.append((edge, text))
            continue
        for key in ("xlabel", "headlabel", "taillabel") if graph.version > 1 else ():
            if _get(edge.attributes, key) not in ("", "start", text.lower()):
                cause = f"an edge's {key} may or may not be a symbol; put its symbols in label"
                raise graph.error(cause, edge.attributes[key].offset)
        if "invis" not in _get(edge.attributes, "style"):
            if (direction := _get(edge.attributes, "dir")) not in ("", "forward"):
                cause = f"with dir={direction} the arrow is not drawn as it is written"
                raise graph.error(f"{cause}; write each transition forwards", edge.offset)
            edges.append((edge, text))
        elif text:
            raise graph.error("an invisible edge with a label may or may not count", edge.offset)
    return edges


def _markers(graph: Graph, edges: list[tuple[DotEdge, str]]) -> set[str]:
    """The nodes that are only the loose end of an arrow to a start state."""

    def is_loose(edge: DotEdge, label: str) -> bool:
        attributes = graph.nodes[edge.tail].attributes
        shape = _get(attributes, "shape")
        blank = "label" in attributes and not _get(attributes, "label")
        bare = shape in ("none", "plaintext", "plain")
        if "invis" in _get(attributes, "style") or shape == "point" or (bare and blank):
            return label.lower() in ("", "start")
        named = bool(_MARKER_NAME.fullmatch(edge.tail)) and not _is_accepting(attributes)
        return not label and (bare or blank or named)

    sources = {edge.tail for edge, _ in edges} - {edge.head for edge, _ in edges}
    return sources - {e.tail for e, label in edges if e.tail in sources and not is_loose(e, label)}


def _add_transitions(graph: Graph, edges: list[tuple[DotEdge, str]], acceptor: Nfa) -> None:
    offsets: dict[str, int] = {}
    symbols: dict[str, str | None] = {}
    moves: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for edge, label in edges:
        if not label:
            cause = "this edge has no label; write ε for an epsilon move"
            raise graph.error(f"{cause}, or shape=point on the tail of a start arrow", edge.offset)
        for spelling in dot_labels.spellings(label):
            if spelling not in symbols:
                offsets[spelling] = edge.attributes["label"].offset
                symbols[spelling] = dot_labels.symbol_of(spelling, offsets[spelling], graph.error)
            acceptor.add(acceptor.state(edge.tail), symbols[spelling], acceptor.state(edge.head))
            moves[edge.tail].add((spelling, edge.head))
    if doubt := doubtful_epsilon(symbols):
        raise graph.error(doubt[1], offsets[doubt[0]])
    # Where every state has every label, as in a written file, none can stand for the others.
    heads = {edge.head for edge, _ in edges}
    if graph.version == 1 or all(len(dict(moves[head])) == len(symbols) for head in heads):
        return
    loops = {x for tail, out in moves.items() for x, _ in out if out == {(x, tail)}}
    for spelling, offset in offsets.items():
        if why := dot_labels.shorthand_doubt(spelling, spelling in loops and len(symbols) > 1):
            raise graph.error(why, offset)


def _check_acceptor(graph: Graph, states: list[DotNode], accepts: bool) -> None:
    """Refuses states with outputs, and a drawing that marks acceptance in an unknown way."""

    def look(node: DotNode) -> list[str]:
        keys = _LOOKS + ("fontcolor", "class") * (graph.version > 1)
        return [_get(node.attributes, key) for key in keys]

    for node in states:
        label = _get(node.attributes, "label")
        record = _get(node.attributes, "shape") in ("record", "mrecord") and "|" in label
        if record or (not accepts and re.search(r"[^<][/|][^>]", label)):
            cause = "this state has an output, so this is a transducer (a Moore machine)"
            raise graph.error(f"{cause}, and {NOT_AN_ACCEPTOR}", node.attributes["label"].offset)
    for node in () if accepts else states:
        for key, value in node.attributes.items():
            if graph.version > 1 and _ACCEPTING_WORD.search(f"{key} {value.text}"):
                cause = f"no state has shape=doublecircle, but this {key} speaks of accepting"
                raise graph.error(f"{cause}; give that shape to those that accept", value.offset)
        if look(node) != look(states[0]):
            cause = "no state has shape=doublecircle, but they are not all drawn alike"
            raise graph.error(f"{cause}; give that shape to those that accept", node.offset)


def _starts(graph: Graph, arrows: set[str]) -> set[str]:
    roots = {x for x, node in graph.nodes.items() if _get(node.attributes, "root") in _TRUE}
    if arrows and roots and arrows != roots:
        offset = min(graph.nodes[name].offset for name in arrows ^ roots)
        raise graph.error("root=true and the start arrows disagree about this state", offset)
    if not arrows | roots:
        fix = "add an arrow to it from a node with shape=point, or give it root=true"
        raise graph.error(f"no start state is marked; {fix}", 0)
    return arrows | roots


def dumps(automaton: Automaton) -> str:
    """The automaton in DOT, with one symbol on each edge and the start marker that AALpy uses."""
    labels = list(map(dot_labels.label_of, automaton.alphabet))
    lines = ["rankdir=LR", '__start0 [label="", shape=none]']
    for state in range(len(automaton.next)):
        shape = "doublecircle" if state in automaton.accepting else "circle"
        lines.append(f's{state} [label="{state}", shape={shape}]')
    lines.append(f"__start0 -> s{automaton.start}")
    for state, row in enumerate(automaton.next):
        lines += [f's{state} -> s{q} [label="{x}"]' for x, q in zip(labels, row, strict=True)]
    return "digraph automaton {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"
