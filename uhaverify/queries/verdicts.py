"""What an engine can find out about a query."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bounded:
    """No counterexample has `bound` symbols or fewer."""

    bound: int


@dataclass(frozen=True)
class Refuted:
    """A counterexample, as indices into the alphabet. It counts only once it is replayed."""

    word: tuple[int, ...]
