"""The transition monoid of an automaton, which for a minimal one is the syntactic monoid."""

import networkx as nx
import numpy as np

from uhaverify.automata.exploration import Rows, explore, way_to
from uhaverify.automata.reachable import MAX_STATES
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word
from uhaverify.models.precision import Numbers


class Monoid:
    """`elements[m, q]` is the state that element m takes state q to. Element 0 is the identity."""

    def __init__(self, automaton: Automaton, most: int = MAX_STATES) -> None:
        self._alphabet = automaton.alphabet
        states = len(automaton.next)
        self._letters = np.array(automaton.next).T.astype(np.min_scalar_type(states))
        identity = np.arange(states, dtype=self._letters.dtype)
        self.elements, self._right = explore(
            identity, lambda x: self._letters.take(x, axis=1).swapaxes(0, 1), most
        )

    def word(self, element: int) -> Word:
        """A shortest word that acts as this element."""
        return tuple(self._alphabet[k] for k in way_to(self._right, element))

    @property
    def is_r_trivial(self) -> bool:
        """No two elements are multiples of each other on the right."""
        return _has_only_loops(self._right)

    @property
    def is_l_trivial(self) -> bool:
        return _has_only_loops(explore(self.elements[0], lambda x: x[:, self._letters])[1])

    @property
    def is_aperiodic(self) -> bool:
        return not settled(self.elements)[1].any()


def settled(elements: Rows) -> tuple[Rows, Rows]:
    """A high power of each element, which takes every state into its cycle under that element.

    Also returns, for each element and state, whether that cycle has more than one state.
    """
    power = elements
    for _ in range(elements.shape[1].bit_length()):
        power = np.take_along_axis(power, power, axis=1)
    return power, np.take_along_axis(elements, power, axis=1) != power


def _has_only_loops(products: Numbers) -> bool:
    edges = [(m, n) for m, row in enumerate(products.tolist()) for n in row if n != m]
    return nx.is_directed_acyclic_graph(nx.DiGraph(edges))
