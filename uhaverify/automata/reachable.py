"""Numbers the states that a rule for successors can reach, and tabulates their moves."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, islice

from uhaverify.automata.search import Successors
from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton

MAX_STATES = 1_000_000
MAX_TRANSITIONS = 32_000_000
GONE = -1
"""The entry of a table where there is no move."""

_BATCH = 64
TOO_MANY = "building the automaton would take more than {:,} states"


def reachable_in_batches[State: Hashable](
    start: State,
    successors: Callable[[list[State]], Iterable[State | None]],
    batch: int,
    most: int,
    too_many: str,
) -> tuple[list[State], list[int]]:
    """The reachable states, breadth first, and their successors' numbers in one flat list.

    `successors` takes up to `batch` states and returns all their successors, state by state. None
    is numbered `GONE`. Past `most` states, raises `LimitError` with the message `too_many`.
    """
    states, numbers, done = [start], {start: 0}, 0
    moves: list[int] = []
    while chunk := states[done : done + batch]:
        done += len(chunk)
        moves += [
            GONE if target is None else numbers.setdefault(target, len(numbers))
            for target in successors(chunk)
        ]
        if len(numbers) > most:
            raise LimitError(too_many.format(most))
        states += list(islice(reversed(numbers), len(numbers) - len(states)))[::-1]
    return states, moves


def reachable[State: Hashable](
    start: State, successors: Successors[State], most: int = MAX_STATES, too_many: str = TOO_MANY
) -> tuple[list[State], list[list[int]]]:
    """The reachable states and their table, where `successors` takes one state at a time."""
    states, moves = reachable_in_batches(
        start, lambda chunk: chain.from_iterable(map(successors, chunk)), _BATCH, most, too_many
    )
    width = len(moves) // len(states)
    return states, [moves[at : at + width] for at in range(0, len(moves), width)]


def automaton_of[State: Hashable](
    alphabet: tuple[str, ...],
    start: State,
    successors: Callable[[State], Iterable[State]],
    accepts: Callable[[State], bool],
) -> Automaton:
    """The automaton of the reachable states. `successors` gives one, never None, per symbol."""
    states, table = reachable(start, successors, min(MAX_STATES, MAX_TRANSITIONS // len(alphabet)))
    return Automaton.from_lists(alphabet, table, map(accepts, states))


def live_table(automaton: Automaton) -> list[list[int]]:
    """The automaton's table, with `GONE` in place of each absorbing state."""
    absorbing = automaton.absorbing()
    return [[GONE if target in absorbing else target for target in row] for row in automaton.next]
