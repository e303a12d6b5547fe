"""Both sides of many models of one shape, on every short word at once.

The model is the innermost axis and numbers are as narrow as they can be, which the plain evaluator
cannot offer. This only guides a search: whatever it suggests is decided afresh.
"""

import itertools
from collections.abc import Hashable
from math import prod

import numpy as np

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.models.attention import Side
from uhaverify.models.precision import Numbers


class ModelBatch:
    """Evaluates many models on `words`: all that have an answer up to `max_len`, shortest first.

    Positions of different words that see the same symbols share a node. Node 0 is no position.
    """

    def __init__(self, shape: Shape, max_len: int) -> None:
        self.shape = shape
        symbols, mask, readout = len(shape.alphabet), shape.mask, shape.readout
        nodes: dict[Hashable, int] = {}
        letters, seen, read = [0], [[0]], []
        self.words: list[tuple[int, ...]] = []
        for n in range(max_len + 1):
            if (position := readout.position(n)) is None:
                continue
            for word in itertools.product(range(symbols), repeat=n):
                padded, at = (symbols, *word, symbols), {}
                for i in readout.positions(n):
                    before = padded[1:i] if mask.sees_before else ()
                    after = padded[i + 1 : -1] if mask.sees_after else ()
                    at[i] = nodes.setdefault((before, padded[i], after), len(nodes) + 1)
                for i, node in at.items():
                    if node == len(letters):
                        letters.append(padded[i])
                        seen.append([at[j] for j in mask.visible(i, n)] or [0])
                self.words.append(word)
                read.append(at[position])
        self.lengths = np.array(list(map(len, self.words)))
        self._letters, self._read = np.array(letters), np.array(read, np.intp)
        # Seeing the last position again changes no pick, and gives every node as many slots.
        slots = max(map(len, seen))
        self._seen = np.array([row + row[-1:] * (slots - len(row)) for row in seen]).T
        terms = max(shape.dim, shape.key_dim, shape.hidden, shape.heads) + 3  # A bias is two.
        self._type = np.min_scalar_type(-terms * shape.precision.lowest**2)

    def differences(self, weights: Numbers) -> Numbers:
        """Whether the sides differ, by word and model. `weights` has a column for each model."""
        sizes = self.shape.arrays()
        parts = np.split(weights.astype(self._type), np.cumsum(list(map(prod, sizes.values()))))
        arrays = {name: x.reshape(*sizes[name], -1) for name, x in zip(sizes, parts, strict=False)}
        left, right = (self._accepts(arrays, side) for side in Side)
        return np.asarray(left != right)

    def _accepts(self, arrays: dict[str, Numbers], side: Side) -> Numbers:
        """One side's answers by word and model. Activations are `[coordinate, node, model]`."""
        shape, rows = self.shape, arrays["embedding"]
        rows = np.concatenate([rows, arrays["marker"][None]]) if "marker" in arrays else rows
        x = rows.swapaxes(0, 1).take(self._letters, axis=1)
        for depth in range(1, shape.layers + 1):
            layer = f"layer{depth}"
            heads = (f"{layer}.head{number}" for number in range(1, shape.heads + 1))
            needed = self._read if depth == shape.layers else slice(None)
            x[:, 0] = 0
            fetched = (self._fetched(arrays, head, side, x, needed) for head in heads)
            x = self._saturated(sum(fetched, x[:, needed]))
            if shape.hidden:
                hidden = self._affine(arrays[f"{layer}.w1"], x, arrays[f"{layer}.b1"])
                hidden *= hidden > 0
                x += self._affine(arrays[f"{layer}.w2"], hidden, arrays[f"{layer}.b2"])
                x = self._saturated(x)
        output = self._affine(arrays["output.weight"][None], x, arrays["output.bias"][None])
        return np.asarray(output[0] > 0)

    def _fetched(
        self, arrays: dict[str, Numbers], head: str, side: Side, x: Numbers, needed: Numbers | slice
    ) -> Numbers:
        queries = self._affine(arrays[f"{head}.query"], x[:, needed])
        keys, values = (self._affine(arrays[f"{head}.{name}"], x) for name in ("key", "value"))
        best = np.full_like(queries[0], self.shape.precision.lowest - 1)
        fetched = np.zeros((len(x), *best.shape), x.dtype)
        for j in self._seen[:, needed][:: 1 if side is Side.LEFTMOST else -1]:
            scores = self._rounded((queries * keys.take(j, axis=1)).sum(axis=0, dtype=x.dtype))
            fetched += (scores > best) * (values.take(j, axis=1) - fetched)
            np.maximum(best, scores, out=best)
        return fetched

    def _affine(self, matrix: Numbers, x: Numbers, bias: Numbers | None = None) -> Numbers:
        total = matrix[:, 0, None] * x[0]
        for k in range(1, len(x)):
            total += matrix[:, k, None] * x[k]
        if bias is not None:
            total += bias[:, None] << self.shape.frac
        return self._rounded(total)

    def _rounded(self, products: Numbers) -> Numbers:
        return self._saturated(products >> self.shape.frac if self.shape.frac else products)

    def _saturated(self, numbers: Numbers) -> Numbers:
        precision, number = self.shape.precision, self._type.type
        return numbers.clip(number(precision.lowest), number(precision.highest))
