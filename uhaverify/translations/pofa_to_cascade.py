"""POFA to a cascade of half-resets (Theorem B.1). Half-reset k is on iff the state is above k."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from uhaverify.models.automaton import Automaton
from uhaverify.models.cascade import Cascade, Pattern, Trigger


def pofa_to_cascade(pofa: Automaton) -> Cascade:
    """An equal cascade. `pofa` must start in state 0, and none of its transitions may go down."""
    count = len(pofa.next)
    above: list[tuple[str, ...]] = []  # For each state up to k, the symbols that take it above k.
    arrivals: list[set[int]] = [{k} for k in range(count)]
    for state, row in enumerate(pofa.next):
        for target in row:
            arrivals[target].add(state)
    half_resets = []
    for k in range(count - 1):
        above.append(())
        for state in arrivals[k]:
            moves = zip(pofa.alphabet, pofa.next[state], strict=True)
            above[state] = tuple(symbol for symbol, target in moves if target > k)
        half_resets.append(tuple(Trigger(*run) for run in _runs(above) if run[0]))
    accepts = [state in pofa.accepting for state in range(count)]
    accepting = tuple(pattern for accepted, pattern in _runs(accepts) if accepted)
    return Cascade(pofa.alphabet, tuple(half_resets), accepting)


def _runs[T](by_state: Sequence[T]) -> Iterator[tuple[T, Pattern]]:
    """Each run of equal entries, with the pattern for "the state is in this run".

    The last run has no upper end: above it, the half-reset that asks is on already.
    """
    low = 0
    for entry, run in groupby(by_state):
        stop = low + len(list(run))
        yield entry, Pattern((low - 1,) if low else (), (stop - 1,) if stop < len(by_state) else ())
        low = stop
