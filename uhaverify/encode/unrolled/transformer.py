"""A transformer's forward pass, with weights that may be constants or unknowns."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from uhaverify.encode.unrolled.arithmetic import Arithmetic
from uhaverify.encode.unrolled.doubles import Double
from uhaverify.encode.unrolled.floats import FloatArithmetic
from uhaverify.encode.unrolled.pooling import pooled
from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import Column, SymbolicWord
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.functions import gelu, layer_norm
from uhaverify.models.layers import Activation, FeedForward, Head, Layer, Norm
from uhaverify.models.precision import Fixed, Numbers
from uhaverify.models.transformer import Transformer

Number = Any
"""As the arithmetic of the model's precision has them."""

Vector = list[Number]


class TransformerEncoder:
    """`weight` gives the number that an entry of the model stands for. An entry 0 is zero."""

    def __init__(
        self,
        word: SymbolicWord,
        model: Transformer,
        prefix: str,
        weight: Callable[[Any], Number] | None = None,
    ) -> None:
        self._word = word
        self._script = word.script
        self._model = model
        self._prefix = prefix
        self._arithmetic: Any = (
            Arithmetic(word.script, model.precision)
            if isinstance(model.precision, Fixed)
            else FloatArithmetic(word.script, model.precision)
        )
        self._weight = weight or self._arithmetic.constant

    def accepts(self) -> Node:
        return self._at_readout(lambda output: self._arithmetic.less(self._arithmetic.zero, output))

    def undefined(self) -> Node:
        """Whether the output is NaN."""
        return self._at_readout(self._arithmetic.undefined)

    def _at_readout(self, test: Callable[[Number], Node]) -> Node:
        holds = {i: test(output) for i, output in self.outputs.items()}
        return self._word.answer(self._model.readout, holds)

    @cached_property
    def outputs(self) -> dict[int, Number]:
        """At each slot where the answer may be read."""
        model, word, prefix = self._model, self._word, self._prefix
        self._script.section(
            f"{self._arithmetic.legend} x.k@i is coordinate k, from 0, of the vector x at "
            "position i."
        )
        everywhere, read_at = word.positions(model.readout), word.read_at(model.readout)
        everywhere = everywhere if model.bos is None else sorted({0, *everywhere})
        self._script.heading(f"{prefix}.x := the embedding")
        x = {i: self._placed(i, self._embedding(i)) for i in everywhere}
        for depth, layer in enumerate(model.layers, 1):
            needed = everywhere if depth < len(model.layers) else read_at
            x = self._layer(f"{prefix}.layer{depth}", layer, x, needed)
        x = self._normed(prefix, model.norm, False, {i: x[i] for i in read_at})
        self._script.heading(f"{prefix}.output := R(weight x + bias); a positive one accepts")
        return {
            i: self._row(f"{prefix}.output@{word.place(i)}", model.weight, x[i], model.bias)
            for i in read_at
        }

    def _embedding(self, i: int) -> Vector:
        *rows, marker = self._model.embedding.tolist()
        if i not in self._word.slots:
            bos = self._model.bos
            return list(map(self._weight, marker if i or bos is None else bos.tolist()))
        holds = [self._word.holds(symbol, i) for symbol in self._model.alphabet]
        return self._chosen(f"{self._prefix}.x", i, holds, rows)

    def _placed(self, i: int, vector: Vector) -> Vector:
        """With its row of the table of positions. The end marker's depends on the length."""
        if (positions := self._model.positions) is None:
            return vector
        word, first = self._word, self._model.evaluated(0).start
        if i < word.slots.stop:
            places = {i: self._script.true}
        else:
            places = {n + 1: word.at_length({n: self._script.true}) for n in range(i)}
        rows = positions.table[positions.row(np.array(list(places)) - first)].tolist()
        row = self._chosen(f"{self._prefix}.position", i, list(places.values()), rows)
        return self._sum(f"{self._prefix}.x", i, vector, row)

    def _chosen(self, name: str, i: int, holds: list[Node], rows: list[list[float]]) -> Vector:
        """One of the conditions holds, so one entry needs no test."""
        vector = []
        for k, entries in enumerate(zip(*rows, strict=True)):
            default = 0 if 0 in entries and self._arithmetic.skips_zeros else entries[-1]
            cases = [
                (condition, self._weight(entry))
                for condition, entry in zip(holds, entries, strict=True)
                if repr(entry) != repr(default)  # The zeros of a float are equal, and not alike.
            ]
            vector.append(
                self._arithmetic.first(self._name(name, k, i), cases, self._weight(default))
            )
        return vector

    def _layer(
        self, name: str, layer: Layer, x: dict[int, Vector], needed: Sequence[int]
    ) -> dict[int, Vector]:
        read = self._normed(name, layer.norm, True, x)
        fetched = [
            self._head(f"{name}.head{number}", head, read, needed)
            for number, head in enumerate(layer.heads, 1)
        ]
        if layer.bias is not None:
            fetched.append({i: list(map(self._weight, layer.bias.tolist())) for i in needed})
        self._script.heading(f"{name}.y := R(x + the sum of every head's c)")
        y = {i: self._sum(f"{name}.y", i, x[i], *(c[i] for c in fetched)) for i in needed}
        y = self._normed(name, layer.norm, False, y)
        return y if layer.ffn is None else self._feed_forward(name, layer.ffn, y)

    def _feed_forward(self, name: str, ffn: FeedForward, y: dict[int, Vector]) -> dict[int, Vector]:
        arithmetic, read = self._arithmetic, self._normed(f"{name}.ffn", ffn.norm, True, y)
        is_relu = ffn.activation is Activation.RELU
        self._script.heading(
            f"{name}: pre := R(w1 y + b1), hidden := {'max(0, pre)' if is_relu else 'gelu(pre)'}, "
            "ffn := R(w2 hidden + b2), x := R(y + ffn)"
        )

        def activated(label: str, number: Number) -> Number:
            if is_relu:
                return arithmetic.relu(label, number)
            return arithmetic.from_double(label, gelu(arithmetic.to_double(label, number), Double))

        x = {}
        for i in y:
            hidden = [
                activated(self._name(f"{name}.hidden", k, i), number)
                for k, number in enumerate(self._affine(f"{name}.pre", i, ffn.w1, read[i], ffn.b1))
            ]
            added = self._affine(f"{name}.ffn", i, ffn.w2, hidden, ffn.b2)
            x[i] = self._sum(f"{name}.x", i, y[i], added)
        return self._normed(f"{name}.ffn", ffn.norm, False, x)

    def _normed(
        self, name: str, norm: Norm | None, before: bool, x: dict[int, Vector]
    ) -> dict[int, Vector]:
        if norm is None or norm.before is not before:
            return x
        self._script.heading(f"{name}.norm := R(LayerNorm, in doubles)")
        arithmetic, real = self._arithmetic, self._model.precision.real
        weight, bias, result = real(norm.weight).tolist(), real(norm.bias).tolist(), {}
        for i, vector in x.items():
            labels = [self._name(f"{name}.norm", k, i) for k in range(len(vector))]
            doubles = list(map(arithmetic.to_double, labels, vector))
            doubles = layer_norm(doubles, weight, bias, norm.eps, Double)
            result[i] = list(map(arithmetic.from_double, labels, doubles))
        return result

    def _head(
        self, name: str, head: Head, x: dict[int, Vector], needed: Sequence[int]
    ) -> dict[int, Vector]:
        script, arithmetic = self._script, self._arithmetic
        visible = {i: self._word.visible(head.mask, i) for i in needed}
        if self._model.bos is not None and head.mask.sees_before:
            visible = {i: {0: script.true} | seen if i else seen for i, seen in visible.items()}
        seen = sorted({j for i in needed for j in visible[i]})
        if isinstance(head.side, Pooling):
            script.section(f"{name} is {head.side} under the mask {head.mask}; c@i is its mean.")
        else:
            script.section(
                f"{name} is {head.side} under the mask {head.mask}. Position i scans the j that it "
                "sees from left to right. lead@i.j says that score@i.j = R(query@i key@j) is "
                f"{'above' if head.side is Side.LEFTMOST else 'at least'} the best so far, and c@i "
                "is the value at the last j to lead, or zeros."
            )
        keys = {j: self._affine(f"{name}.key", j, head.key, x[j], head.key_bias) for j in seen}
        values = {
            j: self._affine(f"{name}.value", j, head.value, x[j], head.value_bias) for j in seen
        }
        if head.projection is not None:
            values = {j: self._affine(f"{name}.out", j, head.projection, values[j]) for j in seen}
        fetched = {}
        for i in needed:
            query = []
            if visible[i]:
                query = self._affine(f"{name}.query", i, head.query, x[i], head.query_bias)
            leads, scores, best = self._leads(name, head, i, query, keys, visible[i])
            labels = [self._name(f"{name}.c", k, i) for k in range(self._model.dim)]
            undefined = script.any_of(
                *(script.all_of(visible[i][j], arithmetic.undefined(scores[j])) for j in scores)
            )
            if isinstance(head.side, Pooling):
                means = pooled(script, arithmetic, head, labels, visible[i], scores, best, values)
                options = [(script.true, means)]
            else:
                options = [(leads[j], values[j]) for j in reversed(leads)]
            fetched[i] = [
                arithmetic.first(
                    label,
                    [(undefined, arithmetic.nan), *((holds, c[k]) for holds, c in options)],
                    arithmetic.zero,
                )
                for k, label in enumerate(labels)
            ]
        return fetched

    def _leads(
        self, name: str, head: Head, i: int, query: Vector, keys: dict[int, Vector], seen: Column
    ) -> tuple[Column, dict[int, Number], Number]:
        """Whether each j is the pick among the positions up to it, the scores, and the best."""
        script, arithmetic = self._script, self._arithmetic
        best, tied_with_nothing = arithmetic.bottom, script.terms.Bool(arithmetic.bottom_occurs)
        leads: Column = {}
        scores = {}
        for j, visible in seen.items():
            pair = f"{self._word.place(i)}.{self._word.place(j)}"
            score = arithmetic.dot(f"{name}.score@{pair}", zip(query, keys[j], strict=True))
            if head.scale is not None:
                scaled = [(score, self._weight(head.scale.item()))]
                score = arithmetic.dot(f"{name}.scaled@{pair}", scaled)
            if head.side is Side.LEFTMOST:
                wins = script.any_of(tied_with_nothing, arithmetic.less(best, score))
            else:
                wins = script.negation(arithmetic.less(score, best))
            leads[j] = script.define(f"{name}.lead@{pair}", script.all_of(visible, wins))
            best = arithmetic.first(f"{name}.best@{pair}", [(leads[j], score)], best)
            scores[j] = score
            tied_with_nothing = script.all_of(tied_with_nothing, script.negation(visible))
        return leads, scores, best

    def _affine(
        self, name: str, i: int, matrix: Numbers, x: Vector, bias: Numbers | None = None
    ) -> Vector:
        return [
            self._row(self._name(name, k, i), row, x, None if bias is None else bias[k].item())
            for k, row in enumerate(matrix)
        ]

    def _row(self, name: str, row: Numbers, x: Vector, bias: float | None) -> Number:
        used = np.flatnonzero(row) if self._arithmetic.skips_zeros else range(len(row))
        products = [(self._weight(row[k].item()), x[k]) for k in used]
        return self._arithmetic.dot(name, products, None if bias is None else self._weight(bias))

    def _sum(self, name: str, i: int, *vectors: Vector) -> Vector:
        return [
            self._arithmetic.add(self._name(name, k, i), numbers)
            for k, numbers in enumerate(zip(*vectors, strict=True))
        ]

    def _name(self, vector: str, k: int, i: int) -> str:
        return f"{vector}.{k}@{self._word.place(i)}"
