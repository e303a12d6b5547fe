"""A combination of models as one formula or one automaton."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import and_, invert, or_
from typing import Any

from uhaverify.automata.exploration import side_by_side
from uhaverify.automata.minimise import minimise
from uhaverify.models.automaton import Automaton
from uhaverify.models.combination import Combination
from uhaverify.models.ltl import Formula


def one_formula(model: Combination, operands: Sequence[Formula]) -> Formula:
    """The operands as one formula. They must share a marker: under `last`, `!` is no complement."""
    term = model.value([x.term for x in operands], invert, and_, or_)
    return Formula(model.alphabet, operands[0].readout, term)


def one_automaton(model: Combination, operands: Sequence[Automaton]) -> Automaton:
    """The product of the operands, minimised at each step so that a long chain stays small."""
    result = model.value(operands, _complement, partial(_product, and_), partial(_product, or_))
    table = tuple(map(tuple, result.table(model.alphabet)))
    return Automaton(model.alphabet, result.start, result.accepting, table)


def _complement(automaton: Automaton) -> Automaton:
    return automaton.changed(accepting=frozenset(range(len(automaton.next))) - automaton.accepting)


def _product(join: Callable[[Any, Any], Any], one: Automaton, other: Automaton) -> Automaton:
    table, accepts = side_by_side((one, one.start), (other, other.start))
    return minimise(Automaton.from_lists(one.alphabet, table.tolist(), join(*accepts.T).tolist()))
