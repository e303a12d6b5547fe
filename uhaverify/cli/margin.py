"""The `margin` command."""

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import OK
from uhaverify.decide.results import Margins


@click.command(epilog="Example: uhaverify margin model.json")
@click.argument("model")
@options.common
def margin(model: str, timeout: float, as_json: bool) -> int:
    """How narrowly are the picks and answers of the transformer MODEL decided?"""
    from uhaverify.questions.margin import margin

    reports.emit(as_json, *report(margin(model, timeout=timeout)))
    return OK


def report(result: Margins) -> reports.Report:
    return reports.plain(result), [
        f"how close the model comes to another choice or answer, in arithmetic {result.arithmetic}",
        *reports.aligned(reports.margin_rows(result)),
    ]
