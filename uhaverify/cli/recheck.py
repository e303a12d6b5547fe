"""The `recheck` command."""

from typing import TYPE_CHECKING

import click

from uhaverify.cli import options, reports
from uhaverify.cli.compare import HOLDS_AND_FAILS
from uhaverify.cli.exits import FAILED, OK

if TYPE_CHECKING:
    from uhaverify.questions.recheck import Recheck

AFRESH = "proof", "made afresh and checked, as the stored one is for another circuit"


@click.command(epilog="Example: uhaverify recheck proof.json")
@click.argument("certificates", nargs=-1, required=True)
@options.common
def recheck(certificates: tuple[str, ...], timeout: float, as_json: bool) -> int:
    """Does the evidence in these CERTIFICATES bear out their verdicts?"""
    from uhaverify.questions.recheck import recheck

    code = OK
    for path in certificates:
        result = recheck(path, timeout=timeout)
        reports.emit(as_json, *report(result))
        code = code if result else FAILED
    return code


def report(result: Recheck) -> reports.Report:
    stated = f"{result.question} {' '.join(result.models)} is {result.verdict}"
    if result.bound is not None:
        stated += f" {reports.lengths(result.bound)}"
    rows = [*reports.where_rows(result.conditions), reports.alphabet_row(result.alphabet, False)]
    if result:
        holds, fails = HOLDS_AND_FAILS[result.question]
        shown = fails if result.verdict == "refuted" else f"{holds} {reports.lengths(result.bound)}"
        rows.insert(0, ("meaning", f"the evidence was checked again, and shows that {shown}"))
    if result.afresh:
        rows.append(AFRESH)
    lines = [f"ok      {result.certificate}: {stated}", *reports.aligned(rows)]
    if not result:
        lines = [f"FAILED  {result.certificate}: {result.problem}"]
    data = reports.plain(result, "verdict") | {"holds": bool(result), "stated": result.verdict}
    return data | ({"verdict": result.verdict} if result else {}), lines
