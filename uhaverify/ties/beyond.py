"""Where the sides differ: is the rightmost language beyond every leftmost model, or just this one?

That takes a minimal automaton, which can be huge, and libraries that are slow to load. So unless
it is asked for, only a small model is tried, and only for a moment.
"""

import signal
from collections.abc import Callable
from typing import TYPE_CHECKING

from uhaverify.decide.results import Beyond
from uhaverify.errors import LimitError, NotANumber
from uhaverify.models.base import Model
from uhaverify.models.brasp import Program
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.models.transformer import Transformer

OUT_OF_TIME = Beyond(None, "time ran out")
"""The value that a result keeps if its worker is stopped before `beyond_leftmost` returns."""

_NOT_QUICK = Beyond(None, "it takes longer to tell; --beyond gives it the time")
_LOOKS_AHEAD = Beyond(None, "the model looks ahead, where leftmost is not the weaker side")
_OTHER_MEANS = Beyond(None, "periodic positions or averaging can lift a leftmost model too")

_MAX_WEIGHTS = 200
_MAX_OPERATIONS = 16
_PROCESSOR_SECONDS = 0.05
"""The length of a short try. It is processor time, so that a busy machine answers alike."""


def beyond_leftmost(
    rightmost: Program | Transformer,
    assuming: Model | None,
    patient: bool,
    any_size: bool = False,
) -> Beyond:
    """Whether no leftmost model has the language of `rightmost`, with the reason.

    If `patient`, it runs without a time limit, so call it in a worker that has one. Otherwise it
    tries for a moment, and only on a small model unless `any_size` is set.
    """
    if not isinstance(rightmost, Program) and not rightmost.has_formula:
        return _OTHER_MEANS
    if any(mask.sees_after for _, mask in rightmost.attention):
        return _LOOKS_AHEAD
    small = rightmost.weights <= _MAX_WEIGHTS and len(rightmost.attention) <= _MAX_OPERATIONS
    if not (patient or small or any_size):
        return _NOT_QUICK
    from uhaverify.ties.leftmost_rival import leftmost_rival

    try:
        if patient:
            return leftmost_rival(rightmost, assuming)
        return _briefly(lambda: leftmost_rival(rightmost, assuming))
    except NotANumber as error:  # On a word that the question is not about.
        return Beyond(None, error.cause)
    except (LimitError, MemoryError) as error:
        return Beyond(None, str(error) or "memory ran out") if patient else _NOT_QUICK


def _briefly(work: Callable[[], Beyond]) -> Beyond:
    def timed() -> Beyond:
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)  # Which ends the process.
        signal.setitimer(signal.ITIMER_VIRTUAL, _PROCESSOR_SECONDS)
        return work()

    return limited(timed, DEFAULT_TIMEOUT)
