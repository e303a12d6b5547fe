"""The arithmetic of a transformer's blocks on SMT terms, at many positions at once."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from types import SimpleNamespace
from typing import Any

import numpy as np

from uhaverify.encode.unrolled.arithmetic import FixedArithmetic
from uhaverify.encode.unrolled.floats import Double, FloatArithmetic
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.precision import Fixed, Numbers, Precision, Recipe

Number = Any
"""A number of `FixedArithmetic` or `FloatArithmetic`, as the model's precision asks."""

Vectors = dict[tuple[int, ...], list[Number]]
"""A vector at each position (i,) or pair (i, j). One at () is the same everywhere."""

_LIBRARY = SimpleNamespace(
    clip=np.frompyfunc(Double.clip, 3, 1),
    sqrt=np.frompyfunc(Double.sqrt, 1, 1),
    mean=lambda x: np.array([reduce(add, x) / float(len(x))]),
)


class OnTerms:
    """The blocks' arithmetic on terms named under `scope`. `weight` maps an entry to its term."""

    def __init__(
        self, word: SymbolicWord, precision: Precision, weight: Callable[[Any], Number] | None
    ) -> None:
        self.scope, self._word, self._real = "", word, precision.real
        self.scalars: Any = (
            FixedArithmetic(word.script, precision)
            if isinstance(precision, Fixed)
            else FloatArithmetic(word.script, precision)
        )
        self.weight = weight or self.scalars.constant

    def label(self, name: str, k: int, at: tuple[int, ...]) -> str:
        return f"{self.scope}.{name}.{k}@{'.'.join(map(self._word.place, at))}"

    def constant(self, weights: Numbers) -> Vectors:
        return {(): list(map(self.weight, weights.ravel().tolist()))}

    def affine(
        self, matrix: Numbers, x: Vectors, bias: Numbers | None = None, *, name: str = ""
    ) -> Vectors:
        def row(label: str, k: int, vector: list[Number]) -> Number:
            used = np.flatnonzero(matrix[k]) if self.scalars.skips_zeros else range(len(vector))
            products = [(self.weight(matrix[k, m].item()), vector[m]) for m in used]
            offset = None if bias is None else self.weight(bias[k].item())
            return self.scalars.dot(label, products, offset)

        self._heading(name, "R(a matrix times a vector" + " + a bias" * (bias is not None) + ")")
        rows = range(len(matrix))
        return {at: [row(self.label(name, k, at), k, x[at]) for k in rows] for at in x}

    def dots(self, queries: Vectors, keys: Vectors, *, name: str = "") -> Vectors:
        return {
            i + j: [self.scalars.dot(self.label(name, 0, i + j), zip(query, key, strict=True))]
            for i, query in queries.items()
            for j, key in keys.items()
        }

    def total(self, first: Vectors, rest: Iterable[Vectors], *, name: str = "") -> Vectors:
        self._heading(name, "R(a sum of vectors)")
        return self._each(name, self.scalars.add, first, *rest)

    def product(self, a: Vectors, b: Vectors, *, name: str = "") -> Vectors:
        return self._each(name, lambda label, pair: self.scalars.dot(label, [pair]), a, b)

    def relu(self, x: Vectors, *, name: str = "") -> Vectors:
        self._heading(name, "max(0, a number)")
        return self._each(name, lambda label, one: self.scalars.relu(label, *one), x)

    def in_doubles(self, recipe: Recipe, x: Vectors, *weights: Numbers, name: str = "") -> Vectors:
        def applied(at: tuple[int, ...]) -> Iterator[Number]:
            labels = [self.label(name, k, at) for k in range(len(x[at]))]
            doubles = np.array(
                list(map(self.scalars.to_double, labels, x[at], strict=True)), object
            )
            results = recipe(doubles, *map(self._real, weights), _LIBRARY)
            return map(self.scalars.from_double, labels, results, strict=True)

        self._heading(name, f"R({recipe.__qualname__}, in doubles)")
        return {at: list(applied(at)) for at in x}

    def _each(
        self, name: str, operation: Callable[[str, Any], Number], *operands: Vectors
    ) -> Vectors:
        """Applies the operation to each coordinate, at the positions of the first operand."""

        def at_one(at: tuple[int, ...]) -> list[Number]:
            columns = zip(*(x[at] if at in x else x[()] for x in operands), strict=True)
            return [operation(self.label(name, k, at), xs) for k, xs in enumerate(columns)]

        return {at: at_one(at) for at in operands[0]}

    def _heading(self, name: str, meaning: str) -> None:
        self._word.script.heading(f"{self.scope}.{name} := {meaning}")
