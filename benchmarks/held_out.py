"""Families that the engines were not tuned on. The race includes them with `--held-out`.

Their sizes were chosen by the peers' times alone.
"""

from cases import Family

HELD_OUT: tuple[Family, ...] = ()
