"""Runs of automata and cascades: one Boolean for each position and state or half-reset."""

from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.automaton import Automaton
from uhaverify.models.cascade import Cascade, Pattern, Trigger
from uhaverify.models.reversed import Reversed

States = dict[int, Node]
"""For each state that can be reached, the condition that the run is in it."""


def automaton_accepts(word: SymbolicWord, model: Automaton, prefix: str) -> Node:
    run = [{model.start: word.script.true}]
    for i in word.slots:
        run.append(_after(word, model, prefix, run[-1], i))
    return word.at_length(dict(enumerate(_accepting(word, model, states) for states in run)))


def reversed_accepts(word: SymbolicWord, model: Reversed, prefix: str) -> Node:
    """The run starts at the last slot, and waits in its start state until the word begins."""
    inner = model.inner
    if isinstance(inner, Cascade):
        return cascade_accepts(word, inner, prefix, backwards=True)
    states = {inner.start: word.script.true}
    for i in reversed(word.slots):
        states = _after(word, inner, prefix, states, i, waits=True)
    return _accepting(word, inner, states)


def _after(
    word: SymbolicWord, model: Automaton, prefix: str, states: States, i: int, waits: bool = False
) -> States:
    """The states once slot i is read. If it `waits`, a slot outside the word leads to the start."""
    script, reads = word.script, word.inside[i] if waits else word.script.true
    arrivals = {model.start: [script.negation(reads)]} if waits else {}
    for state, there in states.items():
        for symbol, target in zip(model.alphabet, model.next[state], strict=True):
            moves = script.all_of(reads, there, word.holds(symbol, i))
            arrivals.setdefault(target, []).append(moves)
    return {
        state: script.define(f"{prefix}.state{state}@{i}", script.any_of(*ways))
        for state, ways in sorted(arrivals.items())
    }


def _accepting(word: SymbolicWord, model: Automaton, states: States) -> Node:
    return word.script.any_of(*(there for q, there in states.items() if q in model.accepting))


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
