"""The `translate` command."""

from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import FAILED, OK
from uhaverify.cli.progress import status_line

if TYPE_CHECKING:
    from uhaverify.inputs.reading import ReadingOptions
    from uhaverify.questions.translate import Translation

    class _TranslateOptions(ReadingOptions):
        leftmost: bool
        dual: bool
        attention: str | None
        to_readout: str | None
        max_len: int | None
        emit_smt: str | None
        vector: str | None
        rename: str | None
        timeout: float


@click.command(epilog="Example: uhaverify translate ltl:'P(b & P a)' --to uhat -o ab.json")
@click.argument("model")
@click.option(
    "--to",
    required=True,
    metavar="KIND",
    help="ltl, brasp, uhat, dfa, pofa, rpofa, cascade, regex or fo.",
)
@click.option("--leftmost", is_flag=True, help="Use only P, or leftmost heads under j<i.")
@click.option("--dual", is_flag=True, help="Use only F, or rightmost heads under i<j.")
@click.option("--attention", type=click.Choice(["soft", "average"]), help="For --to uhat.")
@click.option("--to-readout", type=options.READOUTS, help="[default: the source's, or end]")
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@options.max_len
@options.emit_smt
@options.vector
@options.rename
@options.reading
@options.common
def translate(
    model: str, to: str, output: str | None, as_json: bool, **given: Unpack[_TranslateOptions]
) -> int:
    """Write the language of MODEL as another kind of model, checked first."""
    from uhaverify.formats.load import ending_syntax
    from uhaverify.inputs.choices import one_of
    from uhaverify.inputs.outputs import check_ending, check_outputs
    from uhaverify.questions.translate import TranslationTarget, translate

    if output is not None:
        check_outputs([output, given["emit_smt"]], [])
        check_ending(output, one_of(TranslationTarget, to).kind)
    with status_line() as progress:
        result = translate(
            model, to, syntax=ending_syntax(output or ""), progress=progress, **given
        )
    reports.emit_model(as_json, *report(result, output), result.text, output)
    return OK if result.exists else FAILED


def report(result: Translation, output: str | None = None) -> reports.Report:
    """The report on a translation, which was written to the file `output` if that is given."""
    data = reports.plain(result, "model", "check", "conditions", *(["text"] if output else []))
    data["output"] = output
    headline = f"no translation: {result.reason}"
    if check := result.check:
        data |= {"verdict": check.verdict, "bound": check.bound}
        extent = reports.lengths(check.bound)
        headline = f"{check.verdict}: the translation agrees with its source {extent}"
    rows = [
        ("wrote", output if check else None),
        *(
            reports.certificate_rows(result.certificate, result.mirrored)
            if result.certificate
            else []
        ),
        *(("word", reports.word_text(word)) for word in result.words),
        ("readout", result.readout),
        *reports.scope_rows(result),
    ]
    return data, [headline, *reports.aligned(rows)]
