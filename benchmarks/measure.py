"""The time and peak memory of one whole command, under a cap. Needs Linux."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

MEMORY_LIMIT_KILOBYTES = 6 << 20
"""The address space of each process."""

DEEP_STACK_KILOBYTES = 1 << 20
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.015, 0.06
"""Between samples of memory."""

SHARING_BUDGET = 0.01
"""The part of one core that goes to finding out again which pages are shared."""


class Measurement(NamedTuple):
    """`exit_code` is None when the cap ended the command."""

    seconds: float
    megabytes: float
    exit_code: int | None
    output: str


def measure(
    command: Sequence[str], folder: Path, cap: float, deep_stack: bool = False
) -> Measurement:
    """`deep_stack` is for programs that recurse on the nesting of their input.

    A shell sets the limits, says that it is ready, and becomes the command when its input closes.
    So the time runs from the exec to the exit, and has none of the cost of forking this process.
    """
    limits = f"ulimit -c 0; ulimit -v {MEMORY_LIMIT_KILOBYTES}"
    if deep_stack:
        limits += f"; ulimit -s {DEEP_STACK_KILOBYTES}"
    shell = ["sh", "-c", f'{limits}; echo; read go; exec "$@" >&2', "sh", *command]
    pipe, ended = subprocess.PIPE, Event()
    with (
        tempfile.TemporaryFile() as output,
        ThreadPoolExecutor(2) as watchers,
        subprocess.Popen(
            shell, cwd=folder, stdin=pipe, stdout=pipe, stderr=output, process_group=0
        ) as process,
    ):
        assert process.stdin and process.stdout
        try:
            process.stdout.readline()
            kilobytes = watchers.submit(_peak_kilobytes, process.pid, ended)
            ending = watchers.submit(os.waitid, os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            start = time.perf_counter()
            process.stdin.close()
            finished = wait([ending], cap).done
            seconds = time.perf_counter() - start
        finally:
            ended.set()
            os.killpg(process.pid, signal.SIGKILL)  # Not yet reaped, so the id is still ours.
        exit_code = process.wait()
        output.seek(0)
        text = output.read().decode(errors="replace")
    return Measurement(seconds, kilobytes.result() / 1024, exit_code if finished else None, text)


def _peak_kilobytes(group: int, ended: Event) -> int:
    """The highest sum of Pss seen in the group, which counts a shared page once.

    Reading Pss walks a process's page tables, and reading Rss is free. So Pss is read only when a
    process starts or ends, or the budget allows. In between, it is taken to move as Rss does.
    """
    peak, due, pause = 0, 0.0, FIRST_PAUSE_SECONDS
    overcount: dict[int, int] = {}
    while not ended.wait(pause):
        pause = min(1.2 * pause, LONGEST_PAUSE_SECONDS)
        members, before = _members(group), time.thread_time()
        stale = overcount.keys() != members or time.perf_counter() > due
        shares = {pid: _sizes(pid, "smaps_rollup")["Pss"] for pid in members if stale}
        statuses = {pid: _sizes(pid, "status") for pid in members}
        if stale:
            # Not the rollup's own Rss: VmRSS lags behind that while memory is being unmapped.
            overcount = {pid: statuses[pid]["VmRSS"] - share for pid, share in shares.items()}
            due = time.perf_counter() + (time.thread_time() - before) / SHARING_BUDGET
        total = sum(max(0, sizes["VmRSS"] - overcount[pid]) for pid, sizes in statuses.items())
        # The kernel keeps each process's own peak, which may fall between two samples.
        peak = max([peak, total, *(sizes["VmHWM"] for sizes in statuses.values())])
    return peak


def _members(group: int) -> set[int]:
    members = set()
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        with suppress(OSError):  # It may end at any moment.
            if os.getpgid(pid) == group:
                members.add(pid)
    return members


def _sizes(pid: int, file: str) -> Counter[str]:
    """The kilobytes in one of a process's files under /proc: all 0 if it has ended."""
    try:
        text = Path(f"/proc/{pid}/{file}").read_text()
    except OSError:
        return Counter()
    return Counter({name: int(size) for name, size in re.findall(r"(?m)^(\w+):\s*(\d+) kB", text)})
