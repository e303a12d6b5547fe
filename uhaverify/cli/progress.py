"""One line on a terminal that shows how a long question or a batch is going."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from uhaverify.decide.results import Result, Verdict

_SHOW_CURSOR = "\x1b[?25h"
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def status_line() -> Iterator[Callable[[Result], object] | None]:
    """Gives a callback whose latest result is shown on stderr, or None if that is no terminal.

    A timer signal redraws the line, because a thread would make forking unsafe.
    """
    if not sys.stderr.isatty():
        yield None
        return
    started, latest = time.monotonic(), [Result(Verdict.UNKNOWN)]

    def draw(*_: object) -> None:
        sys.stderr.write(f"{_CLEAR_LINE}{time.monotonic() - started:5.1f} s  {_state(latest[0])}")
        sys.stderr.flush()

    previous = signal.signal(signal.SIGALRM, draw)
    signal.setitimer(signal.ITIMER_REAL, _QUIET_SECONDS, _REFRESH_SECONDS)
    try:
        yield lambda result: latest.__setitem__(0, result)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
        if time.monotonic() - started >= _QUIET_SECONDS:
            sys.stderr.write(_CLEAR_LINE)
            sys.stderr.flush()


def with_bar[T](results: Iterable[T], total: int) -> Iterator[T]:
    """Yields the results under a progress bar, which is erased while each one is printed."""
    if total < 2 or not sys.stderr.isatty():
        yield from results
        return
    bar = click.progressbar(length=total, show_pos=True, file=sys.stderr)
    try:
        bar.render_progress()
        for result in results:
            click.echo(_CLEAR_LINE, err=True, nl=False)
            yield result
            bar.update(1)
    finally:
        click.echo(_CLEAR_LINE + _SHOW_CURSOR, err=True, nl=False)


def _state(result: Result) -> str:
    if result.counterexample is not None:
        return f"{result.engine}: a word of length {len(result.counterexample)}; shortening it"
    if result.bound is not None and result.engine:
        return f"{result.engine}: holds up to length {result.bound}"
    return "encoding" if result.models else "preparing the models"
