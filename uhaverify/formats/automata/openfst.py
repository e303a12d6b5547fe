"""Unweighted acceptors in the text format of OpenFst, which it has from AT&T's FSM library."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from uhaverify.errors import InputError, Place
from uhaverify.formats.automata.acceptor import NOT_AN_ACCEPTOR, Nfa, doubtful_epsilon, is_epsilon
from uhaverify.formats.files import LINE_BREAK
from uhaverify.formats.symbols import QUOTED, excerpt, normalised, quote, unquote
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Source

_NUMBER = re.compile(r"[0-9]{1,18}")
_NAMED = {"@_SPACE_@": " ", "@_TAB_@": "\t"}
_SPECIAL = re.compile(r"<(?i:phi|rho|sigma)>|@_\w+_@|@[PNRDCU]\..+@")
_BLANK_LABEL = re.compile(r"\s*\d+\t\d+\t[^\S\t](\t|$)")
_EMPTY_LABEL = re.compile(r" *[0-9]+\t[0-9]+\t(\t|$)")
_TABBED_ARC = re.compile(r" *[0-9]+\t[0-9]+\t\S")
_MAX_LABEL = 2**31 - 1


class _Line(NamedTuple):
    name: str
    number: int
    text: str
    fields: list[str]

    def error(self, cause: str, field: int = 0) -> InputError:
        pattern = r"\S+|(?<=\t)(?=\t|$)" if "" in self.fields else r"\S+"
        written = list(re.finditer(pattern, self.text))
        column = written[min(field, len(written) - 1)].start() + 1
        return InputError(cause, Place(self.name, self.number, column))

    def counts(self, field: int) -> bool:
        """Whether the line counts: its weight is 0 or absent. Infinity means that it does not."""
        if field >= len(self.fields):
            return True
        text = excerpt(self.fields[field])
        try:
            weight = float(self.fields[field])
        except ValueError:
            raise self.error(f"expected a weight, found {text!r}", field) from None
        if weight not in (0, math.inf):
            cause = f"the weight {text} makes this a weighted automaton"
            raise self.error(f"{cause}; remove weights with fstmap --map_type=rmweight", field)
        return weight == 0


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Automaton:
    lines = [
        _Line(source.name, number, text, fields)
        for number, text in enumerate(LINE_BREAK.split(normalised(source.text)), 1)
        if (fields := text.split()) and not fields[0].startswith("#")
    ]
    if not lines:
        raise InputError("there are no arcs or states, so no start state", Place(source.name))
    lines = _with_empty_labels(lines) if source.version > 1 else lines
    acceptor = Nfa()
    states = _states(lines, acceptor)
    acceptor.starts.add(states[lines[0].fields[0]])
    arcs = [line for line in lines if len(line.fields) > 2]
    weight = _weight_column(arcs)
    symbols = _symbols(arcs, len(set(states.values())), alphabet)
    acceptor.symbols.update(dict.fromkeys(filter(None, symbols.values())))
    for line in lines:
        fields = line.fields
        if len(fields) > 2:
            if line.counts(weight):
                acceptor.add(states[fields[0]], symbols[fields[2]], states[fields[1]])
        elif line.counts(1):
            acceptor.finals.add(states[fields[0]])
        else:  # The last line about a state decides.
            acceptor.finals.discard(states[fields[0]])
    return acceptor.automaton(source.name, alphabet)


def _with_empty_labels(lines: list[_Line]) -> list[_Line]:
    """The lines, with an empty field for each label left empty between tabs: an epsilon."""
    for line in lines:
        if _BLANK_LABEL.match(line.text):
            raise line.error("this looks like an arc that reads a blank; write it @_SPACE_@")
    # A spreadsheet pads `state 0` with tabs. That is meant if no state would accept otherwise.
    short = [line for line in lines if len(line.fields) < 3 and line.fields[1:] != ["Infinity"]]
    padded = all(_EMPTY_LABEL.match(line.text) and line.fields[1] == "0" for line in short)
    single_tabs = any(_TABBED_ARC.match(line.text) for line in lines)
    has_outputs = all(len(line.fields) != 3 or _EMPTY_LABEL.match(line.text) for line in lines)

    def filled(line: _Line) -> _Line:
        if not _EMPTY_LABEL.match(line.text):
            return line
        if len(line.fields) == 2:
            fields = [*line.fields, "", ""][: 3 + has_outputs]
            return line if padded else line._replace(fields=fields)
        if not single_tabs:  # Runs of tabs line up the columns.
            return line
        return line._replace(fields=[cell.strip() for cell in line.text.strip().split("\t")])

    return list(map(filled, lines))


def _states(lines: list[_Line], acceptor: Nfa) -> dict[str, int]:
    """Each state's number. Names are refused, as a title would then pass for the start state."""
    values: dict[str, int] = {}
    for line in lines:
        for k, text in enumerate(line.fields[: 1 + (len(line.fields) > 2)]):
            if text not in values:
                if not _NUMBER.fullmatch(text):
                    raise line.error(f"expected the number of a state, found {excerpt(text)!r}", k)
                values[text] = int(text)
        if len(line.fields) > 5:
            raise line.error("a line has at most five fields: from, to, input, output, weight", 5)
    return {text: acceptor.state(values[text]) for text in sorted(values, key=values.__getitem__)}


