"""The same jobs as in `batches`, on a Dask cluster, which reruns what a lost worker held."""

import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from uhaverify.errors import InputError, InternalError, LimitError, Place
from uhaverify.runtime.batches import Outcome, outcomes, shares
from uhaverify.runtime.forking import end_with_parent
from uhaverify.runtime.processes import Job, check_timeout

_CONNECT_SECONDS = 10
_POLL_SECONDS = 1
_WITHOUT_WORKERS_SECONDS = 60.0


def outcomes_anywhere[T](
    jobs: Sequence[Job[T]], timeout: float, at_once: int | None, scheduler: str | None
) -> Iterator[Outcome[T]]:
    """`outcomes`, here or on a `scheduler`, where jobs must pickle and carry their files."""
    if scheduler is None:
        yield from outcomes(jobs, timeout, at_once)
        return
    check_timeout(timeout)
    with _client(scheduler) as client:
        threads = sum(client.nthreads().values())
        waiting = shares(len(jobs), at_once or max(1, threads))
        running: deque[tuple[Any, int]] = deque()
        while waiting or running:
            while waiting and len(running) < (at_once or len(jobs)):
                share = [jobs[number] for number in waiting.popleft()]
                future = client.submit(_run, pickle.dumps((share, timeout)), pure=False, retries=2)
                running.append((future, len(share)))
            yield from _awaited(client, *running.popleft())


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask; install uhaverify with the extra dask") from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler: {error}", Place(address)) from None


def _run(work: bytes) -> bytes:
    """Runs pickled jobs in a new interpreter, since a Dask worker's threads make a fork unsafe."""
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid())]
    done = subprocess.run(command, input=work, capture_output=True, check=False)
    if done.returncode < 0:
        raise ChildProcessError(f"its process was ended by signal {-done.returncode}")
    if done.returncode:
        raise InternalError(f"on a Dask worker:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


def _awaited(client: Any, future: Any, count: int) -> list[Outcome[Any]]:
    from distributed import CancelledError, KilledWorker

    staffed = time.monotonic()
    while True:
        try:
            results: list[Outcome[Any]] = pickle.loads(future.result(_POLL_SECONDS))
            return results
        except TimeoutError:
            if client.status == "running" and client.nthreads():
                staffed = time.monotonic()
            if time.monotonic() - staffed > _WITHOUT_WORKERS_SECONDS:
                raise LimitError("the cluster has no worker") from None
        except KilledWorker, ChildProcessError:
            return [Outcome(None, LimitError("each worker that took it was lost"))] * count
        except CancelledError:
            raise LimitError("the connection to the scheduler was lost") from None


if __name__ == "__main__":
    end_with_parent(int(sys.argv[1]))
    given, seconds = pickle.load(sys.stdin.buffer)
    pickle.dump(list(outcomes(given, seconds, 1)), sys.stdout.buffer)
