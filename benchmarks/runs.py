"""One timed answer, and how to get one from our own command line."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cases import BOUNDED, PROVED, REFUTED
from measure import Measurement, measure
from uhaverify.formats.load import dumps, syntax_of
from uhaverify.models.base import Model

OURS = "uhaverify"
TIMEOUT, UNKNOWN, FAILED, NOT_TRANSLATED = "timeout", "unknown", "failed", "not translated"
SKIPPED = "timeout (not run)"
INCONSISTENT = "inconsistent"
"""Runs of the same command gave both verdicts."""


class Run(NamedTuple):
    """`outcome` is a verdict, or why there is none."""

    outcome: str
    seconds: float = 0.0
    megabytes: float = 0.0
    detail: str = ""

    @property
    def solved(self) -> bool:
        return self.outcome in (PROVED, BOUNDED, REFUTED)

    def contradicts(self, expected: str | None) -> bool:
        return self.solved and expected not in (None, self.outcome)


def as_run(measured: Measurement, verdict: str | None) -> Run:
    """`verdict` is what the output says, if anything."""
    outcome = TIMEOUT if measured.exit_code is None else verdict or FAILED
    detail = f"exit {measured.exit_code} {measured.output[-500:]}".strip()
    explained = outcome in (FAILED, UNKNOWN)
    return Run(outcome, measured.seconds, measured.megabytes, detail if explained else "")


def write_model(folder: Path, stem: str, model: Model) -> str:
    """Returns the name of the file."""
    path = folder / f"{stem}.{syntax_of(model)}"
    path.write_text(dumps(model), encoding="utf-8")
    return path.name


def measure_ours(arguments: Sequence[str], folder: Path, cap: float) -> Measurement:
    command = [sys.executable, "-m", OURS, *arguments, "--json", "--timeout", f"{cap:g}"]
    return measure(command, folder, cap)


def ask_ours(arguments: Sequence[str], folder: Path, cap: float) -> Run:
    measured = measure_ours(arguments, folder, cap)
    answers = [line for line in measured.output.splitlines() if line.startswith("{")]
    answered = answers and measured.exit_code is not None
    return as_run(measured, json.loads(answers[-1]).get("verdict") if answered else None)
