"""The classes of one language, in words."""

from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING

from uhaverify.cli import reports
from uhaverify.errors import counted, shortened
from uhaverify.models.base import Word

if TYPE_CHECKING:
    from uhaverify.languages.counting_evidence import Change
    from uhaverify.questions.classify import Classification, Depth

DEPTHS = {"leftmost": "leftmost layers", "rightmost": "rightmost layers", "past": "P-depth"}
ANSWERS = {True: "yes", False: "no", None: "?"}

_CLASSES = {
    "leftmost": ("leftmost", "it is {no}R-trivial: its automaton {returns} a state it left"),
    "leftmost_last": ("leftmost, read at last", "it is {no}R-trivial up to its last symbol"),
    "star_free": ("rightmost", "it is {no}star-free"),
    "dual": ("rightmost looking ahead", "it is {no}L-trivial: read backwards, it is {no}R-trivial"),
    "stutter_invariant": ("stutter-invariant", "it is {no}blind to the repeating of a symbol"),
}
_SETTINGS = {"dual": " (mask i<j, read at start)", "stutter_invariant": " (needed under j<=i)"}
_MOST_COUNTERS = 6


def in_words(row: Classification) -> Iterator[str]:
    if row.error:
        yield f"unknown: {row.error}"
    if row.states is None:
        return
    answer, meaning = _headline(row)
    yield f"{shortened(row.model)}: {answer}"
    yield f"  {meaning}"
    lines: list[reports.Row] = []
    for name, (label, quality) in _CLASSES.items():
        holds = getattr(row, name)
        no, returns = ("", "never re-enters") if holds else ("not ", "can re-enter")
        reason = "not reached" if holds is None else quality.format(no=no, returns=returns)
        lines.append((label, f"{ANSWERS[holds]:3}  {reason}{_SETTINGS.get(name, '')}"))
        if words := row.confused.get(name):
            layers = "any depth" if name == "stutter_invariant" else counted(row.layers, "layer")
            layers += " under j<i" * (name == "star_free")
            lines += _alike(
                row, f"such hard attention of {layers} gives one answer to both of", words
            )
            if name == "leftmost":
                lines.append(("", "     soft or average attention may tell these two apart"))
    for name, depth in (row.depth or {}).items():
        lines.append((DEPTHS[name], depth_range(depth)))
        if depth.confused:
            lines += _alike(row, "with fewer, a model gives one answer to both of", depth.confused)
    first, *rest = _c_rasp(row)
    lines += [("C-RASP", f"{ANSWERS[row.c_rasp]:3}  {first}"), *(("", f"     {x}") for x in rest)]
    ways = "too many ways to count" if row.monoid is None else counted(row.monoid, "way")
    size = f"{counted(row.states, 'state')}, on which words act in {ways} (its monoid)"
    lines.append(("minimal automaton", size))
    lines += [] if row.automaton_proved else [reports.UNPROVED_AUTOMATON]
    lines.append(("unless stated", "mask j<i, readout end, no positional encoding"))
    lines += reports.where_rows(row.conditions)
    yield from reports.aligned([*lines, reports.alphabet_row(row.alphabet, row.alphabet_inferred)])


def depth_range(depth: Depth) -> str:
    if depth.least is None:
        return "none"
    if depth.most is None:
        return f"{depth.least} or more"
    return str(depth.least) if depth.most == depth.least else f"{depth.least} to {depth.most}"


def _headline(row: Classification) -> tuple[str, str]:
    if row.leftmost:
        others = "So can rightmost attention, and soft or average attention at finite precision."
        return "leftmost hard attention can recognise this language", others
    if row.star_free:
        ties = "Of the positions with the best score, a head must be able to pick the last."
        return "rightmost hard attention can recognise this language, but leftmost cannot", ties
    if row.star_free is None:
        return "leftmost hard attention cannot recognise this language", "Rightmost is not settled."
    modulo = "It counts modulo some number, which takes a positional encoding or something more."
    return "no hard attention can recognise this language, with any mix of sides and masks", modulo


def _alike(row: Classification, label: str, words: Sequence[Word]) -> list[reports.Row]:
    inside, outside = sorted(words, key=lambda word: word not in row.accepted)
    return [
        ("", f"     {label}"),
        ("", f"       in the language  {reports.word_excerpt(inside)}"),
        ("", f"       not in it        {reports.word_excerpt(outside)}"),
    ]


def _c_rasp(row: Classification) -> Iterator[str]:
    if (evidence := row.c_rasp_evidence) is None:
        yield "the automaton has too large a strongly connected component"
        return
    yield f"softmax is {'' if row.c_rasp else 'not '}expected to learn it and keep it on long words"
    yield "that is a prediction about training, whereas the rows above are theorems"
    if evidence.alike:
        yield "these prefixes have different futures, but no counter tells them apart"
        yield from (f"  {reports.word_excerpt(word)}" for word in evidence.alike)
    elif not evidence.components:
        yield "no counter is needed, since the automaton never returns to a state that it left"
    lines = []
    for after, counters in evidence.components:
        start = f"after {reports.word_excerpt(after)}" if after else "from the start"
        lines.append(f"{start}, and while that state can recur, the state is determined by")
        numbered = len(counters) > 1
        lines += [f"  {f'({k}) ' * numbered}{_counter(x)}" for k, x in enumerate(counters, 1)]
    yield from lines[:_MOST_COUNTERS]
    if len(lines) > _MOST_COUNTERS:
        yield "and so on; --json has all the counters"


def _counter(changes: Sequence[Change]) -> str:
    terms: list[str] = []
    for symbol, when, by in sorted(changes, key=lambda change: change.by < 0):
        term = f"{'that' if terms else 'the count'} of {reports.word_excerpt((symbol,))}"
        values = ", ".join(f"({k}) is {value}" for k, value in enumerate(when, 1))
        times = f"{abs(by)} times " * (abs(by) > 1)
        sign = "less " if by < 0 else "plus " * bool(terms)
        terms.append(f"{sign}{times}{term}{f' where {values}' * bool(when)}")
    return shorten(" ".join(terms), 200, placeholder=" …")
