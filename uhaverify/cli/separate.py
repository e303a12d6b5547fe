"""The `separate` command, which asks about one model or searches for one."""

from typing import Any

import click

from uhaverify.cli import options, reports
from uhaverify.cli.compare import compare
from uhaverify.cli.exits import EXIT_CODES, overall
from uhaverify.errors import InputError

_SHAPE = ("layers", "dim", "bits", "heads", "key_dim", "hidden", "frac", "mask")


@click.command(
    epilog="Example: uhaverify separate --search --alphabet a,b --layers 1 --dim 2 --bits 4"
)
@click.argument("model", required=False)
@click.option("--per-head", is_flag=True, help="Flip the tie rule of each head alone.")
@click.option("--beyond", is_flag=True, help="Take the time to compare with every leftmost model.")
@click.option("--search", is_flag=True, help="Find weights for which it does; takes no MODEL.")
@click.option(
    "--agree-below",
    type=options.LENGTH,
    metavar="N",
    help="Search: shorter words must not separate.",
)
@click.option("--minimal", is_flag=True, help="Search: the least layers, then dim, then bits.")
@click.option("--layers", type=int, help="Search: layers.")
@click.option("--dim", type=int, help="Search: width.")
@click.option("--bits", type=int, help="Search: bits of each number.")
@click.option("--heads", type=int, help="Search: heads in each layer.  [default: 1]")
@click.option("--key-dim", type=int, help="Search: width of queries and keys.  [default: dim]")
@click.option("--hidden", type=int, help="Search: feed-forward units, or 0.  [default: dim]")
@click.option("--frac", type=int, help="Search: bits after the point.  [default: 0]")
@click.option("--mask", metavar="MASK", help="Search: j<i, j<=i, i<j, i<=j or 1.  [default: j<i]")
@click.option("-o", "--output", metavar="FILE", help="Search: where to write the model.")
@options.comparing
def separate(model: str | None, search: bool, output: str | None, **given: Any) -> int:
    """Does the language of MODEL depend on breaking ties leftmost or rightmost?"""
    wanted = {
        name: value for name in (*_SHAPE, "agree_below") if (value := given.pop(name)) is not None
    }
    wanted |= {"minimal": True} if given.pop("minimal") else {}
    if search == (model is not None):
        raise InputError("give either a MODEL or --search")
    if model is None:
        from uhaverify.cli.search import search_command

        return search_command(wanted, output, **given)
    if wanted or output:
        raise InputError(
            f"--{next(iter(wanted), 'output').replace('_', '-')} goes with --search only"
        )
    if given.pop("per_head"):
        return _per_head(model, **given)
    return compare("separate", (model,), **given)


def _per_head(model: str, as_json: bool, beyond: bool, **given: Any) -> int:
    from uhaverify.questions.heads import each_head

    if beyond:
        raise InputError("--beyond does not go with --per-head")
    codes = []
    for result in each_head(model, **given):
        data, (headline, *rows) = reports.comparison("head", result)
        name = f"{reports.head_text(result)} ({result.side})"
        reports.emit(as_json, data, [f"{name}: {headline}", *rows])
        codes.append(EXIT_CODES[result.verdict])
    if not codes:
        click.echo("the model has no attention head, so there is no tie to break", err=as_json)
    return overall(codes)
