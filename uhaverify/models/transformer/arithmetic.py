"""The operations that blocks are written in. numpy, the SMT terms and torch each supply them."""

from collections.abc import Iterable
from typing import Protocol

from uhaverify.models.precision import Numbers, Recipe


class Arithmetic[T](Protocol):
    """Each result is rounded to the model's precision. `name` labels it in an SMT script.

    `T` is how this arithmetic holds vectors of activations.
    """

    def constant(self, weights: Numbers) -> T:
        """The same number or vector at every position."""

    def affine(self, matrix: Numbers, x: T, bias: Numbers | None = None, *, name: str = "") -> T:
        """matrix·x + bias. The matrix has a row for each output."""

    def dots(self, queries: T, keys: T, *, name: str = "") -> T:
        """Each query's inner product with each key."""

    def total(self, first: T, rest: Iterable[T], *, name: str = "") -> T:
        """The sum, coordinate by coordinate."""

    def product(self, a: T, b: T, *, name: str = "") -> T:
        """The product, coordinate by coordinate."""

    def relu(self, x: T, *, name: str = "") -> T:
        """Zero in place of each negative number."""

    def in_doubles(self, recipe: Recipe, x: T, *weights: Numbers, name: str = "") -> T:
        """`recipe(x, *weights, library)`, computed on doubles and rounded once."""
