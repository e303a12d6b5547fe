"""Complete deterministic automata as JSON."""

from collections.abc import Sequence

from uhaverify.formats.json_document import JsonValue, block, object_text, strings_text
from uhaverify.formats.symbols import quote
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.cascade import Cascade
from uhaverify.models.reversed import Reversed

TAG = "uhaverify.dfa/1"


def parse(root: JsonValue, alphabet: Sequence[str] | None, readout: Readout | None) -> Model:
    root.only("format", "alphabet", "start", "accepting", "next", "reversed")
    symbols = root["alphabet"].alphabet()
    rows = root["next"].elements()
    if not rows:
        raise root["next"].error("an automaton needs at least one state")

    def state(value: JsonValue) -> int:
        return value.integer(0, len(rows) - 1, "a state")

    def states(value: JsonValue, count: int | None = None) -> tuple[int, ...]:
        value.length(count, "states, one for each symbol")
        if all(type(number) is int and 0 <= number < len(rows) for number in value.data):
            return tuple(value.data)  # A large table would spend its time on wrapping numbers.
        return tuple(map(state, value.elements()))

    start, accepting = state(root["start"]), frozenset(states(root["accepting"]))
    table = tuple(states(row, len(symbols)) for row in rows)
    return oriented(root, Automaton(symbols, start, accepting, table).widened(alphabet or ()))


def oriented(root: JsonValue, model: Automaton | Cascade) -> Model:
    """The model, reading in the direction that the document asks for."""
    flag = root.get("reversed")
    return Reversed(model.alphabet, model) if flag and flag.boolean() else model


def dumps(automaton: Automaton) -> str:
    return object_text(members(automaton)) + "\n"


def members(automaton: Automaton) -> dict[str, str]:
    return {
        "format": quote(TAG),
        "alphabet": strings_text(automaton.alphabet),
        "start": str(automaton.start),
        "accepting": numbers_text(sorted(automaton.accepting)),
        "next": block(map(numbers_text, automaton.next), "[]"),
    }


def numbers_text(numbers: Sequence[int]) -> str:
    return f"[{', '.join(map(str, numbers))}]"
