"""The run of a cascade: one Boolean for each half-reset and position."""

from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.cascade import Cascade, Pattern, Trigger


def cascade_accepts(
    word: SymbolicWord, model: Cascade, prefix: str, backwards: bool = False
) -> Node:
    script = word.script
    state = [script.false] * len(model.half_resets)

    def matches(pattern: Pattern) -> Node:
        off = (script.negation(state[k]) for k in pattern.off)
        return script.all_of(*(state[k] for k in pattern.on), *off)

    def fires(trigger: Trigger, i: int) -> Node:
        holds = script.any_of(*(word.holds(symbol, i) for symbol in trigger.symbols))
        return script.all_of(word.inside[i], holds, matches(trigger.when))

    for i in reversed(word.slots) if backwards else word.slots:
        state = [
            script.define(
                f"{prefix}.on{k}@{i}", script.any_of(state[k], *(fires(t, i) for t in triggers))
            )
            for k, triggers in enumerate(model.half_resets)
        ]
    return script.any_of(*map(matches, model.accepting))
