"""The run of an automaton: one Boolean for each position and state that can be reached there."""

from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.automaton import Automaton


def automaton_accepts(word: SymbolicWord, model: Automaton, prefix: str) -> Node:
    script = word.script
    run = [{model.start: script.true}]
    for i in word.slots:
        arrivals: dict[int, list[Node]] = {}
        for state, there in run[-1].items():
            for symbol, target in zip(model.alphabet, model.next[state], strict=True):
                arrivals.setdefault(target, []).append(script.all_of(there, word.holds(symbol, i)))
        run.append(
            {
                state: script.define(f"{prefix}.state{state}@{i}", script.any_of(*arrivals[state]))
                for state in sorted(arrivals)
            }
        )
    return word.at_length(
        {
            length: script.any_of(*(states[state] for state in states if state in model.accepting))
            for length, states in enumerate(run)
        }
    )
