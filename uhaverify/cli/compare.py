"""What `equiv`, `subset`, `empty` and `separate MODEL` do once their options are read."""

from typing import Any

from uhaverify.cli import reports
from uhaverify.cli.exits import EXIT_CODES
from uhaverify.cli.progress import status_line


def compare(kind: str, models: tuple[str, ...], as_json: bool, **given: Any) -> int:
    from uhaverify.inputs.question import Kind
    from uhaverify.questions.compare import ask

    with status_line() as progress:
        result = ask(Kind(kind), models, progress=progress, **given)
    reports.emit(as_json, *reports.comparison(kind, result))
    return EXIT_CODES[result.verdict]
