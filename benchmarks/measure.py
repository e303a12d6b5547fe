"""The time and peak memory of one whole command, under a cap. Needs Linux."""

import os
import re
import resource
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MEMORY_LIMIT = 6 << 30
"""Bytes of address space for each process."""

DEEP_STACK = 1 << 30
SAMPLE_SECONDS = 0.02


class Measurement(NamedTuple):
    """`exit_code` is None when the cap ended the command."""

    seconds: float
    megabytes: float
    exit_code: int | None
    output: str


def measure(
    command: Sequence[str], folder: Path, cap: float, deep_stack: bool = False
) -> Measurement:
    """`deep_stack` is for programs that recurse on the nesting of their input."""

    def confine() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if deep_stack:
            with suppress(ValueError):  # The hard limit may be lower.
                resource.setrlimit(resource.RLIMIT_STACK, (DEEP_STACK, DEEP_STACK))

    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
            preexec_fn=confine,
        )
        start = time.perf_counter()  # After the exec: forking this large process is not its cost.
        try:
            finished, kilobytes = _watch(process.pid, start + cap)
            seconds = time.perf_counter() - start
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # Not yet reaped, so the id is still ours.
            exit_code = process.wait()
        output.seek(0)
        text = output.read().decode(errors="replace")
    return Measurement(seconds, kilobytes / 1024, exit_code if finished else None, text)


def _watch(leader: int, deadline: float) -> tuple[bool, int]:
    """Whether the process ended by the deadline, and the most memory seen in its group."""
    peak = 0
    with os.fdopen(os.pidfd_open(leader)) as ending:
        while (left := deadline - time.perf_counter()) > 0:
            peak = max(peak, _resident_kilobytes(leader))
            if select.select([ending], [], [], min(left, SAMPLE_SECONDS))[0]:
                return True, peak
    return False, peak


def _resident_kilobytes(group: int) -> int:
    """The group's sum now, or one member's own peak if higher. Shared pages count for each."""
    total = highest = 0
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):  # It may end at any moment.
            if os.getpgid(int(pid)) == group:
                status = Path(f"/proc/{pid}/status").read_text()
                sizes = dict(re.findall(r"Vm(RSS|HWM):\s*(\d+)", status))
                total += int(sizes.get("RSS", 0))
                highest = max(highest, int(sizes.get("HWM", 0)))
    return max(total, highest)
