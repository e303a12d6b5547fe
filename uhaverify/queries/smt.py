"""A question about words of bounded length, as SMT-LIB 2."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SmtQuery:
    """`text` is satisfiable iff there is a counterexample of at most `max_len` symbols.

    The other fields name its bit-vector constants: the word's `length`, its `letters` as indices
    into the alphabet, and any `weights` that are left to the solver.
    """

    text: str = field(repr=False)
    max_len: int
    length: str
    length_bits: int
    letters: tuple[str, ...] = field(repr=False)
    weights: tuple[str, ...] = field(default=(), repr=False)
    logic: str = "QF_BV"

    @classmethod
    def without_word(cls, text: str, weights: Iterable[str], logic: str = "QF_BV") -> "SmtQuery":
        return cls(text, 0, "length", 1, (), tuple(weights), logic)


@dataclass(frozen=True)
class Solution:
    """A counterexample as indices into the alphabet, and a signed integer for each weight."""

    word: tuple[int, ...]
    weights: tuple[int, ...]
