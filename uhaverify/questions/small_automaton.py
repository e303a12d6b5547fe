"""A model's minimal automaton, unless it can be seen early that it is too large to draw."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from uhaverify.drawing.automaton import MAX_STATES, STATES
from uhaverify.drawing.scene import check_size
from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Word, accepted
from uhaverify.runtime.processes import limited, supervised
from uhaverify.translations.translation import minimal_dfa

_FIRST_TRY_SECONDS = 1
_PROBE_SECONDS = 2
_LONGEST = 48


def small_automaton(model: Model) -> Automaton:
    def build() -> Automaton:
        automaton = minimal_dfa(model)
        check_size(len(automaton.next), MAX_STATES, STATES)
        return automaton

    with suppress(LimitError):
        return limited(build, _FIRST_TRY_SECONDS)
    with suppress(LimitError):
        for count in supervised(lambda: _lower_bounds(model), _PROBE_SECONDS):
            check_size(count, MAX_STATES, STATES, at_least=True)
    return build()


def _lower_bounds(model: Model) -> Iterator[int]:
    """Lower bounds on the number of states, from counting prefixes that a suffix tells apart."""
    random = Random(0)

    def word(length: int) -> Word:
        return tuple(random.choices(model.alphabet, k=length))

    prefixes = [word(length) for length in range(_LONGEST) for _ in range(3)]
    rows: list[tuple[bool, ...]] = [()] * len(prefixes)
    for length in range(_LONGEST):
        suffix = word(length)
        answers = accepted(model, [prefix + suffix for prefix in prefixes])
        rows = [(*row, answer) for row, answer in zip(rows, answers, strict=True)]
        yield len(set(rows))
