"""One child process, forked safely inside a program that has threads and signals of its own."""

import ctypes
import fcntl
import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import _bootstrap
from queue import SimpleQueue
from typing import BinaryIO, NoReturn

from uhaverify.errors import LimitError

_PR_SET_PDEATHSIG = 1
_FIT, _UNFIT = b"+", b"-"
_RETRY_SECONDS = 0.005
_SIGNALS = signal.valid_signals()

NEEDED_PACKAGES = sys.stdlib_module_names | {
    *("uhaverify", "click", "ml_dtypes", "networkx", "numpy", "oxidd", "pygraphviz"),
    *("pysat", "pysmt", "safetensors", "tomli_w", "z3", "matplotlib", "mpl_toolkits", "PIL"),
    *("contourpy", "cycler", "dateutil", "defusedxml", "fontTools", "kiwisolver", "packaging"),
    *("pyparsing", "six", "threadpoolctl", "typing_extensions"),
}
"""The packages that a child may import. A fork waits for other threads' imports of these alone,
since the import of any other may itself be waiting for our answer."""

NO_FORK = threading.RLock()
"""While a thread holds this, no other starts a child."""

os.register_at_fork(after_in_child=NO_FORK._at_fork_reinit)  # type: ignore[attr-defined]


class ImportUnderWay(Exception):
    """The fork came while another thread was importing, so the child exited. Try again."""


class Child:
    """Runs `serve`, which writes to a pipe that is read at `reader`.

    Raises `ImportUnderWay`, or `LimitError` if the system gives no process.
    """

    def __init__(self, serve: Callable[[BinaryIO], NoReturn]) -> None:
        self._reaped = threading.Event()
        self._caller = threading.get_ident()
        try:
            if threading.current_thread() is threading.main_thread():
                self._fork(serve)
            else:
                self._fork_from_lasting_thread(serve)
        except (OSError, RuntimeError) as error:
            raise LimitError(f"a worker process could not be started: {error}") from None

    def is_ours(self) -> bool:
        """Whether `pid` is still this child's. It is not once the host program has reaped it."""
        try:
            os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        return True

    def kill(self, how: int) -> None:
        if self.is_ours():
            with suppress(ProcessLookupError):
                os.kill(self.pid, how)

    def reap(self) -> int | None:
        """Waits for its exit code, which is None if the host reaped it or ignores SIGCHLD."""
        try:
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        except ChildProcessError:
            return None
        finally:
            self._reaped.set()
            os.close(self.reader)

    def _fork_from_lasting_thread(self, serve: Callable[[BinaryIO], NoReturn]) -> None:
        """Forks from a thread that outlives the child, which Linux kills when that thread ends."""
        failures: SimpleQueue[BaseException | None] = SimpleQueue()

        def keep() -> None:
            try:
                self._fork(serve)
            except BaseException as error:
                failures.put(error)
            else:
                failures.put(None)
                self._reaped.wait()

        threading.Thread(target=keep, name="uhaverify", daemon=True).start()
        if failure := failures.get():
            raise failure

    def _fork(self, serve: Callable[[BinaryIO], NoReturn]) -> None:
        threaded = len(sys._current_frames()) > 1
        _ignore_fork_warning()
        with NO_FORK:  # Another thread's child would keep the writing end open.
            self.reader, writer = map(_above_standard_streams, os.pipe())
            try:
                self.pid = os.fork()
                if not self.pid:
                    self._be_child(serve, writer, threaded)
            except OSError:
                os.close(self.reader)
                raise
            finally:
                os.close(writer)
        if threaded and os.read(self.reader, 1) == _UNFIT:
            self.reap()
            raise ImportUnderWay

    def _be_child(self, serve: Callable[[BinaryIO], NoReturn], writer: int, threaded: bool) -> None:
        try:
            gc.freeze()  # Collecting the parent's garbage would run its finalisers here.
            os.close(self.reader)
            # Only here, where no other thread runs, can an import not begin just after the look.
            unfit = threaded and _imports_under_way(self._caller)
            if threaded:
                os.write(writer, _UNFIT if unfit else _FIT)
            if not unfit:
                _leave_host()
                serve(os.fdopen(writer, "wb"))
        finally:
            os._exit(1)


def await_imports(deadline: float) -> None:
    """Waits until other threads import nothing that a child may need."""
    while names := _imports_under_way(threading.get_ident()):
        if time.monotonic() >= deadline:
            raise LimitError(f"time ran out while another thread was importing {names[0]}")
        time.sleep(_RETRY_SECONDS)


def end_with_parent(parent: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def _ignore_fork_warning() -> None:
    """Python warns against forking beside threads, which is the case that this module handles.

    pytest and others put their own filters in front, so ours may have to be set again. But only
    then, since each change makes Python repeat the warnings that it has already shown.
    """
    if not any(getattr(row[3], "pattern", None) == __name__ for row in warnings.filters[:1]):
        warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning, __name__)


def _imports_under_way(caller: int) -> list[str]:
    # Python has no public view of this. A module has an entry here for as long as it is locked.
    locks = _bootstrap._module_locks.copy()  # type: ignore[attr-defined]
    return [
        name
        for name, reference in locks.items()
        if name.partition(".")[0] in NEEDED_PACKAGES
        and (lock := reference()) is not None
        and lock.owner != caller
    ]


def _above_standard_streams(descriptor: int) -> int:
    """The descriptor, moved above 2 so that a write to a closed stderr cannot land in it."""
    if descriptor > 2:
        return descriptor
    try:
        return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3)
    finally:
        os.close(descriptor)


def _leave_host() -> None:
    """Resets, in a new child, the import locks and signal handlers that it inherited."""
    _bootstrap._module_locks.clear()  # type: ignore[attr-defined]
    signal.set_wakeup_fd(-1)  # Else asyncio would take our signals for the host's.
    for number in _SIGNALS:
        if number in (signal.SIGTERM, signal.SIGALRM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        elif callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGINT})  # Ctrl-C is the parent's to handle.
