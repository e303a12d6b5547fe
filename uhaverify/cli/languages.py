"""The `languages` command."""

from typing import TYPE_CHECKING

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import OK

if TYPE_CHECKING:
    from uhaverify.questions.catalogue import BuiltIn


@click.command(
    epilog="Example: uhaverify languages, then uhaverify classify lang:dyck:depth=3,kinds=2"
)
@options.common
def languages(as_json: bool, timeout: float) -> int:
    """List the built-in languages, which stand wherever a MODEL can.

    Parameters are shown with their defaults. Where papers use one name for different languages, a
    `variant` line says which this is. Liu et al.'s flip-flop is lang:flip-flop:end=read, and the
    Tomita 3 that is common in transformer papers is lang:tomita-3:after=directly.

    `classify lang:all` classifies them all, with their defaults.
    """
    from uhaverify.questions.catalogue import built_in_languages

    for language in built_in_languages():
        reports.emit(as_json, *report(language))
    return OK


def report(language: BuiltIn) -> reports.Report:
    heading = f"{language.model}  over {' '.join(language.alphabet)}"
    lines = [heading, f"  {language.definition}", f"  source: {language.source}"]
    if language.variant:
        lines.append(f"  variant: {language.variant}")
    return reports.plain(language), lines
