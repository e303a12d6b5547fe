"""Families that the engines were not tuned on. The race includes them with `--held-out`."""

from cases import Family

HELD_OUT: tuple[Family, ...] = ()
