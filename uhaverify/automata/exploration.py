"""Builds an automaton whose states are rows of numbers, a whole frontier at a time."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhaverify.automata.reachable import MAX_STATES as MAX_STATES
from uhaverify.automata.reachable import too_many_states
from uhaverify.models.automaton import Automaton
from uhaverify.models.precision import Numbers

_BYTES_PER_STATE = 1 << 10
_LEAST_BYTES = 1 << 24
_BATCH_BYTES = 1 << 20

Rows = NDArray[Any]


def explore(
    start: Rows, step: Callable[[Rows], Rows], most: int = MAX_STATES
) -> tuple[Rows, Numbers]:
    """The reachable rows, `start` first, and the table of their successors' numbers.

    `step` takes rows `[state, …]` and returns their successors `[state, symbol, …]`. A lower
    `most` also lowers the bytes that the rows may take.
    """
    limit = min(most, max(most * _BYTES_PER_STATE, _LEAST_BYTES) // start.nbytes)
    keys = [start.tobytes()]
    numbers = {keys[0]: 0}
    table: list[int] = []

    def rows(chunk: list[bytes]) -> Rows:
        return np.frombuffer(b"".join(chunk), start.dtype).reshape(len(chunk), *start.shape)

    done = 0
    while done < len(keys):
        batch = keys[done : done + 1 + min(_BATCH_BYTES // start.nbytes, limit // 8)]
        done += len(batch)
        data = step(rows(batch)).astype(start.dtype, copy=False).tobytes()
        successors = np.frombuffer(data, f"V{start.nbytes}").tolist()
        table += [numbers.setdefault(key, len(numbers)) for key in successors]
        if len(numbers) > limit:
            raise too_many_states(limit)
        keys += list(islice(reversed(numbers), len(numbers) - len(keys)))[::-1]
    return rows(keys), np.array(table).reshape(len(keys), -1)


def way_to(table: Numbers, state: int) -> list[int]:
    """A shortest word from state 0, in a table that is numbered breadth first."""
    codes = []
    while state:
        state, k = divmod(int((table == state).argmax()), table.shape[1])
        codes.append(k)
    return codes[::-1]


def side_by_side(*runs: tuple[Automaton, int]) -> tuple[Numbers, Numbers]:
    """Automata side by side, each from its state: the table, and which accept in each row."""
    alphabet = runs[0][0].alphabet
    tables = [np.array(x.table(alphabet)) for x, _ in runs]
    rows, table = explore(
        np.array([state for _, state in runs]),
        lambda rows: np.stack([moves[rows[:, k]] for k, moves in enumerate(tables)], axis=2),
    )
    accepts = [np.isin(rows[:, k], list(x.accepting)) for k, (x, _) in enumerate(runs)]
    return table, np.stack(accepts, axis=1)
