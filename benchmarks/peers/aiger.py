"""ABC's input: a binary AIGER miter with one latch for each temporal subformula."""

from collections.abc import Iterable, Iterator
from functools import reduce

from peers.question import Cube, at_end_marker, code_width, mirrored, symbol_codes
from process_models import ProcessModel
from uhaverify.models.ltl import LOOKS_AHEAD, LOOKS_BACK, Formula, historically
from uhaverify.models.terms import FALSE, Op, Term, fold_all, postorder, symbol

LOW, HIGH = 0, 1


class Graph:
    """An and-inverter graph. A literal is twice its variable, plus one if it is negated."""

    def __init__(self, inputs: int, latches: int) -> None:
        self.inputs = range(2, 2 * inputs + 2, 2)
        self.latches = range(self.inputs.stop, self.inputs.stop + 2 * latches, 2)
        self.next = dict.fromkeys(self.latches, LOW)
        self._gates: dict[tuple[int, int], int] = {}

    def both(self, x: int, y: int) -> int:
        small, large = sorted((x, y))
        if small in (LOW, HIGH):
            return large if small == HIGH else LOW
        return self._gates.setdefault((large, small), self.latches.stop + 2 * len(self._gates))

    def either(self, x: int, y: int) -> int:
        return self.both(x ^ 1, y ^ 1) ^ 1

    def differ(self, x: int, y: int) -> int:
        return self.either(self.both(x, y ^ 1), self.both(x ^ 1, y))

    def every(self, literals: Iterable[int]) -> int:
        return reduce(self.both, literals, HIGH)

    def binary(self, output: int) -> bytes:
        inputs, latches, gates = len(self.inputs), len(self.latches), len(self._gates)
        header = f"aig {inputs + latches + gates} {inputs} {latches} 1 {gates}"
        data = bytearray("".join(f"{x}\n" for x in (header, *self.next.values(), output)), "ascii")
        for (large, small), gate in self._gates.items():
            data.extend([*_varint(gate - large), *_varint(large - small)])
        return bytes(data)


def _varint(number: int) -> Iterator[int]:
    while number >= 0x80:
        yield number & 0x7F | 0x80
        number >>= 7
    yield number


def aiger_input(a: Formula, b: Formula) -> bytes:
    """The output rises after a word on which the formulas differ."""
    return _miter(
        symbol_codes(a.alphabet), code_width(a.alphabet), at_end_marker(a), at_end_marker(b)
    )


def aiger_process(model: ProcessModel) -> bytes:
    """The circuit reads a trace backwards, so it has nothing to guess.

    Each activity has its own input, with which `pdr` is faster here than with a binary code.
    """
    some = two = FALSE
    for activity in map(symbol, model.activities):
        some, two = some | activity, two | (some & activity)
    single = some & ~two
    fits = mirrored(model.at_first_position) & single & historically(single)
    codes = {name: [(bit, True)] for bit, name in enumerate(model.activities)}
    return _miter(codes, len(codes), fits, FALSE)


def _miter(codes: dict[str, Cube], width: int, left: Term, right: Term) -> bytes:
    """The output rises where the terms differ.

    An input guesses each look-ahead, and its latch keeps the guess for the next step to check.
    """
    operators = [term.op for term in postorder(left, right)]
    back, ahead = (sum(op in kind for op in operators) for kind in (LOOKS_BACK, LOOKS_AHEAD))
    graph = Graph(width + ahead, back + ahead + 2 * bool(ahead))
    latches, guesses = iter(graph.latches), iter(graph.inputs[width:])
    owed: dict[int, int] = {}  # From the latch with the last guess to what it should have been.

    def literal(term: Term, operands: list[int]) -> int:
        match term.op:
            case Op.TRUE | Op.FALSE:
                return HIGH if term.op is Op.TRUE else LOW
            case Op.SYMBOL:
                return graph.every(graph.inputs[bit] ^ (not on) for bit, on in codes[term.label])
            case Op.NOT:
                return operands[0] ^ 1
            case Op.AND:
                return graph.both(*operands)
            case Op.OR:
                return graph.either(*operands)
        meanwhile, witness = [HIGH, *operands][-2:]
        latch = next(latches)
        value = latch if term.op in LOOKS_BACK else next(guesses)
        unfolded = graph.either(witness, graph.both(meanwhile, value))
        if term.op in LOOKS_BACK:
            graph.next[latch] = unfolded
        else:
            graph.next[latch], owed[latch] = value, unfolded
        return value

    literals = fold_all([left, right], literal)
    bad = graph.differ(literals[left], literals[right])
    if owed:
        started, failed = latches
        kept = graph.every(graph.differ(latch, truth) ^ 1 for latch, truth in owed.items())
        graph.next[started] = HIGH
        graph.next[failed] = graph.either(failed, graph.both(started, kept ^ 1))
        bad = graph.every([bad, failed ^ 1, *(latch ^ 1 for latch in owed)])
    return graph.binary(bad)
