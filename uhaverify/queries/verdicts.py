"""What an engine can find out about a query."""

from dataclasses import dataclass
from typing import NamedTuple

from uhaverify.queries.circuit import Clause

EVERY_LENGTH = 1 << 62
"""The bound of an engine that has tried all of finitely many words."""


@dataclass(frozen=True)
class Bounded:
    """No counterexample has `bound` symbols or fewer."""

    bound: int


@dataclass(frozen=True)
class Refuted:
    """A counterexample, as indices into the alphabet. It counts only once it is replayed."""

    word: tuple[int, ...]


@dataclass(frozen=True)
class Lemma:
    """`clauses` about latches of one direction, which hold together by induction along it.

    They imply each pair of `equal`: a node's literal, and an earlier literal with the same value.
    """

    clauses: tuple[Clause, ...] = ()
    equal: tuple[tuple[int, int], ...] = ()


class Part(NamedTuple):
    """The tables of a `Signal` for a node's value inside the word, or else `at_end`.

    A gate may have several parts in a row. Each is the one before and some more `conjuncts`.
    """

    node: int
    at_end: bool
    conjuncts: tuple[int, ...]
    left: bytes
    right: bytes
    values: bytes


@dataclass(frozen=True)
class Proved:
    """No word is a counterexample.

    `lemmas` speak of the query, and each may rest on those before. What they leave of it, read
    one way, stays inside an invariant with no bad state. That is the set of `states` if there are
    any, and otherwise where both `clauses` and `diagram` hold. A diagram's entries are a latch
    and what follows if it is false and if it is true: 0, 1, or an earlier entry counted from 2.
    The last entry is the root. With `remembers`, only those states count in which the latches of
    `Y` agree with some history, as in `unrolling.Remembering`. With `pruned`, only those steps
    count that `machine.pruned` leaves.

    With `parts`, what the lemmas leave has automata instead, and those of `bad` never say true.
    For automata alone, the proof may instead be the `tuples` of states that they reach together.
    """

    lemmas: tuple[Lemma, ...] = ()
    clauses: tuple[Clause, ...] = ()
    diagram: tuple[tuple[int, int, int], ...] = ()
    states: tuple[bytes, ...] = ()
    tuples: tuple[tuple[int, ...], ...] = ()
    remembers: bool = False
    pruned: bool = False
    parts: tuple[Part, ...] = ()


Finding = Bounded | Refuted | Proved


class InvalidEvidence(Exception):
    """A proof does not hold. The message says which condition fails."""
