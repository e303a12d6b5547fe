"""A precision's operations on tensors: exact for evaluation, or fast and with gradients."""

from collections.abc import Iterable
from math import inf
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uhaverify.errors import InputError
from uhaverify.formats.weights.rounding import largest
from uhaverify.models import functions
from uhaverify.models.precision import MAX_BITS, Fixed, Precision

# Torch's square root comes from a vector library that does not always round correctly.
_LIBRARY = SimpleNamespace(clip=torch.clip, sqrt=lambda x: torch.from_numpy(np.sqrt(x.numpy())))


class Exact:
    """The bits of `models.precision`, on the CPU.

    Numbers are held as doubles, which have over twice the digits of any float format. So a sum or
    a product that is rounded first to a double and then by R is rounded correctly.
    """

    def __init__(self, precision: Precision) -> None:
        self.precision = precision

    def weight(self, parameter: Tensor) -> Tensor:
        """As `import` rounds it: to the nearest finite number."""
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

    def total(self, first: Tensor, rest: Iterable[Tensor]) -> Tensor:
        if isinstance(self.precision, Fixed):
            return self.round(sum(rest, first))
        for term in rest:
            first = self.round(first + term)
        return first

    def affine(self, matrix: Tensor, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """Rows of `x` times rows of `matrix`, which may have the same leading axis."""
        last = [] if bias is None else [bias]
        terms = x.shape[-1]
        if isinstance(self.precision, Fixed):
            if 2 * self.precision.bits + terms.bit_length() > MAX_BITS:
                raise InputError(f"torch has no type for exact sums in {self.precision}")
            return self.total(x @ matrix.mT, last)
        products = (self.round(x[..., k, None] * matrix[..., None, :, k]) for k in range(terms))
        return self.total(self.total(next(products) if terms else x @ matrix.mT, products), last)

    def norm(self, x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        columns = functions.layer_norm(x.unbind(-1), weight.tolist(), bias.tolist(), eps, _LIBRARY)
        return self.round(torch.stack(columns, -1))

    def gelu(self, x: Tensor) -> Tensor:
        return self.round(functions.gelu(x, _LIBRARY))


class Differentiable(Exact):
    """Torch's own kernels, each result rounded once. The gradient passes straight through.

    A model so trains on the coarse numbers that it will run on, which is what lets scores tie.
    """

    def weight(self, parameter: Tensor) -> Tensor:
        rounded = Exact(self.precision).weight(parameter).to(parameter)
        return straight_through(rounded, parameter)

    def round(self, x: Tensor) -> Tensor:
        return straight_through(super().round(x.detach()), x)

    def total(self, first: Tensor, rest: Iterable[Tensor]) -> Tensor:
        return self.round(sum(rest, first))

    def affine(self, matrix: Tensor, x: Tensor, bias: Tensor | None = None) -> Tensor:
        return self.total(x @ matrix.mT, [] if bias is None else [bias])

    def norm(self, x: Tensor, weight: Tensor, bias: Tensor, eps: float) -> Tensor:
        return self.round(functional.layer_norm(x, weight.shape, weight, bias, eps))

    def gelu(self, x: Tensor) -> Tensor:
        return self.round(functional.gelu(x))


def straight_through(value: Tensor, surrogate: Tensor) -> Tensor:
    """`value`, with the gradient of `surrogate`."""
    return value.detach() + (surrogate - surrogate.detach())
