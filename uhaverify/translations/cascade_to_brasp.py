"""Cascade to leftmost B-RASP (Lemmas C.1 and C.2). A vector is a half-reset's state before i."""

from collections.abc import Sequence

from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.cascade import Cascade, Pattern, Trigger
from uhaverify.models.terms import FALSE, TRUE, Term, all_of, any_of, symbol


def cascade_to_brasp(cascade: Cascade) -> Program:
    states: list[Term] = []
    for triggers in cascade.half_resets:
        states.append(half_reset(flips(triggers, states)))
    names = {f"On{k}": state for k, state in enumerate(states)}
    accepts = any_of(_matches(pattern, states) for pattern in cascade.accepting)
    return Program(cascade.alphabet, Readout.END, accepts, names)


def half_reset(flip: Term) -> Term:
    return attend(Side.LEFTMOST, Mask.BEFORE, at_j(flip), TRUE, FALSE)


def flips(triggers: Sequence[Trigger], states: Sequence[Term]) -> Term:
    return any_of(any_of(map(symbol, names)) & _matches(when, states) for names, when in triggers)


def _matches(pattern: Pattern, states: Sequence[Term]) -> Term:
    return all_of([*(states[k] for k in pattern.on), *(~states[k] for k in pattern.off)])
