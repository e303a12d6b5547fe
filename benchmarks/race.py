"""Race uhaverify against MONA, Spot and ABC on pairs of LTL formulas and on process models.

Each time is that of a whole command. The peers use one core each, so to keep the race short they
first run two at a time. A peer that timed out is not run on the larger sizes of the same family and
variant: the table says "timeout (not run)", which counts as a miss. Then, with the machine to one
command at a time, we run, and the fastest peer of each case runs again and keeps its better time.
A command that answered within a quarter of a second runs twice more, and its median counts.

Exits with 1 if a verdict is not the expected one, or if two tools disagree.
"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import harness
from cactus import plot_cactus
from cases import raced_cases
from families import FAMILIES
from held_out import HELD_OUT
from process_models import process_models
from runs import OURS
from schedule import Cases, race
from scores import Row, against_peers, par2
from tools import PEERS, TOOLS, our_arguments


def parse_options(arguments: Sequence[str] | None) -> Namespace:
    parser = harness.common_options(__doc__, cap=10)
    option = parser.add_argument
    option("--tools", nargs="*", choices=TOOLS, default=TOOLS, help="none: only write --keep")
    option("--held-out", action="store_true", help="add the families that were not tuned on")
    option("--declare", type=Path, metavar="DIR", help="add its .ltlf files, named declare/…")
    option("--named-only", action="store_true", help="allow only activities that a model names")
    option("--plot", type=Path, metavar="FILE", help="draw a cactus plot")
    options = parser.parse_args(arguments)
    if options.declare and not any(options.declare.glob("*.ltlf")):
        parser.error(f"there is no .ltlf file in {options.declare}")
    return options


def chosen_groups(options: Namespace) -> dict[str, Cases]:
    models = process_models(options.declare, options.named_only) if options.declare else ()
    groups: dict[str, Cases] = {
        "Families tuned on": list(raced_cases(FAMILIES)),
        "Families held out": list(raced_cases(HELD_OUT)) if options.held_out else [],
        "Process models": list(models),
    }
    return {
        title: matching
        for title, cases in groups.items()
        if (matching := [case for case in cases if options.only.search(case.name)])
    }


def cell(row: Row, tool: str) -> str:
    run = row.runs[tool]
    if tool in row.wrong:
        return f"**wrong: {run.outcome}**"
    return f"{run.seconds:.3f}" if run.solved else run.outcome


def print_table(rows: Iterator[Row], tools: Sequence[str]) -> list[Row]:
    """Prints each row as it comes."""
    harness.print_header("case", "verdict", *(f"{tool} (s)" for tool in tools))
    printed = []
    for row in rows:
        printed.append(row)
        harness.print_row(row.case, row.verdict, *(cell(row, tool) for tool in tools))
        for tool, run in row.runs.items():
            harness.warn_of_failure(f"{tool} on {row.case}", run)
    return printed


def print_summary(rows: Sequence[Row], cap: float) -> None:
    columns = {tool: [row.runs[tool] for row in rows] for tool in rows[0].runs}
    totals: dict[str, list[float]] = {
        f"solved, of {len(rows)}": [sum(run.solved for run in runs) for runs in columns.values()],
        "PAR-2 (s)": [round(par2(rows, tool, cap), 1) for tool in columns],
        "peak memory (MB)": [round(max(r.megabytes for r in runs)) for runs in columns.values()],
    }
    harness.print_header("", *columns)
    for title, values in totals.items():
        harness.print_row(title, *map(str, values))
    print()
    for line in against_peers(rows, cap):
        print(f"- {line}")
    if OURS in columns:
        largest = max(rows, key=lambda row: row.runs[OURS].megabytes)
        print(f"- Our peak memory: {largest.runs[OURS].megabytes:.0f} MB, on {largest.case}")
    wrong = [f"{tool} on {row.case}" for row in rows for tool in row.wrong]
    print(f"- Wrong verdicts: {', '.join(wrong) or 'none'}")


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse_options(arguments)
    if not (groups := chosen_groups(options)):
        sys.exit(f"no case matches {options.only.pattern!r}")
    missing = [tool for tool in options.tools if tool in PEERS and not PEERS[tool].installed]
    for tool in missing:
        print(f"Not raced: {tool}, as `{PEERS[tool].command[0]}` is not on PATH.\n")
    tools = [tool for tool in options.tools if tool not in missing]
    with harness.input_folder(options.keep) as folder:
        for case in chain(*groups.values()) if options.keep else ():
            our_arguments(case, folder)
        if not tools:
            return int(bool(missing))
        raced = (race(group, tools, folder, options.cap) for group in groups.values())
        rows = print_table(chain.from_iterable(raced), tools)
    print(f"\nThe cap is {options.cap:g} s, and a miss counts twice that.")
    by_name = {row.case: row for row in rows}
    for title, group in groups.items():
        print(f"\n## {title}\n")
        print_summary([by_name[case.name] for case in group], options.cap)
    harness.write_results(options.json, options.cap, {row.case: row.runs for row in rows})
    if options.plot:
        plot_cactus(rows, options.cap, options.plot)
    return int(any(row.wrong for row in rows))


if __name__ == "__main__":
    sys.exit(main())
