"""The `check` command."""

import textwrap
from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import FAILED, OK, UNKNOWN, overall
from uhaverify.cli.progress import with_bar
from uhaverify.decide.results import Verdict
from uhaverify.errors import InputError

if TYPE_CHECKING:
    from uhaverify.claims.check import CheckOptions, ClaimResult
    from uhaverify.claims.claim import Claim

_MEANINGS: dict[str, str] = {
    Verdict.BOUNDED: "; the claim holds as far as it was tried, which is no proof",
    Verdict.REFUTED: "; the claim below is false",
}


@click.command(epilog="Example: uhaverify check thm6.1 --model ltl:'a S b'")
@click.argument("claims", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Check every claim.")
@click.option("--list", "listing", is_flag=True, help="Name the claims.")
@click.option("--model", metavar="MODEL", help="Check the claim on this model.")
@click.option("--size", type=int, default=1, show_default=True, help="Up to 4; widens the sweep.")
@click.option("--seed", type=int, default=0, show_default=True, help="For the larger models.")
@options.max_len
@options.engine
@options.save_proof
@options.batch
@options.reading
@options.common
def check(
    claims: tuple[str, ...],
    everything: bool,
    listing: bool,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **given: Unpack[CheckOptions],
) -> int:
    """Do these CLAIMS of the paper hold?"""
    from uhaverify.claims.check import check_each, claim_named
    from uhaverify.claims.paper import CLAIMS

    if bool(claims) + everything + listing != 1:
        raise InputError("give either CLAIMS, --all or --list")
    chosen = [claim_named(name) for name in claims or CLAIMS]
    if listing:
        for claim in chosen:
            reports.emit(as_json, *_listing(claim, max(map(len, CLAIMS))))
        return OK
    codes = {OK}
    results = check_each([claim.name for claim in chosen], jobs=jobs, scheduler=scheduler, **given)
    for result in with_bar(results, len(chosen)):
        reports.emit(as_json, *report(result))
        codes.add(OK if result else UNKNOWN if result.verdict is Verdict.UNKNOWN else FAILED)
    return overall(codes)


def report(result: ClaimResult) -> reports.Report:
    surprise = "" if result else f", but {result.expected} was expected"
    rows = reports.wrapped("claim", result.statement) + reports.wrapped("method", result.method)
    rows += reports.under("covered", result.coverage)
    if result.coverage:
        rows.append(("words", f"each model is checked {reports.lengths(result.bound)}"))
    rows += [("reason", result.reason)] if result.reason else []
    if result.counterexample is not None:
        rows.append(("word", reports.word_text(result.counterexample)))
    rows += reports.under("model", (result.model or "").splitlines())
    rows += reports.wrapped("instead", result.correction or "") + reports.where_rows(
        result.conditions
    )
    headline = f"{result.claim}: {result.verdict}{surprise}{_MEANINGS.get(result.verdict, '')}"
    return reports.plain(result, "conditions"), [headline, *reports.aligned(rows)]


def _listing(claim: Claim, width: int) -> reports.Report:
    data = {"claim": claim.name, "statement": claim.statement, "expected": claim.expected}
    return data, textwrap.wrap(
        f"{claim.name:{width}}  {claim.statement}", 100, subsequent_indent=" " * (width + 2)
    )
