"""The `classify` command: one language in words, or many in a table."""

import csv
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.classes import ANSWERS, DEPTHS, depth_range, in_words
from uhaverify.cli.exits import BAD_INPUT, OK, UNKNOWN
from uhaverify.cli.progress import with_bar
from uhaverify.errors import InputError, shortened

if TYPE_CHECKING:
    from uhaverify.questions.classify import Classification, ClassifyOptions

_COLUMNS = (
    "states",
    "monoid",
    "star_free",
    "leftmost",
    "leftmost_last",
    "dual",
    "stutter_invariant",
)


@click.command(epilog="Example: uhaverify classify re:'(ab)*' --alphabet a,b --depth")
@click.argument("models", nargs=-1, required=True)
@click.option("--depth", is_flag=True, help="Also find the fewest layers of each side.")
@click.option("--layers", default=2, show_default=True, help="Hard layers to confuse.")
@click.option(
    "--monoid-cap",
    type=click.IntRange(min=1),
    default=50_000,
    show_default=True,
    help="Stop counting the ways that words act on the states here.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print the table as CSV.")
@options.batch
@options.reading
@options.common
def classify(
    models: tuple[str, ...], as_json: bool, as_csv: bool, **given: Unpack[ClassifyOptions]
) -> int:
    """Which architectures can recognise the languages of these MODELS, or of lang:all?"""
    from uhaverify.formats.automata.builtin import expanded
    from uhaverify.questions.classify import classify_each

    models = tuple(expanded(models))
    if as_json and as_csv:
        raise InputError("give either --csv or --json")
    header = ["model", *_COLUMNS]
    header += [f"{name}_depth" for name in DEPTHS if given["depth"]]
    widths = [max(map(len, ["model", *map(shortened, models)])), *map(len, [*header[1:], "c_rasp"])]
    rows = classify_each(models, **given)
    if as_csv:
        click.echo(_csv_line([*header, "error", "automaton_proved", "c_rasp"]))
    elif len(models) > 1 and not as_json:
        click.echo(_table_line([*header, "c_rasp"], widths))
    codes, conditions = set(), set[str]()
    for row in with_bar(rows, len(models)):
        if as_json:
            reports.emit(True, *report(row))
        elif as_csv:
            truth = {True: "true", False: "false", None: ""}
            cells = [row.model, *_cells(row, given["depth"], truth, ""), row.error or ""]
            click.echo(_csv_line([*cells, truth[row.automaton_proved], truth[row.c_rasp]]))
        elif len(models) > 1:
            click.echo(_table_row(row, given["depth"], widths))
        elif row.bad_input:
            click.echo(f"error: {row.error}", err=True)
        else:
            reports.emit(False, *report(row))
        codes.add(BAD_INPUT if row.bad_input else UNKNOWN if row.error else OK)
        conditions.update(row.conditions)
    if len(models) > 1 and not (as_json or as_csv):
        for condition in sorted(conditions):
            click.echo(condition)
        click.echo("c_rasp predicts what training finds; the other columns are theorems", err=True)
    return BAD_INPUT if BAD_INPUT in codes else max(codes)


def report(row: Classification) -> reports.Report:
    left_out = "bad_input", "conditions", *([] if row.error else ["error"])
    return reports.plain(row, *left_out), in_words(row)


def _table_row(row: Classification, depth: bool, widths: Sequence[int]) -> str:
    cells = [shortened(row.model), *_cells(row, depth, ANSWERS, "?"), ANSWERS[row.c_rasp]]
    note = f"  {'error' if row.bad_input else 'unknown'}: {row.error}" if row.error else ""
    if row.states is not None and not row.automaton_proved:
        note += "  " + " ".join(reports.UNPROVED_AUTOMATON)
    if row.alphabet_inferred:  # Its last symbol adds to the states, and can to the depth.
        note += "  over " + reports.alphabet_row(row.alphabet, True)[1]
    return _table_line(cells[:1] if row.states is None else cells, widths) + note


def _cells(row: Classification, depth: bool, truth: dict[Any, str], unknown: str) -> list[str]:
    values = [getattr(row, name) for name in _COLUMNS]
    cells = [unknown if x is None else truth[x] if isinstance(x, bool) else str(x) for x in values]
    return cells + [depth_range(row.depth[x]) if row.depth else unknown for x in DEPTHS if depth]


def _table_line(cells: Sequence[str], widths: Sequence[int]) -> str:
    return "  ".join(
        [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:], strict=False)]
    )


def _csv_line(cells: Sequence[str]) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    line = io.StringIO()
    csv.writer(line).writerow("'" * cell.startswith(tuple("=+-@\t\r")) + cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")
