"""Steps many states of a machine at once. A state is its latches' bits, packed into bytes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from uhaverify.queries.circuit import GATE
from uhaverify.queries.machine import Machine

_BITS_PER_PASS = 1 << 28


class Stepper:
    """Each node's value is one integer, with a bit for each pair of input and state."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        circuit = machine.circuit
        self._latches, self._guesses = circuit.latches, circuit.guesses
        self._gates = [(2 * node, a, b) for node, kind, a, b in circuit.nodes() if kind == GATE]
        self.inputs = circuit.symbols << len(self._guesses)
        self.start = bytes(len(self._latches) // 8 + 1)
        self.batch = max(1, min(1 << 16, _BITS_PER_PASS // len(circuit)) // self.inputs)

    def step(self, states: Sequence[bytes]) -> tuple[int | None, list[bytes | None]]:
        """The index of a bad state if any, and the successor of state k on input m at
        `m * len(states) + k`. It is None where the guesses fail; the symbol is m % symbols.
        """
        circuit, count = self.machine.circuit, len(states)
        width = count * self.inputs
        ones, block = (1 << width) - 1, (1 << count) - 1
        values = [0, ones] * len(circuit)
        for number in range(self.inputs):
            guessed, symbol = divmod(number, circuit.symbols)
            chosen = (node for k, node in enumerate(self._guesses) if guessed >> k & 1)
            for node in (symbol + 1, *chosen):
                values[2 * node] |= block << number * count
                values[2 * node + 1] = values[2 * node] ^ ones
        rows = _bits(states, len(self._latches))
        for node, column in zip(self._latches, _packed(np.tile(rows.T, self.inputs)), strict=True):
            values[2 * node] = value = int.from_bytes(column, "little")
            values[2 * node + 1] = value ^ ones
        for gate, a, b in self._gates:
            values[gate] = value = values[a] & values[b]
            values[gate + 1] = value ^ ones
        left, right, size = circuit.left, circuit.right, width // 8 + 1
        columns = [values[right[x]] | values[left[x]] & values[2 * x] for x in self._latches]
        columns.append(values[self.machine.constraint])
        after = _bits([column.to_bytes(size, "little") for column in columns], width)
        invalid = np.flatnonzero(after[-1] == 0).tolist()
        after[-1] = 0  # The spare bit keeps a state from being empty.
        successors: list[bytes | None] = [*_packed(after.T)]
        for index in invalid:
            successors[index] = None
        bad = values[self.machine.bad] & block
        return (bad & -bad).bit_length() - 1 if bad else None, successors


def _bits(rows: Sequence[bytes], count: int) -> NDArray[np.uint8]:
    packed = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    return np.unpackbits(packed, axis=1, count=count, bitorder="little")


def _packed(bits: NDArray[np.uint8]) -> list[bytes]:
    packed = np.packbits(np.ascontiguousarray(bits), axis=1, bitorder="little")
    rows: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    return rows
