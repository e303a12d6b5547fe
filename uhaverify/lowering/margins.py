"""How narrowly a transformer's picks and answers are decided."""

from collections.abc import Iterator
from itertools import count, product
from math import inf
from typing import NamedTuple

import numpy as np

from uhaverify.automata.exploration import way_to
from uhaverify.automata.search import BreadthFirst
from uhaverify.errors import LimitError
from uhaverify.lowering.bimachines import bimachines, readout_table
from uhaverify.lowering.discrete.variables import number_rows
from uhaverify.lowering.transducers import Transducer
from uhaverify.models.attention import Pooling
from uhaverify.models.base import Margin, Readout, Word
from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Head, Layer, Transformer

_SHORT_WORDS = 64


class _Lead(NamedTuple):
    """The best score so far, its value's number, and the best score with any other value."""

    best: float = -inf
    value: int = -1
    rival: float = -inf

    def joined(self, score: float, value: int) -> _Lead:
        if value == self.value:
            return self._replace(best=max(self.best, score))
        if score > self.best:
            return _Lead(score, value, self.best)
        return self._replace(rival=max(self.rival, score))

    @property
    def gap(self) -> float:
        return self.best - self.rival if self.rival > -inf and self.best != self.rival else 0.0


def everywhere(model: Transformer) -> Iterator[Margin]:
    """Yields margins that include the smallest on any word. The model must only look back."""
    machines = bimachines(model, model.layers[:-1])
    for depth, layer in enumerate(model.layers, 1):
        below = Transducer.of(machines[depth - 1])
        only_marker = depth == len(model.layers) and model.readout is Readout.END
        letters = np.arange(len(model.alphabet) if only_marker else 0, below.emits.shape[1])
        for number, head in _deciding(layer):
            scores, values = _tables(model, layer, head, below.x)
            for query in np.unique(below.emits[:, letters]).tolist():
                races = _races(model, head, below, letters, query, scores[query].tolist(), values)
                yield from (Margin(gap, word, depth, number) for gap, word in races)
    table, outputs = readout_table(model, machines[-1])
    sizes = np.abs(model.precision.real(outputs))
    state, k = divmod(int(sizes.argmin()), sizes.shape[1])
    codes = way_to(table, state) + [k] * (model.readout is Readout.LAST)
    yield Margin(float(sizes.min()), tuple(model.alphabet[code] for code in codes))


def short_length(model: Transformer) -> int:
    length = next(n for n in count(1) if max(2, len(model.alphabet)) ** (n + 1) > _SHORT_WORDS)
    return min(length, model.longest or length)


def on_short_words(model: Transformer, longest: int) -> Iterator[Margin]:
    for length in range(model.readout is Readout.LAST, longest + 1):
        words, positions = list(product(model.alphabet, repeat=length)), model.evaluated(length)
        stages = list(model.stages(words))
        yield from map(
            Margin, np.abs(model.precision.real(model.outputs(words))).tolist(), words, strict=True
        )
        for depth, (layer, stage) in enumerate(zip(model.layers, stages, strict=False), 1):
            x, rows = number_rows(stage.x.reshape(-1, model.dim))
            asking = (
                positions if depth < len(model.layers) else [model.readout.position(length) or 0]
            )
            for number, head in _deciding(layer):
                scores, values = _tables(model, layer, head, x)
                for (word, at), i in product(
                    zip(words, rows.reshape(len(words), -1), strict=True), asking
                ):
                    race = _Lead()
                    for j in model.visible(head.mask, i, length):
                        key = at[j - positions.start]
                        race = race.joined(float(scores[at[i - positions.start], key]), values[key])
                    if race.rival > -inf:
                        yield Margin(race.gap, word, depth, number)


def _deciding(layer: Layer) -> Iterator[tuple[int, Head]]:
    return (pair for pair in enumerate(layer.heads, 1) if pair[1].side is not Pooling.SOFT)


def _tables(model: Transformer, layer: Layer, head: Head, x: Numbers) -> tuple[Numbers, list[int]]:
    if head.rotary:
        raise LimitError("the margin of a pick does not cover rotary positions")
    precision = model.precision
    read = layer.attended(precision, x)
    scores = head.scores(precision, head.queries(precision, read), head.keys(precision, read))
    return precision.real(scores), number_rows(head.values(precision, read) + 0)[1].tolist()


def _races(
    model: Transformer,
    head: Head,
    below: Transducer,
    letters: Numbers,
    query: int,
    scores: list[float],
    values: list[int],
) -> Iterator[tuple[float, Word]]:
    """Yields each lead that this query's pick can have over its rival, with a word for it."""

    def joined(race: _Lead, key: int | None) -> _Lead:
        return race if key is None else race.joined(scores[key], values[key])

    table, emits = below.next.tolist(), below.emits.tolist()

    def successors(pair: tuple[int, _Lead]) -> list[tuple[int, _Lead]]:
        state, race = pair
        return [(q, joined(race, key)) for q, key in zip(table[state], emits[state], strict=False)]

    search = BreadthFirst(model.alphabet, (0, joined(_Lead(), below.bos)), successors)
    for state, race in search:
        final = joined(race, query if head.mask.sees_self else None)
        for k in letters.tolist() if final.rival > -inf else ():
            if emits[state][k] == query:
                yield final.gap, search.word((state, race)) + model.alphabet[k : k + 1]
