"""Each judge says whether the language of an automaton is in C-RASP."""

from typing import NamedTuple

from counting_oracle import by_null_spaces
from uhaverify.automata.minimise import minimise
from uhaverify.automata.partial_order import cycle
from uhaverify.languages.classes import counter
from uhaverify.languages.counting import counted_states


class Answer(NamedTuple):
    inside: bool


def _minimal(case):
    return minimise(case.comparison.models[0])


def counters(case):
    yield Answer(counted_states(_minimal(case))[0])


def null_spaces(case):
    yield Answer(by_null_spaces(_minimal(case)))


def neighbours(case):
    """The class lies between the R-trivial and the star-free languages."""
    if cycle(automaton := _minimal(case)) is None:
        yield Answer(True)
    elif counter(automaton) is not None:
        yield Answer(False)
