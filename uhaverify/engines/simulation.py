"""Evaluates a circuit on many words at once, with one long integer for each node.

Words of one length lie side by side, with a gap bit before and after each. At a gap, a latch
shows the value that it ended with. `P` and `S` are the carries of one addition. Where most latches
run backward, the words lie reversed.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import and_
from random import Random
from typing import NamedTuple

from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, GATE, TRUE, Circuit, Query
from uhaverify.queries.machine import Machine, prevailing
from uhaverify.queries.verdicts import Refuted

_REVERSED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MAX_REGISTER_LENGTH = 24
_ROUNDS = 200
_MAX_BITS = 1 << 28
"""In all the values of one batch."""
_NODES_PER_LETTER = 1000
"""Writing out a given word takes as long as simulating about so many nodes on it."""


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
        self._along = prevailing(circuit)
        self._against = FORWARD + BACKWARD - self._along

    @classmethod
    def of(cls, circuit: Circuit, words: Sequence[Sequence[int]]) -> WordBatch:
        """The circuit evaluated on these words, which have one length."""
        batch = cls(circuit, len(words), len(words[0]))
        # A character for each bit, highest first: a symbol's node, or 0 at a gap.
        rows = ("".join([chr(symbol + 1) for symbol in batch._laid_out(word)]) for word in words)
        text = "\0".join(["", *rows, ""])[::-1]
        for node in map(ord, set(text) - {"\0"}):
            digits = "1".rjust(node + 1, "0").ljust(circuit.symbols + 1, "0")
            batch.values[node] = int(text.translate(digits), 2)
        batch.run()
        return batch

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
                elif a == FALSE:
                    values[node] = (y & inside) << 1 if kind == self._along else (y & inside) >> 1
                elif kind == self._along:
                    values[node] = _carries(x & inside, y & inside)
                else:
                    hold, set_ = self._reversed(x & inside), self._reversed(y & inside)
                    values[node] = self._reversed(_carries(hold, set_))

    def obeying(self, constraint: int) -> int:
        """The positions and gaps that a word reaches by steps which all satisfy `constraint`."""
        broken = self._evaluate([], self.values, constraint ^ 1) & self.inside
        return _carries(self.inside, broken) ^ self.ones

    def counterexample(self, bad: int, constraint: int = TRUE) -> tuple[int, ...] | None:
        """The shortest bad word here. If all latches run one way, each prefix or suffix counts."""
        kinds, values = self.circuit.kinds, self.values
        if mixed := self._against in kinds:  # Read those latches at the same gap as the others.
            cone = self.circuit.cone([bad], through_latches=False)
            shifts = {node: self.stride * (kinds[node] == self._against) for node in cone}
            moved = {node: values[node] << shift & self.ones for node, shift in shifts.items()}
            hits = self._evaluate(cone, moved, bad)
        else:
            hits = self._evaluate([], values, bad)
        if not (hits := hits & self.obeying(constraint)):
            return None
        bits = f"{hits:0{self.width}b}"[-2::-1]  # No word ends at the first gap.
        for length in [self.length] if mixed else range(self.stride):
            if (number := bits[length :: self.stride].find("1")) >= 0:
                return tuple(self._laid_out(self.word(number)[:length]))
        return None

    def word(self, number: int) -> tuple[int, ...]:
        word = [0] * self.length
        for symbol in range(self.circuit.symbols):
            where = self.values[symbol + 1] >> number * self.stride + 1 & (1 << self.length) - 1
            while where:
                word[top := where.bit_length() - 1] = symbol
                where ^= 1 << top
        return tuple(word)

    def _laid_out(self, word: Sequence[int]) -> Sequence[int]:
        """Turns a word into the order in which it lies here, or back."""
        return word if self._along == FORWARD else word[::-1]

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
    affordable = max(256, _MAX_BITS // len(circuit))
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
    def of_batches(
        cls, circuit: Circuit, runs: Iterable[WordBatch], constraint: int = TRUE
    ) -> Samples:
        bits, width = dict.fromkeys(circuit.latches, 0), 1
        for batch in runs:
            reached = batch.obeying(constraint)
            for node in bits:
                bits[node] |= (batch.values[node] & reached) << width
            width += batch.width
        signs = (0, (1 << width) - 1)
        return cls({2 * x + s: bits[x] ^ signs[s] for x in bits for s in (0, 1)}, width)

    @classmethod
    def of_circuit(cls, circuit: Circuit, constraint: int = TRUE) -> Samples:
        return cls.of_batches(circuit, survey(circuit), constraint)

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
        if (word := batch.counterexample(machine.bad, machine.constraint)) is not None:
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
    return WordBatch.of(query.circuit, [word]).counterexample(query.bad)


def shortened(query: Query, word: tuple[int, ...]) -> Iterator[Refuted]:
    """Ever shorter counterexamples, by cutting out ever smaller pieces."""
    piece = len(word) // 2
    while piece and not query.circuit.registers:
        length = len(word) - piece
        starts = range(0, length + 1, max(1, piece // 2))
        if len(starts) * length * max(len(query.circuit), _NODES_PER_LETTER) > _MAX_BITS:
            return
        batch = WordBatch.of(query.circuit, [word[:k] + word[k + piece :] for k in starts])
        if (shorter := batch.counterexample(query.bad)) is None:
            piece //= 2
        else:
            word, piece = shorter, min(piece, len(shorter))
            yield Refuted(word)
