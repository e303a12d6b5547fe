"""B-RASP to transformer (Theorem 5.1).

Every vector is a Boolean function of a few 0/1 wires. A wire comes from the embedding, from a head
or from a feed-forward block, in the earliest layer that has its inputs.
"""

from collections.abc import Iterator

import numpy as np

from uhaverify.lowering.discrete.tables import Table, combine, constant, joint_shape, table
from uhaverify.models.attention import Mask, Side
from uhaverify.models.brasp import Program
from uhaverify.models.terms import Op, Term, fold
from uhaverify.models.transformer import Transformer
from uhaverify.translations.connectives import negated
from uhaverify.translations.unary_form import unary_form
from uhaverify.translations.wiring import Computed, Cube, Embedded, Fetched, Wire, assemble

MAX_INPUTS = 5
"""Wires that one output of a feed-forward block may read; it takes up to 2^(n-1) hidden units."""

_LETTER = -1  # The axis of a function of the symbol alone. Other axes are wires.


def brasp_to_uhat(program: Program, max_inputs: int = MAX_INPUTS) -> Transformer:
    """An equal transformer. A vector that reads over `max_inputs` wires costs extra layers."""
    compiler = _Compiler(program.alphabet, max_inputs)
    output = compiler.wire(fold(unary_form(program).term, compiler.vector))
    return assemble(program.alphabet, program.readout, list(compiler.wires), output)


class _Compiler:
    def __init__(self, alphabet: tuple[str, ...], max_inputs: int) -> None:
        self.alphabet, self.max_inputs = alphabet, max_inputs
        # Wire 0 is always 1: it is every head's query.
        self.wires: dict[Wire, int] = {Embedded((1,) * (len(alphabet) + 1)): 0}

    def vector(self, term: Term, operands: list[Table]) -> Table:
        match term.op, operands:
            case Op.SYMBOL, _:
                return table((_LETTER,), np.array([*(s == term.label for s in self.alphabet), 0]))
            case Op.AT_J, [f]:
                return f
            case Op.NOT, [f]:
                return negated(f)
            case Op.AND, [f, g]:
                return self._conj(f, g)
            case Op.OR, [f, g]:
                return self._disj(f, g)
            case Op.ATTEND, [score, value, default]:
                # A head picks some position even if none has the score, so it fetches that too.
                side, mask = term.label
                picked = self._fetch(side, mask, score, self._conj(score, value))
                found = self._fetch(side, mask, score, score)
                return self._disj(picked, self._conj(negated(found), default))
            case _:
                return constant(int(term.op is Op.TRUE))

    def wire(self, f: Table) -> int:
        """The number of a wire that carries `f`."""
        if f.axes in ((), (_LETTER,)):
            letters = np.broadcast_to(f.values, len(self.alphabet) + 1)
            return self._add(Embedded(tuple(letters.tolist())))
        if len(f.axes) == 1 and f.values[1]:
            return f.axes[0]
        return self._add(Computed(tuple(_cubes(f))))

    def _fetch(self, side: Side, mask: Mask, score: Table, value: Table) -> Table:
        if not value.values.any():
            return constant(0)
        return _reading(self._add(Fetched(side, mask, self.wire(score), self.wire(value))))

    def _conj(self, f: Table, g: Table) -> Table:
        if len(shape := joint_shape([f, g])) > 1 and _LETTER in shape:
            f, g = (self._on_one_wire(x) if _LETTER in x.axes else x for x in (f, g))
        while len(joint_shape([f, g])) > self.max_inputs:
            f, g = sorted((f, g), key=lambda x: len(x.axes))
            g = self._on_one_wire(g)
        return combine(np.minimum, f, g)

    def _disj(self, f: Table, g: Table) -> Table:
        return negated(self._conj(negated(f), negated(g)))

    def _on_one_wire(self, f: Table) -> Table:
        """`f` as a function of a single wire, which it shares with its negation."""
        if f.values.flat[-1] if f.axes == (_LETTER,) else f.values.flat[0]:
            return negated(_reading(self.wire(negated(f))))
        return _reading(self.wire(f))

    def _add(self, wire: Wire) -> int:
        return self.wires.setdefault(wire, len(self.wires))


def _reading(wire: int) -> Table:
    return Table((wire,), np.arange(2))


def _cubes(f: Table) -> Iterator[Cube]:
    """Disjoint conjunctions that make up `f`, so that their sum is `f`."""
    if not f.axes:
        yield from [()] if f.values else []
        return
    for bit in (0, 1):
        for cube in _cubes(table(f.axes[1:], f.values[bit])):
            yield ((f.axes[0], bit), *cube)
