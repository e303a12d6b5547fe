"""Work in child processes, since neither the solvers nor numpy can be interrupted in time.

Children are forked: they start in a millisecond, inherit the models, and need no `__main__` guard.
"""

import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import BinaryIO, NoReturn, Self

from uhaverify.errors import InputError, InternalError, LimitError
from uhaverify.runtime.forking import NO_FORK, Child, ImportUnderWay, await_imports, end_with_parent
from uhaverify.runtime.memory import cap_memory, memory_limits, out_of_memory

type Job[T] = Callable[[], Iterable[T]]

DEFAULT_TIMEOUT = 60.0

_HEADER = 8
"""Bytes that give a message's length. A length of 0 says that the job has ended well."""

_SIGNALS = signal.valid_signals()
_CHUNK = 1 << 20
_GRACE_SECONDS = 0.3
_TICK_SECONDS = 0.05
_COURTESY, _NICENESS = 5, 8
_LOWEST_PRIORITY = 19

_pipe: BinaryIO | None = None
"""In a worker, its pipe to the parent."""


_LIBRARIES = ("z3",)
_wanted: list[str] = []
"""The modules that the last job imported. The parent loads them, so later jobs need not."""


class _Imported(list[str]):
    """A job's last message: the modules that it imported."""


class Workers[T]:
    """Jobs that each yield messages from a process of their own."""

    def __init__(self) -> None:
        self._running: dict[int, Child] = {}  # By the reading end of its pipe.
        self._owner = os.getpid()

    def __enter__(self) -> Self:
        if _pipe is not None:
            signal.signal(signal.SIGTERM, self._end_with_workers)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        if _pipe is not None:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def __len__(self) -> int:
        return len(self._running)

    def __contains__(self, pid: int) -> bool:
        return any(child.pid == pid for child in self._running.values())

    def start(self, job: Job[T], timeout: float | None = None) -> int:
        """Forks a worker for `job` and returns its id. It ends itself soon after `timeout`."""
        serve = partial(_serve, job, os.getpid(), timeout)
        deadline = time.monotonic() + (timeout or DEFAULT_TIMEOUT)
        while True:
            await_imports(deadline)
            # Signals wait until the child is on record here, and has dropped the host's handlers.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
            try:
                with suppress(ImportUnderWay):
                    child = Child(serve)
                    self._running[child.reader] = child
                    return child.pid
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def has_unread(self, pid: int) -> bool:
        return bool(_ready([x for x, child in self._running.items() if child.pid == pid], 0))

    def receive(self, seconds: float) -> list[T]:
        """The messages that come within `seconds`, as soon as there is one or a job ends.

        Raises what a job raised, and `LimitError` if its process died.
        """
        for reader in _ready(self._running, seconds)[:1]:
            header = _read(reader, _HEADER)
            body = _read(reader, size := int.from_bytes(header))
            if len(header) < _HEADER or len(body) < size:
                raise _early_end(self._running.pop(reader).reap())
            if not size:
                self._running.pop(reader).reap()
                return []
            self._running[reader] = self._running.pop(reader)  # The others come first next time.
            message: T | Exception = pickle.loads(body)
            if isinstance(message, Exception):
                raise message
            return [message]
        return []

    def sideline(self) -> None:
        """Gives the running processes the lowest priority."""
        for child in self._running.values():
            if child.is_ours():
                with suppress(ProcessLookupError):  # It may have just ended.
                    os.setpriority(os.PRIO_PROCESS, child.pid, _LOWEST_PRIORITY)

    def stop(self, pids: Container[int] | None = None) -> None:
        """Ends these processes, or else all. Each gets a moment to end its own workers first."""
        if os.getpid() != self._owner:
            return
        readers = [x for x, child in self._running.items() if pids is None or child.pid in pids]
        for reader in readers:
            self._running[reader].kill(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        for reader in readers:
            while _ready([reader], deadline - time.monotonic()) and os.read(reader, _CHUNK):
                pass
            self._running[reader].kill(signal.SIGKILL)
            self._running.pop(reader).reap()

    def _end_with_workers(self, *_: object) -> None:
        self.stop()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)


def check_timeout(timeout: float) -> None:
    if not timeout > 0:
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")


def bare[E: Exception](error: E) -> E:
    """The error without its causes and traceback, which Dask would try to pickle with it."""
    error.__context__ = error.__cause__ = None
    return error.with_traceback(None)


def out_of_time(timeout: float) -> LimitError:
    return LimitError(f"time ran out after {timeout:g} s")


