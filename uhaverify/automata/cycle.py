"""The evidence that a language is not R-trivial. A result carries it, so it needs no library."""

from typing import NamedTuple

from uhaverify.models.base import Word


class Cycle(NamedTuple):
    """`u` leads to a state, `v` on to another and `w` back, and `z` tells the two apart."""

    u: Word
    v: Word
    w: Word
    z: Word

    def confused(self, layers: int) -> tuple[Word, Word]:
        """Exactly one is in the language, yet this many leftmost layers answer both alike."""
        rounds = self.u + (self.v + self.w) * layers
        return rounds + self.z, rounds + self.v + self.z
