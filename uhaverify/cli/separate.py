"""The `separate` command, which asks about one model or searches for one."""

from typing import Any

import click
from click.core import ParameterSource

from uhaverify.cli import options, reports, shapes
from uhaverify.cli.compare import compare, report
from uhaverify.cli.exits import EXIT_CODES, overall
from uhaverify.errors import InputError

_SEARCH_ONLY = (*shapes.NAMES, "agree_below", "minimal")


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
@shapes.shape
@click.option("-o", "--output", metavar="FILE", help="Search: where to write the model.")
@options.comparing
@click.pass_context
def separate(
    context: click.Context,
    /,
    model: str | None,
    search: bool,
    output: str | None,
    as_json: bool,
    **values: Any,
) -> int:
    """Does the language of MODEL depend on breaking ties leftmost or rightmost?

    The sizes and the mask go with --search. Unless they are given, --heads is 1, --frac is 0, and
    --key-dim and --hidden equal --dim.
    """
    wanted = {
        name: values[name]
        for name in _SEARCH_ONLY
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    given = {name: values[name] for name in sorted(values) if name not in _SEARCH_ONLY}
    if search == (model is not None):
        raise InputError("give either a MODEL or --search")
    if model is None:
        from uhaverify.cli.search import search_command

        return search_command(wanted, given, output, as_json)
    if wanted or output:
        raise InputError(
            f"--{next(iter(wanted), 'output').replace('_', '-')} goes with --search only"
        )
    if given.pop("per_head"):
        return _per_head(model, given, as_json)
    return compare("separate", (model,), as_json=as_json, **given)


def _per_head(model: str, given: dict[str, Any], as_json: bool) -> int:
    from uhaverify.questions.heads import each_head

    if given.pop("beyond"):
        raise InputError("--beyond does not go with --per-head")
    codes = []
    for result in each_head(model, **given):
        reports.emit(as_json, *report(result))
        codes.append(EXIT_CODES[result.verdict])
    if not codes:
        click.echo("the model has no attention head, so there is no tie to break", err=as_json)
    return overall(codes)
