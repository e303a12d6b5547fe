"""The public `automaton`: a model from a table or a function that is written in Python."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from uhaverify.automata.reachable import reachable
from uhaverify.errors import InputError
from uhaverify.formats.words import parse_alphabet
from uhaverify.models.automaton import Automaton

_SINK = object()


def automaton(
    alphabet: Sequence[str] | str, start: object, step: object, accepting: object
) -> Automaton:
    """The automaton of the states that can be reached from `start`. Any hashable value is a state.

    `step` is a function of a state and a symbol, or a table with a row for each state. A row lists
    the next states in the alphabet's order, or maps symbols to them; a missing symbol rejects.
    `accepting` is a collection of states, or a function that says whether a state accepts.
    """
    symbols = parse_alphabet(alphabet)
    is_listed = isinstance(accepting, Collection) and not isinstance(accepting, str | Mapping)
    if not (is_listed or callable(accepting)):
        raise InputError("`accepting` must be a set or list of states, or a function of a state")
    listed: Any = accepting if is_listed else ()
    accepts: Callable[[Any], object] = accepting if callable(accepting) else listed.__contains__
    rows = {} if callable(step) else _rows(step, symbols, [start, *listed])

    # Each state is boxed in a tuple, since `reachable` takes None for no move.
    def successors(box: tuple[object]) -> list[tuple[object]]:
        (state,) = box
        if callable(step):
            return [(_state(step(state, symbol)),) for symbol in symbols]
        return [(rows.get(state, {}).get(symbol, _SINK),) for symbol in symbols]

    states, table = reachable((_state(start),), successors)
    flags = (state is not _SINK and bool(accepts(state)) for (state,) in states)
    return Automaton.from_lists(symbols, table, flags)


def _state(value: object) -> object:
    try:
        hash(value)
    except TypeError:
        raise InputError(f"a state must be hashable, as a tuple is, and {value!r} is not") from None
    return value


def _rows(
    table: object, symbols: tuple[str, ...], named: list[object]
) -> dict[object, Mapping[str, object]]:
    """Each state's moves. Refuses a state that is `named` or moved to, and has no row."""
    if not isinstance(table, Mapping | list | tuple):
        raise InputError("`step` must be a function, or a list or dict with a row for each state")
    rows: dict[object, Mapping[str, object]] = {}
    for state, row in table.items() if isinstance(table, Mapping) else enumerate(table):
        if isinstance(row, list | tuple) and len(row) == len(symbols):
            row = dict(zip(symbols, row, strict=True))
        if not isinstance(row, Mapping):
            raise InputError(f"row {state!r} must be a dict, or a list of {len(symbols)} states")
        for symbol in row:
            if symbol not in symbols:
                raise InputError(f"row {state!r} has {symbol!r}, which is not in the alphabet")
        rows[state] = row
    for state in (*named, *(target for row in rows.values() for target in row.values())):
        if _state(state) not in rows:
            raise InputError(f"the table has no row for the state {state!r}")
    return rows
