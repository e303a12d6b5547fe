"""Whether a minimal automaton is a POFA, with the evidence when it is not."""

from functools import lru_cache

import networkx as nx

from uhaverify.automata.cycle import Cycle
from uhaverify.automata.words import access_word, shortest_word, told_apart
from uhaverify.models.automaton import Automaton


def partial_order(automaton: Automaton) -> Automaton | Cycle:
    """A minimal automaton renumbered so that no transition goes down, or else a cycle in it."""
    if found := cycle(automaton):
        return found
    order = list(nx.lexicographical_topological_sort(_moves(automaton)))
    number = {state: position for position, state in enumerate(order)}
    rows = [[number[target] for target in automaton.next[state]] for state in order]
    return Automaton.from_lists(automaton.alphabet, rows, [q in automaton.accepting for q in order])


def cycle(automaton: Automaton, at_last: bool = False) -> Cycle | None:
    """A cycle through two states that a word tells apart, or None. `automaton` must be minimal.

    Such a cycle shows that no leftmost model has the language, at `end` or, if asked, at `last`.
    """
    alphabet, table = automaton.alphabet, automaton.next
    for component in components(automaton):
        for p in sorted(component):
            for k, q in enumerate(table[p]):
                if q in component and (z := told_apart(automaton, p, q, at_last)) is not None:
                    back = shortest_word(automaton, q, p.__eq__)
                    return Cycle(access_word(automaton, p), (alphabet[k],), back, z)
    return None


@lru_cache(1)  # `classify` asks three times.
def components(automaton: Automaton) -> list[set[int]]:
    """The strongly connected components, in the order of their first states."""
    return sorted(nx.strongly_connected_components(_moves(automaton)), key=min)


def _moves(automaton: Automaton) -> nx.DiGraph[int]:
    return nx.DiGraph({p: [q for q in row if q != p] for p, row in enumerate(automaton.next)})
