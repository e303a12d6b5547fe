"""The parts that the reports of several commands share, and the printing of a report."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from math import isfinite
from typing import TYPE_CHECKING, Any

import click

from uhaverify.decide.results import Beyond, HeadResult, Margins, Result, Tie
from uhaverify.formats.files import write_text
from uhaverify.formats.powers import spelt
from uhaverify.formats.words import show_symbol, show_token
from uhaverify.models.base import Word

if TYPE_CHECKING:
    from uhaverify.automata.cycle import Cycle
    from uhaverify.languages.classes import Certificate
    from uhaverify.questions.run import RunResult
    from uhaverify.questions.show import Picture
    from uhaverify.questions.translate import Translation

Report = tuple[dict[str, Any], Iterable[str]]
"""A result as JSON data, and as lines for people."""

Row = tuple[str, str]
"""A label and its text."""

UNPROVED_AUTOMATON = "automaton", "not proved equal to the model in the time allowed"

_SHOWN_SYMBOLS = 40
_TEXT_WIDTH = 86


def emit(as_json: bool, data: dict[str, Any], lines: Iterable[str], err: bool = False) -> None:
    click.echo(json.dumps(data) if as_json else "\n".join(lines), err=err and not as_json)


def emit_model(
    as_json: bool, data: dict[str, Any], lines: Iterable[str], text: str | None, output: str | None
) -> None:
    """Writes the model's `text` to `output`, or else to stdout with the report on stderr."""
    if text is not None and output is not None:
        write_text(output, text)
    alone = text is not None and output is None and not as_json
    if alone:
        click.echo(text, nl=False)
    emit(as_json, data, lines, err=alone)


def plain(value: Any, *left_out: str) -> Any:
    """The value as JSON data, without the fields `left_out`. Each record becomes a dict."""
    if isinstance(value, str):  # First, since a word may have a million symbols.
        return value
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


def aligned(rows: Iterable[tuple[str, str | None]]) -> list[str]:
    """The rows as indented lines in two columns. A row whose text is None is left out."""
    rows = [(label, text) for label, text in rows if text is not None]
    width = max((len(label) for label, _ in rows), default=0)
    return [f"  {label:{width}}  {text}" for label, text in rows]


def word_text(word: Word) -> str:
    return " ".join(spelt(word)) if word else "(the empty word)"


def word_excerpt(word: Word) -> str:
    if len(word) <= _SHOWN_SYMBOLS:
        return word_text(word)
    parts, half = spelt(word), _SHOWN_SYMBOLS // 2
    if len(parts) > _SHOWN_SYMBOLS:
        parts[half:-half] = ["…"]
    return f"{' '.join(parts)}   [length {len(word):,}]"


def word_row(word: Word, shortest: bool | None, label: str = "word") -> Row:
    note = f"length {len(word)}, " + ("shortest" if shortest else "a shorter one may exist")
    return label, f"{word_text(word)}   [{note}]" if word else word_text(word)


def tokens_text(tokens: Iterable[str]) -> str:
    return " ".join(map(show_token, tokens)) or "(nothing)"


def finite(number: float | None) -> float | None:
    """JSON has no infinity."""
    return number if number is not None and isfinite(number) else None


def count_text(count: int) -> str:
    """A count that may have thousands of digits."""
    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.1e}".replace("+", "")


def answer(accepted: bool) -> str:
    return "accepts" if accepted else "rejects"


def alphabet_row(alphabet: Sequence[str], inferred: bool) -> Row:
    text = " ".join(map(show_symbol, alphabet[:_SHOWN_SYMBOLS]))
    if len(alphabet) > _SHOWN_SYMBOLS:
        text += f" and {len(alphabet) - _SHOWN_SYMBOLS} more"
    if inferred:
        text += f"   [none declared, so {alphabet[-1]} is any other symbol]"
    return "alphabet", text


def where_rows(conditions: Iterable[str]) -> list[Row]:
    return [("where", text) for text in conditions]


def scope_rows(result: Result | RunResult | Translation | Picture) -> list[Row]:
    """The last rows of a report: the conditions of the question, and its alphabet if known."""
    known = [alphabet_row(result.alphabet, result.alphabet_inferred)] if result.alphabet else []
    return where_rows(result.conditions) + known


def head_text(place: Tie | HeadResult) -> str:
    return f"vector {place.vector}" if place.vector else f"layer {place.layer}, head {place.head}"


def beyond_rows(beyond: Beyond | None) -> list[Row]:
    if beyond is None:
        return []
    extent = {True: "every leftmost model", False: "only this one", None: "not decided"}
    rows = wrapped("beyond", f"{extent[beyond.every_leftmost]}: {beyond.reason}")
    if beyond.certificate:
        rows += _first_pair_rows(beyond.certificate) + certificate_rows(beyond.certificate)
    return rows


def tie_text(tie: Tie) -> str:
    return (
        f"{head_text(tie)}, position {tie.position}: leftmost picks position {tie.leftmost}, "
        f"rightmost picks {tie.rightmost}"
    )


def lengths(bound: int | None, least: int = 0) -> str:
    if least:
        return f"at every length from {least}" + ("" if bound is None else f" to {bound}")
    return "at every length" if bound is None else f"up to length {bound}"


def certificate_rows(
    certificate: Certificate, mirrored: bool = False, other_mask: bool = False
) -> list[Row]:
    """The pairs of words that a certificate stands for, and then the parts that they are made of.

    With `other_mask`, they do not say how many layers each pair defeats, as that is for j<i.
    """
    parts = certificate._asdict()
    period, repeated = parts.pop("period", None), parts.pop("a", None)
    rows = [(name, word_text(word[::-1] if mirrored else word)) for name, word in parts.items()]
    if repeated:
        symbol = show_symbol(repeated)
        why = f"u {symbol} z and u {symbol} {symbol} z look alike under this mask, where"
        return [("why", why), *rows]
    if mirrored:
        words, layers = "z (w v)^k u and z v (w v)^k u", "rightmost layers under i<j"
    elif period:
        words = f"u v^({period}k) z and u v^({period}k+1) z"
        layers = "layers of either side under j<i"
    else:
        words, layers = "u (v w)^k z and u (v w)^k v z", "leftmost layers under j<i"
    alike = f"k {layers} answer both alike"
    if other_mask:
        alike = "each such model answers both alike once k is large enough"
    return [
        ("why", f"for each k, exactly one of {words} is accepted,"),
        ("", f"but {alike}, where"),
        *rows,
    ]


def _first_pair_rows(cycle: Cycle) -> list[Row]:
    """The two words of a cycle for k = 1."""
    one, other = map(word_excerpt, cycle.confused(1))
    return [
        ("compare", one),
        ("with", other),
        ("", "with rightmost ties the model accepts exactly one of these two words,"),
        ("", "but any one leftmost layer under j<i gives both the same answer"),
    ]


def margin_rows(margins: Margins) -> list[Row]:
    rows = []
    for part in filter(None, (margins.attention, margins.output)):
        where = "the output" if part.layer is None else f"layer {part.layer}, head {part.head}"
        rows.append(("margin", f"{part.size:.3g} at {where}, on {word_excerpt(part.word)}"))
    return [*rows, ("", f"the smallest for {margins.model} {lengths(margins.bound)}")]


def under(label: str, lines: Iterable[str]) -> list[Row]:
    """A row for each line, with the label on the first."""
    return [("" if k else label, line) for k, line in enumerate(lines)]


def wrapped(label: str, text: str) -> list[Row]:
    return under(label, textwrap.wrap(text, _TEXT_WIDTH))
