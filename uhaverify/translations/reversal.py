"""An automaton for the reversed words, by the subset construction."""

import numpy as np

from uhaverify.models.automaton import Automaton
from uhaverify.models.exploration import explore


def reversal(automaton: Automaton) -> Automaton:
    """A state is the set of states from which the word read so far, reversed, is accepted."""
    by_symbol = np.array(automaton.next).T
    accepting = np.array([state in automaton.accepting for state in range(len(automaton.next))])
    sets, table = explore(accepting, lambda rows: rows[:, by_symbol])
    accepts = sets[:, automaton.start].tolist()
    return Automaton.from_lists(automaton.alphabet, table.tolist(), accepts)
