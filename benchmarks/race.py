"""Race uhaverify against MONA, Spot and ABC on pairs of LTL formulas, one command at a time.

Exits with 1 if any tool gives a verdict other than the expected one.
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import harness
from cactus import plot_cactus
from cases import Case, raced_cases
from families import FAMILIES
from held_out import HELD_OUT
from runs import Run
from scores import Row, against_peers, par2
from tools import PEERS, TOOLS, ask, write_pair


def parse_options(arguments: Sequence[str] | None) -> Namespace:
    parser = harness.common_options(__doc__, cap=10)
    option = parser.add_argument
    option("--tools", nargs="*", choices=TOOLS, default=TOOLS, help="none: only write --keep")
    option("--held-out", action="store_true", help="add the families that were not tuned on")
    option("--plot", type=Path, metavar="FILE", help="draw a cactus plot")
    return parser.parse_args(arguments)


def cell(run: Run, expected: str) -> str:
    if not run.solved:
        return run.outcome
    return f"{run.seconds:.2f}" if run.outcome == expected else f"**wrongly {run.outcome}**"


def race(cases: Sequence[Case], tools: Sequence[str], folder: Path, cap: float) -> list[Row]:
    """Prints the table as it goes."""
    rows = []
    harness.print_header("case", "verdict", *(f"{tool} (s)" for tool in tools))
    for case in cases:
        runs = {tool: ask(tool, case, folder, cap) for tool in tools}
        rows.append(Row(case.name, case.expected, runs))
        cells = (cell(run, case.expected) for run in runs.values())
        harness.print_row(case.name, case.expected, *cells)
        for tool, run in runs.items():
            harness.warn_of_failure(f"{tool} on {case.name}", run)
    columns = [[row.runs[tool] for row in rows] for tool in tools]
    totals: dict[str, list[float]] = {
        f"solved, of {len(rows)}": [sum(run.solved for run in runs) for runs in columns],
        "PAR-2 (s)": [round(par2(rows, tool, cap), 1) for tool in tools],
        "peak memory (MB)": [round(max(run.megabytes for run in runs)) for runs in columns],
    }
    for title, values in totals.items():
        harness.print_row(f"**{title}**", "", *map(str, values))
    return rows


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse_options(arguments)
    families = FAMILIES + HELD_OUT if options.held_out else FAMILIES
    cases = [case for case in raced_cases(families) if options.only.search(case.name)]
    if not cases:
        sys.exit(f"no case matches {options.only.pattern!r}")
    missing = [tool for tool in options.tools if tool in PEERS and not PEERS[tool].installed]
    for tool in missing:
        print(f"Not raced: {tool}, as `{PEERS[tool].command[0]}` is not on PATH.\n")
    tools = [tool for tool in options.tools if tool not in missing]
    with harness.input_folder(options.keep) as folder:
        for case in cases if options.keep else ():
            write_pair(case, folder)
        if not tools:
            return int(bool(missing))
        rows = race(cases, tools, folder, options.cap)
    wrong = [f"{tool} on {row.case}" for row in rows for tool in row.wrong]
    print(f"\n- Cap: {options.cap:g} s; a miss counts twice that")
    for line in (
        *against_peers(rows, options.cap),
        f"Wrong verdicts: {', '.join(wrong) or 'none'}",
    ):
        print(f"- {line}")
    harness.write_results(options.json, options.cap, {row.case: row.runs for row in rows})
    if options.plot:
        plot_cactus(rows, options.cap, options.plot)
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
