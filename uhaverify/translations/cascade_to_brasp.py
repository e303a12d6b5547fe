"""Cascade to leftmost B-RASP (Lemmas C.1 and C.2). A vector is a half-reset's state before i."""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.cascade import Cascade, Pattern
from uhaverify.models.terms import FALSE, TRUE, Term, all_of, any_of, symbol


def cascade_to_brasp(cascade: Cascade) -> Program:
    states: list[Term] = []

    def matches(pattern: Pattern) -> Term:
        return all_of([*(states[k] for k in pattern.on), *(~states[k] for k in pattern.off)])

    for triggers in cascade.half_resets:
        flip = any_of(any_of(map(symbol, symbols)) & matches(when) for symbols, when in triggers)
        states.append(attend(Side.LEFTMOST, Mask.BEFORE, at_j(flip), TRUE, FALSE))
    names = {f"On{k}": state for k, state in enumerate(states)}
    return Program(cascade.alphabet, Readout.END, any_of(map(matches, cascade.accepting)), names)
