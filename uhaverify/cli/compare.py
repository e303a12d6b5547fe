"""The `equiv`, `subset` and `empty` commands, and the part that `separate` shares with them."""

from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import EXIT_CODES
from uhaverify.cli.progress import status_line
from uhaverify.decide.results import HeadResult, Result, Separation, Verdict

if TYPE_CHECKING:
    from uhaverify.questions.compare import Options

_HOLDS_AND_FAILS = {
    "equiv": ("the models agree", "the models disagree"),
    "subset": ("B accepts what A accepts", "A accepts a word that B rejects"),
    "empty": ("the model accepts nothing", "the model accepts a word"),
    "separate": ("the tie rule does not matter", "the answer depends on the tie rule"),
    "head": ("its tie rule does not matter", "the answer depends on its tie rule"),
}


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
    reports.emit(as_json, *report(result))
    return EXIT_CODES[result.verdict]


def report(result: Result) -> reports.Report:
    holds, fails = _HOLDS_AND_FAILS[result.question]
    known = f"{holds} {reports.lengths(result.bound, result.min_len)}"
    headline = known if result else fails
    if result.verdict is Verdict.UNKNOWN:
        headline = f"{result.reason}" + ("" if result.bound is None else f"; {known}")
    rows = []
    if result.counterexample is not None:
        rows.append(reports.word_row(result.counterexample, result.shortest))
    for number, model in enumerate(result.models):
        notes = [f"readout {model.readout}"] if model.readout else []
        notes += [f"arithmetic {model.arithmetic}"] if model.arithmetic else []
        if result.answers and result.position is not None:
            notes.insert(0, f"{str(result.answers[number]).lower()} at position {result.position}")
        elif result.answers:
            notes.insert(0, reports.answer(result.answers[number]))
        if result.question in ("separate", "head"):
            rows.append((model.name, ", ".join(notes)))
        else:
            rows.append(
                ("AB"[number], f"{model.name}: {', '.join(notes)}" if notes else model.name)
            )
    if result.tie:
        rows.append(("tie", reports.tie_text(result.tie)))
    rows += reports.beyond_rows(result.beyond) if isinstance(result, Separation) else []
    rows += [row for margins in result.margins for row in reports.margin_rows(margins)]
    rows += reports.scope_rows(result)
    name = (
        f"{reports.head_text(result)} ({result.side}): " if isinstance(result, HeadResult) else ""
    )
    lines = [f"{name}{result.verdict}: {headline}", *reports.aligned(rows)]
    return reports.plain(result, "proof", "question"), lines
