"""The `sample` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import FAILED, OK
from uhaverify.errors import InputError, counted
from uhaverify.formats.files import write_text

if TYPE_CHECKING:
    from uhaverify.inputs.reading import ReadingOptions
    from uhaverify.questions.sample import Sample

    class _SampleOptions(ReadingOptions):
        count: int
        min_len: int
        max_len: int | None
        seed: int
        near_misses: bool
        hard: bool
        layers: int | None
        language: str | None
        allow: str | None
        assuming: str | None
        timeout: float


@click.command(epilog="Example: uhaverify sample re:'(ab)*' --alphabet a,b -n 1000 -o train.jsonl")
@click.argument("model")
@click.option("-n", "--count", default=100, show_default=True, help="Words, half of them accepted.")
@click.option("--min-len", type=options.LENGTH, default=0, metavar="N", help="[default: 0]")
@click.option("--max-len", type=options.LENGTH, metavar="N", help="[default: 20 more]")
@click.option("--seed", default=0, show_default=True)
@click.option("--near-misses", is_flag=True, help="Reject only words near an accepted one.")
@click.option(
    "--hard",
    is_flag=True,
    help="Pairs that leftmost hard attention confuses; with --language, failures.",
)
@click.option("--layers", type=int, help="With --hard: the depth of those models.  [default: 2]")
@click.option("--language", metavar="MODEL", help="With --hard: what MODEL was trained to do.")
@options.allow
@click.option("--assuming", metavar="MODEL", help="Only words that this model accepts.")
@click.option("--format", "form", type=click.Choice(["jsonl", "tsv"]), help="[default: by ending]")
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@options.reading
@options.common
def sample(
    model: str,
    form: str | None,
    output: str | None,
    as_json: bool,
    **given: Unpack[_SampleOptions],
) -> int:
    """Write seeded, balanced, labelled words of MODEL.

    With --hard --language, write the words that the transformer MODEL gets wrong, with the right
    labels, and for a next-token model with the legal tokens.
    """
    from uhaverify.formats.data import labelled
    from uhaverify.inputs.outputs import check_outputs
    from uhaverify.questions.sample import sample

    ending = Path(output or "").suffix.lower()
    implied = {".jsonl": "jsonl", ".tsv": "tsv", ".txt": "tsv"}.get(ending)
    form = form or implied or "jsonl"
    if (ending in labelled.ENDINGS and form != implied) or (
        as_json and not output and form == "tsv"
    ):
        raise InputError("JSON Lines go to --json or a .jsonl file, and TSV to .tsv or .txt")
    check_outputs([output], [model, given["assuming"], given["language"]])
    result = sample(model, **given)
    if given["hard"] and given["count"] and not result.examples:
        reason = "a leftmost model of that many layers has the language, so no pair is hard"
        reports.emit(as_json, {"exists": False, "reason": reason}, [f"none: {reason}"], err=True)
        return FAILED
    text = labelled.dumps(result.examples, result.alphabet, form == "tsv", result.legal)
    data, (headline, *rows) = report(result, output)
    if output is not None:
        write_text(output, text)
        reports.emit(as_json, data, [headline, *rows])
    else:
        click.echo(text, nl=False)
        click.echo("".join(f"{row}\n" for row in rows), nl=False, err=True)
    return OK


def report(result: Sample, output: str | None = None) -> reports.Report:
    """The report on a sample, which was written to the file `output` if that is given."""
    rows = []
    if result.layers is not None:
        layers = counted(result.layers, "layer")
        rows += [
            ("pairs", f"each is confused by {layers} of leftmost hard attention"),
            ("", "(mask j<i, readout end, no positional encoding);"),
            ("", "soft or average attention may tell it apart"),
        ]
    if result.reason:
        found = counted(len(result.examples), "failure")
        rows.append(("found", f"only {found} before {result.reason}"))
    rows += reports.where_rows(result.conditions)
    if output is not None or result.alphabet_inferred:
        rows.append(reports.alphabet_row(result.alphabet, result.alphabet_inferred))
    words = counted(len(result.examples), "word")
    data = {"output": output, "words": len(result.examples), "alphabet": result.alphabet}
    data |= {"reason": result.reason} if result.reason else {}
    return data, [f"wrote {words} to {output}" if output else words, *reports.aligned(rows)]
