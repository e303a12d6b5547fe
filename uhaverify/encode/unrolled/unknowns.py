"""Queries for a transformer's weights: to fit labelled words, or to tell the tie rules apart."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from uhaverify.encode.unrolled.arithmetic import ZERO, FixedArithmetic, Number, constant
from uhaverify.encode.unrolled.script import Node, Script
from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.encode.unrolled.transformer import TransformerEncoder
from uhaverify.encode.unrolled.word import KnownWord, SymbolicWord
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.base import Word
from uhaverify.models.transformer import Transformer
from uhaverify.queries.smt import SmtQuery

Labels = Mapping[Word, bool]


class Grid(NamedTuple):
    """The weights to try: `step` times each signed integer of `bits` bits."""

    bits: int
    step: int = 1


def _unknown_model(
    script: Script, shape: Shape, grid: Grid
) -> tuple[Transformer, list[Number], tuple[str, ...]]:
    """A model whose entry k stands for the k-th of the numbers, and the names of the unknowns."""
    script.section(
        f"The weights of a transformer with {shape}. Each is a signed integer, to be multiplied "
        f"by {grid.step}/2^{shape.frac}. M.r.k is row r and column k of the matrix M, from 0."
    )
    arithmetic = FixedArithmetic(script, shape.precision)
    unknowns = [arithmetic.unknown(name, grid.bits) for name in shape.weight_names()]
    weights = [ZERO, *(arithmetic.exact([(constant(grid.step), steps)]) for steps in unknowns)]
    names = tuple(unknown.term.symbol_name() for unknown in unknowns)
    return filled(shape, shape, np.arange(1, len(weights))), weights, names


def fitting(shape: Shape, grid: Grid, sides: Sequence[Side], labels: Labels) -> SmtQuery:
    """A query for weights on the grid that fit the labels, ordered as `shape.weight_names()`."""
    script = Script("")
    numbered, weights, unknowns = _unknown_model(script, shape, grid)
    model = numbered.with_sides(sides)
    for number, (word, label) in enumerate(labels.items()):
        known = KnownWord(script, shape.alphabet, word)
        accepts = TransformerEncoder(known, model, f"word{number}", weights.__getitem__).accepts()
        script.require(accepts if label else script.negation(accepts))
    return script.query(unknowns)


def fitting_tables(
    scheme: HeadScheme, layers: int, heads: int | None, bits: int, labels: Labels
) -> SmtQuery:
    """`fitting` with any table in place of each matrix, so that unsat rules out all weights.

    An activation has `bits` bits. With no number of `heads`, there is one for each side and each
    one or two activations, which together show all that any head can fetch.
    """
    script = Script("", "QF_UFBV")
    terms, (sides, mask, readout, _) = script.terms, scheme
    Score = Callable[[Node, Node], Node]

    def among(pair: tuple[int, int]) -> Score:
        def score(_: Node, key: Node) -> Node:
            wanted = script.any_of(*(terms.Equals(key, terms.BV(x, bits)) for x in pair))
            return terms.Ite(wanted, terms.BV(1, bits), terms.BV(0, bits))

        return score

    def layer_heads() -> list[tuple[Node, Score]]:
        """Whether each is rightmost, and its score."""
        if heads is None:
            pairs = list(combinations_with_replacement(range(1 << bits), 2))
            return [(terms.Bool(s is Side.RIGHTMOST), among(pair)) for s in sides for pair in pairs]
        only = terms.Bool(sides[0] is Side.RIGHTMOST)
        return [
            (
                terms.Equals(script.declare("side", 1), terms.BV(1, 1)) if sides[1:] else only,
                script.function("score", (bits, bits), bits),
            )
            for _ in range(heads)
        ]

    def picked(rightmost: Node, score: Score, query: Node, keys: list[Node]) -> Node:
        best, *later = keys
        for key in later:
            new, old = score(query, key), score(query, best)
            leads = script.ite(rightmost, terms.BVULE(old, new), terms.BVULT(old, new))
            best = script.define("pick", script.ite(leads, key, best))
        return best

    stack = [
        (
            attention := layer_heads(),
            script.function("seeing", [bits] * (1 + len(attention)), bits),
            script.function("blind", [bits], bits),
        )
        for _ in range(layers)
    ]
    letters = dict.fromkeys([None, *(symbol for word in labels for symbol in word)])
    embedding = {letter: script.declare("embedding", bits) for letter in letters}
    output = script.function("output", [bits], 1)
    for word, label in labels.items():
        if (position := readout.position(len(word))) is None:
            continue
        x = [embedding[letter] for letter in (None, *word, None)]
        for attention, seeing, blind in stack:
            below, x = x, list(x)
            for i in readout.positions(len(word)):
                if keys := [below[j] for j in mask.visible(i, len(word))]:
                    x[i] = seeing(below[i], *(picked(*head, below[i], keys) for head in attention))
                else:
                    x[i] = blind(below[i])
        script.require(terms.Equals(output(x[position]), terms.BV(int(label), 1)))
    return script.query()


def separation(
    shape: Shape,
    grid: Grid,
    max_len: int,
    title: str = "",
    agreeing: Iterable[Word] = (),
    min_len: int = 0,
) -> SmtQuery:
    """A query for weights, ordered as in `fitting`, and a word on which the sides differ.

    The sides must answer alike on the `agreeing` words.
    """
    script = Script(title)
    word = SymbolicWord(script, shape.alphabet, max_len)
    numbered, weights, unknowns = _unknown_model(script, shape, grid)
    twins = {side: numbered.with_side(side) for side in Side}

    def accepts(on: SymbolicWord, side: Side, prefix: str) -> Node:
        return TransformerEncoder(on, twins[side], prefix, weights.__getitem__).accepts()

    answers = []
    for side in Side:
        script.section(f"The model with every tie broken {side}.")
        answers.append(script.show(f"{side}.accepts", accepts(word, side, side)))
    for number, symbols in enumerate(agreeing, 1):
        script.section(f"The sides agree on word{number}, which is {list(symbols)}.")
        known = KnownWord(script, shape.alphabet, symbols)
        both = (accepts(known, side, f"word{number}.{side}") for side in Side)
        script.require(script.negation(script.differ(*both)))
    script.section(
        "sat: the weights and the word tell the two sides apart. "
        f"unsat: no such weights do on a word of length {max_len} or less."
    )
    if min_len:
        script.require(word.at_least(min_len))
    script.require(script.differ(*answers))
    return word.query(unknowns)
