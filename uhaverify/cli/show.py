"""The `show` command."""

from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import compare, options, reports
from uhaverify.cli.exits import OK

if TYPE_CHECKING:
    from uhaverify.inputs.reading import ReadingOptions
    from uhaverify.questions.show import Picture

    class _ShowOptions(ReadingOptions):
        view: str | None
        sink: bool
        as_given: bool
        legend: bool
        fragment: bool
        vector: str | None
        language: str | None
        allow: str | None
        assuming: str | None
        min_len: int
        max_len: int | None
        timeout: float


@click.command(epilog="Example: uhaverify show examples/first-symbol.json abb -o attention.svg")
@click.argument("model")
@click.argument("word", required=False)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .svg, .png, .pdf or .tex.")
@click.option(
    "--view", metavar="VIEW", help="automaton, dependencies, attention, formula or margin."
)
@click.option("--sink", is_flag=True, help="Draw an automaton's rejecting sink too.")
@click.option("--as-given", is_flag=True, help="Draw only the model's own tie rules.")
@click.option("--legend/--no-legend", default=True, help="The small print under a picture.")
@click.option("--fragment", is_flag=True, help="Write a .tex for \\input, with no preamble.")
@click.option("--language", metavar="MODEL", help="Plot the margins against this language.")
@options.allow
@options.scope
@options.vector
@options.reading
@options.common
def show(
    model: str, word: str | None, output: str, as_json: bool, **given: Unpack[_ShowOptions]
) -> int:
    """Draw MODEL, or its attention on WORD, or write it as LaTeX.

    A transformer is drawn as it is, and then with all ties broken to one side, by default on a
    shortest word that separates the sides. A program or formula gives its dependencies, or its text
    in a .tex. Any other model gives its minimal automaton.

    With --language, it compares a trained model with that, and plots the proved margin by length.
    """
    from uhaverify.questions.show import show

    reports.emit(as_json, *report(show(model, word, output, **given)))
    return OK


def report(picture: Picture) -> reports.Report:
    headline = f"wrote {picture.output}" if picture.output else f"a picture as {picture.format}"
    data = reports.plain(picture, "data", "conditions", "result") | {"result": None}
    if picture.result is not None:
        data["result"], lines = compare.report(picture.result)
        return data, [headline, *lines]
    rows = [("view", picture.view + (f", as {picture.note}" if picture.note else ""))]
    if picture.states is not None:
        order = "with a cycle" if picture.certificate else "partially ordered"
        rows.append(("states", f"{picture.states}, {order}"))
    if picture.word is not None:
        given = "word", reports.word_excerpt(picture.word)
        found = reports.word_row(picture.word, picture.shortest)
        rows.append(given if picture.shortest is None else found)
    if picture.top is not None:
        rows.append(("top", reports.tokens_text(picture.top)))
    if picture.answers:
        own, *others = map(reports.answer, picture.answers)
        rows.append(("model", f"{own}, with {picture.panels[0]} ties" if len(others) == 1 else own))
        rows += zip((f"all {side}" for side in picture.panels[1:]), others, strict=True)
    rows += [("tie", reports.tie_text(picture.tie))] if picture.tie else []
    lines = reports.aligned([*rows, ("readout", picture.readout), *reports.scope_rows(picture)])
    return data, [headline, *lines]
