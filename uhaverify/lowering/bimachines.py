"""A transformer as two automata for each layer: one from each end.

The activation of a symbol depends on the state that the prefix before it leads to and on the state
that the suffix after it leads to. The prefix's activations depend on the suffix too, so a state
keeps each head's memory once for every state of the other side in the layer below. If no head
looks to one side, the automaton from that end has one state.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from uhaverify.automata.exploration import Rows, explore
from uhaverify.automata.minimise import quotient
from uhaverify.errors import LimitError
from uhaverify.lowering.discrete.variables import number_rows
from uhaverify.lowering.memories import NOTHING, Memory, memory_of
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers, Precision
from uhaverify.models.transformer import Layer, Transformer, parts

_MAX_ENTRIES = 20_000_000
_CHUNK = 1 << 15


class Bimachine(NamedTuple):
    """`x[emits[prefix state, k, suffix state]]` is the activation of symbol k between the two.

    By the state of the whole word, `first` has that of position 0 and `last` that of the end
    marker. Each is empty if there is no such position.
    """

    left: Numbers
    right: Numbers
    emits: Numbers
    first: Numbers
    last: Numbers
    x: Numbers


class _Side(NamedTuple):
    """An automaton from one end. Its states pair one of the layer `below` with what is `kept`."""

    next: Numbers
    below: Numbers
    kept: dict[Memory, Rows]  # Indexed by state, the other side's state below, and query.


def bimachines(model: Transformer, layers: Sequence[Layer]) -> list[Bimachine]:
    """A bimachine for the embedding, and one after each of these first layers."""
    machines = [_embedded(model)]
    for layer in layers:
        machines.append(_minimal(_after(model, layer, machines[-1], is_top=False)))
    return machines


def readout_table(model: Transformer, below: Bimachine | None = None) -> tuple[Numbers, Numbers]:
    """An automaton's table, with the output for each state and readout letter.

    Under readout `start` it reads the word from the right. `below` is what the last layer reads.
    """
    *lower, top = model.layers or (Layer(()),)
    machine = _after(model, top, below or bimachines(model, lower)[-1], is_top=True)
    outputs = model.logit(machine.x)
    if model.readout is Readout.START:
        return machine.right, outputs[machine.first[:, None]]
    read = machine.last[:, None] if model.readout is Readout.END else machine.emits[:, :, 0]
    return machine.left, outputs[read]


def _embedded(model: Transformer) -> Bimachine:
    """The bimachine of the embedding. Its left states are the rows of the table of positions."""
    model.check_parts(parts.FINITE_STATE, "the automaton of a layer")
    symbols, has_zero = len(model.alphabet), 0 in model.evaluated(0)
    letters = np.arange(symbols + (model.readout is Readout.END))

    def following(rows: Numbers) -> Numbers:
        return model.positions.row(rows + 1) if model.positions else rows

    start = following(np.array([0])) if has_zero else np.array([0])
    rows, left = explore(start, lambda rows: np.repeat(following(rows)[:, None], symbols, 1))
    x = model.embedded(np.tile(letters, len(rows)), np.repeat(rows, len(letters)))
    emits, last = np.split(np.arange(len(x)).reshape(len(rows), -1), [symbols], axis=1)
    first = np.array([len(x)] if has_zero else [], int)
    if has_zero:
        bos = model.embedded(np.array([symbols + (model.bos is not None)]), np.array([0]))
        x = np.vstack([x, bos])
    return Bimachine(left, np.zeros((1, symbols), int), emits[..., None], first, last.ravel(), x)


def _after(model: Transformer, layer: Layer, below: Bimachine, is_top: bool) -> Bimachine:
    """The bimachine after `layer`. The top one has activations only where the answer is read."""
    at_start, at_last, at_end = (
        not is_top or model.readout is readout
        for readout in (Readout.START, Readout.LAST, Readout.END)
    )
    suffixes = slice(1 if is_top else None)  # The last symbol has only the empty one.
    asked = [below.first] * at_start + [below.last] * at_end
    asked += [below.emits[:, :, suffixes].ravel()] * at_last
    asking, read = np.unique(np.concatenate(asked)), layer.attended(model.precision, below.x)
    memories = [memory_of(model.precision, head, read, asking) for head in layer.heads]

    behind = {m: m.updated for m in memories if m.head.mask.sees_before and (at_last or at_end)}
    ahead = {m: m.preceded for m in memories if m.head.mask.sees_after and at_start}
    bos = None if model.bos is None else below.first
    left = _side(below.left, below.right, below.emits, behind, bos)
    right = _side(below.right, below.left, below.emits.transpose(2, 1, 0), ahead, None)

    def cases(own: Numbers, before: tuple[Numbers, ...], after: tuple[Numbers, ...]) -> Numbers:
        """Rows of an activation and what each head fetches for it. `before` and `after` index
        `kept` on their sides, and are empty where there is nothing on that side."""
        columns = [own]
        for memory in memories:
            query = memory.query[own]
            earlier, later = (
                side.kept[memory][(*index, query)].astype(np.int64)
                if index and memory in side.kept
                else np.full(own.shape, NOTHING)
                for side, index in ((left, before), (right, after))
            )
            if memory.head.mask.sees_self:
                earlier = memory.updated(earlier, own, query)
            columns.append(memory.joined(earlier, later, query))
        return np.stack(columns, axis=-1).reshape(own.size, len(columns))

    prefixes, rests = np.arange(len(left.next)), np.arange(len(right.next))
    p, k, s = np.ix_(prefixes, np.arange(len(model.alphabet) * at_last), rests[suffixes])
    if min(p.size, s.size) > 1 and p.size * k.size * s.size * (1 + len(memories)) > _MAX_ENTRIES:
        raise LimitError("a layer that looks both ways has too many states to tabulate")
    inner = below.emits[left.below[p], k, right.below[s]]
    starts = rests[: None if at_start and below.first.size else 0]
    ends = prefixes[: None if at_end and below.last.size else 0]
    every = [
        cases(inner, (p, below.right[right.below[s], k]), (s, below.left[left.below[p], k])),
        cases(below.first[right.below[starts]], (), (starts, np.array(0))),
        cases(below.last[left.below[ends]], (ends, np.array(0)), ()),
    ]
    x, emitted = _outputs(model.precision, layer, below.x, memories, np.vstack(every))
    emits, first, last = np.split(emitted, [inner.size, inner.size + starts.size])
    return Bimachine(left.next, right.next, emits.reshape(inner.shape), first, last, x)


def _outputs(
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


def _side(
    near: Numbers,
    far: Numbers,
    emits: Numbers,
    updates: Mapping[Memory, Callable[[Rows, Numbers, Numbers], Rows]],
    bos: Numbers | None,
) -> _Side:
    """Adds memories to the automaton `near`. `emits` is indexed by its state first."""
    bounds = np.cumsum([1, *(len(far) * memory.queries for memory in updates)])

    def by_head(rows: Rows) -> dict[Memory, Rows]:
        columns = np.split(rows, bounds, axis=1)[1:-1]
        return {
            m: x.reshape(len(rows), len(far), -1) for m, x in zip(updates, columns, strict=True)
        }

    def step(rows: Rows) -> Rows:
        keys = emits[rows[:, 0]][..., None]
        # Indexed by [state, symbol, far state of what lies beyond the symbol, query].
        old = by_head(rows).items()
        new = (updates[m](x[:, far.T], keys, np.arange(m.queries)) for m, x in old)
        flat = (x.reshape(*keys.shape[:2], -1) for x in new)
        return np.concatenate([near[rows[:, 0], :, None], *flat], axis=2)

    largest = max([len(near), *(memory.largest + 1 for memory in updates)])
    start = np.full((1, bounds[-1]), NOTHING, dtype=np.min_scalar_type(-largest - 1))
    start[0, 0] = 0
    if bos is not None:
        blank = by_head(start).items()
        seen = (updates[m](x, bos[:, None], np.arange(m.queries)) for m, x in blank)
        start = np.concatenate([[0], *(x.ravel() for x in seen)]).astype(start.dtype)[None]
    states, table = explore(start[0], step)
    return _Side(table, states[:, 0], by_head(states))


def _minimal(machine: Bimachine) -> Bimachine:
    def merged(table: Numbers, emits: Numbers, edge: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        labels = np.hstack([emits.reshape(len(table), -1), edge.reshape(len(table), -1)])
        kept, minimal = quotient(table.tolist(), number_rows(labels)[1].tolist())
        return np.array(minimal), emits[kept].transpose(2, 1, 0), edge[kept] if edge.size else edge

    left, turned, last = merged(machine.left, machine.emits, machine.last)
    right, emits, first = merged(machine.right, turned, machine.first)
    return Bimachine(left, right, emits, first, last, machine.x)
