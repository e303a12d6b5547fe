"""Lays 0/1 wires out as the coordinates and weights of a transformer.

A wire takes a coordinate that is zero, and gives it up after its last use: the feed-forward block
then subtracts it from itself. So the width follows what is live at once, not the program's size.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import Fixed, Numbers
from uhaverify.models.transformer import FeedForward, Head, Layer, Output, Transformer

MAX_WEIGHTS = 50_000_000
_USUAL_BITS = 4

Cube = tuple[tuple[int, int], ...]
"""Wires, each with the bit that it must have."""

_Units = dict[Cube, list[tuple[int, int]]]  # For each hidden unit, its coordinates and signs.


@dataclass(frozen=True)
class Embedded:
    """A wire that the embedding sets: its bit for each symbol, then for the marker."""

    bits: tuple[int, ...]
    inputs = ()


@dataclass(frozen=True)
class Fetched:
    """Wire `value` at the position that a head picks by wire `score`."""

    side: Side
    mask: Mask
    score: int
    value: int

    @property
    def inputs(self) -> tuple[int, ...]:
        return 0, self.score, self.value


@dataclass(frozen=True)
class Computed:
    """A wire that a feed-forward block sets: a sum of disjoint cubes, one hidden unit each."""

    cubes: tuple[Cube, ...]

    @property
    def inputs(self) -> tuple[int, ...]:
        return tuple(wire for cube in self.cubes for wire, _ in cube)


Wire = Embedded | Fetched | Computed


def assemble(
    alphabet: tuple[str, ...], readout: Readout, wires: list[Wire], output: int
) -> Transformer:
    """The transformer for these wires. Wire 0 is always 1, and each comes after its inputs."""
    layers, last_use = _schedule(wires, output)
    coordinate, cleared = _allocate(layers, last_use)
    dim = max(coordinate.values()) + 1
    heads: list[dict[tuple[Side, Mask, int], list[tuple[int, int]]]] = []
    units: list[_Units] = []
    for made, freed in zip(layers[1:], cleared[1:], strict=True):
        heads.append(defaultdict(list))
        units.append(defaultdict(list))
        for number in made:
            match wires[number]:
                case Fetched(side, mask, score, value):
                    heads[-1][side, mask, score].append((coordinate[number], coordinate[value]))
                case Computed(cubes):
                    for cube in cubes:
                        units[-1][cube].append((coordinate[number], 1))
        for number in freed:
            units[-1][((number, 1),)].append((coordinate[number], -1))
    if dim * (dim * sum(map(len, heads)) + 2 * sum(map(len, units))) > MAX_WEIGHTS:
        raise LimitError(f"the transformer would have more than {MAX_WEIGHTS:,} weights")

    def unit_row(wire: int) -> Numbers:
        return np.eye(1, dim, coordinate[wire], dtype=np.int64)

    def head(side: Side, mask: Mask, score: int, copies: list[tuple[int, int]]) -> Head:
        value = np.zeros((dim, dim), dtype=np.int64)
        value[tuple(zip(*copies, strict=True))] = 1
        return Head(side, mask, unit_row(0), unit_row(score), value)

    embedding = np.zeros((len(alphabet) + 1, dim), dtype=np.int64)
    for number in layers[0]:
        wire = wires[number]
        assert isinstance(wire, Embedded)
        embedding[:, coordinate[number]] = wire.bits
    stack = tuple(
        Layer(
            tuple(head(*key, copies) for key, copies in attention.items()),
            _feed_forward(hidden, coordinate, dim) if hidden else None,
        )
        for attention, hidden in zip(heads, units, strict=True)
    )
    longest = max((len(cube) for hidden in units for cube in hidden), default=0)
    precision = Fixed(max(_USUAL_BITS, 1 + longest.bit_length()), 0)  # It holds each unit's bias.
    answer = Output.plain(unit_row(output)[0])
    return Transformer(alphabet, readout, precision, embedding, stack, answer)


def _schedule(wires: list[Wire], output: int) -> tuple[list[list[int]], dict[int, int]]:
    """The wires that each layer makes (0 is the embedding), and the last layer that reads each."""
    depth: list[int] = []
    for wire in wires:
        # A feed-forward block sees what its own layer's heads fetched.
        ready = (
            depth[k] + (not (isinstance(wire, Computed) and isinstance(wires[k], Fetched)))
            for k in wire.inputs
        )
        depth.append(max(ready, default=0))
    last_use = {output: depth[output] + 1}
    for number in reversed(range(len(wires))):
        if number in last_use:
            for source in wires[number].inputs:
                last_use[source] = max(last_use.get(source, 0), depth[number])
    layers: list[list[int]] = [[] for _ in range(depth[output] + 1)]
    for number in sorted(last_use):
        layers[depth[number]].append(number)
    return layers, last_use


def _allocate(
    layers: list[list[int]], last_use: dict[int, int]
) -> tuple[dict[int, int], list[list[int]]]:
    """Each wire's coordinate, and the wires that each layer must clear for the next."""
    coordinate: dict[int, int] = {}
    cleared: list[list[int]] = [[] for _ in layers]
    expiring = defaultdict(list)
    for wire, depth in last_use.items():
        expiring[depth].append(wire)
    dead: list[int] = []
    width = 0
    for depth, made in enumerate(layers):
        for wire in made:
            if dead:
                cleared[depth - 1].append(dead[-1])
                coordinate[wire] = coordinate[dead.pop()]
            else:
                coordinate[wire], width = width, width + 1
        dead += expiring[depth]
    return coordinate, cleared


def _feed_forward(units: _Units, coordinate: dict[int, int], dim: int) -> FeedForward:
    w1 = np.zeros((len(units), dim), dtype=np.int64)
    b1 = np.ones(len(units), dtype=np.int64)
    w2 = np.zeros((dim, len(units)), dtype=np.int64)
    for unit, (cube, targets) in enumerate(units.items()):
        for wire, bit in cube:  # The unit is 1 less the number of wires with the wrong bit.
            w1[unit, coordinate[wire]] = 1 if bit else -1
            b1[unit] -= bit
        for target, sign in targets:
            w2[target, unit] = sign
    return FeedForward(w1, b1, w2, np.zeros(dim, dtype=np.int64))
