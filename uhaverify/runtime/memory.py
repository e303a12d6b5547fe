"""The cap on a worker's memory, and how to name the limit that applies."""

import ctypes
import resource
import sys
from pathlib import Path

from uhaverify.errors import LimitError

MEMORY_CAP = 4 << 30
"""Bytes of address space that the work on one question may add, in each process."""

_capped = False
"""Whether the limit on this process is our cap, and not the user's."""


def cap_memory() -> None:
    global _capped
    if (cap := _cap_if_lower()) is not None:
        resource.setrlimit(resource.RLIMIT_AS, (cap, resource.getrlimit(resource.RLIMIT_AS)[1]))
        _capped = True


def memory_limits() -> str:
    """The limits on a worker of this process, in words."""
    ours = _capped or _cap_if_lower() is not None
    limits = [f"the cap is {MEMORY_CAP / (1 << 30):.2g} GiB"] if ours else []
    users = {"d": resource.RLIMIT_DATA} | ({} if ours else {"v": resource.RLIMIT_AS})
    for flag, kind in users.items():
        if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(f"`ulimit -{flag}` is {soft >> 10} KiB")
    return ", and ".join(limits) or "no limit is set"


def out_of_memory() -> LimitError:
    return LimitError(f"memory ran out ({memory_limits()})")


def _cap_if_lower() -> int | None:
    if sys.platform != "linux":
        return None
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    soft = resource.getrlimit(resource.RLIMIT_AS)[0]
    return used + MEMORY_CAP if soft == resource.RLIM_INFINITY or soft > used + MEMORY_CAP else None


def keep_freed_memory() -> None:
    """Stops this worker handing large arrays back to the system, only to fault them in again."""
    trim_threshold, mmap_threshold = -1, -3  # From glibc's malloc.h.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(mmap_threshold, 32 << 20)
        mallopt(trim_threshold, 128 << 20)
