"""Complete deterministic automata as JSON."""

from collections.abc import Sequence

from uhaverify.formats.json_document import JsonValue, block, object_text, strings_text
from uhaverify.formats.symbols import quote
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout

TAG = "uhaverify.dfa/1"


def parse(root: JsonValue, alphabet: Sequence[str] | None, readout: Readout | None) -> Automaton:
    root.only("format", "alphabet", "start", "accepting", "next")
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
    return Automaton(symbols, start, accepting, table).widened(alphabet or ())


def dumps(automaton: Automaton) -> str:
    members = {
        "format": quote(TAG),
        "alphabet": strings_text(automaton.alphabet),
        "start": str(automaton.start),
        "accepting": _states_text(sorted(automaton.accepting)),
        "next": block(map(_states_text, automaton.next), "[]"),
    }
    return object_text(members) + "\n"


def _states_text(states: Sequence[int]) -> str:
    return f"[{', '.join(map(str, states))}]"
