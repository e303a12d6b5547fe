"""Visits every reachable state, breadth first, so a counterexample is a shortest one."""

from array import array
from collections.abc import Iterator

from uhaverify.queries.circuit import Circuit
from uhaverify.queries.machine import Machine, pruned
from uhaverify.queries.verdicts import Bounded, Finding, Proved, Refuted

_MAX_INPUTS = 1 << 12
_MAX_BYTES = 300 << 20
_BYTES_PER_ENTRY = 110


def has_few_inputs(circuit: Circuit) -> bool:
    """Whether every symbol can be tried with every guess."""
    return circuit.symbols << len(circuit.guesses) <= _MAX_INPUTS


def check(machine: Machine) -> Iterator[Finding]:
    """Yields bounds, then a verdict unless there are too many inputs or states."""
    if not has_few_inputs(machine.circuit):
        return
    from uhaverify.queries.states import Stepper  # numpy loads here, off the other engines' time.

    stepper = Stepper(narrowed := pruned(machine))
    states, seen = [stepper.start], {stepper.start, None}
    parents, symbols = array("i", [0]), array("i", [0])
    done = length = 0
    while done < len(states):
        level = len(states)
        while done < level:
            if len(states) * (len(stepper.start) + _BYTES_PER_ENTRY) > _MAX_BYTES:
                return
            batch = states[done : min(level, done + stepper.batch)]
            bad, successors = stepper.step(batch)
            if bad is not None:
                word, index = [], done + bad
                while index:
                    word.append(symbols[index])
                    index = parents[index]
                yield Refuted(machine.word(word[::-1]))
                return
            for index, state in enumerate(successors):
                if state not in seen and state is not None:
                    seen.add(state)
                    states.append(state)
                    parents.append(done + index % len(batch))
                    symbols.append(index // len(batch) % machine.circuit.symbols)
            done += len(batch)
        yield Bounded(length)
        length += 1
    yield Proved(states=tuple(states), pruned=narrowed is not machine)
