"""A run from the last slot to the first, which waits in its start state until the word begins."""

from uhaverify.encode.unrolled.cascade import cascade_accepts
from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.cascade import Cascade
from uhaverify.models.reversed import Reversed


def reversed_accepts(word: SymbolicWord, model: Reversed, prefix: str) -> Node:
    script, inner = word.script, model.inner
    if isinstance(inner, Cascade):
        return cascade_accepts(word, inner, prefix, backwards=True)
    states = {inner.start: script.true}
    for i in reversed(word.slots):
        arrivals: dict[int, list[Node]] = {inner.start: [script.negation(word.inside[i])]}
        for state, there in states.items():
            for symbol, target in zip(inner.alphabet, inner.next[state], strict=True):
                moves = script.all_of(word.inside[i], there, word.holds(symbol, i))
                arrivals.setdefault(target, []).append(moves)
        states = {
            state: script.define(f"{prefix}.state{state}@{i}", script.any_of(*ways))
            for state, ways in sorted(arrivals.items())
        }
    return script.any_of(*(there for state, there in states.items() if state in inner.accepting))
