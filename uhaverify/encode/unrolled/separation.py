"""The query for weights, and a word, on which the two tie rules answer differently."""

from collections.abc import Iterable

from uhaverify.encode.unrolled.script import Node, Script
from uhaverify.encode.unrolled.shape import Shape
from uhaverify.encode.unrolled.transformer import TransformerEncoder
from uhaverify.encode.unrolled.unknowns import Grid, unknown_model
from uhaverify.encode.unrolled.word import KnownWord, SymbolicWord
from uhaverify.models.attention import Side
from uhaverify.models.base import Word
from uhaverify.queries.smt import SmtQuery


def separation(
    shape: Shape,
    grid: Grid,
    max_len: int,
    title: str = "",
    agreeing: Iterable[Word] = (),
    min_len: int = 0,
) -> SmtQuery:
    """The query's weights are in the order of `shape.weight_names()`, in steps of the grid.

    The sides must answer alike on the `agreeing` words.
    """
    script = Script(title)
    word = SymbolicWord(script, shape.alphabet, max_len)
    numbered, weights, unknowns = unknown_model(script, shape, grid)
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
    return word.query([unknown.term for unknown in unknowns])
