"""Runs many jobs on the available cores, each with its own time limit."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from uhaverify.errors import InputError, LimitError
from uhaverify.runtime.memory import out_of_memory
from uhaverify.runtime.processes import Job, Workers, bare, check_timeout, out_of_time

_SHARES_PER_WORKER = 8
"""Jobs are handed out in this many groups a worker, since a fork costs more than a small job."""


@dataclass
class Outcome[T]:
    """The last thing that a job yielded, and what stopped it if it did not end."""

    latest: T | None = None
    error: InputError | LimitError | None = None


type _Message[T] = tuple[int, int, Outcome[T], bool]
"""The process, the job, its outcome, and whether it ended."""


def shares(jobs: int, at_once: int) -> deque[range]:
    """The job numbers, cut into the ranges that a worker takes at one time."""
    size = max(1, jobs // (at_once * _SHARES_PER_WORKER))
    return deque(range(jobs)[k : k + size] for k in range(0, jobs, size))


def backstop(timeout: float) -> float:
    """A batch's time limit for a job that itself applies `timeout` to each of up to two steps."""
    check_timeout(timeout)
    return 2 * timeout + 10


def once[T](job: Callable[[], T]) -> Iterator[T]:
    yield job()


def outcomes[T](
    jobs: Sequence[Job[T]], timeout: float, at_once: int | None = None
) -> Iterator[Outcome[T]]:
    """Runs the jobs in parallel and yields their outcomes in order. A failure stops no other."""
    check_timeout(timeout)
    if at_once is not None and at_once < 1:
        raise InputError(f"--jobs must be at least 1, not {at_once}")
    with Workers[_Message[T]]() as workers:
        batch = _Batch(workers, jobs, timeout, at_once or usable_cores())
        for number in range(len(jobs)):
            while number not in batch.ended:
                batch.advance()
            yield batch.ended.pop(number)


def usable_cores() -> int:
    """How many cores this process may use, which `taskset` or a job scheduler can restrict."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass
class _Share[T]:
    """The jobs that a worker has yet to end. The first is running."""

    numbers: range
    started: float
    outcome: Outcome[T]


class _Batch[T]:
    def __init__(
        self, workers: Workers[_Message[T]], jobs: Sequence[Job[T]], timeout: float, at_once: int
    ) -> None:
        self.workers, self.jobs, self.timeout, self.at_once = workers, jobs, timeout, at_once
        self.waiting = shares(len(jobs), at_once)
        self.running: dict[int, _Share[T]] = {}
        self.ended: dict[int, Outcome[T]] = {}

    def advance(self) -> None:
        while self.waiting and len(self.running) < self.at_once:
            numbers = self.waiting.popleft()
            pid = self.workers.start(partial(self._work, numbers))
            self.running[pid] = _Share(numbers, time.monotonic(), Outcome())
        oldest = min(self.running, key=lambda pid: self.running[pid].started)
        left = self.running[oldest].started + self.timeout - time.monotonic()
        try:
            messages = self.workers.receive(left)
        except LimitError as error:
            for pid in [pid for pid in self.running if pid not in self.workers]:
                self._give_up(pid, error)
            return
        for pid, number, outcome, ended in messages:
            share = self.running[pid]
            share.outcome = outcome
            if ended:
                self.ended[number] = outcome
                self.running[pid] = _Share(share.numbers[1:], time.monotonic(), Outcome())
                if len(share.numbers) == 1:
                    del self.running[pid]
        # With messages still unread, the clock may only show that our own reader was slow.
        heard = any(message[0] == oldest for message in messages)
        if left <= 0 and not heard and not self.workers.has_unread(oldest):
            self.workers.stop({oldest})
            self._give_up(oldest, out_of_time(self.timeout))

    def _give_up(self, pid: int, error: LimitError) -> None:
        share = self.running.pop(pid)
        self.ended[share.numbers[0]] = Outcome(share.outcome.latest, error)
        if len(share.numbers) > 1:
            self.waiting.appendleft(share.numbers[1:])

    def _work(self, numbers: range) -> Iterator[_Message[T]]:
        for number in numbers:
            outcome: Outcome[T] = Outcome()
            try:
                for outcome.latest in self.jobs[number]():
                    yield os.getpid(), number, outcome, False
            except (InputError, LimitError) as error:
                outcome.error = bare(error)
            except MemoryError:
                outcome.error = out_of_memory()
            yield os.getpid(), number, outcome, True
