"""Seeded random models, for the sweeps of the claims, the tests and the benchmarks."""

from collections.abc import Collection, Sequence
from random import Random

import numpy as np

from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.ltl import Formula
from uhaverify.models.precision import Fixed, Numbers, Precision
from uhaverify.models.terms import FALSE, TRUE, Op, Term, symbol
from uhaverify.models.transformer import (
    Activation,
    Extend,
    FeedForward,
    Head,
    Layer,
    Norm,
    Output,
    Placement,
    Positions,
    Sums,
    Transformer,
)

TEMPORAL = (Op.PAST, Op.SINCE, Op.FUTURE, Op.UNTIL)
PARTS = ("biases", "projection", "scale", "norm", "gelu", "bos", "positions")
EIGHT_BITS = Fixed(8, 2)


def random_formula(
    rng: Random,
    alphabet: tuple[str, ...],
    size: int,
    temporal: Sequence[Op] = TEMPORAL,
    readout: Readout = Readout.END,
) -> Formula:
    """A tree of about `size` nodes whose root looks at the word from the readout position."""

    def tree(nodes: int, operators: Sequence[Op]) -> Term:
        if nodes <= 1:
            return rng.choice([TRUE, FALSE] if rng.random() < 0.1 else list(map(symbol, alphabet)))
        op = rng.choice(operators)
        if op in (Op.NOT, Op.PAST, Op.FUTURE):
            return Term(op, (tree(nodes - 1, anywhere),))
        left = rng.randint(1, max(1, nodes - 2))
        below = operators if op in (Op.AND, Op.OR) else anywhere
        return Term(op, (tree(left, below), tree(nodes - 1 - left, below)))

    anywhere = (Op.NOT, Op.NOT, Op.AND, Op.AND, Op.OR, *temporal)
    inward = TEMPORAL[2:] if readout is Readout.START else TEMPORAL[:2]
    outermost = [op for op in temporal if op in inward] or temporal
    return Formula(alphabet, readout, tree(size, (Op.AND, Op.OR, *outermost, *outermost)))


def random_program(
    rng: Random,
    alphabet: tuple[str, ...],
    operations: int,
    sides: Sequence[Side] = tuple(Side),
    masks: Sequence[Mask] = tuple(Mask),
    readout: Readout = Readout.END,
) -> Program:
    """Attention operations whose scores and values read earlier vectors at both i and j."""
    vectors = list(map(symbol, alphabet))

    def expression(nodes: int, share_at_j: float) -> Term:
        if nodes > 1:
            left = rng.randint(1, nodes - 1)
            operands = expression(left, share_at_j), expression(nodes - left, share_at_j)
            term = Term(rng.choice((Op.AND, Op.OR)), operands)
        elif rng.random() < 0.1:
            term = rng.choice((TRUE, FALSE))
        else:
            term = vectors[-1] if rng.random() < 0.3 else rng.choice(vectors)
            term = at_j(term) if rng.random() < share_at_j else term
        return ~term if rng.random() < 0.35 else term

    for _ in range(operations):
        score, value = (expression(rng.randint(1, 3), 0.75) for _ in range(2))
        default = expression(rng.randint(1, 2), 0)
        vectors.append(attend(rng.choice(sides), rng.choice(masks), score, value, default))
    return Program(alphabet, readout, vectors[-1])


def random_transformer(
    rng: Random,
    alphabet: tuple[str, ...],
    dim: int,
    layers: int,
    heads: int = 1,
    sides: Sequence[Side] = tuple(Side),
    masks: Sequence[Mask] = (Mask.BEFORE,),
    readout: Readout = Readout.END,
    precision: Fixed = EIGHT_BITS,
    spread: int = 4,
) -> Transformer:
    """Dense weights, uniform within `spread` steps of the precision on either side of zero."""
    generator = np.random.default_rng(rng.getrandbits(64))

    def numbers(*shape: int) -> Numbers:
        return precision.saturate(generator.integers(-spread, spread + 1, shape))

    def layer() -> Layer:
        attention = tuple(
            Head(rng.choice(sides), rng.choice(masks), *numbers(3, dim, dim)) for _ in range(heads)
        )
        ffn = FeedForward(numbers(dim, dim), numbers(dim), numbers(dim, dim), numbers(dim))
        return Layer(attention, ffn)

    embedding = numbers(len(alphabet) + 1, dim)
    stack = tuple(layer() for _ in range(layers))
    bias = int(numbers(1)[0])
    return Transformer(
        alphabet, readout, precision, embedding, stack, Output.plain(numbers(dim), bias)
    )


def random_trained(
    rng: Random,
    alphabet: tuple[str, ...],
    dim: int,
    layers: int,
    precision: Precision,
    *,
    heads: int = 1,
    sides: Sequence[Side | Pooling] = tuple(Side),
    masks: Sequence[Mask] = (Mask.BEFORE,),
    readout: Readout = Readout.END,
    parts: Collection[str] = PARTS,
    pool: Sequence[float] | None = None,
) -> Transformer:
    """With these optional `parts`. Weights are normal, or drawn from `pool`."""
    generator = np.random.default_rng(rng.getrandbits(64))

    def numbers(*shape: int) -> Numbers:
        reals = generator.normal(size=shape) if pool is None else generator.choice(pool, shape)
        return precision.nearest(np.asarray(reals))

    def optional(part: str, *shape: int) -> Numbers | None:
        return numbers(*shape) if part in parts else None

    def norm(place: Placement | None) -> Norm | None:
        return Norm(numbers(dim), numbers(dim), 1e-5, place=place) if "norm" in parts else None

    def head() -> Head:
        inner = max(1, dim // heads) if "projection" in parts else dim
        query, key, value = numbers(3, inner, dim)
        side = rng.choice(sides)
        return Head(
            side,
            rng.choice(masks),
            query,
            key,
            value,
            query_bias=optional("biases", inner),
            key_bias=optional("biases", inner),
            value_bias=optional("biases", inner),
            projection=optional("projection", dim, inner),
            scale=optional("scale"),
            sums=Sums.SIGNED if "signed" in parts and isinstance(side, Pooling) else Sums.SPLIT,
        )

    def layer() -> Layer:
        place = Placement.BEFORE if rng.random() < 0.5 else Placement.AFTER
        activation = Activation("gelu" if "gelu" in parts else "relu")
        (w1, w2), (b1, b2) = numbers(2, dim, dim), numbers(2, dim)
        ffn = FeedForward(w1, b1, w2, b2, activation, norm(place))
        return Layer(
            tuple(head() for _ in range(heads)), ffn, bias=optional("biases", dim), norm=norm(place)
        )

    table = optional("positions", rng.randint(1, 3), dim)
    embedding, stack = numbers(len(alphabet) + 1, dim), tuple(layer() for _ in range(layers))
    weight, bias, bos = numbers(dim), np.asarray(numbers()), optional("bos", dim)
    positions = None if table is None else Positions(list(Extend)[rng.random() >= 0.5], table)
    output = Output(weight, bias, norm(None))
    return Transformer(
        alphabet, readout, precision, embedding, stack, output, bos=bos, positions=positions
    )


def random_automaton(
    rng: Random, alphabet: tuple[str, ...], states: int, partially_ordered: bool = False
) -> Automaton:
    def target(state: int) -> int:
        if partially_ordered:
            return min(states - 1, state + rng.choice((0, 0, 1, 1, 2, 3)))
        return rng.randrange(states)

    table = tuple(tuple(target(state) for _ in alphabet) for state in range(states))
    accepting = frozenset(state for state in range(states) if rng.random() < 0.5)
    return Automaton(alphabet, 0, accepting, table)
