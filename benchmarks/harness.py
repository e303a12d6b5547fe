"""The options and the output that the benchmark scripts share."""

import json
import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from runs import FAILED, NOT_TRANSLATED, Run


def common_options(description: str | None, cap: float) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    option = parser.add_argument
    option("--only", type=re.compile, default="", metavar="PATTERN", help="a regex for case names")
    option("--cap", type=float, default=cap, metavar="S", help=f"for each command; default {cap:g}")
    option("--keep", type=Path, metavar="DIR", help="leave the input files here")
    option("--json", type=Path, metavar="FILE", help="write the raw results")
    return parser


@contextmanager
def input_folder(keep: Path | None) -> Iterator[Path]:
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        yield keep
    else:
        with TemporaryDirectory() as scratch:
            yield Path(scratch)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def warn_of_failure(name: str, run: Run) -> None:
    if run.outcome in (FAILED, NOT_TRANSLATED):
        print(f"{name}: {run.outcome}: {run.detail}", file=sys.stderr)


def write_results(path: Path | None, cap: float, runs: Mapping[str, Mapping[str, Run]]) -> None:
    """`runs` has a run for each case and tool."""
    if path:
        cases = {name: {t: run._asdict() for t, run in row.items()} for name, row in runs.items()}
        path.write_text(json.dumps({"cap": cap, "cases": cases}, indent=1) + "\n")
