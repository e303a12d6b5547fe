"""The `separate` command, which asks about one model or searches for one."""

from typing import Any

import click

from uhaverify.cli import options
from uhaverify.cli.compare import compare
from uhaverify.errors import InputError

_SHAPE = ("layers", "dim", "bits", "heads", "key_dim", "hidden", "frac", "mask")


@click.command(
    epilog="Example: uhaverify separate --search --alphabet a,b --layers 1 --dim 2 --bits 4"
)
@click.argument("model", required=False)
@click.option("--search", is_flag=True, help="Find weights for which it does; takes no MODEL.")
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
    shape = {name: value for name in _SHAPE if (value := given.pop(name)) is not None}
    if search == (model is not None):
        raise InputError("give either a MODEL or --search")
    if model is None:
        from uhaverify.cli.search import search_command

        return search_command(shape, output, **given)
    if shape or output:
        raise InputError(
            f"--{next(iter(shape), 'output').replace('_', '-')} goes with --search only"
        )
    return compare("separate", (model,), **given)
