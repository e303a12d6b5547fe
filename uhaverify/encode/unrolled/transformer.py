"""A transformer's forward pass, with weights that may be constants or unknowns."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from uhaverify.encode.unrolled.floats import Double
from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.vectors import Number, OnTerms, Vectors
from uhaverify.encode.unrolled.word import Column, SymbolicWord
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.transformer import Head, Positions, Transformer, parts
from uhaverify.models.transformer.functions import exp

_Scores = dict[int, Number]


class TransformerEncoder:
    """Encodes a transformer. `weight` maps an entry of the model to its number, and 0 to zero."""

    def __init__(
        self,
        word: SymbolicWord,
        model: Transformer,
        prefix: str,
        weight: Callable[[Any], Number] | None = None,
    ) -> None:
        model.check_parts(parts.FINITE_STATE, "the SMT encoding")
        self._word, self._script, self._model, self._prefix = word, word.script, model, prefix
        self._terms = OnTerms(word, model.precision, weight)
        self._arithmetic = self._terms.scalars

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
        """The logit at each slot where the answer may be read."""
        model, word, prefix = self._model, self._word, self._prefix
        self._script.section(
            f"{self._arithmetic.legend} x.k@i is coordinate k, from 0, of the vector x at "
            "position i."
        )
        everywhere, read_at = word.positions(model.readout), word.read_at(model.readout)
        everywhere = everywhere if model.bos is None else sorted({0, *everywhere})
        terms = self._terms
        terms.scope = prefix
        self._script.heading(f"{prefix}.x := the embedding")
        x: Vectors = {(i,): self._embedding(i) for i in everywhere}
        if model.positions is not None:
            rows: Vectors = {(i,): self._position(model.positions, i) for i in everywhere}
            x = terms.total(x, [rows], name="placed")
        for depth, layer in enumerate(model.layers, 1):
            needed = everywhere if depth < len(model.layers) else read_at
            terms.scope = scope = f"{prefix}.layer{depth}"
            read, fetched = layer.attended(terms, x), []
            for number, head in enumerate(layer.heads, 1):
                terms.scope = f"{scope}.head{number}"
                fetched.append(self._head(head, read, needed))
            terms.scope = scope
            x = layer.finish(terms, _at(x, needed), fetched)
        terms.scope = prefix
        return {i: logit for (i,), (logit,) in model.output.of(terms, _at(x, read_at)).items()}

    def _embedding(self, i: int) -> list[Number]:
        *rows, marker = self._model.embedding.tolist()
        if i not in self._word.slots:
            bos = self._model.bos
            return list(map(self._terms.weight, marker if i or bos is None else bos.tolist()))
        holds = [self._word.holds(symbol, i) for symbol in self._model.alphabet]
        return self._chosen("x", i, holds, rows)

    def _position(self, positions: Positions, i: int) -> list[Number]:
        """The row of the table for slot i. The end marker's depends on the length."""
        word, first = self._word, self._model.evaluated(0).start
        if i < word.slots.stop:
            places = {i: self._script.true}
        else:
            places = {n + 1: word.at_length({n: self._script.true}) for n in range(i)}
        rows = positions.table[positions.row(np.array(list(places)) - first)].tolist()
        return self._chosen("position", i, list(places.values()), rows)

    def _chosen(
        self, name: str, i: int, holds: list[Node], rows: list[list[float]]
    ) -> list[Number]:
        """One of the conditions holds, so one entry needs no test."""
        vector = []
        for k, entries in enumerate(zip(*rows, strict=True)):
            default = 0 if 0 in entries and self._arithmetic.skips_zeros else entries[-1]
            cases = [
                (condition, self._terms.weight(entry))
                for condition, entry in zip(holds, entries, strict=True)
                if repr(entry) != repr(default)  # The zeros of a float are equal, and not alike.
            ]
            label = self._terms.label(name, k, (i,))
            vector.append(self._arithmetic.first(label, cases, self._terms.weight(default)))
        return vector

    def _head(self, head: Head, x: Vectors, needed: Sequence[int]) -> Vectors:
        script, arithmetic, terms = self._script, self._arithmetic, self._terms
        name = terms.scope
        visible = {i: self._word.visible(head.mask, i) for i in needed}
        if self._model.bos is not None and head.mask.sees_before:
            visible = {i: {0: script.true} | seen if i else seen for i, seen in visible.items()}
        seen = sorted({j for i in needed for j in visible[i]})
        if isinstance(head.side, Pooling):
            script.section(f"{name} is {head.side} under the mask {head.mask}; c@i is its mean.")
        else:
            script.section(
                f"{name} is {head.side} under the mask {head.mask}. Position i scans the j that it "
                "sees from left to right. lead@i.j says that score.0@i.j = R(query@i key@j) is "
                f"{'above' if head.side is Side.LEFTMOST else 'at least'} the best so far, and c@i "
                "is the value at the last j to lead, or zeros."
            )
        keys = head.keys(terms, _at(x, seen))
        values = head.values(terms, _at(x, seen))
        queries = head.queries(terms, _at(x, (i for i in needed if visible[i])))
        fetched: Vectors = {}
        for i in needed:
            query = _at(queries, [i] if visible[i] else [])
            pairs = head.scores(terms, query, _at(keys, visible[i]))
            scores = {j: score for (_, j), (score,) in pairs.items()}
            leads, best = self._leads(head, i, scores, visible[i])
            labels = [terms.label("c", k, (i,)) for k in range(self._model.dim)]
            undefined = script.any_of(
                *(script.all_of(visible[i][j], arithmetic.undefined(scores[j])) for j in scores)
            )
            if isinstance(head.side, Pooling):
                means = self._pooled(head, labels, visible[i], scores, best, values)
                options = [(script.true, means)]
            else:
                options = [(leads[j], values[j,]) for j in reversed(leads)]
            options.insert(0, (undefined, [arithmetic.nan] * len(labels)))
            fetched[i,] = [
                arithmetic.first(label, [(holds, c[k]) for holds, c in options], arithmetic.zero)
                for k, label in enumerate(labels)
            ]
        return fetched

    def _pooled(
        self,
        head: Head,
        labels: list[str],
        visible: Column,
        scores: _Scores,
        best: Number,
        values: Vectors,
    ) -> list[Number]:
        """The mean of the `values`, with a coordinate for each of the `labels`."""
        arithmetic, zero, name = self._arithmetic, self._arithmetic.zero, f"{labels[0]}.share"

        def share(score: Number) -> Number:
            if head.side is Pooling.AVERAGE:
                return arithmetic.first(
                    name, [(arithmetic.less(score, best), zero)], arithmetic.one
                )
            gap = arithmetic.to_double(name, score) - arithmetic.to_double(name, best)
            return arithmetic.from_double(name, exp(gap, Double))

        def summed(label: str, terms: dict[int, Number]) -> Number:
            total = zero
            for j, term in terms.items():
                more = arithmetic.add(label, [total, term])
                total = arithmetic.first(label, [(visible[j], more)], total)
            return total

        shares = {j: share(score) for j, score in scores.items()}
        whole = arithmetic.to_double(name, summed(name, shares))
        means = []
        for k, label in enumerate(labels):
            terms = {j: arithmetic.dot(label, [(shares[j], values[j,][k])]) for j in shares}
            if head.signed:
                total = summed(label, terms)
            else:
                positive = {j: arithmetic.relu(label, term) for j, term in terms.items()}
                negative = {
                    j: arithmetic.first(label, [(arithmetic.less(zero, term), zero)], term)
                    for j, term in terms.items()
                }
                total = arithmetic.add(label, [summed(label, positive), summed(label, negative)])
            mean = arithmetic.from_double(label, arithmetic.to_double(label, total) / whole)
            means.append(arithmetic.first(label, [(whole.equals(0.0), zero)], mean))
        return means

    def _leads(self, head: Head, i: int, scores: _Scores, seen: Column) -> tuple[Column, Number]:
        """Whether each j is the pick among the positions up to it, and the best score."""
        script, arithmetic, name = self._script, self._arithmetic, self._terms.scope
        best, tied_with_nothing = arithmetic.bottom, script.terms.Bool(arithmetic.bottom_occurs)
        leads: Column = {}
        for j, visible in seen.items():
            pair = f"{self._word.place(i)}.{self._word.place(j)}"
            if head.side is Side.LEFTMOST:
                wins = script.any_of(tied_with_nothing, arithmetic.less(best, scores[j]))
            else:
                wins = script.negation(arithmetic.less(scores[j], best))
            leads[j] = script.define(f"{name}.lead@{pair}", script.all_of(visible, wins))
            best = arithmetic.first(f"{name}.best@{pair}", [(leads[j], scores[j])], best)
            tied_with_nothing = script.all_of(tied_with_nothing, script.negation(visible))
        return leads, best


def _at(x: Vectors, positions: Iterable[int]) -> Vectors:
    return {(i,): x[i,] for i in positions}
