"""Time each command and its Python call on a small input, a large one and one ten times larger.

A cell has the seconds of the whole command, the seconds of the call alone (a process's first, so it
loads the libraries that it needs), and the command's megabytes. Exits with 1 if a command fails.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random

import harness
from measure import measure
from runs import OURS, measure_ours
from uhaverify.cli.exits import FAILED, OK, UNKNOWN
from workloads import WORKLOADS, Call

TIMED = "import time, uhaverify as u; t = time.perf_counter(); {}; print(time.perf_counter() - t)"


def cell(call: Call, folder: Path, cap: float) -> str:
    whole = measure_ours(call.arguments, folder, cap)
    if whole.exit_code in (None, UNKNOWN):
        return "unknown"
    alone = measure([sys.executable, "-c", TIMED.format(call.python)], folder, cap)
    if whole.exit_code not in (OK, FAILED) or alone.exit_code not in (OK, None):
        sys.exit(
            f"{OURS} {call.arguments[0]} failed:\n{whole.output[-500:]}\n{alone.output[-500:]}"
        )
    seconds = "unknown" if alone.exit_code is None else f"{float(alone.output):.2f}"
    return f"{whole.seconds:.2f}, {seconds} s; {whole.megabytes:.0f} MB"


def main(arguments: Sequence[str] | None = None) -> None:
    options = harness.common_options(__doc__, cap=60).parse_args(arguments)
    harness.print_header("workload", "sizes", "small", "large", "ten times that")
    with harness.input_folder(options.keep) as root:
        for number, (name, sizes, make) in enumerate(WORKLOADS):
            if options.only.search(name):
                cells = []
                for size in sizes:
                    (folder := root / f"{number}-{size}").mkdir(exist_ok=True)
                    cells.append(cell(make(folder, size, Random(name)), folder, options.cap))
                harness.print_row(name, "; ".join(f"{size:,}" for size in sizes), *cells)


if __name__ == "__main__":
    main()
