"""Any sentence as an automaton: products for connectives, and subsets for quantifiers.

A subformula's automaton reads a word in which each free variable marks positions. Invariant: if
each marks exactly one, the verdict is the subformula's truth, and otherwise it is `_ILL_MARKED`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from uhaverify.automata.exploration import Rows, explore
from uhaverify.automata.minimise import quotient
from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton
from uhaverify.models.first_order import Sentence, Variables, equal, free_in
from uhaverify.models.terms import Op, Term, fold

MAX_TRANSITIONS = 2_000_000
"""The most that one subformula's automaton may have before it is minimised."""

_MAX_STEP_BYTES = 1 << 28

_ILL_MARKED, _NO, _YES = -1, 0, 1

# By state and by whether each of two variables marks the position. The states: neither has marked
# one, only the first has, only the second has, first < second, second < first, equal, marked twice.
_ORDER = np.array(
    [
        [[0, 2], [1, 5]],
        [[1, 3], [6, 6]],
        [[2, 6], [4, 6]],
        *([[state, 6], [6, 6]] for state in (3, 4, 5, 6)),
    ]
)


class _Marked(NamedTuple):
    """A subformula's automaton. `next` is indexed by state, symbol and a bit for each variable."""

    variables: Variables
    next: Rows
    verdicts: Rows

    def along(self, variables: Variables) -> Rows:
        marks = (slice(None) if x in self.variables else None for x in variables)
        return self.next[(slice(None), slice(None), *marks)]


def as_automaton(sentence: Sentence) -> Automaton:
    """The minimal automaton."""
    mentioned = sentence.mentioned
    # The symbols that the sentence does not mention all behave alike.
    kinds = [name if name in mentioned else None for name in sentence.alphabet]
    symbols = list(dict.fromkeys(kinds))
    whole = fold(sentence.term, partial(_automaton, symbols))
    table = whole.next[:, [symbols.index(kind) for kind in kinds]].tolist()
    return Automaton.from_lists(sentence.alphabet, table, (whole.verdicts == _YES).tolist())


def _automaton(symbols: list[str | None], term: Term, operands: list[_Marked]) -> _Marked:
    match term.op, operands:
        case Op.NOT, [f]:
            return f._replace(verdicts=np.where(f.verdicts < 0, _ILL_MARKED, _YES - f.verdicts))
        case Op.AND | Op.OR, [f, g]:
            return _product(term.op, f, g)
        case Op.EXISTS, [f]:
            if term.label not in f.variables:  # It still needs a position to mark.
                f = _product(Op.AND, f, _atom(symbols, equal(term.label, term.label)))
            return _projection(f, term.label)
        case _:
            return _atom(symbols, term)


def _atom(symbols: list[str | None], term: Term) -> _Marked:
    variables = free_in(term, [])
    if not variables:
        verdict = _YES if term.op is Op.TRUE else _NO
        return _Marked((), np.zeros((1, len(symbols)), dtype=int), np.array([verdict]))
    if len(variables) == 2:
        true_in = 5 if term.op is Op.EQUAL else 3 if term.label == variables else 4
        known = [_YES if state == true_in else _NO for state in (3, 4, 5)]
        verdicts = np.array([*[_ILL_MARKED] * 3, *known, _ILL_MARKED])
        return _Marked(variables, _ORDER[:, None].repeat(len(symbols), axis=1), verdicts)
    # The states: no mark yet, false at the mark, true at the mark, marked twice.
    holds = [
        name == term.label[0] if term.op is Op.LETTER else term.op is Op.EQUAL for name in symbols
    ]
    table = [[[0, 1 + bit] for bit in holds], *([[state, 3]] * len(holds) for state in (1, 2, 3))]
    return _Marked(variables, np.array(table), np.array([_ILL_MARKED, _NO, _YES, _ILL_MARKED]))


def _product(op: Op, f: _Marked, g: _Marked) -> _Marked:
    variables = tuple(sorted({*f.variables, *g.variables}))
    first, second = f.along(variables), g.along(variables)

    def step(pairs: Rows) -> Rows:
        return np.stack(np.broadcast_arrays(first[pairs[:, 0]], second[pairs[:, 1]]), axis=-1)

    def verdicts(pairs: Rows) -> Rows:
        both = np.array([f.verdicts[pairs[:, 0]], g.verdicts[pairs[:, 1]]])
        least = both.min(axis=0)
        joint: Rows = least if op is Op.AND else np.where(least < 0, _ILL_MARKED, both.max(axis=0))
        return joint

    return _minimal(variables, f.next.shape[1], np.zeros(2, dtype=np.int32), step, verdicts)


def _projection(f: _Marked, bound: str) -> _Marked:
    variables = tuple(x for x in f.variables if x != bound)
    choices = np.moveaxis(f.next, 2 + f.variables.index(bound), -1).reshape(len(f.next), -1, 2)

    def step(sets: Rows) -> Rows:
        successors = np.zeros((len(sets), choices.shape[1], len(f.next)), dtype=bool)
        owners, states = np.nonzero(sets)
        for column in range(choices.shape[1]):
            successors[owners[:, None], column, choices[states, column]] = True
        return successors

    def verdicts(sets: Rows) -> Rows:
        # The empty word has no position to mark, and is well marked if no variable is left.
        well_marked = sets[:, f.verdicts != _ILL_MARKED].any(axis=1) | (not variables)
        return np.where(well_marked, sets[:, f.verdicts == _YES].any(axis=1), _ILL_MARKED)

    return _minimal(variables, f.next.shape[1], np.arange(len(f.next)) == 0, step, verdicts)


def _minimal(
    variables: Variables,
    symbols: int,
    start: Rows,
    step: Callable[[Rows], Rows],
    verdicts: Callable[[Rows], Rows],
) -> _Marked:
    transitions = 0

    def limited_step(rows: Rows) -> Rows:
        nonlocal transitions
        added = len(rows) * symbols << len(variables)
        transitions += added
        if transitions > MAX_TRANSITIONS or added * start.nbytes > _MAX_STEP_BYTES:
            raise LimitError(
                f"the automaton of a subformula with {len(variables)} free variables is too large; "
                f"the limits are {MAX_TRANSITIONS:,} transitions and "
                f"{_MAX_STEP_BYTES >> 20} MiB for a step"
            )
        return step(rows)

    states, table = explore(start, limited_step)
    labels = verdicts(states)
    kept, minimal = quotient(table.tolist(), labels.tolist())
    shape = (len(kept), symbols, *[2] * len(variables))
    return _Marked(variables, np.array(minimal).reshape(shape), labels[kept])
