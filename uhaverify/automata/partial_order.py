"""Whether a minimal automaton is a POFA, with the evidence when it is not."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

import networkx as nx

from uhaverify.automata.cycle import Cycle
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word

State = TypeVar("State", bound=Hashable)


def partial_order(automaton: Automaton) -> Automaton | Cycle:
    """The same states, numbered so that no transition goes down. `automaton` must be minimal."""
    if found := cycle(automaton):
        return found
    order = list(nx.lexicographical_topological_sort(_moves(automaton)))
    number = {state: position for position, state in enumerate(order)}
    rows = [[number[target] for target in automaton.next[state]] for state in order]
    return Automaton.from_lists(automaton.alphabet, rows, [q in automaton.accepting for q in order])


def cycle(automaton: Automaton, at_last: bool = False) -> Cycle | None:
    """Why no leftmost model has the language of this minimal automaton, at `end` or at `last`."""
    alphabet, table = automaton.alphabet, automaton.next
    for component in sorted(nx.strongly_connected_components(_moves(automaton)), key=min):
        for p in sorted(component):
            for k, q in enumerate(table[p]):
                if q in component and (z := told_apart(automaton, p, q, at_last)) is not None:
                    back = shortest_word(alphabet, q, table.__getitem__, p.__eq__)
                    return Cycle(access_word(automaton, p), (alphabet[k],), back, z)
    return None


def _moves(automaton: Automaton) -> "nx.DiGraph[int]":
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(automaton.next)))
    graph.add_edges_from((p, q) for p, row in enumerate(automaton.next) for q in row if p != q)
    return graph


def told_apart(automaton: Automaton, p: int, q: int, at_last: bool) -> Word | None:
    """A telling word, if there is one. At `last` it cannot be empty: that symbol is in view."""
    if not at_last:
        return None if p == q else telling_word(automaton, p, q)
    steps = zip(automaton.alphabet, automaton.next[p], automaton.next[q], strict=True)
    return next(((name, *telling_word(automaton, x, y)) for name, x, y in steps if x != y), None)


def access_word(automaton: Automaton, state: int) -> Word:
    return shortest_word(
        automaton.alphabet, automaton.start, automaton.next.__getitem__, state.__eq__
    )


def telling_word(automaton: Automaton, p: int, q: int, other: Automaton | None = None) -> Word:
    """A word that is accepted from just one of two states, which must not be equivalent.

    `q` is a state of `other`, if that is given.
    """
    second = other or automaton
    return shortest_word(
        automaton.alphabet,
        (p, q),
        lambda pair: zip(automaton.next[pair[0]], second.next[pair[1]], strict=True),
        lambda pair: (pair[0] in automaton.accepting) != (pair[1] in second.accepting),
    )


def shortest_word(
    alphabet: tuple[str, ...],
    start: State,
    successors: Callable[[State], Iterable[State]],
    is_goal: Callable[[State], bool],
) -> Word:
    """To a goal, which must be reachable."""
    came_from: dict[State, tuple[State, str] | None] = {start: None}
    queue = [start]
    for state in queue:
        if is_goal(state):
            break
        for symbol, target in zip(alphabet, successors(state), strict=True):
            if target not in came_from:
                came_from[target] = state, symbol
                queue.append(target)
    word = []
    while step := came_from[state]:
        state, symbol = step
        word.append(symbol)
    return tuple(reversed(word))
