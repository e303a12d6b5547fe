"""Seeded random models, for the sweeps of the claims, the tests and the benchmarks."""

from collections.abc import Collection, Sequence
from dataclasses import replace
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
    Logits,
    Norm,
    NormKind,
    Output,
    Placement,
    Positions,
    Predictor,
    Rotary,
    Sums,
    Transformer,
)
from uhaverify.models.transformer.predictor import BOS, EOS

TEMPORAL = (Op.PAST, Op.SINCE, Op.FUTURE, Op.UNTIL)
PARTS = ("biases", "projection", "scale", "norm", "gelu", "bos", "positions")
GPT2_PARTS = ("biases", "projection", "scale", "norm", "gelu_tanh", "bos", "positions")
LLAMA_PARTS = ("projection", "scale", "norm", "rms", "silu", "gate", "bos", "rotary")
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
    context: int | None = None,
) -> Transformer:
    """A transformer with these optional `parts`. Weights are normal, or drawn from `pool`.

    With a `context`, the model has so many positions, and any table has a row for each.
    """
    generator = np.random.default_rng(rng.getrandbits(64))

    def numbers(*shape: int) -> Numbers:
        return _drawn(generator, precision, pool, *shape)

    def optional(part: str, *shape: int) -> Numbers | None:
        return numbers(*shape) if part in parts else None

    def norm(place: Placement | None) -> Norm | None:
        if "norm" not in parts:
            return None
        kind = NormKind.RMS if "rms" in parts else NormKind.LAYER
        return Norm(numbers(dim), numbers(dim), 1e-5, kind, place=place)

    def head() -> Head:
        inner = max(1, dim // heads) if "projection" in parts else dim
        keys = inner + inner % 2 if "rotary" in parts else inner
        query, key, value = numbers(keys, dim), numbers(keys, dim), numbers(inner, dim)
        side = rng.choice(sides)
        return Head(
            side,
            rng.choice(masks),
            query,
            key,
            value,
            query_bias=optional("biases", keys),
            key_bias=optional("biases", keys),
            value_bias=optional("biases", inner),
            projection=optional("projection", dim, inner),
            scale=optional("scale"),
            rotary=Rotary(rng.choice((10.0, 10000.0))) if "rotary" in parts else None,
            sums=Sums.SIGNED if "signed" in parts and isinstance(side, Pooling) else Sums.SPLIT,
        )

    def layer() -> Layer:
        place = Placement.BEFORE if rng.random() < 0.5 else Placement.AFTER
        activation = next((each for each in Activation if each in parts), Activation.RELU)
        (w1, w2), (b1, b2) = numbers(2, dim, dim), numbers(2, dim)
        ffn = FeedForward(w1, b1, w2, b2, activation, norm(place))
        if "gate" in parts:
            ffn = replace(ffn, w3=numbers(dim, dim), b3=optional("biases", dim))
        return Layer(
            tuple(head() for _ in range(heads)), ffn, bias=optional("biases", dim), norm=norm(place)
        )

    table = optional("positions", context or rng.randint(1, 3), dim)
    embedding, stack = numbers(len(alphabet) + 1, dim), tuple(layer() for _ in range(layers))
    weight, bias, bos = numbers(dim), np.asarray(numbers()), optional("bos", dim)
    positions = None
    if table is not None:
        positions = Positions(Extend.END if context else list(Extend)[rng.random() >= 0.5], table)
    output = Output(weight, bias, norm(None))
    model = Transformer(alphabet, readout, precision, embedding, stack, output, bos=bos)
    return replace(model, positions=positions, context=None if positions else context)


def random_predictor(
    rng: Random,
    alphabet: tuple[str, ...],
    dim: int,
    layers: int,
    precision: Precision,
    *,
    heads: int = 1,
    sides: Sequence[Side | Pooling] = (Pooling.SOFT,),
    masks: Sequence[Mask] = (Mask.UP_TO,),
    parts: Collection[str] = GPT2_PARTS,
    pool: Sequence[float] | None = None,
    context: int | None = None,
    specials: Sequence[str] = (BOS, EOS),
) -> Predictor:
    """As `random_trained`, with a logit for each symbol and then for each of the `specials`."""
    body = random_trained(
        rng, alphabet, dim, layers, precision, heads=heads, sides=sides, masks=masks,
        readout=Readout.LAST, parts=parts, pool=pool, context=context,
    )  # fmt: skip
    generator, tokens = np.random.default_rng(rng.getrandbits(64)), len(alphabet) + len(specials)
    weight, bias = (_drawn(generator, precision, pool, tokens, *rest) for rest in ((dim,), ()))
    members = {member.name: getattr(body, member.name) for member in body.members()}
    members["output"] = Logits(weight, bias, body.output.norm)
    named = tuple(enumerate(specials, len(alphabet)))
    return Predictor(alphabet, Readout.LAST, precision, specials=named, **members)


def _drawn(
    generator: np.random.Generator, precision: Precision, pool: Sequence[float] | None, *shape: int
) -> Numbers:
    reals = generator.normal(size=shape) if pool is None else generator.choice(pool, shape)
    return precision.nearest(np.asarray(reals))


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
