"""The reference encoding: one SMT query over a word of symbolic length, from the definitions."""

from uhaverify.encode.unrolled.comparison import unrolled

__all__ = ["unrolled"]
