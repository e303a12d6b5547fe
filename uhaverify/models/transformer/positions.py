"""A table of vectors, one of which is added to the embedding at each position."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer.block import Block


class Extend(StrEnum):
    """Past its last row, a table starts again, stays at that row, or ends the word."""

    PERIODIC = "periodic"
    CONSTANT = "constant"
    END = "end"


@dataclass(frozen=True, eq=False)
class Positions(Block):
    """A positional encoding. Row 0 of its table is for the first position that is evaluated."""

    extend: Extend
    table: Annotated[Numbers, "rows width"]

    @property
    def periodic(self) -> bool:
        return self.extend is Extend.PERIODIC

    def fault(self) -> tuple[str, str] | None:
        return None if len(self.table) else ("table", "the table needs at least one row")

    def row(self, count: Numbers) -> Numbers:
        """The row of the table for each position that has `count` positions before it."""
        return count % len(self.table) if self.periodic else np.minimum(count, len(self.table) - 1)
