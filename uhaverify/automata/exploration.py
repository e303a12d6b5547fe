"""Builds an automaton whose states are rows of numbers, a whole frontier at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uhaverify.automata.reachable import MAX_STATES, TOO_MANY, reachable_in_batches
from uhaverify.models.automaton import Automaton
from uhaverify.models.precision import Numbers

_BYTES_PER_STATE = 1 << 10
_LEAST_BYTES = 1 << 24
_BATCH_BYTES = 1 << 20

Rows = NDArray[Any]


def explore(
    start: Rows, step: Callable[[Rows], Rows], most: int = MAX_STATES, too_many: str = TOO_MANY
) -> tuple[Rows, Numbers]:
    """The reachable rows, `start` first, and the table of their successors' numbers.

    `step` takes rows `[state, …]` and returns their successors `[state, symbol, …]`. A lower
    `most` also lowers the bytes that the rows may take.
    """
    limit = min(most, max(most * _BYTES_PER_STATE, _LEAST_BYTES) // start.nbytes)

    def rows(chunk: list[bytes]) -> Rows:
        return np.frombuffer(b"".join(chunk), start.dtype).reshape(len(chunk), *start.shape)

    def successors(chunk: list[bytes]) -> list[bytes]:
        data = step(rows(chunk)).astype(start.dtype, copy=False).tobytes()
        keys: list[bytes] = np.frombuffer(data, f"V{start.nbytes}").tolist()
        return keys

    batch = 1 + min(_BATCH_BYTES // start.nbytes, limit // 8)
    keys, moves = reachable_in_batches(start.tobytes(), successors, batch, limit, too_many)
    return rows(keys), np.array(moves).reshape(len(keys), -1)


def way_to(table: Numbers, state: int) -> list[int]:
    """The symbols' numbers of a shortest word to `state`, read off a table that `explore` made."""
    codes = []
    while state:
        state, k = divmod(int((table == state).argmax()), table.shape[1])
        codes.append(k)
    return codes[::-1]


def side_by_side(*runs: tuple[Automaton, int]) -> tuple[Numbers, Numbers]:
    """The product of automata, each started in the given state.

    Returns its table, and for each of its states a row that says which of the automata accept.
    """
    alphabet = runs[0][0].alphabet
    tables = [np.array(x.table(alphabet)) for x, _ in runs]
    # `product.in_step` on whole batches, which is much faster.
    rows, table = explore(
        np.array([state for _, state in runs]),
        lambda rows: np.stack([moves[rows[:, k]] for k, moves in enumerate(tables)], axis=2),
    )
    accepts = [np.isin(rows[:, k], list(x.accepting)) for k, (x, _) in enumerate(runs)]
    return table, np.stack(accepts, axis=1)


def reversal(automaton: Automaton, most: int = MAX_STATES) -> Automaton:
    """An automaton for the reversed words, which is minimal if every state here is reachable.

    A state is the set of states from which the word read so far, reversed, is accepted.
    """
    by_symbol = np.array(automaton.next).T
    accepting = np.array([state in automaton.accepting for state in range(len(automaton.next))])
    sets, table = explore(accepting, lambda rows: rows[:, by_symbol], most)
    accepts = sets[:, automaton.start].tolist()
    return Automaton.from_lists(automaton.alphabet, table.tolist(), accepts)
