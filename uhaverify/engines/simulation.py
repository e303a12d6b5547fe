"""Evaluates a circuit on many words at once, with one long integer for each node.

Words of one length lie side by side, with a gap bit before and after each. At a gap, a latch
shows the value that it ended with. `P` and `S` are the carries of one addition.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import and_
from random import Random
from typing import NamedTuple

from uhaverify.queries.circuit import BACKWARD, FORWARD, GATE, Circuit, Query
from uhaverify.queries.machine import Machine
from uhaverify.queries.verdicts import Refuted

_REVERSED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MAX_REGISTER_LENGTH = 24
_ROUNDS = 200


class WordBatch:
    """So many words of one length. `values[node]` has a bit for each position and gap."""

    def __init__(self, circuit: Circuit, words: int, length: int) -> None:
        self.circuit, self.words, self.length = circuit, words, length
        self.stride = length + 1
        self.width = words * self.stride + 1
        self.ones = (1 << self.width) - 1
        self.gaps = int("1" + ("0" * length + "1") * words, 2)
        self.inside = self.ones ^ self.gaps
        self.values = [0] * len(circuit)

    def draw(self, rng: Random) -> None:
        """Draws random words, each with its own bias: few symbols, rare symbols or long runs."""

        def noise() -> int:
            return rng.getrandbits(self.width)

        def per_word() -> int:
            return _carries(self.inside, noise() & self.gaps) & self.inside

        def sparse(halvings: int) -> int:
            bits, done = self.ones, per_word() & per_word()
            for _ in range(halvings):
                bits &= noise() | done
                done |= per_word() & per_word() & per_word()
            return bits

        fresh = (sparse(self.length.bit_length()) | per_word() | self.gaps << 1) & self.inside
        uniform = per_word() & (per_word() | per_word())
        symbols = [self.inside]
        while len(symbols) < self.circuit.symbols:
            plane = per_word() ^ noise() & (sparse(self.length.bit_length()) | uniform)
            plane = _carries(self.inside ^ fresh, plane & fresh) >> 1
            split = symbols[: self.circuit.symbols - len(symbols)]
            symbols[: len(split)] = [x & ~plane for x in split]
            symbols += [x & plane for x in split]
        rng.shuffle(symbols)
        self.values[1 : len(symbols) + 1] = symbols

    def run(self) -> None:
        circuit, values, ones, inside = self.circuit, self.values, self.ones, self.inside
        if circuit.registers:
            self._settle_registers()
        for node, kind, a, b in circuit.nodes():
            if b and node not in circuit.registers:
                x = values[a >> 1] ^ ones if a & 1 else values[a >> 1]
                y = values[b >> 1] ^ ones if b & 1 else values[b >> 1]
                if kind == GATE:
                    values[node] = x & y
                elif kind == FORWARD:
                    values[node] = _carries(x & inside, y & inside)
                else:
                    hold, set_ = self._reversed(x & inside), self._reversed(y & inside)
                    values[node] = self._reversed(_carries(hold, set_))

    def counterexample(self, bad: int) -> tuple[int, ...] | None:
        """The shortest bad word here. If all latches run one way, each prefix or suffix counts."""
        circuit = self.circuit
        cone = circuit.cone([bad], through_latches=False)
        directions = {kind for kind in (FORWARD, BACKWARD) if kind in circuit.kinds}
        backward = directions == {BACKWARD}
        values = {
            node: self.values[node] << self.stride & self.ones
            if circuit.kinds[node] == BACKWARD and not backward
            else self.values[node]
            for node in cone
        }
        hits = self._evaluate(cone, values, bad)
        if not hits:
            return None
        # Leave out the gap that no word ends at, and read the rest in the direction of the words.
        bits = f"{hits:0{self.width}b}"[1:] if backward else f"{hits:0{self.width}b}"[-2::-1]
        for length in [self.length] if len(directions) > 1 else range(self.stride):
            if (number := bits[length :: self.stride].find("1")) >= 0:
                word = self.word(self.words - 1 - number if backward else number)
                return word[self.length - length :] if backward else word[:length]
        return None

    def word(self, number: int) -> tuple[int, ...]:
        word = [0] * self.length
        for symbol in range(self.circuit.symbols):
            where = self.values[symbol + 1] >> number * self.stride + 1 & (1 << self.length) - 1
            while where:
                word[top := where.bit_length() - 1] = symbol
                where ^= 1 << top
        return tuple(word)

    def _settle_registers(self) -> None:
        """Registers belong to automata, and read only each other and the symbols."""
        circuit, values = self.circuit, self.values
        cone = circuit.cone(2 * node for node in circuit.registers)
        for _ in range(self.length):
            self._evaluate(cone, values, 0)
            after = [self._evaluate([], values, circuit.right[node]) for node in circuit.registers]
            for node, value in zip(circuit.registers, after, strict=True):
                values[node] = (value & self.inside) << 1

    def _evaluate(self, nodes: list[int], values: list[int] | dict[int, int], root: int) -> int:
        kinds, left, right = self.circuit.kinds, self.circuit.left, self.circuit.right
        signs = (0, self.ones)
        for node in nodes:
            if kinds[node] == GATE:
                a, b = left[node], right[node]
                values[node] = (values[a >> 1] ^ signs[a & 1]) & (values[b >> 1] ^ signs[b & 1])
        return values[root >> 1] ^ signs[root & 1]

    def _reversed(self, bits: int) -> int:
        data = bits.to_bytes(self.width // 8 + 1, "little")
        return int.from_bytes(data.translate(_REVERSED_BYTES))


def _carries(hold: int, set_: int) -> int:
    """Bit k + 1 is `set` at k, or `hold` at k and bit k."""
    either = hold | set_
    return (either + set_) ^ either ^ set_


def batches(circuit: Circuit, lengths: list[int], bits: int, rng: Random) -> Iterator[WordBatch]:
    affordable = max(256, (1 << 28) // len(circuit))
    for length in lengths:
        length = min(length, _MAX_REGISTER_LENGTH if circuit.registers else affordable)
        batch = WordBatch(circuit, max(1, min(bits, affordable) // (length + 1)), length)
        batch.draw(rng)
        batch.run()
        yield batch


class Samples(NamedTuple):
    """`width` reachable states. `of[literal]` has a bit for each; bit 0 is the start state."""

    of: dict[int, int]
    width: int

    @classmethod
    def of_batches(cls, circuit: Circuit, runs: Iterable[WordBatch]) -> "Samples":
        bits, width = dict.fromkeys(circuit.latches, 0), 1
        for batch in runs:
            for node in bits:
                bits[node] |= batch.values[node] << width
            width += batch.width
        signs = (0, (1 << width) - 1)
        return cls({2 * x + s: bits[x] ^ signs[s] for x in bits for s in (0, 1)}, width)

    @classmethod
    def of_circuit(cls, circuit: Circuit) -> "Samples":
        return cls.of_batches(circuit, survey(circuit))

    @property
    def everywhere(self) -> int:
        return (1 << self.width) - 1

    def meet(self, literals: Iterable[int]) -> bool:
        """Whether some state has all these literals."""
        return all(accumulate(map(self.of.__getitem__, literals), and_))


def survey(circuit: Circuit) -> Iterator[WordBatch]:
    """Short, medium and long words, at a cost in proportion to the circuit."""
    lengths = [3, 8 + 2 * circuit.symbols, _deep(circuit)]
    bits = min(1 << 14, 64 * len(circuit), (1 << 26) // len(circuit))
    return batches(circuit, lengths, bits, Random(0))


def check(machine: Machine) -> Iterator[Refuted]:
    """Tries random words of many lengths. Guesses get their true values, so each run is real."""
    rng, deep = Random(1), _deep(machine.circuit)
    lengths = [max(1, deep >> turn % deep.bit_length() // 2) for turn in range(_ROUNDS)]
    for batch in batches(machine.circuit, lengths, 1 << 17, rng):
        if (word := batch.counterexample(machine.bad)) is not None:
            yield Refuted(machine.word(word))
            return


def _deep(circuit: Circuit) -> int:
    """A length at which random words are likely to have reached every latch."""
    depth: list[int] = [0] * len(circuit)
    for node, kind, a, b in circuit.nodes():
        depth[node] = max(depth[a >> 1], depth[b >> 1]) + (kind > GATE)
    return 24 + 2 * circuit.symbols * max(depth)


def bad_part(query: Query, word: tuple[int, ...]) -> tuple[int, ...] | None:
    """A bad word of the query if `word` is one: that word, or else a prefix or suffix of it."""
    batch = WordBatch(query.circuit, 1, len(word))
    for position, symbol in enumerate(word, 1):
        batch.values[symbol + 1] |= 1 << position
    batch.run()
    return batch.counterexample(query.bad)


def shortened(query: Query, word: tuple[int, ...]) -> Iterator[Refuted]:
    """Ever shorter counterexamples, by cutting out ever smaller pieces."""
    piece = len(word) // 2
    while piece and not query.circuit.registers:
        length = len(word) - piece
        starts = range(0, length + 1, max(1, piece // 2))
        batch = WordBatch(query.circuit, len(starts), length)
        if batch.width * len(query.circuit) > 1 << 30:
            return
        for symbol in set(word):
            marks = "".join("1" if letter == symbol else "0" for letter in word)
            cut = "0".join(marks[:start] + marks[start + piece :] for start in starts)
            batch.values[symbol + 1] = int(cut[::-1] + "0", 2)
        batch.run()
        if (shorter := batch.counterexample(query.bad)) is None:
            piece //= 2
        else:
            word, piece = shorter, min(piece, len(shorter))
            yield Refuted(word)