def _weight_column(arcs: list[_Line]) -> int:
    """A fourth field is the weight if some arc has only three, and otherwise the output."""
    if short := next((line for line in arcs if len(line.fields) == 3), None):
        for line in arcs:
            if len(line.fields) == 5:
                raise line.error(f"this arc has an output, but not that on line {short.number}", 3)
        return 3
    for line in arcs:
        read, written = (label or "<eps>" for label in line.fields[2:4])
        if read != written and not (is_epsilon(read) and is_epsilon(written)):
            cause = f"this is a transducer: it reads {excerpt(read)} and writes {excerpt(written)}"
            hint = "; if that is a weight, remove it" if re.fullmatch(r"[-\d.]+", written) else ""
            raise line.error(f"{cause}, and {NOT_AN_ACCEPTOR}{hint}", 3)
    return 4


def _symbols(
    arcs: list[_Line], states: int, alphabet: Sequence[str] | None
) -> dict[str, str | None]:
    """What each label means."""
    first: dict[str, _Line] = {}
    for line in arcs:
        first.setdefault(line.fields[2], line)
    if doubt := doubtful_epsilon(first):
        raise first[doubt[0]].error(doubt[1], 2)
    symbols = {label: _symbol(label, line) for label, line in first.items()}
    if "0" not in first or not all(map(_NUMBER.fullmatch, first)) or "0" in (alphabet or ()):
        return symbols
    # Without a symbol table 0 is epsilon, but that is not one move of a complete DFA's every state.
    if len({(line.fields[0], line.fields[2]) for line in arcs}) == len(arcs) == states * len(first):
        return symbols
    if alphabet and first.keys() - {"0"} <= set(alphabet):
        return symbols | {"0": None}
    cause = "the label 0 is epsilon to OpenFst, unless a symbol table makes it a symbol"
    raise first["0"].error(f"{cause}; list all the symbols in --alphabet, with or without 0", 2)


def _symbol(label: str, line: _Line) -> str | None:
    if not label or is_epsilon(label):
        return None
    if label in _NAMED:
        return _NAMED[label]
    if _SPECIAL.fullmatch(label):
        cause = f"{excerpt(label)} is a special label; spell out the arcs that it means"
        raise line.error(cause, 2)
    if label.startswith('"') and not re.fullmatch(QUOTED, label):
        return label
    return unquote(label, 0, lambda cause, _: line.error(cause, 2))


def dumps(automaton: Automaton) -> str:
    """The automaton with each label as input and output, as `fstcompile` expects by default."""
    labels = list(map(_label, automaton.alphabet))
    order = sorted(range(len(automaton.next)), key=lambda state: state != automaton.start)
    arcs = [
        f"{state}\t{target}\t{label}\t{label}\n"
        for state in order
        for label, target in zip(labels, automaton.next[state], strict=True)
    ]
    return "".join([*arcs, *(f"{state}\n" for state in sorted(automaton.accepting))])


def _is_another_number(symbol: str) -> bool:
    """Without a symbol table, `fstcompile` takes 0 for epsilon, 01 for 1, and 2**32 for 0."""
    if not re.fullmatch(r"[-+]?[0-9]+", symbol):
        return False
    return not re.fullmatch(r"[1-9][0-9]{0,9}", symbol) or int(symbol) > _MAX_LABEL


def _label(symbol: str) -> str:
    misread = is_epsilon(symbol) or _SPECIAL.fullmatch(symbol) or re.fullmatch(QUOTED, symbol)
    if misread or _is_another_number(symbol) or " " in symbol or not symbol.isprintable():
        return quote(symbol).replace(" ", r"\u0020")
    return symbol
