"""A transformer's forward pass, with weights that may be constants or unknowns."""

from collections.abc import Callable, Sequence

import numpy as np

from uhaverify.encode.unrolled.arithmetic import ZERO, Arithmetic, Number, constant
from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import Column, SymbolicWord
from uhaverify.models.attention import Side
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import FeedForward, Head, Layer, Transformer

Vector = list[Number]


class TransformerEncoder:
    """`weight` gives the number that an entry of the model stands for. An entry 0 is zero."""

    def __init__(
        self,
        word: SymbolicWord,
        model: Transformer,
        prefix: str,
        weight: Callable[[int], Number] = constant,
    ) -> None:
        self._word = word
        self._script = word.script
        self._model = model
        self._prefix = prefix
        self._weight = weight
        self._arithmetic = Arithmetic(word.script, model.precision)

    def accepts(self) -> Node:
        model, word, prefix = self._model, self._word, self._prefix
        self._script.section(
            f"A number is a signed bit-vector, 2^{model.precision.frac} times its value and just "
            "wide enough for all that it can be, so sums and products are exact. R drops the "
            f"extra fraction bits and saturates to {model.precision.bits} bits; .raw is a number "
            "before it is clamped. x.k@i is coordinate k, from 0, of the vector x at position i."
        )
        everywhere, read_at = word.positions(model.readout), word.read_at(model.readout)
        self._script.heading(f"{prefix}.x := the embedding")
        x = {i: self._embedding(i) for i in everywhere}
        for depth, layer in enumerate(model.layers, 1):
            needed = everywhere if depth < len(model.layers) else read_at
            x = self._layer(f"{prefix}.layer{depth}", layer, x, needed)
        self._script.heading(f"{prefix}.output := R(weight x + bias); a positive one accepts")
        positive: Column = {}
        for i in read_at:
            name = f"{prefix}.output@{word.place(i)}"
            output = self._row(name, model.weight, x[i], model.bias)
            positive[i] = self._arithmetic.less(ZERO, output)
        return word.answer(model.readout, positive)

    def _embedding(self, i: int) -> Vector:
        *rows, marker = self._model.embedding.tolist()
        if i not in self._word.slots:
            return list(map(self._weight, marker))
        holds = [self._word.holds(symbol, i) for symbol in self._model.alphabet]
        vector = []
        for k, entries in enumerate(zip(*rows, strict=True)):
            default = 0 if 0 in entries else entries[-1]  # Some symbol holds, so one needs no test.
            cases = [
                (condition, self._weight(entry))
                for condition, entry in zip(holds, entries, strict=True)
                if entry != default
            ]
            name = self._name(f"{self._prefix}.x", k, i)
            vector.append(self._arithmetic.first(name, cases, self._weight(default)))
        return vector

    def _layer(
        self, name: str, layer: Layer, x: dict[int, Vector], needed: Sequence[int]
    ) -> dict[int, Vector]:
        fetched = [
            self._head(f"{name}.head{number}", head, x, needed)
            for number, head in enumerate(layer.heads, 1)
        ]
        self._script.heading(f"{name}.y := R(x + the sum of every head's c)")
        y = {i: self._sum(f"{name}.y", i, x[i], *(c[i] for c in fetched)) for i in needed}
        return y if layer.ffn is None else self._feed_forward(name, layer.ffn, y)

    def _feed_forward(self, name: str, ffn: FeedForward, y: dict[int, Vector]) -> dict[int, Vector]:
        self._script.heading(
            f"{name}: pre := R(w1 y + b1), hidden := max(0, pre), ffn := R(w2 hidden + b2), "
            "x := R(y + ffn)"
        )
        x = {}
        for i in y:
            hidden = [
                self._arithmetic.relu(self._name(f"{name}.hidden", k, i), number)
                for k, number in enumerate(self._affine(f"{name}.pre", i, ffn.w1, y[i], ffn.b1))
            ]
            added = self._affine(f"{name}.ffn", i, ffn.w2, hidden, ffn.b2)
            x[i] = self._sum(f"{name}.x", i, y[i], added)
        return x

    def _head(
        self, name: str, head: Head, x: dict[int, Vector], needed: Sequence[int]
    ) -> dict[int, Vector]:
        visible = {i: self._word.visible(head.mask, i) for i in needed}
        seen = sorted({j for i in needed for j in visible[i]})
        self._script.section(
            f"{name} is {head.side} under the mask {head.mask}. Position i scans the j that it "
            "sees from left to right. lead@i.j says that score@i.j = R(query@i key@j) is "
            f"{'above' if head.side is Side.LEFTMOST else 'at least'} the best so far, and c@i "
            "is the value at the last j to lead, or zeros."
        )
        keys = {j: self._affine(f"{name}.key", j, head.key, x[j]) for j in seen}
        values = {j: self._affine(f"{name}.value", j, head.value, x[j]) for j in seen}
        fetched = {}
        for i in needed:
            query = self._affine(f"{name}.query", i, head.query, x[i]) if visible[i] else []
            leads = self._leads(name, head.side, i, query, keys, visible[i])
            fetched[i] = [
                self._arithmetic.first(
                    self._name(f"{name}.c", k, i),
                    [(leads[j], values[j][k]) for j in reversed(leads)],
                    ZERO,
                )
                for k in range(self._model.dim)
            ]
        return fetched

    def _leads(
        self, name: str, side: Side, i: int, query: Vector, keys: dict[int, Vector], seen: Column
    ) -> Column:
        """Whether each j is the pick among the positions up to it."""
        script, arithmetic = self._script, self._arithmetic
        best = constant(self._model.precision.lowest - 1)
        leads: Column = {}
        for j, visible in seen.items():
            pair = f"{self._word.place(i)}.{self._word.place(j)}"
            score = arithmetic.dot(f"{name}.score@{pair}", zip(query, keys[j], strict=True))
            if side is Side.LEFTMOST:
                wins = arithmetic.less(best, score)
            else:
                wins = script.negation(arithmetic.less(score, best))
            leads[j] = script.define(f"{name}.lead@{pair}", script.all_of(visible, wins))
            best = arithmetic.first(f"{name}.best@{pair}", [(leads[j], score)], best)
        return leads

    def _affine(
        self, name: str, i: int, matrix: Numbers, x: Vector, bias: Numbers | None = None
    ) -> Vector:
        return [
            self._row(self._name(name, k, i), row, x, 0 if bias is None else bias[k])
            for k, row in enumerate(matrix)
        ]

    def _row(self, name: str, row: Numbers, x: Vector, bias: int) -> Number:
        products = [(self._weight(int(row[k])), x[k]) for k in np.nonzero(row)[0]]
        return self._arithmetic.dot(name, products, self._weight(int(bias)))

    def _sum(self, name: str, i: int, *vectors: Vector) -> Vector:
        return [
            self._arithmetic.add(self._name(name, k, i), numbers)
            for k, numbers in enumerate(zip(*vectors, strict=True))
        ]

    def _name(self, vector: str, k: int, i: int) -> str:
        return f"{vector}.{k}@{self._word.place(i)}"
