"""The `equiv`, `subset` and `empty` commands, and the part that `separate` shares with them."""

from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import EXIT_CODES
from uhaverify.cli.progress import status_line

if TYPE_CHECKING:
    from uhaverify.questions.compare import Options


@click.command(epilog="Example: uhaverify equiv ltl:'P a' ltl:'P(a & !P a)'")
@click.argument("a")
@click.argument("b")
@click.option("--every-position", is_flag=True, help="Compare two formulas or programs everywhere.")
@options.comparing
def equiv(a: str, b: str, as_json: bool, **given: "Unpack[Options]") -> int:
    """Do A and B accept the same words?"""
    return compare("equiv", (a, b), as_json, **given)


@click.command(epilog="Example: uhaverify subset ltl:'Y a' ltl:'P a'")
@click.argument("a")
@click.argument("b")
@options.comparing
def subset(a: str, b: str, as_json: bool, **given: "Unpack[Options]") -> int:
    """Does B accept every word that A accepts?"""
    return compare("subset", (a, b), as_json, **given)


@click.command(epilog="Example: uhaverify empty ltl:'Y a & H b'")
@click.argument("a")
@options.comparing
def empty(a: str, as_json: bool, **given: "Unpack[Options]") -> int:
    """Does A accept nothing?"""
    return compare("empty", (a,), as_json, **given)


def compare(
    kind: str,
    models: tuple[str, ...],
    as_json: bool,
    beyond: bool = False,
    **given: "Unpack[Options]",
) -> int:
    """Asks the question, prints its report and returns the exit code."""
    from uhaverify.inputs.question import Kind
    from uhaverify.questions.compare import ask

    with status_line() as progress:
        given["progress"] = progress
        result = ask(Kind(kind), models, beyond=beyond, **given)
    reports.emit(as_json, *reports.comparison(kind, result))
    return EXIT_CODES[result.verdict]
