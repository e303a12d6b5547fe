"""LTL to automaton, through a pair of automata that read the word from its two ends.

Invariant: for each cut of the word, `known[term][state of the prefix, state of the suffix]` is the
value of a temporal subformula next to the cut: just after it if it looks back, else just before.
Each round adds the operators of one direction to that side's automaton.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.automata.exploration import Rows, explore
from uhaverify.automata.minimise import quotient
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.ltl import LOOKS_AHEAD, LOOKS_BACK, Formula
from uhaverify.models.precision import Numbers
from uhaverify.models.terms import Op, Term, is_connective, postorder
from uhaverify.translations.readouts import at_marker, with_readout

_CONNECTIVES = {Op.AND: np.logical_and, Op.OR: np.logical_or, Op.NOT: np.logical_not}


class _Pair(NamedTuple):
    """The two automata. `near` is the one that grows in this round, and indexes `known` first."""

    near: Numbers
    far: Numbers
    known: dict[Term, Rows]

    def turned(self) -> _Pair:
        return _Pair(self.far, self.near, {term: bits.T for term, bits in self.known.items()})


def ltl_to_dfa(formula: Formula) -> Automaton:
    root = at_marker(with_readout(formula, Readout.END).term, Readout.END)
    one_state = np.zeros((1, len(formula.alphabet)), dtype=np.int64)
    pair = _Pair(one_state, one_state, {})
    while True:
        pair = _extended(pair, root, LOOKS_BACK, formula.alphabet)
        outermost = postorder(root, enter=is_connective)
        if all(term in pair.known for term in outermost if term.op in LOOKS_BACK):
            break
        pair = _extended(pair.turned(), root, LOOKS_AHEAD, formula.alphabet).turned()
    values = {term: bits[:, 0] for term, bits in pair.known.items()}
    _evaluate(outermost, values)
    accepts = np.broadcast_to(values[root], len(pair.near))
    return Automaton.from_lists(formula.alphabet, pair.near.tolist(), accepts.tolist())


def _extended(
    pair: _Pair, root: Term, direction: frozenset[Op], alphabet: tuple[str, ...]
) -> _Pair:
    near, far, known = pair
    ready: dict[Term, None] = {}
    for term in postorder(root, enter=lambda term: term not in known):
        fits = term.op in direction or term.op not in LOOKS_BACK | LOOKS_AHEAD
        if term in known or (fits and all(arg in ready for arg in term.args)):
            ready[term] = None
    added = [term for term in ready if term.op in direction and term not in known]
    if not added:
        return pair
    order = postorder(*added, enter=lambda term: term not in known)
    letters = np.array(alphabet, dtype=object)[:, None]
    symbols = {term: letters == term.label for term in order if term.op is Op.SYMBOL}

    def split(rows: Rows) -> tuple[Numbers, Rows]:
        """A row is the old state in 8 bytes, then a bit per added term and far state."""
        bits = np.unpackbits(rows[:, 8:], axis=1, count=len(added) * len(far)).astype(bool)
        return rows[:, :8].copy().view(np.int64)[:, 0], bits.reshape(len(rows), len(added), -1)

    def step(rows: Rows) -> Rows:
        old, bits = split(rows)
        # Each value is indexed by [state, symbol, far state of what lies beyond the symbol].
        values = symbols | dict(zip(added, bits[:, :, far.T].swapaxes(0, 1), strict=True))
        for term in known.keys() & order:
            same = term.op in direction
            values[term] = known[term][old][:, far.T] if same else known[term][near[old]]
        _evaluate(order, values)
        new = np.empty((len(rows), len(alphabet), len(added), len(far)), dtype=bool)
        for number, term in enumerate(added):
            held = values[term] if len(term.args) == 1 else values[term] & values[term.args[0]]
            new[:, :, number] = values[term.args[-1]] | held
        packed = np.packbits(new.reshape(len(rows), len(alphabet), -1), axis=2)
        return np.concatenate([near[old][..., None].view(np.uint8), packed], axis=2)

    states, table = explore(np.zeros(8 + (len(added) * len(far) + 7) // 8, dtype=np.uint8), step)
    old, bits = split(states)
    fresh = dict(zip(added, bits.swapaxes(0, 1), strict=True))
    still_read = postorder(root, enter=lambda term: term not in known and term not in fresh)
    needed = (term for term in still_read if term in fresh or term in known)
    known = {term: fresh[term] if term in fresh else known[term][old] for term in needed}
    labels = np.packbits(np.hstack(list(known.values())), axis=1)
    kept, minimal = quotient(table.tolist(), [row.tobytes() for row in labels])
    return _Pair(np.array(minimal), far, {term: bits[kept] for term, bits in known.items()})


def _evaluate(order: list[Term], values: dict[Term, Rows]) -> None:
    """Adds the constants and connectives to `values`."""
    for term in order:
        if term.op in _CONNECTIVES:
            values[term] = _CONNECTIVES[term.op](*(values[arg] for arg in term.args))
        elif term not in values:
            values[term] = np.array(term.op is Op.TRUE)
