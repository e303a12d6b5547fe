"""Finite automata as JFLAP saves them, up to version 7."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NoReturn
from xml.parsers import expat

from uhaverify.errors import InputError, Place
from uhaverify.formats.automata.acceptor import NOT_AN_ACCEPTOR, Nfa, is_epsilon
from uhaverify.formats.files import place_at
from uhaverify.formats.symbols import excerpt, normalised
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Source

_OTHER_TYPES = {
    "pda": "a pushdown automaton",
    "turing": "a Turing machine",
    "turingbb": "a Turing machine",
    "mealy": "a transducer (a Mealy machine)",
    "moore": "a transducer (a Moore machine)",
    "grammar": "a grammar",
    "re": "a regular expression",
}
_FOREIGN = ("pop", "push", "write", "move", "transout", "output")


@dataclass
class _Element:
    """An XML element with its place in the file, which ElementTree would not keep."""

    tag: str
    attributes: dict[str, str]
    place: Place
    text: list[str] = field(default_factory=list)
    children: list[_Element] = field(default_factory=list)

    def all(self, *tags: str) -> list[_Element]:
        return [child for child in self.children if child.tag in tags]

    def optional(self, tag: str) -> _Element | None:
        if len(found := self.all(tag)) > 1:
            raise InputError(f"<{self.tag}> has a second <{tag}>", found[1].place)
        return found[0] if found else None

    def value(self, tag: str) -> str:
        if (child := self.optional(tag)) is None:
            raise InputError(f"<{self.tag}> has no <{tag}>", self.place)
        return "".join(child.text).strip()


def parse(source: Source, alphabet: Sequence[str] | None, readout: Readout | None) -> Automaton:
    root = _document(source)
    if root.tag != "structure" or "type" in root.attributes:
        raise InputError("expected the <structure> of a file from JFLAP 7 or earlier", root.place)
    if (kind := root.value("type")) != "fa":
        what = _OTHER_TYPES.get(kind, f"of the type {excerpt(kind)!r}")
        raise InputError(f"this is {what}, and {NOT_AN_ACCEPTOR}", root.all("type")[0].place)
    body = root.optional("automaton") or root  # Early versions have no <automaton>.
    for part in body.all("state", "transition"):
        for foreign in part.all(*_FOREIGN):
            raise InputError(f"a finite automaton has no <{foreign.tag}>", foreign.place)
    if source.version > 1:
        _check_nothing_is_skipped(root, body)
    acceptor = Nfa()
    states = _states(body, acceptor)
    for transition in body.all("transition"):
        ends = [transition.value(tag) for tag in ("from", "to")]
        for unknown in (name for name in ends if name not in states):
            raise InputError(f"no state has the id {excerpt(unknown)!r}", transition.place)
        word = _word(transition.optional("read"), source.version)
        between = [acceptor.state(object()) for _ in word[1:]]
        path = pairwise([states[ends[0]], *between, states[ends[1]]])
        for k, (before, after) in enumerate(path):
            acceptor.add(before, word[k] if word else None, after)
    return acceptor.automaton(source.name, alphabet)


def _check_nothing_is_skipped(root: _Element, body: _Element) -> None:
    """Refuses an element that we would skip, but that seems meant to affect the language."""
    for stray in root.all("state", "transition") if body is not root else ():
        raise InputError(f"this <{stray.tag}> is outside <automaton>", stray.place)
    for state in body.all("state"):
        for child in state.children:
            if child.tag != "final" and re.search(r"(?i)final|accept", child.tag):
                raise InputError(f"expected <final/>, found <{child.tag}>", child.place)
            if child.tag in ("initial", "final") and "".join(child.text).strip() in ("false", "0"):
                cause = f"JFLAP takes any <{child.tag}> for true, whatever it holds; remove it"
                raise InputError(cause, child.place)
    for transition in body.all("transition"):
        for child in () if transition.all("read") else transition.children:
            if child.tag not in ("from", "to", "controlx", "controly"):
                raise InputError(f"expected <read>, found <{child.tag}>", child.place)


def _states(body: _Element, acceptor: Nfa) -> dict[str, int]:
    states: dict[str, int] = {}
    for element in body.all("state"):
        name = element.attributes.get("id", "").strip()
        if not name or name in states:
            raise InputError("each <state> needs an id of its own", element.place)
        states[name] = acceptor.state(name)
        if element.all("initial"):
            if acceptor.starts:
                raise InputError("a second state is <initial/>; JFLAP allows one", element.place)
            acceptor.starts.add(states[name])
        if element.all("final"):
            acceptor.finals.add(states[name])
    if not acceptor.starts:
        raise InputError("there is no start state: no <state> holds <initial/>", body.place)
    return states


def _word(read: _Element | None, version: int) -> str:
    """The characters that a transition reads. Refuses text that seems to mean something else."""
    if read is None:
        return ""
    word = normalised("".join(read.text))
    if "\n" in word:  # Only a pretty-printer puts one there.
        word = word.strip()
    if version == 1:  # Evidence was written about it, so it was read as JFLAP reads it.
        return word
    if is_epsilon(word) or word in ("Λ", "ɛ", "lambda"):
        cause = "is input to JFLAP, but looks like the empty word; for that, leave <read/> empty"
    elif re.search(r"\[.-.\]", word):
        cause = "is a range only to some versions of JFLAP; make one transition for each symbol"
    elif len(word) > 1 and re.search(r"[,\s]", word):
        cause = "is one word to JFLAP, commas and blanks included; give each symbol a transition"
    elif re.fullmatch(r"\w+([|+]\w+)+|\w(-|\.\.+)\w", word):
        cause = "is one word to JFLAP, and not a choice; give each symbol a transition"
    else:
        return word
    raise InputError(f"{excerpt(word)!r} {cause}", read.place)


def _document(source: Source) -> _Element:
    text = source.text.lstrip()  # XML forbids even a blank line before its declaration.
    origin = place_at(source.name, source.text, len(source.text) - len(text))
    parser = expat.ParserCreate("utf-8")
    stack = [_Element("", {}, origin)]

    def here() -> Place:
        line = (origin.line or 1) + parser.CurrentLineNumber - 1
        return Place(source.name, line, parser.CurrentColumnNumber + 1)

    def start(tag: str, attributes: dict[str, str]) -> None:
        stack.append(_Element(tag, attributes, here()))
        stack[-2].children.append(stack[-1])

    def doctype(*_: object) -> NoReturn:
        raise InputError("a DOCTYPE is refused, as it can define entities; remove it", here())

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].text.append(data)
    parser.StartDoctypeDeclHandler = doctype
    try:
        parser.Parse(text.encode(errors="surrogatepass"), True)
    except expat.ExpatError as error:
        raise InputError(f"not valid XML: {expat.ErrorString(error.code)}", here()) from None
    return stack[0].children[0]