def supervised[T](job: Job[T], timeout: float) -> Iterator[T]:
    """The messages of `job`, then `LimitError` if time or memory ran out before its end."""
    check_timeout(timeout)
    deadline = time.monotonic() + timeout
    with NO_FORK:
        while _wanted:
            import_module(_wanted.pop())

    def reporting() -> Iterator[T | _Imported]:
        before = set(sys.modules)
        yield from job()
        new = sys.modules.keys() - before
        yield _Imported(x for x in new if x.startswith("uhaverify.") or x in _LIBRARIES)

    with Workers[T | _Imported]() as group:
        group.start(reporting, timeout)
        while group:
            if time.monotonic() >= deadline:
                raise out_of_time(timeout)
            for message in group.receive(deadline - time.monotonic()):
                if isinstance(message, _Imported):
                    _wanted.extend(message)
                else:
                    yield message


def latest[T](job: Job[T], timeout: float, first: T) -> tuple[T, LimitError | None]:
    """The last message of `job`, or else `first`, and the limit that cut it short, if any."""
    last = first
    try:
        for message in supervised(job, timeout):
            last = message
    except LimitError as error:
        return last, error
    return last, None


def limited[T](work: Callable[[], T], timeout: float) -> T:
    """The result of `work`, or `LimitError`."""
    (result,) = supervised(lambda: [work()], timeout)
    return result


def raced(*jobs: Job[object]) -> Generator[object]:
    """Runs the jobs at once and yields their messages, and None at least every 50 ms.

    A job that runs out of time or memory ends without an error.
    """
    with Workers[object]() as group:
        for job in jobs:
            group.start(job)
        while group:
            with suppress(LimitError):
                yield from group.receive(_TICK_SECONDS)
            yield None


def give_way() -> None:
    """Lowers this worker's priority a little, so that one which has not gets a whole processor."""
    os.nice(_COURTESY)


def slow_down_after(seconds: float) -> None:
    """Lowers this worker's priority once it has had that much processor time."""
    signal.signal(signal.SIGVTALRM, lambda *_: os.nice(_NICENESS))
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _ready(readers: Iterable[int], seconds: float) -> list[int]:
    poll = select.poll()
    for reader in readers:
        poll.register(reader, select.POLLIN)
    return [reader for reader, _ in poll.poll(1000 * min(max(seconds, 0), 3600))]


def _read(reader: int, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size and (chunk := os.read(reader, min(size - len(data), _CHUNK))):
        data += chunk
    return data


def _early_end(code: int | None) -> Exception:
    """Why a worker went before the end of its job, as far as its exit code tells."""
    if code is None:
        return LimitError("a worker process ended early, for an unknown reason")
    if code == -signal.SIGABRT:
        causes = f"a library does so on a fault, or when it gets no memory ({memory_limits()})"
        return LimitError(f"a worker process aborted; {causes}")
    if code == -signal.SIGALRM:
        return LimitError("time ran out")
    if code < 0:
        names = {number.value: number.name for number in signal.Signals}
        return LimitError(f"a worker process was ended by {names.get(-code, f'signal {-code}')}")
    return InternalError(f"a worker process exited with {code} before its job had ended")


def _framed(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(_HEADER) + body


def _serve(job: Job[object], parent: int, timeout: float | None, pipe: BinaryIO) -> NoReturn:
    def send(message: object) -> None:
        pipe.write(_framed(message))
        pipe.flush()

    global _pipe
    code = 1
    try:
        if _pipe is not None:  # Held open here, it would hide the parent's end from its own parent.
            _pipe.close()
        _pipe = pipe
        failure: Exception | None = None
        no_memory = _framed(out_of_memory()) + bytes(_HEADER)  # Later there may be none for it.
        try:
            _confine(parent, timeout)
            for message in job():
                send(message)
        except (InputError, LimitError, InternalError) as error:
            failure = bare(error)
        except MemoryError:
            # Leaving this block would free deep terms recursively, on a stack that cannot grow.
            pipe.write(no_memory)
            pipe.flush()
            os._exit(0)
        except Exception:
            import traceback  # It is slow to load.

            failure = InternalError(traceback.format_exc())
        if failure:
            send(failure)
        pipe.write(bytes(_HEADER))
        pipe.flush()
        code = 0
    finally:
        os._exit(code)


def _confine(parent: int, timeout: float | None) -> None:
    """Ties this process to its parent's life, the clock and the memory cap."""
    if timeout is not None:
        signal.alarm(int(min(timeout, 1e8)) + 2)
    end_with_parent(parent)
    cap_memory()
