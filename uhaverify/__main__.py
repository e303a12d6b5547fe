"""The program's entry, and the settings that only a whole process may change."""

import gc
import io
import os
import signal
import sys
import time
from math import inf
from pathlib import Path

_ALLOCATIONS_PER_COLLECTION = 200_000
"""Terms and circuits are many objects and no cycles, so looking for cycles is mostly waste."""

_SECONDS_TO_END = 1.0


class _Interrupts:
    """Raises `KeyboardInterrupt` on Ctrl-C, but not while we are still ending after the last."""

    last = -inf

    def __call__(self, *_: object) -> None:
        if (now := time.monotonic()) > self.last + _SECONDS_TO_END:
            self.last = now
            raise KeyboardInterrupt


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell closed it, as with 2>&-.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A reader that has gone ends us as it ends other filters, and is not taken for a refutation.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # No matrix product here goes to BLAS, whose threads would cost start-up time and address space.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _Interrupts())
        from uhaverify.cli.main import exit_code
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    code = exit_code(sys.argv[1:])
    if code == 128 + signal.SIGINT:  # The interpreter drops the handler as it ends.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    gc.freeze()  # Else the interpreter walks every object as it ends.
    sys.exit(code)


if __name__ == "__main__":
    main()
