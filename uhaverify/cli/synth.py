"""The `synth` command."""

from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports, shapes
from uhaverify.cli.exits import FAILED, OK, UNKNOWN
from uhaverify.errors import counted

if TYPE_CHECKING:
    from uhaverify.inputs.reading import ReadingOptions
    from uhaverify.searches.synthesis.results import Synthesis

    class _SynthOptions(ReadingOptions, shapes.ShapeOptions):
        attention: str
        to: str
        to_readout: str | None
        timeout: float


_HEADLINES = {True: "found", False: "none", None: "unknown"}
_EXIT_CODES = {True: OK, False: FAILED, None: UNKNOWN}


@click.command(
    epilog="Example: uhaverify synth re:'.*a.*b.*' --alphabet a,b --attention leftmost -o ab.json"
)
@click.argument("target")
@click.option(
    "--attention", default="mixed", metavar="SIDE", help="leftmost, rightmost or mixed (default)."
)
@shapes.shape
@click.option("--to", default="uhat", metavar="KIND", help="uhat (default), brasp or ltl.")
@click.option("--to-readout", type=options.READOUTS, help="[default: end]")
@click.option("-o", "--output", metavar="FILE", help="[default: standard output]")
@options.reading
@options.common
def synth(target: str, output: str | None, as_json: bool, **given: Unpack[_SynthOptions]) -> int:
    """Find the smallest model for TARGET, a model or a file of labelled words.

    Sizes that are not given are free, and the layers are then the fewest.
    """
    from uhaverify.inputs.choices import one_of
    from uhaverify.inputs.outputs import check_ending, check_outputs
    from uhaverify.questions.synth import synth
    from uhaverify.searches.synthesis.results import OutputKind

    if output is not None:
        check_outputs([output], [target])
        check_ending(output, one_of(OutputKind, given["to"]))
    result = synth(target, **given)
    reports.emit_model(as_json, *report(result, output), result.text, output)
    return _EXIT_CODES[result.found]


def report(result: Synthesis, output: str | None = None) -> reports.Report:
    """The report on a result, whose model was written to the file `output` if that is given."""
    data = reports.plain(result, "model", "conditions", *(["text"] if output else []))
    data |= {"output": output} | ({"verdict": "unknown"} if result.found is None else {})
    return data, _lines(result, output)


def _lines(result: Synthesis, output: str | None) -> list[str]:
    from uhaverify.languages.classes import MirroredCycle, Stutter

    shown = result.shape if result.kind == "uhat" else ("attention", "layers", "mask", "readout")
    sizes = (f"{name} {'any' if (x := result.shape[name]) is None else x}" for name in shown)
    rows = [("shape", ", ".join(sizes))]
    if result.confused:
        one, other = map(reports.word_excerpt, result.confused)
        layers = result.shape["layers"]
        mirrored = isinstance(result.certificate, MirroredCycle)
        # A cycle or a counter has another pair for each depth; any other pair serves for all.
        grows = result.certificate is not None and not isinstance(result.certificate, Stutter)
        extent = f" of {counted(layers if isinstance(layers, int) else 1, 'layer')}" * grows
        why = f"only one is to be accepted, but every such model{extent} answers both alike"
        rows += [("confused", one), ("with", other), ("", why)]
        rows += [("", "and these parts make such a pair for any number of layers:")] * grows
        if result.certificate:
            other_mask = not mirrored and result.shape["mask"] != "j<i"
            rows += reports.certificate_rows(result.certificate, mirrored, other_mask)
    elif result.least_layers:
        fewest = result.found and result.least_layers == result.shape["layers"]
        proof = (
            "no such model has fewer" if fewest else f"at least {result.least_layers} are needed"
        )
        rows.append(("layers", proof))
    if result.open_word is not None:
        word = reports.word_excerpt(result.open_word)
        rows.append(("data", f"leaves the language open: other models that fit differ on {word}"))
    elif result.found and result.examples is not None:
        unsure = "may leave the language open"
        rows.append(
            ("data", "fixes the language, for these layers" if result.determined else unsure)
        )
    rows += [reports.UNPROVED_AUTOMATON] if result.automaton_proved is False else []
    rows += [("wrote", output)] if output and result.found else []
    rows += reports.where_rows(result.conditions)
    if result.alphabet:
        rows.append(reports.alphabet_row(result.alphabet, result.alphabet_inferred))
    return [f"{_HEADLINES[result.found]}: {result.reason}", *reports.aligned(rows)]
