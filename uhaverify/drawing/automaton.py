"""A minimal automaton: a POFA in its order, and any other with a certificate's cycle marked."""

from collections import defaultdict
from itertools import pairwise

from uhaverify.automata.cycle import Cycle
from uhaverify.automata.partial_order import partial_order
from uhaverify.drawing.labels import set_label, word_label
from uhaverify.drawing.layout import Edge, Node, laid_out
from uhaverify.drawing.scene import Colour, Scene, Text, check_size, disc
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word

MAX_STATES = 40
MAX_EDGES = 120
STATES = "states in the minimal automaton"

_DIAMETER = 28


def automaton_scene(
    automaton: Automaton, word: Word | None = None, sink: bool = False
) -> tuple[Scene, Cycle | None]:
    """A picture of a minimal automaton, and its cycle if any. Marks `word`, or else that cycle."""
    check_size(len(automaton.next), MAX_STATES, STATES)
    ordered = partial_order(automaton)
    cycle = ordered if isinstance(ordered, Cycle) else None
    automaton = automaton if isinstance(ordered, Cycle) else ordered
    if word is not None:
        path, colour, pale = automaton.states(word), Colour.BLUE, Colour.PALE_BLUE
    else:
        path = automaton.states(cycle.u + cycle.v + cycle.w)[len(cycle.u) :] if cycle else []
        colour, pale = Colour.RED, Colour.PALE_RED
    dead = automaton.absorbing() - automaton.accepting
    hidden = [] if sink else [state for state in dead if state not in (automaton.start, *path)]
    # The sink comes last, so that showing it renumbers nothing.
    shown = sorted(set(range(len(automaton.next))) - set(hidden), key=lambda q: (q in dead, q))
    number = {state: index for index, state in enumerate(shown)}

    edges = [Edge(len(shown), number[automaton.start])]
    marked = set(pairwise(path))
    for (p, q), symbols in _merged(automaton).items():
        if q not in hidden:
            edge = Edge(number[p], number[q], set_label(symbols, automaton.alphabet))
            if (p, q) in marked:
                edge = edge._replace(colour=colour, thickness=1.8)
            elif q in dead:
                edge = edge._replace(colour=Colour.GREY, dashed=True)
            edges.append(edge)
    check_size(len(edges) - 1, MAX_EDGES, "edges in the minimal automaton")
    nodes = [Node(_DIAMETER, _DIAMETER, "circle")] * len(shown) + [Node(1, 1)]
    scene, centres = laid_out(nodes, edges, "LR")
    for state, centre in zip(shown, centres, strict=False):
        fill = pale if state in path else Colour.PAPER
        scene.boxes.append(disc(centre, _DIAMETER, fill))
        if state in automaton.accepting:
            scene.boxes.append(disc(centre, _DIAMETER - 5, fill))
        scene.texts.append(Text(centre, str(number[state])))

    if word is not None:
        answer = "accepted" if automaton.accepts(word) else "rejected"
        notes = [(f"Bold: the run on {word_label(word)}, which is {answer}.", colour)]
    elif cycle:
        words = ", ".join(f"{name} = {word_label(part)}" for name, part in cycle._asdict().items())
        notes = [("Bold: a cycle v w, so the language is not R-trivial.", colour), (words, colour)]
    else:
        notes = [("Partially ordered: every edge loops or leads right.", Colour.GREY)]
    if hidden:
        notes.append(("A missing edge rejects.", Colour.GREY))
    scene.notes = notes
    return scene, cycle


def _merged(automaton: Automaton) -> dict[tuple[int, int], list[str]]:
    symbols = defaultdict(list)
    for state, row in enumerate(automaton.next):
        for symbol, target in zip(automaton.alphabet, row, strict=True):
            symbols[state, target].append(symbol)
    return symbols
