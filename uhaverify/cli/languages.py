"""The `languages` command."""

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import OK


@click.command(
    epilog="Example: uhaverify languages, then uhaverify classify lang:dyck:depth=3,kinds=2"
)
@options.common
def languages(as_json: bool, timeout: float) -> int:
    """List the built-in languages, which stand wherever a MODEL can.

    Parameters are shown with their defaults. `classify lang:all` classifies them all.
    """
    from uhaverify.questions.catalogue import built_in_languages

    for language in built_in_languages():
        heading = f"{language.model}  over {' '.join(language.alphabet)}"
        lines = [heading, f"  {language.definition}", f"  source: {language.source}"]
        reports.emit(as_json, reports.plain(language), lines)
    return OK
