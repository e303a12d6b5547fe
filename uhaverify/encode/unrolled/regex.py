"""A regular expression: one Boolean for each of its letters and each position of the word."""

from functools import partial

from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.lowering.glushkov import Positions
from uhaverify.models.regex import Regex, matches


def regex_accepts(word: SymbolicWord, model: Regex, prefix: str) -> Node:
    script = word.script
    positions = Positions(model)
    fitting = {x: [s for s in model.alphabet if matches(x, s)] for x in set(positions.letters)}

    def either(i: int, one: Node, other: Node) -> Node:
        return script.define(f"{prefix}.either@{i}", script.any_of(one, other))

    def takes(k: int, i: int, is_next: Node) -> Node:
        holds = script.any_of(*(word.holds(name, i) for name in fitting[positions.letters[k]]))
        return script.define(f"{prefix}.letter{k}@{i}", script.all_of(is_next, holds))

    accepted = {}
    matched = [script.false] * len(positions.letters)
    for i in (0, *word.slots):
        at_start = script.false if i else script.true
        accepted[i], expected = positions.flow(at_start, matched, script.false, partial(either, i))
        matched = [takes(k, i + 1, is_next) for k, is_next in enumerate(expected)]
    return word.at_length(accepted)
