"""The exit codes."""

import signal
from collections.abc import Collection

from uhaverify.decide.results import Verdict

OK, FAILED, BAD_INPUT, UNKNOWN, INTERNAL = range(5)
INTERRUPTED = 128 + signal.SIGINT

EXIT_CODES = {
    Verdict.PROVED: OK,
    Verdict.BOUNDED: OK,
    Verdict.REFUTED: FAILED,
    Verdict.UNKNOWN: UNKNOWN,
}


def overall(codes: Collection[int]) -> int:
    """The code for several answers. One that fails outweighs any that are unknown."""
    return FAILED if FAILED in codes else max(codes, default=OK)
