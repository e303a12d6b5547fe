"""Shortest words in an automaton: to a state, or to tell two states apart."""

from collections.abc import Callable

from uhaverify.automata.product import States, in_step
from uhaverify.automata.search import BreadthFirst
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word


def shortest_word(automaton: Automaton, start: int, is_goal: Callable[[int], bool]) -> Word:
    """A shortest word that leads from `start` to a goal state, which must be reachable."""
    search = BreadthFirst(automaton.alphabet, start, automaton.next.__getitem__)
    return search.shortest_word(is_goal)


def access_word(automaton: Automaton, state: int) -> Word:
    """A shortest word that leads from the start state to `state`."""
    return shortest_word(automaton, automaton.start, state.__eq__)


def telling_word(automaton: Automaton, p: int, q: int, other: Automaton | None = None) -> Word:
    """A shortest word that is accepted from just one of two states, which must not be equivalent.

    `q` is a state of `other`, if that is given.
    """
    second = other or automaton
    start: States = (p, q)
    return BreadthFirst(
        automaton.alphabet, start, in_step(automaton.next, second.next)
    ).shortest_word(lambda pair: (pair[0] in automaton.accepting) != (pair[1] in second.accepting))


def told_apart(automaton: Automaton, p: int, q: int, at_last: bool) -> Word | None:
    """A word accepted from just one of two states of a minimal automaton, or None if there is none.

    With `at_last` the word must not be empty, since readout `last` sees the last symbol directly.
    """
    if not at_last:
        return None if p == q else telling_word(automaton, p, q)
    steps = zip(automaton.alphabet, automaton.next[p], automaton.next[q], strict=True)
    return next(((name, *telling_word(automaton, x, y)) for name, x, y in steps if x != y), None)
