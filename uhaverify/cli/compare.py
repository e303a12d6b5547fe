"""The `equiv`, `subset`, `empty` and `predicts` commands, and what `separate` shares with them."""

from math import log2
from typing import TYPE_CHECKING, Any, Unpack

import click

from uhaverify.cli import options, reports
from uhaverify.cli.exits import EXIT_CODES
from uhaverify.cli.progress import status_line
from uhaverify.cli.reports import finite
from uhaverify.decide.results import HeadResult, Prediction, Result, Separation, Verdict

if TYPE_CHECKING:
    from uhaverify.questions.compare import Options

HOLDS_AND_FAILS = {
    "equiv": ("the models agree", "the models disagree"),
    "subset": ("B accepts what A accepts", "A accepts a word that B rejects"),
    "empty": ("the model accepts nothing", "the model accepts a word"),
    "predicts": ("the model is right after every prefix", "the model is wrong after a prefix"),
    "separate": (
        "the tie rule does not matter",
        "leftmost and rightmost attention answer a word differently",
    ),
    "head": ("its tie rule does not matter", "the answer depends on its tie rule"),
}


@click.command(epilog="Example: uhaverify equiv ltl:'P a' ltl:'P(a & !P a)'")
@click.argument("a")
@click.argument("b")
@click.option("--every-position", is_flag=True, help="Compare two formulas or programs everywhere.")
@options.comparing
def equiv(a: str, b: str, as_json: bool, **given: Unpack[Options]) -> int:
    """Do A and B accept the same words?"""
    return compare("equiv", (a, b), as_json, **given)


@click.command(epilog="Example: uhaverify subset ltl:'Y a' ltl:'P a'")
@click.argument("a")
@click.argument("b")
@options.comparing
def subset(a: str, b: str, as_json: bool, **given: Unpack[Options]) -> int:
    """Does B accept every word that A accepts?"""
    return compare("subset", (a, b), as_json, **given)


@click.command(epilog="Example: uhaverify empty ltl:'Y a & H b'")
@click.argument("a")
@options.comparing
def empty(a: str, as_json: bool, **given: Unpack[Options]) -> int:
    """Does A accept nothing?"""
    return compare("empty", (a,), as_json, **given)


@click.command(epilog="Example: uhaverify predicts model.json re:'(a(ab)*b)*' --allow 'p>0.01'")
@click.argument("model")
@click.argument("language")
@options.allow
@options.comparing
def predicts(model: str, language: str, as_json: bool, **given: Unpack[Options]) -> int:
    """Is the next-token MODEL right after every prefix of a word of LANGUAGE?

    A symbol is legal if some word goes on with it, and <eos> if the prefix is a word.
    """
    return compare("predicts", (model, language), as_json, **given)


def compare(
    kind: str,
    models: tuple[str, ...],
    as_json: bool,
    beyond: bool = False,
    **given: Unpack[Options],
) -> int:
    """Asks the question, prints its report and returns the exit code."""
    from uhaverify.inputs.question import Kind
    from uhaverify.questions.compare import ask

    with status_line() as progress:
        given["progress"] = progress
        result = ask(Kind(kind), models, beyond=beyond, **given)
    reports.emit(as_json, *report(result))
    return EXIT_CODES[result.verdict]


def report(result: Result) -> reports.Report:
    holds, fails = HOLDS_AND_FAILS[result.question]
    known = f"{holds} {reports.lengths(result.bound, result.min_len)}"
    if result.bound is not None and result.bound == result.context:
        known += ", which is the whole context"
    headline = known if result else fails
    if result.verdict is Verdict.UNKNOWN:
        headline = f"{result.reason}" + ("" if result.bound is None else f"; {known}")
    rows = []
    if result.counterexample is not None:
        rows.append(reports.word_row(result.counterexample, result.shortest, _noun(result)))
    if isinstance(result, Prediction):
        rows += _token_rows(result)
    rows += _margin_rows(result)
    labels = ("model", "language") if isinstance(result, Prediction) else "AB"
    for number, model in enumerate(result.models):
        notes = [f"readout {model.readout}"] if model.readout else []
        notes += [f"arithmetic {model.arithmetic}"] if model.arithmetic else []
        if result.answers and result.position is not None:
            notes.insert(0, f"{str(result.answers[number]).lower()} at position {result.position}")
        elif result.answers:
            notes.insert(0, reports.answer(result.answers[number]))
        if result.question in ("separate", "head"):
            rows.append((model.name, ", ".join(notes)))
        else:
            rows.append(
                (labels[number], f"{model.name}: {', '.join(notes)}" if notes else model.name)
            )
    if result.tie:
        rows.append(("tie", reports.tie_text(result.tie)))
    rows += reports.beyond_rows(result.beyond) if isinstance(result, Separation) else []
    rows += [row for margins in result.margins for row in reports.margin_rows(margins)]
    rows += reports.scope_rows(result)
    name = (
        f"{reports.head_text(result)} ({result.side}): " if isinstance(result, HeadResult) else ""
    )
    lines = [f"{name}{result.verdict}: {headline}", *reports.aligned(rows)]
    return _data(result), lines


def _data(result: Result) -> dict[str, Any]:
    data: dict[str, Any] = reports.plain(result, "proof", "question")
    data["margin"] = finite(result.margin)
    data["margin_by_length"] = list(map(finite, result.margin_by_length))
    # Readers of JSON refuse a number of very many digits.
    data["covered"] = result.covered if (result.covered or 0) < 10**300 else None
    data["covered_log2"] = log2(result.covered) if result.covered else None
    if isinstance(result, Prediction) and result.logits:
        data["logits"] = {token: finite(logit) for token, logit in result.logits.items()}
    return data


def _noun(result: Result) -> str:
    return "prefix" if isinstance(result, Prediction) else "word"


def _token_rows(result: Prediction) -> list[reports.Row]:
    rule = {
        "top": "the tokens of highest logit, which must be legal",
        "positive": "the tokens of positive logit, which must be the legal ones",
    }.get(result.allow, f"the tokens with {result.allow}, which must be the legal ones")
    if result.allowed is None or result.legal is None:
        return [("allowed", rule)]
    allowed = f"{reports.tokens_text(result.allowed)}   [{rule}]"
    return [("allowed", allowed), ("legal", reports.tokens_text(result.legal))]


def _margin_rows(result: Result) -> list[reports.Row]:
    """What the engines for softmax add to a result."""
    rows, word = [], result.counterexample
    last = result.bound if word is None else len(result.margin_by_length) - 1
    if result.covered and last is not None:
        plural = "prefixes" if isinstance(result, Prediction) else "words"
        count = f"all {reports.count_text(result.covered)} {plural}"
        text = f"right on {count if result.covered > 1 else f'the one {_noun(result)}'}"
        text += f" of length {result.min_len} to" if result.min_len else " up to length"
        rows.append(("covered", f"{text} {last}" + (f", wrong at {len(word)}" if word else "")))
    if result.margin is not None:
        size = f"{result.margin:z.3g}"
        rows.append(("margin", f"right by at least {size}" if word is None else f"wrong by {size}"))
    if result.any_kernel:
        rows.append(("rounding", "cannot change this, in any order of summation, as in PyTorch"))
    elif result.any_kernel is not None:
        rows.append(("rounding", "may change this; it is known only for the stated arithmetic"))
    return rows
