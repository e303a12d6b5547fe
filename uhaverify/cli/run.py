"""The `run` command."""

from collections.abc import Iterator, Sequence
from math import exp
from typing import TYPE_CHECKING, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import OK
from uhaverify.errors import InputError
from uhaverify.formats.words import show_symbol, show_token
from uhaverify.models.base import Word

if TYPE_CHECKING:
    from uhaverify.inputs.reading import ReadingOptions
    from uhaverify.questions.run import RunResult, Trace

    class _RunOptions(ReadingOptions):
        words_file: str | None
        trace: bool
        vector: str | None
        rename: str | None
        timeout: float


@click.command(epilog="Example: uhaverify run ltl:'P(b & P a)' ab ba '' --trace")
@click.argument("model")
@click.argument("words", nargs=-1)
@click.option("--words", "words_file", metavar="FILE", help="Read words, one a line.")
@click.option("--trace", is_flag=True, help="Show every vector or activation, and each pick.")
@options.vector
@options.rename
@options.reading
@options.common
def run(model: str, words: tuple[str, ...], as_json: bool, **given: Unpack[_RunOptions]) -> int:
    """Does MODEL accept each of the WORDS? A next-token model gives its logits after each.

    A long word may have powers, as in 'a b^100' or '(a b)^50'.
    """
    from uhaverify.questions.run import run

    if not words and given["words_file"] is None:
        raise InputError("give a WORD, or --words FILE; the empty word is ''")
    reports.emit(as_json, *report(run(model, words, **given)))
    return OK


def report(result: RunResult) -> reports.Report:
    def lines() -> Iterator[str]:
        for number, word in enumerate(result.words):
            if result.tokens and result.logits:
                yield f"after  {reports.word_text(word)}"
                yield from _columns(_logit_rows(result.tokens, result.logits[number]))
                yield ""
            else:
                answer = "accepted" if result.accepted[number] else "rejected"
                yield f"{answer}  {reports.word_text(word)}"
            if result.traces:
                first = "<bos>" if result.tokens else "start"
                yield from _columns(_trace_rows(result.traces[number], word, first))
                yield ""
        rows = [
            ("readout", None if result.tokens else result.readout),
            ("arithmetic", result.arithmetic),
        ]
        if result.stand_in and not result.alphabet_inferred:
            rows.append(("where", f"{result.stand_in} is any other symbol"))
        yield from reports.aligned([*rows, *reports.scope_rows(result)])

    if result.logits is None:
        return reports.plain(result, "conditions", "tokens", "logits"), lines()
    data = {
        "tokens": result.tokens,
        "logits": [list(map(reports.finite, x)) for x in result.logits],
    }
    return data | reports.plain(result, "conditions", "accepted", "readout", *data), lines()


def _logit_rows(tokens: Sequence[str], logits: list[float]) -> list[list[str]]:
    best = max(logits)
    shares = [1.0 if logit == best else exp(logit - best) for logit in logits]
    total = sum(shares)
    return [
        ["token", "logit", "probability", ""],
        *(
            [show_token(token), f"{logit:.4f}", f"{share / total:.4f}", "top" * (logit == best)]
            for token, logit, share in zip(tokens, logits, shares, strict=True)
        ),
    ]


def _trace_rows(trace: Trace, word: Word, first: str) -> list[list[str]]:
    symbols = [first, *map(show_symbol, word), "end"]
    return [
        ["position", *map(str, trace.positions)],
        ["symbol", *(symbols[i] for i in trace.positions)],
        *(
            [label, *("-" if x is None else str(x).removesuffix(".0") for x in cells)]
            for label, cells in trace.rows
        ),
    ]


def _columns(rows: list[list[str]]) -> Iterator[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "  ".join(
            ["", label.ljust(first), *map(str.rjust, cells, widths, strict=True)]
        ).rstrip()
