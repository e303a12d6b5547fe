"""The models on which claims are tried: every small one, and seeded larger ones."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from random import Random

import numpy as np

from uhaverify.claims.claim import Family
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.ltl import Formula
from uhaverify.models.precision import Fixed
from uhaverify.models.random_models import (
    TEMPORAL,
    random_automaton,
    random_formula,
    random_program,
    random_transformer,
)
from uhaverify.models.terms import FALSE, TRUE, Op, Term, symbol
from uhaverify.models.transformer import Head, Layer, Transformer

AB, ABC = ("a", "b"), ("a", "b", "c")
LEFT, BEFORE = (Side.LEFTMOST,), (Mask.BEFORE,)

_UNARY = (Op.NOT, Op.PAST, Op.FUTURE)


def formulas(rng: Random, temporal: Sequence[Op] = TEMPORAL, size: int = 4) -> Iterator[Family]:
    operators = (Op.NOT, Op.AND, Op.OR, *temporal)
    terms = [[], [TRUE, FALSE, *map(symbol, AB)]]
    for nodes in range(2, size + 1):
        unary = [Term(op, (f,)) for op in operators if op in _UNARY for f in terms[-1]]
        pairs = [p for k in range(1, nodes - 1) for p in product(terms[k], terms[nodes - 1 - k])]
        terms.append(unary + [Term(op, p) for op in operators if op not in _UNARY for p in pairs])
    markers = (Readout.END, Readout.START)
    yield Family(
        f"formulas: all of up to {size} nodes over a, b, read at end and at start",
        (Formula(AB, r, term) for level in terms for term in level for r in markers),
    )
    yield Family(
        "seeded formulas of 10 to 60 nodes over a, b, c",
        _seeded(rng, 100, lambda r: random_formula(rng, ABC, rng.randint(10, 60), temporal, r)),
    )


def programs(
    rng: Random, sides: Sequence[Side] = tuple(Side), masks: Sequence[Mask] = tuple(Mask)
) -> Iterator[Family]:
    a, b = map(symbol, AB)
    same = (a & at_j(a)) | (~a & ~at_j(a))
    scores = [TRUE, FALSE, at_j(a), ~at_j(a), a, a & at_j(b), same]
    values = [TRUE, FALSE, at_j(b), same]
    yield Family(
        "programs: one operation, for each side and mask, with each of 7 scores, 4 values and "
        "3 defaults",
        (
            Program(
                ABC, Readout.START if mask.sees_after else Readout.END, attend(side, mask, *parts)
            )
            for side, mask, *parts in product(sides, masks, scores, values, [FALSE, TRUE, b])
        ),
    )
    yield Family(
        "seeded programs of 2 to 6 operations over a, b, c",
        _seeded(rng, 60, lambda r: random_program(rng, ABC, rng.randint(2, 6), sides, masks, r)),
    )


def transformers(
    rng: Random,
    sides: Sequence[Side] = tuple(Side),
    masks: Sequence[Mask] = tuple(Mask),
    readouts: Sequence[Readout] = tuple(Readout),
) -> Iterator[Family]:
    def smallest(side: Side, mask: Mask, weights: Sequence[int]) -> Transformer:
        marker, query, value, bias = weights
        head = Head(side, mask, *np.array([query, 1, value]).reshape(3, 1, 1))
        readout = readouts[1 % len(readouts)] if mask.sees_after else readouts[0]
        embedding = np.array([[1], [-1], [marker]])
        return Transformer(
            AB, readout, Fixed(3, 0), embedding, (Layer((head,)),), np.array([1]), bias
        )

    def larger(readout: Readout) -> Transformer:
        layers, heads = rng.choice([(1, 2), (2, 1), (2, 1)])
        return random_transformer(rng, AB, rng.randint(2, 6), layers, heads, sides, masks, readout)

    yield Family(
        "transformers: one head of width 1, for each side and mask, with every marker, query, "
        "value and bias from -1 to 1",
        (smallest(*choice) for choice in product(sides, masks, product((-1, 0, 1), repeat=4))),
    )
    yield Family(
        "seeded dense 8-bit transformers of width 2 to 6 with two heads in all",
        _seeded(rng, 30, larger, readouts),
    )


def pofas(rng: Random, size: int = 3) -> Iterator[Family]:
    def every(states: int) -> Iterator[Automaton]:
        rows = [list(product(range(state, states), repeat=len(AB))) for state in range(states)]
        for table, accepts in product(product(*rows), product((False, True), repeat=states)):
            yield Automaton.from_lists(AB, table, accepts)

    yield Family(
        f"POFAs: all of up to {size} states over a, b",
        (automaton for states in range(1, size + 1) for automaton in every(states)),
    )
    yield Family(
        "seeded POFAs of 4 to 12 states over a, b, c",
        _seeded(rng, 40, lambda _: random_automaton(rng, ABC, rng.randint(4, 12), True)),
    )


def _seeded(
    rng: Random,
    count: int,
    draw: Callable[[Readout], Model],
    readouts: Sequence[Readout] = tuple(Readout),
) -> Iterator[Model]:
    """A model that answers every probe alike would test little, so it is drawn again."""
    while count:
        model = draw(rng.choice(readouts))
        probes = [tuple(rng.choices(model.alphabet, k=5)) for _ in range(8)]
        if len(set(model.accepts_each(probes))) == 2:
            count -= 1
            yield model
