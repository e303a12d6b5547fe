"""The `proofs` command."""

from typing import TYPE_CHECKING

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import FAILED, OK
from uhaverify.cli.progress import with_bar
from uhaverify.cli.recheck import AFRESH
from uhaverify.formats.files import write_text

if TYPE_CHECKING:
    from uhaverify.claims.stored import ProofResult


@click.command(epilog="Example: uhaverify proofs proofs/")
@click.argument("path", default="proofs")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@options.batch
@options.common
def proofs(
    path: str,
    junit: str | None,
    jobs: int | None,
    scheduler: str | None,
    timeout: float,
    as_json: bool,
) -> int:
    """Do the stored proofs in PATH (default: proofs) still hold?"""
    from uhaverify.claims.stored import each_proof, proof_files
    from uhaverify.formats.evidence.junit import dumps
    from uhaverify.inputs.outputs import check_outputs

    files, results = proof_files(path), []
    check_outputs([junit], [file.name for file in files])
    rerun = each_proof(files, timeout=timeout, jobs=jobs, scheduler=scheduler)
    for result in with_bar(rerun, len(files)):
        reports.emit(as_json, *report(result))
        results.append(result)
    if junit is not None:
        write_text(junit, dumps({result.proof: result.problem for result in results}))
    if not as_json:
        click.echo(f"{sum(map(bool, results))} of {len(results)} stored proofs hold")
    return OK if all(results) else FAILED


def report(result: ProofResult) -> reports.Report:
    line = f"ok      {result.proof}: {result.verdict}, as the file expects"
    if not result:
        line = f"FAILED  {result.proof}: {result.problem}"
    rows = reports.aligned([AFRESH] if result.afresh else [])
    return reports.plain(result) | {"holds": bool(result)}, [line, *rows]
