"""Transformer to automaton (Theorem 7.2), one layer at a time.

Of the activations seen so far, a head needs only the one that each query would pick. The state
holds that for every head. A leftmost pick yields only to a higher score, hence the partial order.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.models.attention import Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.discrete.variables import number_rows
from uhaverify.models.exploration import Rows, explore
from uhaverify.models.minimise import minimise, quotient
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Head, Layer, Transformer
from uhaverify.translations.ltl_to_dfa import ltl_to_dfa
from uhaverify.translations.mirror import mirror
from uhaverify.translations.reversal import reversal
from uhaverify.translations.simplify import simplify
from uhaverify.translations.uhat_to_ltl import uhat_to_ltl

_NOTHING = -1


class Transducer(NamedTuple):
    """In a state, `x[emits[state, k]]` is the activation of symbol k, or of the marker if last."""

    next: Numbers
    emits: Numbers
    x: Numbers


def uhat_to_dfa(model: Transformer) -> Automaton:
    if model.readout is not Readout.START and not any(h.mask.sees_after for h in model.heads):
        return _left_to_right(model)
    if model.readout is Readout.START and not any(h.mask.sees_before for h in model.heads):
        mirrored = mirror(model)
        assert isinstance(mirrored, Transformer)
        return reversal(minimise(_left_to_right(mirrored)))
    # No single pass follows heads that look both ways.
    return ltl_to_dfa(simplify(uhat_to_ltl(model)))


def transducers(model: Transformer) -> list[Transducer]:
    """One for the embedding and for each layer. No head may look ahead."""
    symbols = len(model.alphabet)
    letters = np.arange(symbols + (model.readout is Readout.END))
    machines = [Transducer(np.zeros((1, symbols), dtype=np.int64), letters[None], model.embedding)]
    for layer in model.layers:
        machines.append(_minimal(_after(model, layer, machines[-1], letters)))
    return machines


def _left_to_right(model: Transformer) -> Automaton:
    symbols = len(model.alphabet)
    at_end = model.readout is Readout.END
    below = transducers(model.changed(layers=model.layers[:-1]))[-1]
    read = np.array([symbols]) if at_end else np.arange(symbols)  # The top layer matters only here.
    machine = _after(model, model.layers[-1] if model.layers else Layer(()), below, read)
    accepts = (model.output(machine.x) > 0)[machine.emits]
    if at_end:
        return Automaton.from_lists(model.alphabet, machine.next.tolist(), accepts[:, 0].tolist())
    # State 2s + b also remembers the answer b at the last symbol.
    table = np.repeat(2 * machine.next + accepts, 2, axis=0)
    return Automaton.from_lists(model.alphabet, table.tolist(), [False, True] * len(machine.next))


class _Memory:
    """One head's pick for each of its queries, as rank of score * number of values + value."""

    def __init__(self, model: Transformer, head: Head, x: Numbers, asking: Numbers) -> None:
        self.head = head
        values, value = number_rows(model.precision.affine(head.value, x))
        self.values = np.vstack([values, np.zeros_like(values[:1])])
        scores = head.scores(model.precision, x[asking], x)
        ranks = np.array([np.unique(row, return_inverse=True)[1] for row in scores])
        ranks, asked = number_rows(ranks)
        self.query = np.zeros(len(x), dtype=np.int64)
        self.query[asking] = asked
        self.count = len(values)
        self.offers = ranks.T * self.count + value[:, None]  # [key, query]

    def updated(self, old: Rows, offer: Rows) -> Rows:
        lead = offer // self.count - old // self.count
        return np.where(lead > 0 if self.head.side is Side.LEFTMOST else lead >= 0, offer, old)

    def picked(self, old: Rows, activation: Numbers) -> Numbers:
        """The number of the value that is fetched, for `old[state]` and `activation[state, k]`."""
        query = self.query[activation]
        pick = np.take_along_axis(old, query, axis=1).astype(np.int64)
        if self.head.mask.sees_self:
            pick = self.updated(pick, self.offers[activation, query])
        return np.where(pick == _NOTHING, self.count, pick % self.count)


def _after(model: Transformer, layer: Layer, below: Transducer, letters: Numbers) -> Transducer:
    """The transducer one layer up, which emits for `letters` only."""
    asking = np.unique(below.emits[:, letters])
    memories = [_Memory(model, head, below.x, asking) for head in layer.heads]
    bounds = np.cumsum([1, *(memory.offers.shape[1] for memory in memories)])

    def parts(rows: Rows) -> list[tuple[_Memory, Rows]]:
        return list(zip(memories, np.split(rows, bounds, axis=1)[1:-1], strict=True))

    def step(rows: Rows) -> Rows:
        keys = below.emits[rows[:, 0], : len(model.alphabet)]
        new = [memory.updated(old[:, None], memory.offers[keys]) for memory, old in parts(rows)]
        return np.concatenate([below.next[rows[:, 0], :, None], *new], axis=2)

    largest = max([len(below.next), *(int(memory.offers.max()) + 1 for memory in memories)])
    start = np.full(bounds[-1], _NOTHING, dtype=np.min_scalar_type(-largest - 1))
    start[0] = 0
    states, table = explore(start, step)
    own = below.emits[states[:, 0]][:, letters]
    picks = [memory.picked(old, own) for memory, old in parts(states)]
    cases, case = number_rows(np.stack([own, *picks], axis=2).reshape(own.size, -1))
    fetched = (memory.values[cases[:, 1 + k]] for k, memory in enumerate(memories))
    x, emitted = number_rows(layer.finish(model.precision, below.x[cases[:, 0]], fetched))
    return Transducer(table, emitted[case].reshape(own.shape), x)


def _minimal(machine: Transducer) -> Transducer:
    kept, table = quotient(machine.next.tolist(), number_rows(machine.emits)[1].tolist())
    return Transducer(np.array(table), machine.emits[kept], machine.x)
