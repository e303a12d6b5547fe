"""The models on which claims are tried: every small one, and seeded larger ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from uhaverify.automata.minimise import minimise
from uhaverify.claims.claim import Family, Sweep
from uhaverify.generators.models import (
    TEMPORAL,
    random_automaton,
    random_formula,
    random_program,
    random_transformer,
)
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.ltl import Formula
from uhaverify.models.precision import Fixed, Precision
from uhaverify.models.terms import FALSE, TRUE, Op, Term, any_of, symbol
from uhaverify.models.transformer import Head, Layer, Output, Transformer
from uhaverify.translations.mirror import mirror

AB, ABC = ("a", "b"), ("a", "b", "c")
LEFT, BEFORE = (Side.LEFTMOST,), (Mask.BEFORE,)
AT_END, FORWARD = (Readout.END,), (Readout.END, Readout.LAST)

_UNARY = (Op.NOT, Op.PAST, Op.FUTURE)


def formulas(
    sweep: Sweep, temporal: Sequence[Op] = TEMPORAL, readouts: Sequence[Readout] = tuple(Readout)
) -> Iterator[Family]:
    operators, size = (Op.NOT, Op.AND, Op.OR, *temporal), 3 + sweep.size
    kind = "formulas" if len(temporal) > 1 else "formulas of LTL[P]"

    def small() -> Iterator[Formula]:
        terms = [[], [TRUE, *map(symbol, AB)]]
        for nodes in range(2, size + 1):
            splits = (product(terms[k], terms[nodes - 1 - k]) for k in range(1, nodes - 1))
            operands: list[list[tuple[Term, ...]]] = [
                [(f,) for f in terms[-1]],
                [pair for split in splits for pair in split],
            ]
            terms.append([Term(op, x) for op in operators for x in operands[op not in _UNARY]])
        return (Formula(AB, r, term) for level in terms for term in level for r in readouts)

    def larger(readout: Readout) -> Formula:
        return random_formula(sweep.rng, ABC, sweep.rng.randint(10, most), temporal, readout)

    most, places = 40 * sweep.size, ", ".join(readouts)
    yield Family(f"{kind}: all of up to {size} nodes over a, b, read at {places}", small())
    yield seeded(sweep, 40, f"{kind} of 10 to {most} nodes over a, b, c", larger, readouts)


def programs(
    sweep: Sweep,
    sides: Sequence[Side] = tuple(Side),
    masks: Sequence[Mask] = tuple(Mask),
    readouts: Sequence[Readout] = tuple(Readout),
) -> Iterator[Family]:
    a, b = map(symbol, AB)
    same = (a & at_j(a)) | (~a & ~at_j(a))
    scores = [TRUE, FALSE, at_j(a), ~at_j(a), a, a & at_j(b), same]
    parts = list(product(scores, [TRUE, FALSE, at_j(b), same], [FALSE, b]))
    kind, most = "programs" if len(masks) > 1 else "leftmost programs", 3 + 2 * sweep.size

    def small() -> Iterator[Program]:
        yield Program(AB, readouts[0], a)
        for side, mask, operands in product(sides, masks, parts):
            yield Program(ABC, _facing(mask, readouts), attend(side, mask, *operands))

    def larger(readout: Readout) -> Program:
        return random_program(sweep.rng, ABC, sweep.rng.randint(2, most), sides, masks, readout)

    choices = "7 scores, 4 values, 2 defaults"
    yield Family(f"{kind}: a symbol, and one operation on all of {choices}", small())
    yield seeded(sweep, 25, f"{kind} of 2 to {most} operations over a, b, c", larger, readouts)


def transformers(
    sweep: Sweep,
    sides: Sequence[Side] = tuple(Side),
    masks: Sequence[Mask] = tuple(Mask),
    readouts: Sequence[Readout] = tuple(Readout),
    heads: int = 2,
) -> Iterator[Family]:
    kind = "transformers" if len(sides) > 1 else "leftmost transformers"
    weights = range(-sweep.size, sweep.size + 1)
    precision = Fixed(2 + sweep.size.bit_length(), 0)

    def small() -> Iterator[Transformer]:
        for side, mask, marker, query, value in product(sides, masks, weights, weights, weights):
            head = Head(side, mask, *np.array([query, 1, value]).reshape(3, 1, 1))
            yield of_width_one(_facing(mask, readouts), precision, [1, -1, marker], head)

    def larger(readout: Readout) -> Transformer:
        shape, dim = sweep.rng.choice([(1, heads), (2, 1), (2, 1)]), sweep.rng.randint(2, 6)
        return random_transformer(sweep.rng, AB, dim, *shape, sides, masks, readout)

    reach = f"every marker, query and value from {weights[0]} to {weights[-1]}"
    yield Family(f"{kind}: one head of width 1, with {reach}", small())
    dense = f"dense 8-bit {kind} of width 2 to 6 and up to 2 layers"
    yield seeded(sweep, 12, dense, larger, readouts)


def of_width_one(
    readout: Readout, precision: Precision, embedding: list[float], head: Head, output: float = 1
) -> Transformer:
    """A transformer of one head. `embedding` has a number for a, perhaps for b, and the marker."""
    alphabet, rows = AB[: len(embedding) - 1], np.array(embedding)[:, None]
    layers = (Layer((head,)),)
    return Transformer(alphabet, readout, precision, rows, layers, Output.plain(np.array([output])))


def automata(sweep: Sweep, ordered: bool = False) -> Iterator[Family]:
    """Families of automata, or of POFAs if `ordered`. The small ones have distinct languages."""
    kind, size = "POFAs" if ordered else "automata", 3 + (ordered and sweep.size > 1)

    def small() -> Iterator[Automaton]:
        for states in range(1, size + 1):
            rows = [product(range(q * ordered, states), repeat=len(AB)) for q in range(states)]
            seen = set()
            for table, accepts in product(product(*rows), product((False, True), repeat=states)):
                # A language and its complement have the same structure, so one stands for both.
                if accepts[0] and states > 2:
                    continue
                automaton = Automaton.from_lists(AB, table, accepts)
                minimal = minimise(automaton)
                if len(minimal.next) == states and (minimal.next, minimal.accepting) not in seen:
                    seen.add((minimal.next, minimal.accepting))
                    yield automaton

    def larger(_: Readout) -> Automaton:
        partial = ordered or sweep.rng.random() < 0.5
        states = sweep.rng.randint(4, 8 * sweep.size if partial else 5)
        return random_automaton(sweep.rng, ABC if partial else AB, states, partial)

    yield Family(f"minimal {kind} over a, b: all of up to {size} states, up to complement", small())
    yield seeded(sweep, 20, f"{kind} of 4 to {8 * sweep.size} states", larger)


def seeded(
    sweep: Sweep,
    count: int,
    description: str,
    draw: Callable[[Readout], Model],
    readouts: Sequence[Readout] = tuple(Readout),
) -> Family:
    def members(wanted: int) -> Iterator[Model]:
        while wanted:
            model = draw(sweep.rng.choice(readouts))
            probes = [tuple(sweep.rng.choices(model.alphabet, k=4)) for _ in range(8)]
            if len(set(model.accepts_each(probes))) == 2:  # A constant answer would test little.
                wanted -= 1
                yield model

    return Family(f"seeded {description}", members(count * sweep.size))


def mirrored(families: Iterable[Family]) -> Iterator[Family]:
    for description, members in families:
        images = (mirror(model) for model in members if isinstance(model, Model))
        yield Family(f"mirror images of {description}", images)


def _facing(mask: Mask, readouts: Sequence[Readout]) -> Readout:
    """A readout from which the mask sees the word."""
    return Readout.START if mask.sees_after and Readout.START in readouts else readouts[0]


class Free(NamedTuple):
    alphabet: tuple[str, ...]
    readout: Readout
    operands: list[Term]


def free_operands(count: int) -> Iterator[Free]:
    """Operands that can take any truth values at every position, the marker included.

    A symbol is one bit for each operand, so the words are all the ways to fill the positions 1 … n.
    The marker carries no symbol, so its bits are tried one by one.
    """
    alphabet = tuple(map("".join, product("01", repeat=count)))
    marker = ~any_of(map(symbol, alphabet))
    inside = [any_of(symbol(name) for name in alphabet if name[k] == "1") for k in range(count)]
    yield Free(alphabet, Readout.LAST, inside)
    for readout, bits in product((Readout.END, Readout.START), alphabet):
        operands = [f | marker if bit == "1" else f for f, bit in zip(inside, bits, strict=True)]
        yield Free(alphabet, readout, operands)
