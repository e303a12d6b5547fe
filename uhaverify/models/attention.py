"""Masks and tie rules, common to B-RASP and transformers."""

from enum import StrEnum
from typing import NamedTuple

from uhaverify.models.base import Readout


class Side(StrEnum):
    """Which of several equally good positions a head picks."""

    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"

    @property
    def mirrored(self) -> Side:
        return Side.RIGHTMOST if self is Side.LEFTMOST else Side.LEFTMOST


class Pooling(StrEnum):
    """A head that picks nothing, but averages: by softmax, or over the best positions."""

    SOFT = "soft"
    AVERAGE = "average"


class Mask(StrEnum):
    """The positions j that position i may look at."""

    BEFORE = "j<i"
    UP_TO = "j<=i"
    AFTER = "i<j"
    FROM = "i<=j"
    ALL = "1"

    @property
    def sees_before(self) -> bool:
        return self in (Mask.BEFORE, Mask.UP_TO, Mask.ALL)

    @property
    def sees_self(self) -> bool:
        return self in (Mask.UP_TO, Mask.FROM, Mask.ALL)

    @property
    def sees_after(self) -> bool:
        return self in (Mask.AFTER, Mask.FROM, Mask.ALL)

    @property
    def mirrored(self) -> Mask:
        return Mask(self.translate(str.maketrans("ij", "ji")))

    def visible(self, i: int, length: int) -> range:
        """The positions that i sees. A marker (0 or length + 1) is seen only by itself."""
        own_start, own_stop = (i, i + 1) if self.sees_self else (i + 1, i)
        start = min(1, own_start) if self.sees_before else own_start
        stop = max(length + 1, own_stop) if self.sees_after else own_stop
        return range(start, max(start, stop))


class HeadScheme(NamedTuple):
    """The models whose heads have these `sides` and one mask, under one readout.

    Unless `ordered`, a head learns only what occurs and not in which order, as `P` does.
    """

    sides: tuple[Side, ...]
    mask: Mask = Mask.BEFORE
    readout: Readout = Readout.END
    ordered: bool = True

    @property
    def looks_back(self) -> bool:
        return not self.mask.sees_after and self.readout is not Readout.START

    @property
    def is_leftmost(self) -> bool:
        return self.looks_back and (self.sides, self.mask) == ((Side.LEFTMOST,), Mask.BEFORE)
