"""Results as JSON data and as lines for people."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import click

from uhaverify.decide.results import (
    Beyond,
    HeadResult,
    Margins,
    Result,
    Separation,
    Tie,
    Verdict,
)
from uhaverify.formats.load import named_syntax
from uhaverify.formats.words import show_symbol
from uhaverify.models.base import STRICTNESS, Word

if TYPE_CHECKING:
    from uhaverify.claims.check import ClaimResult
    from uhaverify.claims.claim import Claim
    from uhaverify.claims.stored import ProofResult
    from uhaverify.languages.classes import Certificate
    from uhaverify.questions.recheck import Recheck
    from uhaverify.questions.run import RunResult, Trace
    from uhaverify.questions.translate import Translation

Report = tuple[dict[str, Any], Iterable[str]]
Row = tuple[str, str]

_HOLDS_AND_FAILS = {
    "equiv": ("the models agree", "the models disagree"),
    "subset": ("B accepts what A accepts", "A accepts a word that B rejects"),
    "empty": ("the model accepts nothing", "the model accepts a word"),
    "separate": ("the tie rule does not matter", "the answer depends on the tie rule"),
    "head": ("its tie rule does not matter", "the answer depends on its tie rule"),
}
_SHOWN_SYMBOLS = 40
_TEXT_WIDTH = 86


def emit(as_json: bool, data: dict[str, Any], lines: Iterable[str], err: bool = False) -> None:
    click.echo(json.dumps(data) if as_json else "\n".join(lines), err=err and not as_json)


def emit_model(
    as_json: bool, data: dict[str, Any], lines: Iterable[str], text: str | None, output: str | None
) -> None:
    """A model that goes to no file has standard output to itself."""
    alone = text is not None and output is None and not as_json
    if alone:
        click.echo(text, nl=False)
    emit(as_json, data, lines, err=alone)


def plain(value: Any, *left_out: str) -> Any:
    """Dataclasses and named tuples become objects."""
    if is_dataclass(value):
        names: Sequence[str] = [field.name for field in fields(value)]
    elif isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    elif isinstance(value, list | tuple):
        if not (names := getattr(value, "_fields", ())):
            return list(map(plain, value))
    else:
        return value
    return {name: plain(getattr(value, name)) for name in names if name not in left_out}


def aligned(rows: Sequence[Row]) -> list[str]:
    width = max((len(label) for label, _ in rows), default=0)
    return [f"  {label:{width}}  {text}" for label, text in rows]


def word_text(word: Word) -> str:
    return " ".join(map(show_symbol, word)) if word else "(the empty word)"


def word_excerpt(word: Word) -> str:
    if len(word) <= _SHOWN_SYMBOLS:
        return word_text(word)
    half = _SHOWN_SYMBOLS // 2
    return f"{word_text(word[:half])} … {word_text(word[-half:])}   [length {len(word):,}]"


def word_row(word: Word, shortest: bool | None) -> Row:
    note = f"length {len(word)}, " + ("shortest" if shortest else "a shorter one may exist")
    return "word", f"{word_text(word)}   [{note}]" if word else word_text(word)


def answer(accepted: bool) -> str:
    return "accepts" if accepted else "rejects"


def alphabet_row(alphabet: Sequence[str], inferred: bool) -> Row:
    text = " ".join(map(show_symbol, alphabet[:_SHOWN_SYMBOLS]))
    if len(alphabet) > _SHOWN_SYMBOLS:
        text += f" and {len(alphabet) - _SHOWN_SYMBOLS} more"
    if inferred:
        text += f"   [none declared, so {alphabet[-1]} is any other symbol]"
    return "alphabet", text


def strictness_rows(*specs: str | None) -> list[Row]:
    """How formulas are read, if one of these models is a formula."""
    formula = any(spec and named_syntax(spec) == "ltl" for spec in specs)
    return [("where", STRICTNESS)] if formula else []


def head_text(place: Tie | HeadResult) -> str:
    return f"vector {place.vector}" if place.vector else f"layer {place.layer}, head {place.head}"


def beyond_rows(beyond: Beyond | None) -> list[Row]:
    if beyond is None:
        return []
    extent = {True: "every leftmost model", False: "only this one", None: "not decided"}
    rows = _wrapped("beyond", f"{extent[beyond.every_leftmost]}: {beyond.reason}")
    return rows + (certificate_rows(beyond.certificate) if beyond.certificate else [])


def tie_text(tie: Tie) -> str:
    return (
        f"{head_text(tie)}, position {tie.position}: leftmost picks position {tie.leftmost}, "
        f"rightmost picks {tie.rightmost}"
    )


def _lengths(bound: int | None, least: int = 0) -> str:
    if least:
        return f"at every length from {least}" + ("" if bound is None else f" to {bound}")
    return "at every length" if bound is None else f"up to length {bound}"


def comparison(kind: str, result: Result) -> Report:
    holds, fails = _HOLDS_AND_FAILS[kind]
    if result.verdict is Verdict.UNKNOWN:
        known = (
            "" if result.bound is None else f"; {holds} {_lengths(result.bound, result.min_len)}"
        )
        headline = f"{result.reason}{known}"
    else:
        headline = f"{holds} {_lengths(result.bound, result.min_len)}" if result else fails
    rows = []
    if result.counterexample is not None:
        rows.append(word_row(result.counterexample, result.shortest))
    for number, model in enumerate(result.models):
        notes = [f"readout {model.readout}"] if model.readout else []
        notes += [f"arithmetic {model.arithmetic}"] if model.arithmetic else []
        if result.answers and result.position is not None:
            notes.insert(0, f"{str(result.answers[number]).lower()} at position {result.position}")
        elif result.answers:
            notes.insert(0, answer(result.answers[number]))
        if kind in ("separate", "head"):
            rows.append((model.name, ", ".join(notes)))
        else:
            rows.append(
                ("AB"[number], f"{model.name}: {', '.join(notes)}" if notes else model.name)
            )
    if result.tie:
        rows.append(("tie", tie_text(result.tie)))
    rows += beyond_rows(result.beyond) if isinstance(result, Separation) else []
    rows += [row for margins in result.margins for row in margin_rows(margins)]
    rows += [("where", text) for text in result.conditions]
    if result.alphabet:
        rows.append(alphabet_row(result.alphabet, result.alphabet_inferred))
    return plain(result, "proof"), [f"{result.verdict}: {headline}", *aligned(rows)]


def run(result: "RunResult", spec: str) -> Report:
    def lines() -> Iterator[str]:
        for number, word in enumerate(result.words):
            yield f"{'accepted' if result.accepted[number] else 'rejected'}  {word_text(word)}"
            if result.traces:
                yield from _table(result.traces[number], word)
                yield ""
        readout = [("readout", result.readout.value)] if result.readout else []
        readout += [("arithmetic", result.arithmetic)] if result.arithmetic else []
        if result.stand_in and not result.alphabet_inferred:
            readout.append(("where", f"{result.stand_in} is any other symbol"))
        yield from aligned(
            [
                *readout,
                *strictness_rows(spec),
                alphabet_row(result.alphabet, result.alphabet_inferred),
            ]
        )

    return plain(result), lines()


def _table(trace: "Trace", word: Word) -> Iterator[str]:
    symbols = ["start", *map(show_symbol, word), "end"]
    rows = [
        ["position", *map(str, trace.positions)],
        ["symbol", *(symbols[i] for i in trace.positions)],
        *(
            [label, *("-" if x is None else str(x).removesuffix(".0") for x in cells)]
            for label, cells in trace.rows
        ),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *cells in rows:
        yield "  ".join(["", label.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def certificate_rows(certificate: "Certificate", mirrored: bool = False) -> list[Row]:
    parts = certificate._asdict()
    period, repeated = parts.pop("period", None), parts.pop("a", None)
    rows = [(name, word_text(word)) for name, word in parts.items()]
    if repeated:
        symbol = show_symbol(repeated)
        return [
            *rows,
            ("why", f"u {symbol} z and u {symbol} {symbol} z look alike under this mask"),
        ]
    if mirrored:
        return [
            *((name, word_text(word[::-1])) for name, word in parts.items()),
            ("why", "for each k, exactly one of z (w v)^k u and z v (w v)^k u is accepted,"),
            ("", "but k rightmost layers under i<j answer both alike"),
        ]
    if period:
        words, layers = f"u v^({period}k) z and u v^({period}k+1) z", "layers of either side"
    else:
        words, layers = "u (v w)^k z and u (v w)^k v z", "leftmost layers"
    return [
        *rows,
        ("why", f"for each k, exactly one of {words} is accepted,"),
        ("", f"but k {layers} under j<i answer both alike"),
    ]


def translation(result: "Translation", output: str | None, spec: str) -> Report:
    data = plain(result, "model", "check", *(["text"] if output else [])) | {"output": output}
    rows: list[Row] = []
    if check := result.check:
        data |= {"verdict": check.verdict, "bound": check.bound}
        headline = (
            f"{check.verdict}: the translation agrees with its source {_lengths(check.bound)}"
        )
        rows += [("wrote", output)] if output else []
    else:
        headline = f"no translation: {result.reason}"
    rows += certificate_rows(result.certificate, result.mirrored) if result.certificate else []
    rows += [("word", word_text(word)) for word in result.words]
    rows += [("readout", result.readout.value)] if result.readout else []
    rows += strictness_rows(spec)
    rows.append(alphabet_row(result.alphabet, result.alphabet_inferred))
    return data, [headline, *aligned(rows)]


def margin_rows(margins: Margins) -> list[Row]:
    rows = []
    for part in filter(None, (margins.attention, margins.output)):
        where = "the output" if part.layer is None else f"layer {part.layer}, head {part.head}"
        rows.append(("margin", f"{part.size:.3g} at {where}, on {word_excerpt(part.word)}"))
    return [*rows, ("", f"the smallest for {margins.model} {_lengths(margins.bound)}")]


def listed_claim(claim: "Claim", width: int) -> Report:
    data = {"claim": claim.name, "statement": claim.statement, "expected": claim.expected}
    return data, textwrap.wrap(
        f"{claim.name:{width}}  {claim.statement}", 100, subsequent_indent=" " * (width + 2)
    )


def _wrapped(label: str, text: str) -> list[Row]:
    return [("" if k else label, line) for k, line in enumerate(textwrap.wrap(text, _TEXT_WIDTH))]


def claim(result: "ClaimResult", spec: str | None) -> Report:
    surprise = "" if result else f", but {result.expected} was expected"
    rows = _wrapped("claim", result.statement) + _wrapped("method", result.method)
    rows += [("" if k else "covered", line) for k, line in enumerate(result.coverage)]
    if result.coverage:
        rows.append(("words", f"each model is checked {_lengths(result.bound)}"))
    rows += [("reason", result.reason)] if result.reason else []
    if result.counterexample is not None:
        rows.append(("word", word_text(result.counterexample)))
    rows += [("" if k else "model", x) for k, x in enumerate((result.model or "").splitlines())]
    rows += _wrapped("instead", result.correction or "") + strictness_rows(spec)
    return plain(result), [f"{result.claim}: {result.verdict}{surprise}", *aligned(rows)]


def proof(result: "ProofResult") -> Report:
    line = f"ok      {result.proof}: {result.verdict}"
    if not result:
        line = f"FAILED  {result.proof}: {result.problem}"
    return plain(result) | {"holds": bool(result)}, [line]


def recheck(result: "Recheck") -> Report:
    stated = f"{result.question} {' '.join(result.models)} is {result.verdict}"
    if result.bound is not None:
        stated += f" {_lengths(result.bound)}"
    rows = [*(("where", text) for text in result.conditions), alphabet_row(result.alphabet, False)]
    rows += [
        ("proof", "made afresh and checked, as the stored one is for another circuit")
    ] * result.afresh
    lines = [f"ok      {result.certificate}: {stated}", *aligned(rows)]
    if not result:
        lines = [f"FAILED  {result.certificate}: {result.problem}"]
    data = plain(result, "verdict") | {"holds": bool(result), "stated": result.verdict}
    return data | ({"verdict": result.verdict} if result else {}), lines
