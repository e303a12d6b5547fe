"""The evidence that a language is not R-trivial, or not star-free. It loads no library."""

from typing import NamedTuple

from uhaverify.models.base import Word


class Cycle(NamedTuple):
    """`u` leads to a state, `v` on to another and `w` back, and `z` tells the two apart."""

    u: Word
    v: Word
    w: Word
    z: Word

    def confused(self, layers: int) -> tuple[Word, Word]:
        """Two words, just one in the language, that this many leftmost layers answer alike."""
        rounds = self.u + (self.v + self.w) * layers
        return rounds + self.z, rounds + self.v + self.z


class Counter(NamedTuple):
    """After `u`, repeating `v` moves through `period` states, and `z` tells the first two apart."""

    u: Word
    v: Word
    z: Word
    period: int

    def confused(self, layers: int) -> tuple[Word, Word]:
        """Two words, just one in the language, that this many layers under j<i answer alike."""
        rounds = self.u + self.v * (self.period * layers)
        return rounds + self.z, rounds + self.v + self.z
