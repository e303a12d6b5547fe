"""A precision's operations on tensors: exact for evaluation, or fast and with gradients."""

from collections.abc import Iterable
from functools import reduce
from math import inf
from operator import add
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor

from uhaverify.errors import InputError
from uhaverify.formats.weights.rounding import largest
from uhaverify.models.precision import MAX_BITS, Fixed, Precision, Recipe

_EXACT = SimpleNamespace(
    clip=torch.clip,
    # Torch's square root comes from a vector library that does not always round correctly.
    sqrt=lambda x: torch.from_numpy(np.sqrt(x.numpy())),
    mean=lambda x: reduce(add, x.split(1, -1)) / float(x.shape[-1]),
)
_FAST = SimpleNamespace(clip=torch.clip, sqrt=torch.sqrt, mean=lambda x: x.mean(-1, keepdim=True))


class Exact:
    """The bits of `models.precision`, on the CPU.

    Numbers are held as doubles, which have over twice the digits of any float format. So a sum or
    a product that is rounded first to a double and then by R is rounded correctly.
    """

    library = _EXACT

    def __init__(self, precision: Precision) -> None:
        self.precision = precision

    def weight(self, parameter: Tensor) -> Tensor:
        """The parameter, rounded to the nearest finite number as `import` rounds it."""
        x = parameter.detach().cpu().double()
        if isinstance(self.precision, Fixed):
            return self.round(torch.round(x * 2.0**self.precision.frac) * 0.5**self.precision.frac)
        return self.round(x.clip(-largest(self.precision), largest(self.precision)))

    def round(self, x: Tensor) -> Tensor:
        precision = self.precision
        if isinstance(precision, Fixed):
            steps = torch.floor(x * 2.0**precision.frac).clip(precision.lowest, precision.highest)
            return steps * 0.5**precision.frac + 0.0  # There is no negative zero.
        single = x.float()
        if precision.format != "float32":
            # A cast passes through float32. Rounding to odd there keeps the second rounding right.
            moves = (single != x) & (single.view(torch.int32) % 2 == 0)
            towards = torch.where(x > single, inf, -inf).float()
            single = torch.where(moves, torch.nextafter(single, towards), single)
        return single.to(getattr(torch, precision.format)).to(x.dtype)

    def total(self, first: Tensor, rest: Iterable[Tensor], *, name: str = "") -> Tensor:
        if isinstance(self.precision, Fixed):
            return self.round(sum(rest, first))
        return reduce(lambda so_far, term: self.round(so_far + term), rest, first)

    def affine(
        self, matrix: Tensor, x: Tensor, bias: Tensor | None = None, *, name: str = ""
    ) -> Tensor:
        """Rows of `x` times rows of `matrix`, which may have the same leading axis."""
        last = [] if bias is None else [bias]
        terms = x.shape[-1]
        if isinstance(self.precision, Fixed):
            if 2 * self.precision.bits + terms.bit_length() > MAX_BITS:
                raise InputError(f"torch has no type for exact sums in {self.precision}")
            return self.total(x @ matrix.mT, last)
        products = (self.round(x[..., k, None] * matrix[..., None, :, k]) for k in range(terms))
        return self.total(self.total(next(products) if terms else x @ matrix.mT, products), last)

    def constant(self, weights: Tensor) -> Tensor:
        return weights

    def dots(self, queries: Tensor, keys: Tensor, *, name: str = "") -> Tensor:
        return self.affine(keys, queries)

    def product(self, a: Tensor, b: Tensor, *, name: str = "") -> Tensor:
        return self.round(a * b)

    def relu(self, x: Tensor, *, name: str = "") -> Tensor:
        return torch.where(x <= 0, 0.0, x)

    def in_doubles(self, recipe: Recipe, x: Tensor, *weights: Tensor, name: str = "") -> Tensor:
        return self.round(recipe(x, *weights, self.library))


class Differentiable(Exact):
    """Torch's own kernels, each result rounded once. The gradient passes straight through.

    A model so trains on the coarse numbers that it will run on, which is what lets scores tie.
    """

    library = _FAST

    def weight(self, parameter: Tensor) -> Tensor:
        rounded = Exact(self.precision).weight(parameter).to(parameter)
        return straight_through(rounded, parameter)

    def round(self, x: Tensor) -> Tensor:
        return straight_through(super().round(x.detach()), x)

    def total(self, first: Tensor, rest: Iterable[Tensor], *, name: str = "") -> Tensor:
        return self.round(sum(rest, first))

    def affine(
        self, matrix: Tensor, x: Tensor, bias: Tensor | None = None, *, name: str = ""
    ) -> Tensor:
        return self.total(x @ matrix.mT, [] if bias is None else [bias])


def straight_through(value: Tensor, surrogate: Tensor) -> Tensor:
    """`value`, with the gradient of `surrogate`."""
    return value.detach() + (surrogate - surrogate.detach())
