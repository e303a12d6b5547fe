"""The value of a node as a bimachine: a pair of automata, one for each side of a position."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uhaverify.errors import LimitError
from uhaverify.queries.circuit import Query
from uhaverify.queries.machine import ending_together, prevailing

Numbers = NDArray[np.signedinteger]
Bits = NDArray[np.bool_]

_MAX_MOVES, _MAX_VALUES, _MAX_DENSE_KEYS = 1 << 22, 1 << 25, 1 << 24
_FEW_MOVES = 1 << 14
"""Up to here a Python loop costs less than a dozen numpy calls for each depth."""
TOO_LARGE = "a subformula's automaton is too large"


class Signal(NamedTuple):
    """Two automata that start in state 0, given as tables of `[state, symbol]`.

    `left` reads the symbols before a position, and `right` reads those after it, from the far end.
    The signal there is `values[left's state, symbol, right's state]`. If the symbol does not
    matter, its axis may have one entry.
    """

    left: Numbers
    right: Numbers
    values: Bits

    def negated(self) -> Signal:
        return Signal(self.left, self.right, ~self.values)

    def mirrored(self) -> Signal:
        return Signal(self.right, self.left, self.values.T)


class Signals:
    """The signals of the literals of `ending_together(query)`, inside the word and at its end.

    A latch has a value between each two positions. The signal `between` gives that value, with
    `left` running the latch's way. In every other signal, `left` runs `along`.
    """

    def __init__(self, query: Query) -> None:
        self.along = prevailing(query.circuit)
        circuit, self.bad, *_ = ending_together(query)
        self.circuit = circuit
        self._idle = idle = np.zeros((1, circuit.symbols), np.int32)
        false = Signal(idle, idle, np.zeros((1, 1, 1), bool))
        self.known = {(0, False): false, (0, True): false}
        for k, row in enumerate(np.eye(circuit.symbols, dtype=bool)):
            self.known[k + 1, False] = Signal(idle, idle, row[None, :, None])
        self._latches: dict[int, Signal] = {}

    def of(self, literal: int, at_end: bool = False) -> Signal:
        signal = self.known[literal >> 1, at_end]
        return signal.negated() if literal & 1 else signal

    def operands(self, latch: int) -> tuple[Signal, Signal]:
        """The latch's `hold` and `set`, with `left` running its way."""
        hold, set_ = self.of(self.circuit.left[latch]), self.of(self.circuit.right[latch])
        return self._turned(latch, hold), self._turned(latch, set_)

    def add_latch(self, latch: int, between: Signal) -> None:
        self._latches[latch] = between
        self.known[latch, False] = self._turned(latch, arriving(between))

    def last_value(self, latch: int) -> Signal:
        """What a latch that runs `along` holds after the whole word, where `right` is at 0."""
        between = self._latches[latch]
        return Signal(between.left, self._idle, between.values[:, :1, :1])

    def _turned(self, latch: int, signal: Signal) -> Signal:
        return signal if self.circuit.kinds[latch] == self.along else signal.mirrored()


def arriving(between: Signal) -> Signal:
    """A latch's value as it comes to each position."""
    left, right, values = between
    return Signal(left, right, values[:, 0][:, right.T] if len(right) > 1 else values[:, :1])


def leaving(between: Signal) -> Signal:
    """The value that a latch passes on from each position."""
    return between._replace(values=between.values[:, 0][between.left])


def conjunction(one: Signal, other: Signal) -> Signal:
    left, right, (first, second) = aligned(one, other)
    return Signal(left, right, first & second)


def aligned(*signals: Signal) -> tuple[Numbers, Numbers, list[Bits]]:
    """The signals' values over one pair of automata, with only the reachable states."""
    left, rows = _product([signal.left for signal in signals])
    right, columns = _product([signal.right for signal in signals])
    if left.size * len(right) > _MAX_VALUES:
        raise LimitError(TOO_LARGE)
    selections = zip(signals, rows, columns, strict=True)
    return left, right, [signal.values[row][:, :, column] for signal, row, column in selections]


def _product(tables: Sequence[Numbers]) -> tuple[Numbers, list[Numbers | slice]]:
    """The automata side by side, and for each an index that gives its state in each joint one."""
    several = {id(table): table for table in tables if len(table) > 1}
    joint = next(iter(several.values()), tables[0])
    states: dict[int, Numbers] = {id(joint): np.arange(len(joint))} if len(several) > 1 else {}
    for key, table in [*several.items()][1:]:
        joint, first, second = _pairs(joint, table)
        states = {other: index[first] for other, index in states.items()} | {key: second}
    return joint, [states.get(id(table), slice(None)) for table in tables]


def _pairs(one: Numbers, other: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    count = len(other)
    scaled = one * np.int64(count)
    keys, table = numbered(
        lambda k: scaled[k // count] + other[k % count], len(one) * count, one.shape[1]
    )
    return table, keys // count, keys % count


def numbered(
    step: Callable[[Numbers], Numbers], limit: int, symbols: int
) -> tuple[Numbers, Numbers]:
    """The numbers below `limit` that 0 reaches, breadth first, and the table of their moves.

    `step` takes some numbers and returns a successor for each number and symbol.
    """
    if limit * symbols <= _FEW_MOVES:
        return _numbered_one_by_one(step(np.arange(limit)))
    rank = np.zeros(limit, np.int32) if limit <= _MAX_DENSE_KEYS else _MostlyZeros()
    found: list[Numbers] = [np.zeros(1, np.int64)]
    rows, count = [], 1
    rank[found[0]] = np.ones(1, np.int32)  # Ranks start at 1, which leaves 0 for what is new.
    while len(found[-1]):
        targets = step(found[-1])
        rows.append(ranks := rank[targets])
        unranked = targets[is_new := ranks == 0]
        rank[unranked] = tickets = np.arange(len(unranked))
        found.append(new := unranked[rank[unranked] == tickets])  # Each keeps one of its tickets.
        rank[new] = np.arange(count + 1, (count := count + len(new)) + 1)
        ranks[is_new] = rank[unranked]
        if count * symbols > _MAX_MOVES:
            raise LimitError(TOO_LARGE)
    return np.concatenate(found), np.concatenate(rows) - 1


def _numbered_one_by_one(moves: Numbers) -> tuple[Numbers, Numbers]:
    keys, rank = [0], {0: 0}
    for key in keys:
        for target in moves[key].tolist():
            if target not in rank:
                rank[target] = len(keys)
                keys.append(target)
    found, ranks = np.array(keys), np.zeros(len(moves), np.int32)
    ranks[found] = np.arange(len(keys))
    return found, ranks[moves[found]]


class _MostlyZeros:
    """An array of numbers that is too long to allocate."""

    def __init__(self) -> None:
        self._entries: dict[int, int] = {}

    def __getitem__(self, keys: Numbers) -> Numbers:
        values = map(self._entries.get, keys.ravel().tolist(), repeat(0))
        return np.fromiter(values, np.int32, keys.size).reshape(keys.shape)

    def __setitem__(self, keys: Numbers, values: Numbers) -> None:
        self._entries.update(zip(keys.tolist(), values.tolist(), strict=True))
