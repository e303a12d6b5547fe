"""Builds an automaton from a rule for successors, one state at a time and without numpy."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton

MAX_STATES = 1_000_000
MAX_TRANSITIONS = 32_000_000

State = TypeVar("State", bound=Hashable)


def reachable(
    alphabet: tuple[str, ...],
    start: State,
    successors: Callable[[State], Iterable[State]],
    accepts: Callable[[State], bool],
) -> Automaton:
    """The states are numbered breadth first. `successors` gives one for each symbol."""
    limit = min(MAX_STATES, MAX_TRANSITIONS // len(alphabet))
    numbers, states, table = {start: 0}, [start], []
    for state in states:
        row = []
        for target in successors(state):
            row.append(numbers.setdefault(target, len(states)))
            if len(numbers) > len(states):
                states.append(target)
        if len(states) > limit:
            raise too_many_states(limit)
        table.append(row)
    return Automaton.from_lists(alphabet, table, map(accepts, states))


def too_many_states(limit: int) -> LimitError:
    return LimitError(f"building the automaton would take more than {limit:,} states")
