"""A transformer that only looks back, as one automaton for each layer (Theorem 7.2)."""

from typing import NamedTuple

import numpy as np

from uhaverify.automata.exploration import Rows, explore
from uhaverify.automata.minimise import quotient
from uhaverify.lowering.discrete.variables import number_rows
from uhaverify.lowering.memories import NOTHING, Memory, memory_of
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers, Precision
from uhaverify.models.transformer import Layer, Transformer, parts

_CHUNK = 1 << 15


class Transducer(NamedTuple):
    """In a state, `x[emits[state, k]]` is the activation of symbol k, or of the marker if last.

    `x[bos]` is that of position 0, if it is evaluated.
    """

    next: Numbers
    emits: Numbers
    x: Numbers
    bos: int | None = None


def transducers(model: Transformer, layers: int | None = None) -> list[Transducer]:
    """A transducer for the embedding and for each layer, or for the first `layers` of them."""
    machines = [embedding(model)]
    letters = np.arange(machines[0].emits.shape[1])
    for layer in model.layers[:layers]:
        machines.append(_minimal(_after(model, layer, machines[-1], letters)))
    return machines


def readout_letters(model: Transformer) -> Numbers:
    symbols = len(model.alphabet)
    return np.array([symbols]) if model.readout is Readout.END else np.arange(symbols)


def top_layer(model: Transformer, below: Transducer) -> tuple[Numbers, Numbers]:
    """The last layer's transitions, and the logit for each state and readout letter."""
    top = model.layers[-1] if model.layers else Layer(())
    machine = _after(model, top, below, readout_letters(model))
    return machine.next, model.logit(machine.x)[machine.emits]


def looking_back(model: Transformer) -> tuple[Numbers, Numbers]:
    """The `top_layer` of a model whose heads only look back."""
    return top_layer(model, transducers(model, len(model.layers[:-1]))[-1])


def as_automata(model: Transformer) -> tuple[Automaton, Automaton]:
    """Automata for the words that it accepts, and for those on which its output is NaN."""
    return output_automata(model, *looking_back(model))


def output_automata(
    model: Transformer, moves: Numbers, outputs: Numbers
) -> tuple[Automaton, Automaton]:
    """Automata for acceptance and for NaN, from transitions and logits as in `top_layer`."""

    def recognising(holds: Numbers) -> Automaton:
        if not holds.any():
            return Automaton.from_lists(model.alphabet, [[0] * len(model.alphabet)], [False])
        if model.readout is not Readout.LAST:
            return Automaton.from_lists(model.alphabet, moves.tolist(), holds[:, 0].tolist())
        # State 2s + b also remembers the answer b at the last symbol.
        table = np.repeat(2 * moves + holds, 2, axis=0).tolist()
        return Automaton.from_lists(model.alphabet, table, [False, True] * len(moves))

    return recognising(outputs > 0), recognising(np.isnan(outputs))


def embedding(model: Transformer) -> Transducer:
    """The transducer of the embedding. Its states are the rows of the table of positions."""
    model.check_parts(parts.FINITE_STATE, "the automaton of a layer")
    symbols, has_zero = len(model.alphabet), 0 in model.evaluated(0)
    letters = np.arange(symbols + (model.readout is Readout.END))

    def following(rows: Numbers) -> Numbers:
        return model.positions.row(rows + 1) if model.positions else rows

    start = following(np.array([0])) if has_zero else np.array([0])
    rows, table = explore(start, lambda rows: np.repeat(following(rows)[:, None], symbols, 1))
    x = model.embedded(np.tile(letters, len(rows)), np.repeat(rows, len(letters)))
    emits = np.arange(len(x)).reshape(len(rows), -1)
    if not has_zero:
        return Transducer(table, emits, x)
    bos = model.embedded(np.array([symbols + (model.bos is not None)]), np.array([0]))
    return Transducer(table, emits, np.vstack([x, bos]), len(x))


def _after(model: Transformer, layer: Layer, below: Transducer, letters: Numbers) -> Transducer:
    """The transducer one layer up, which emits for `letters` only."""
    precision, bos = model.precision, np.array([[below.bos]] if below.bos is not None else [], int)
    asking = np.union1d(below.emits[:, letters], bos)
    read = layer.attended(precision, below.x)
    memories = [memory_of(precision, head, read, asking) for head in layer.heads]
    bounds = np.cumsum([1, *(memory.queries for memory in memories)])

    def parts(rows: Rows) -> list[tuple[Memory, Rows]]:
        return list(zip(memories, np.split(rows, bounds, axis=1)[1:-1], strict=True))

    def seeing(rows: Rows, keys: Numbers) -> list[Rows]:
        return [
            memory.updated(old[:, None], keys[..., None], np.arange(memory.queries))
            for memory, old in parts(rows)
        ]

    def step(rows: Rows) -> Rows:
        keys = below.emits[rows[:, 0], : len(model.alphabet)]
        return np.concatenate([below.next[rows[:, 0], :, None], *seeing(rows, keys)], axis=2)

    def cases(rows: Rows, own: Numbers) -> Numbers:
        fetched = (memory.fetched(old, own) for memory, old in parts(rows))
        return np.stack([own, *fetched], axis=2).reshape(own.size, -1)

    largest = max([len(below.next), *(memory.largest + 1 for memory in memories)])
    blank = np.full((1, bounds[-1]), NOTHING, dtype=np.min_scalar_type(-largest - 1))
    blank[0, 0] = 0
    start = blank[0]
    if model.bos is not None:  # A start marker is evaluated too, but no head sees it.
        start = np.concatenate([[0], *(x.ravel() for x in seeing(blank, bos))]).astype(start.dtype)
    states, table = explore(start, step)
    own = below.emits[states[:, 0]][:, letters]
    at_bos = [cases(blank, bos)] if bos.size else []
    every = np.vstack([cases(states, own), *at_bos])
    x, emitted = layer_outputs(precision, layer, below.x, memories, every)
    emits = emitted[: own.size].reshape(own.shape)
    return Transducer(table, emits, x, int(emitted[-1]) if bos.size else None)


def layer_outputs(
    precision: Precision, layer: Layer, x: Numbers, memories: list[Memory], cases: Numbers
) -> tuple[Numbers, Numbers]:
    """The distinct outputs, and which each case has. A case numbers an input and its values."""
    rows, case = number_rows(cases)
    outputs = [
        layer.finish(
            precision,
            x[chunk[:, 0]],
            (memory.values[chunk[:, k]] for k, memory in enumerate(memories, 1)),
        )
        for chunk in np.split(rows, range(_CHUNK, len(rows), _CHUNK))
    ]
    distinct, emitted = number_rows(np.vstack(outputs))
    return distinct, emitted[case]


def _minimal(machine: Transducer) -> Transducer:
    kept, table = quotient(machine.next.tolist(), number_rows(machine.emits)[1].tolist())
    return machine._replace(next=np.array(table), emits=machine.emits[kept])
