"""Queries for a transformer that gives some words their labels."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations_with_replacement

from uhaverify.encode.unrolled.script import Node, Script
from uhaverify.encode.unrolled.shape import Shape
from uhaverify.encode.unrolled.transformer import TransformerEncoder
from uhaverify.encode.unrolled.unknowns import Grid, unknown_model
from uhaverify.encode.unrolled.word import KnownWord
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout, Word
from uhaverify.queries.smt import SmtQuery

Labels = Mapping[Word, bool]


def fitting(shape: Shape, grid: Grid, sides: Sequence[Side], labels: Labels) -> SmtQuery:
    """For weights on the grid, in the order of `shape.weight_names()`. Each head has its side."""
    script = Script("")
    numbered, weights, unknowns = unknown_model(script, shape, grid)
    model = numbered.with_sides(sides)
    for number, (word, label) in enumerate(labels.items()):
        known = KnownWord(script, shape.alphabet, word)
        accepts = TransformerEncoder(known, model, f"word{number}", weights.__getitem__).accepts()
        script.require(accepts if label else script.negation(accepts))
    return SmtQuery.without_word(script.finished(), (x.term.symbol_name() for x in unknowns))


def fitting_tables(
    sides: Sequence[Side],
    mask: Mask,
    readout: Readout,
    layers: int,
    heads: int | None,
    activation_bits: int,
    labels: Labels,
) -> SmtQuery:
    """The same with any table in place of each matrix, so that unsat rules out all the weights.

    With no number of `heads`, there is one for each side and each one or two activations, which
    together show all that any head can fetch.
    """
    script = Script("", "QF_UFBV")
    terms, bits = script.terms, activation_bits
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
    return SmtQuery.without_word(script.finished(), (), script.logic)
