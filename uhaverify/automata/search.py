"""Breadth-first search through states of any kind, with a shortest word to each."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

type Successors[State] = Callable[[State], Iterable[State | None]]


class BreadthFirst[Symbol, State: Hashable]:
    """One search from `start`. Iterating gives each reachable state once, nearest first.

    `successors` returns the next state for each symbol of `alphabet`, or None where there is no
    move. It is called only after the caller has seen the state. `found` lists the states
    discovered so far, so its length is what a caller compares with a limit.
    """

    def __init__(
        self, alphabet: Sequence[Symbol], start: State, successors: Successors[State]
    ) -> None:
        self._alphabet, self._successors = alphabet, successors
        self._came_from: dict[State, tuple[State, int] | None] = {start: None}
        self.found = [start]

    def __iter__(self) -> Iterator[State]:
        for state in self.found:
            yield state
            self._expand((state,))

    def levels(self) -> Iterator[list[State]]:
        """The states in groups: those whose shortest word has length 0, then 1, and so on."""
        done = 0
        while level := self.found[done:]:
            yield level
            done += len(level)
            self._expand(level)

    def word(self, state: State) -> tuple[Symbol, ...]:
        """The first, in the alphabet's order, of the shortest words that lead to a found state."""
        symbols = []
        while step := self._came_from[state]:
            state, k = step
            symbols.append(self._alphabet[k])
        return tuple(reversed(symbols))

    def _expand(self, states: Iterable[State]) -> None:
        came_from = self._came_from
        for state in states:
            for k, target in enumerate(self._successors(state)):
                if target not in came_from and target is not None:
                    came_from[target] = state, k
                    self.found.append(target)

    def shortest_word(self, is_goal: Callable[[State], bool]) -> tuple[Symbol, ...]:
        """Runs the search until it meets a goal, which must be reachable, and returns its word."""
        for state in self:
            if is_goal(state):
                return self.word(state)
        raise AssertionError("no word leads to a goal")
