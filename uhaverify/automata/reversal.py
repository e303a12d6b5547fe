"""An automaton for the reversed words, by the subset construction."""

import numpy as np

from uhaverify.automata.exploration import MAX_STATES, explore
from uhaverify.models.automaton import Automaton


def reversal(automaton: Automaton, most: int = MAX_STATES) -> Automaton:
    """A state is the set of states from which the word read so far, reversed, is accepted.

    If every state of `automaton` is reachable, the result is minimal.
    """
    by_symbol = np.array(automaton.next).T
    accepting = np.array([state in automaton.accepting for state in range(len(automaton.next))])
    sets, table = explore(accepting, lambda rows: rows[:, by_symbol], most)
    accepts = sets[:, automaton.start].tolist()
    return Automaton.from_lists(automaton.alphabet, table.tolist(), accepts)
