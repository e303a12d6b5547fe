"""Steps many states of a machine at once. A state is its latches' bits, packed into bytes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from uhaverify.queries.circuit import GATE
from uhaverify.queries.machine import Machine

_BITS_PER_PASS = 1 << 28
_PLACE_VALUES = np.array([1 << k for k in range(8)], np.uint8)


class Stepper:
    """Each node's value is one integer, with a bit for each pair of input and state."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        circuit = machine.circuit
        self._latches, self._guesses = circuit.latches, circuit.guesses
        self._gates = [(2 * node, a, b) for node, kind, a, b in circuit.nodes() if kind == GATE]
        self.inputs = circuit.symbols << len(self._guesses)
        self.start = bytes(len(self._latches) // 8 + 1)  # A spare bit keeps it from being empty.
        self.batch = max(1, min(1 << 16, _BITS_PER_PASS // len(circuit)) // self.inputs)

    def step(self, states: Sequence[bytes]) -> tuple[int | None, list[bytes | None]]:
        """The index of a bad state if any, and the successor of state k on input m at
        `m * len(states) + k`. It is None where the constraint fails; the symbol is m % symbols.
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
        by_latch = np.ascontiguousarray(_bits(states, len(self._latches)).T)
        tiled = np.packbits(np.tile(by_latch, self.inputs), axis=1, bitorder="little")
        for node, column in zip(self._latches, _rows(tiled), strict=True):
            values[2 * node] = value = int.from_bytes(column, "little")
            values[2 * node + 1] = value ^ ones
        for gate, a, b in self._gates:
            values[gate] = value = values[a] & values[b]
            values[gate + 1] = value ^ ones
        left, right, size = circuit.left, circuit.right, width // 8 + 1
        columns = [values[right[x]] | values[left[x]] & values[2 * x] for x in self._latches]
        columns += [0] * (8 * len(self.start) - len(columns))
        after = _bits([column.to_bytes(size, "little") for column in columns], width)
        # Packing eight latches into a byte first leaves an eighth as much to transpose.
        packed = np.einsum("bkw,k->bw", after.reshape(len(self.start), 8, width), _PLACE_VALUES)
        allowed = values[self.machine.constraint].to_bytes(size, "little")
        valid = np.flatnonzero(_bits([allowed], width))
        successors = np.full(width, None)
        successors[valid] = np.array(_rows(packed.T[valid]), object)
        bad = values[self.machine.bad] & block
        return (bad & -bad).bit_length() - 1 if bad else None, successors.tolist()


def _bits(rows: Sequence[bytes], count: int) -> NDArray[np.uint8]:
    packed = np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)
    return np.unpackbits(packed, axis=1, count=count, bitorder="little")


def _rows(matrix: NDArray[np.uint8]) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(matrix).view(f"V{matrix.shape[1]}").ravel().tolist()
    return rows
