"""A question about words of bounded length, as SMT-LIB 2."""

from dataclasses import dataclass, field
from typing import ClassVar


@dataclass(frozen=True)
class SmtQuery:
    """`text` is satisfiable iff there is a counterexample of at most `max_len` symbols.

    The other fields name its bit-vector constants: the word's `length`, its `letters` as indices
    into the alphabet, and any `weights` that are left to the solver.
    """

    length: ClassVar = "length"

    text: str = field(repr=False)
    logic: str
    weights: tuple[str, ...] = field(repr=False)
    max_len: int = 0
    length_bits: int = 1
    letters: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Solution:
    """A counterexample as indices into the alphabet, and a signed integer for each weight."""

    word: tuple[int, ...]
    weights: tuple[int, ...]
