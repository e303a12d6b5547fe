"""Builds an automaton whose states are rows of numbers, a whole frontier at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhaverify.errors import LimitError
from uhaverify.models.precision import Numbers

MAX_STATES = 1_000_000
_MAX_BYTES = 1 << 30
_BATCH_BYTES = 1 << 20

Rows = NDArray[Any]


def explore(start: Rows, step: Callable[[Rows], Rows]) -> tuple[Rows, Numbers]:
    """The reachable rows, `start` first, and the table of their successors' numbers.

    `step` takes rows `[state, …]` and returns their successors `[state, symbol, …]`.
    """
    keys = [start.tobytes()]
    numbers = {keys[0]: 0}
    table: list[int] = []

    def rows(chunk: list[bytes]) -> Rows:
        return np.frombuffer(b"".join(chunk), start.dtype).reshape(len(chunk), *start.shape)

    done = 0
    while done < len(keys):
        batch = keys[done : done + 1 + _BATCH_BYTES // start.nbytes]
        done += len(batch)
        data = step(rows(batch)).astype(start.dtype, copy=False).tobytes()
        for offset in range(0, len(data), start.nbytes):
            key = data[offset : offset + start.nbytes]
            table.append(numbers.setdefault(key, len(keys)))
            if table[-1] == len(keys):
                keys.append(key)
        if len(keys) > (limit := min(MAX_STATES, _MAX_BYTES // start.nbytes)):
            raise LimitError(f"building the automaton would take more than {limit:,} states")
    return rows(keys), np.array(table).reshape(len(keys), -1)
