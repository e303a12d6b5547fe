"""The `export` and `import` commands."""

from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import OK
from uhaverify.errors import InputError, counted

if TYPE_CHECKING:
    from uhaverify.questions.weights import Imported, ImportOptions


@click.command(epilog="Example: uhaverify export model.json -o model.safetensors")
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="FILE", help="The .safetensors to write.")
@options.common
def export(model: str, output: str, timeout: float, as_json: bool) -> int:
    """Write the transformer MODEL as safetensors."""
    from uhaverify.questions.weights import export

    export(model, output, timeout=timeout)
    reports.emit(as_json, {"output": output}, [f"wrote {output}"])
    return OK


@click.command(
    "import", epilog="Example: uhaverify import my-gpt2 --alphabet 'a,b,<bos>,<eos>' -o model.json"
)
@click.argument("file")
@click.option("-o", "--output", required=True, metavar="MODEL", help="A .json or .safetensors.")
@click.option(
    "--precision",
    metavar="P",
    help="Round to float32, float16, bfloat16, float8_e5m2 or fixed:BITS:FRAC.",
)
@click.option("--alphabet", metavar="A,B,C", help="The embedding's rows, with <bos>, <eos>, <pad>.")
@click.option("--heads", type=int, metavar="N", help="Heads in each layer.")
@click.option("--attention", metavar="KIND", help="leftmost, rightmost, soft or average.")
@click.option("--mask", metavar="MASK", help="j<i, j<=i (causal), i<j, i<=j or 1 (none).")
@click.option(
    "--readout",
    metavar="end|start|last|each",
    help="At <eos>, <bos> or the last symbol; each predicts the next token.",
)
@click.option("--norm", metavar="before|after", help="Before if norm_first was set.")
@click.option("--activation", metavar="KIND", help="relu, gelu, gelu_tanh or silu.")
@click.option("--eps", type=float, metavar="X", help="Of every LayerNorm.")
@click.option("--embedding-scale", metavar="X|sqrt", help="What multiplies the embedding, or 1.")
@click.option("--extend", metavar="periodic|constant|end", help="Positions past the table's end.")
@click.option(
    "--sinusoidal", type=int, metavar="ROWS", help="Add a table of sines that was not saved."
)
@click.option("--accept-class", type=int, metavar="0|1", help="Of two outputs, which accepts.")
@click.option("--empty-word", metavar="reject", help="Under last, whatever is read at <bos>.")
@click.option(
    "--part",
    "named",
    multiple=True,
    metavar="ROLE=NAME",
    help="Which tensor is the embedding, positions, norm or output; layers=NAME,NAME for "
    "those that run, in order; unused=NAME,NAME to leave others out.",
)
@options.common
def import_(
    file: str, output: str, named: tuple[str, ...], as_json: bool, **given: Unpack[ImportOptions]
) -> int:
    """Make a model of FILE: a Hugging Face folder, a PyTorch state dict, or a model to round.

    A folder holds GPT-2 or a Llama-style model, and takes --alphabet if it has no tokenizer. The
    options from --alphabet to --part say what a state dict does not.
    """
    from uhaverify.questions.weights import import_weights

    roles = dict(part.partition("=")[::2] for part in named)
    if len(roles) < len(named) or not all(roles.values()):
        raise InputError("--part takes ROLE=NAME, once for each role")
    given["parts"] = roles
    result = import_weights(file, output, **given)
    reports.emit(as_json, *report(result, output))
    return OK


def report(result: Imported, output: str | None = None) -> reports.Report:
    """The report on a model, which was written to the file `output` if that is given."""
    from uhaverify.models.transformer import Predictor

    model, rounding = result.model, result.rounding
    shape = counted(len(model.layers), "layer"), counted(len(model.heads), "head")
    moved = f"{rounding.changed:,} of {counted(rounding.weights, 'weight')} changed"
    use, inputs = f"readout {model.readout}", None
    more: dict[str, object] = {}
    if isinstance(model, Predictor):
        use, more = "predicts the next token", {"tokens": model.tokens}
        inputs = (
            "the prefix alone, with no <bos>" if model.bos is None else "<bos>, then the prefix"
        )
    context = None if model.longest is None else counted(model.longest, "symbol")
    rows = [
        ("model", f"width {model.dim}, {', '.join(shape)}, {use}"),
        ("input", inputs),
        ("context", context),
        ("left out", ", ".join(result.left_out) or None),
        reports.alphabet_row(model.alphabet, False),
        ("rounding", f"{moved}, {rounding.saturated:,} saturated"),
    ]
    if rounding.changed:
        rows.append(("", f"largest error {rounding.largest_error:.3g}, in {rounding.largest_at}"))
    about = {"precision": model.arithmetic, "readout": model.readout, "alphabet": model.alphabet}
    data = {"output": output, **about, **vars(rounding), "left_out": result.left_out}
    data |= more | ({} if context is None else {"context": model.longest})
    headline = f"wrote {output}" if output else "a transformer"
    return data, [f"{headline} in {model.arithmetic}", *reports.aligned(rows)]
