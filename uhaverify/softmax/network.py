"""A float32 transformer as maps on real numbers, each with a bound on what rounding adds to it.

The bounds hold for every order of summation, so they cover other libraries' kernels as well as the
stated arithmetic. The manual lists what they assume. Sizes and errors are Euclidean lengths.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from uhaverify.errors import LimitError
from uhaverify.models.precision import Doubles, Float, Numbers, quietly
from uhaverify.models.transformer import (
    FeedForward,
    Head,
    Layer,
    Norm,
    NormKind,
    Placement,
    Transformer,
    parts,
)
from uhaverify.softmax.activations import CURVES, SmoothActivation

KNOWN_PARTS = parts.PLAIN | {
    *("Head.side", "Head.sums", "Head.query_bias", "Head.key_bias", "Head.value_bias"),
    *("Head.projection", "Head.scale", "Head.rotary", "Layer.bias", "Layer.norm"),
    *("Norm.place", "Norm.kind=rms", "FeedForward.norm", "FeedForward.w3", "FeedForward.b3"),
    *(f"FeedForward.activation={name}" for name in CURVES),
    *("Transformer.bos", "Transformer.positions", "Transformer.context", "Positions.extend"),
    *("Output.norm", "Logits.norm", "Predictor"),
}
"""Listed one by one, since this module writes the blocks anew."""

TINY = 1e-12
"""Covers underflow, for numbers below `_HUGE`."""
_HUGE = 1e12
"""No product of two such numbers overflows, nor does a sum of a million products."""
_UNIT = 2.0**-24 * 1.001
"""Of float32. The rest covers the rounding of doubles, and of these bounds themselves."""


def spectral(matrix: Numbers) -> float:
    """The most by which the matrix can lengthen a vector."""
    matrix = np.asarray(matrix, np.float64)
    if not np.isfinite(matrix).all():
        return np.inf
    gram = matrix @ matrix.T if matrix.shape[0] < matrix.shape[1] else matrix.T @ matrix
    return float(np.sqrt(np.linalg.eigvalsh(gram).max(initial=0))) * (1 + 1e-6)


def longest_row(matrix: Numbers) -> float:
    """In doubles, since the square of a small weight underflows in float32."""
    return float(length(matrix.astype(np.float64)).max(initial=0))


def length(vectors: Numbers, axis: int = -1) -> Any:
    return np.sqrt(np.einsum("i...,i...->..." if axis == 0 else "...i,...i->...", vectors, vectors))


class Roundoff(NamedTuple):
    """`dtype` is what we compute in. In float32, our own rounding counts beside the user's."""

    dtype: type

    def of(self, operations: int) -> float:
        """The relative error of so many roundings in a row."""
        first_order = operations * _UNIT
        if first_order > 0.1:
            return np.inf
        return first_order / (1 - first_order) * (2 if self.dtype is np.float32 else 1)


class Normaliser:
    """A norm without its weight and bias, which the next `Linear` takes over."""

    def __init__(self, norm: Norm, roundoff: Roundoff) -> None:
        self.centres, self.eps = norm.kind is NormKind.LAYER, norm.eps
        self.weight, self.bias = (np.asarray(x, np.float64) for x in (norm.weight, norm.bias))
        self.root = len(norm.weight) ** 0.5
        """No result is longer than this."""
        self._sum, self._few = roundoff.of(len(norm.weight) + 4), roundoff.of(4)
        if norm.eps < 1e-25:
            raise LimitError("the eps of a norm is too small to bound its rounding")

    def rounding(self, mean: Numbers, spread: Numbers) -> Numbers:
        """For inputs with at most this mean in size, and at least this spread (with eps)."""
        excess = 1 + (mean / spread) ** 2 if self.centres else 1  # Mean square over variance.
        # An error in the variance moves the result along itself, and one in the mean across.
        along = (
            1.5 * excess - 0.5
        )  # At worst, the variance is the mean square less the mean's square.
        relative = self._sum * np.sqrt(along * along + excess * self.centres)
        total = (relative + self._few * np.sqrt(excess)) * (1 + 8 * relative)
        bound: Numbers = np.where(
            (spread > 0) & (relative < 0.01), self.root * total + TINY, np.inf
        )
        return bound


class Linear:
    """matrix·y + bias, where y is what a `Normaliser` gives, if there is one before it."""

    def __init__(
        self,
        matrix: Numbers,
        bias: Numbers | None,
        roundoff: Roundoff,
        before: Normaliser | None = None,
        terms: int | None = None,
    ) -> None:
        matrix = np.asarray(matrix, np.float64)
        offset = np.zeros(len(matrix)) if bias is None else np.asarray(bias, np.float64)
        self.offset_sizes = abs(offset)
        if before:
            _check_factors(matrix)
            self.offset_sizes = abs(offset) + abs(matrix) @ abs(before.bias)
            matrix, offset = matrix * before.weight, offset + matrix @ before.bias
        self.matrix: Numbers = matrix.astype(roundoff.dtype)
        self.bias: Numbers = offset.astype(roundoff.dtype)
        self.error = roundoff.of((matrix.shape[1] if terms is None else terms) + 4)
        """Of each output, relative to the sum of the sizes of its terms."""

    @cached_property
    def gain(self) -> float:
        return spectral(self.matrix)

    @cached_property
    def absolute_gain(self) -> float:
        return spectral(abs(self.matrix))

    @cached_property
    def _offset(self) -> float:
        return float(length(self.offset_sizes))

    def reach(self, size: Any) -> Any:
        """For inputs of at most this size: a bound on the result, and on each partial sum."""
        return self.absolute_gain * size + self._offset

    def rounding(self, size: Any) -> Any:
        return self.error * self.reach(size) + TINY


class Operand(NamedTuple):
    """Bounds on a query, key or value, on the vector that it comes from, and on its error."""

    size: Any
    input_size: Any
    input_error: Any


class BoundedHead:
    """A head. Its `query` includes the scale of the scores."""

    def __init__(
        self, head: Head, before: Normaliser | None, terms: int, roundoff: Roundoff
    ) -> None:
        self.head, self.roundoff = head, roundoff
        scale = 1.0 if head.scale is None else float(head.scale)
        _check_factors(np.asarray(scale))
        if head.rotary and head.rotary.base < 1:
            raise LimitError("the rotary base is too small to bound the rounding of its angles")
        self.unscaled_query = Linear(head.query, head.query_bias, roundoff, before)
        query_bias = None if head.query_bias is None else head.query_bias * np.float64(scale)
        self.query = Linear(head.query * np.float64(scale), query_bias, roundoff, before)
        self.key = Linear(head.key, head.key_bias, roundoff, before)
        self.value = Linear(head.value, head.value_bias, roundoff, before)
        projection = np.eye(len(head.value)) if head.projection is None else head.projection
        self.out = Linear(projection, None, roundoff, terms=terms)
        self.value_gain = spectral(self.out.matrix.astype(np.float64) @ self.value.matrix)

    def turned(self, x: Numbers, positions: Numbers, axis: int) -> Numbers:
        """Queries or keys along `axis`, by their rotary angles. `positions` fits the other axes."""
        if (rotary := self.head.rotary) is None:
            return x
        x = np.moveaxis(x, axis, -1)
        angles, half = rotary.angles(x.shape[-1], positions), x.shape[-1] // 2
        cos, sin = np.cos(angles).astype(x.dtype), np.sin(angles).astype(x.dtype)
        sin[..., :half] *= -1
        return np.asarray(np.moveaxis(x * cos + np.roll(x, half, -1) * sin, -1, axis))

    def weight_error(
        self, query: Operand, key: Operand, off_centre: Any, position: int, count: int
    ) -> Any:
        """In the logarithm of a key's weight among `count`, up to what is the same for all keys.

        It leaves out the first-order effect of the two inputs' errors. `off_centre` is the key's
        distance from some vector that is the same for all keys.
        """
        turning = 0.0
        if self.head.rotary:  # Libraries compute the angle itself in float32.
            turning = self.roundoff.of(5 * position + 16)
        slips, errors = [], []
        for linear, side in ((self.query, query), (self.key, key)):
            moved, slip = linear.gain * side.input_error, linear.rounding(side.input_size)
            slips.append(slip + turning * (side.size + moved + slip))
            errors.append(moved + slips[-1])
        # The score, taking off the best one, and exp. A kernel may go through the keys in blocks,
        # and rescale its sums whenever the best score rises. PyTorch's quick exp is within 20 ulp.
        sizes = (query.size + errors[0]) * (key.size + errors[1])
        own = self.roundoff.of(len(self.head.query) + 14) * sizes + self.roundoff.of(count + 48)
        return slips[0] * off_centre + query.size * slips[1] + errors[0] * errors[1] + own

    def value_error(self, value: Operand, count: int) -> Any:
        """Of rounding `count` values, their mean and its projection."""
        slip = self.value.rounding(value.input_size)
        size = value.size + self.value.gain * value.input_error + slip
        relative = (1 + self.roundoff.of(2 * count + 4)) * (1 + self.out.error) - 1
        return self.out.gain * slip + relative * self.out.absolute_gain * size + TINY


class Dense:
    """A feed-forward block."""

    def __init__(self, ffn: FeedForward, roundoff: Roundoff) -> None:
        self.before, self.after = _norms(ffn.norm, roundoff)
        self.first = Linear(ffn.w1, ffn.b1, roundoff, self.before)
        self.gate = None if ffn.w3 is None else Linear(ffn.w3, ffn.b3, roundoff, self.before)
        self.second = Linear(ffn.w2, ffn.b2, roundoff)
        self.curve: SmoothActivation = CURVES[ffn.activation]
        self.curve_error = roundoff.of(self.curve.roundings)
        """Of a hidden unit, relative to its input."""

    @cached_property
    def gain(self) -> float:
        """The most by which a block with no gate can lengthen a difference of its inputs."""
        low, high = self.curve.slopes
        joint = spectral(self.second.matrix.astype(np.float64) @ self.first.matrix)
        return (high + low) / 2 * joint + (high - low) / 2 * self.gain_per_slope

    @cached_property
    def unit_gain(self) -> float:
        """The most by which one hidden unit's input moves, for a move of length 1."""
        return longest_row(self.first.matrix)

    @cached_property
    def gain_per_slope(self) -> float:
        """The same, if each hidden unit had some slope from -1 to 1."""
        first, second = (np.asarray(x.matrix, np.float64) for x in (self.first, self.second))
        # The slopes form a diagonal matrix, through which any scale of a hidden unit passes.
        balance = np.sqrt((length(second, 0) + TINY) / (length(first) + TINY))
        return spectral(first * balance[:, None]) * spectral(second / balance)

    @cached_property
    def slope_form(self) -> Numbers:
        """With the units' slopes s, the squares of the block's derivatives add up to s·form·s."""
        first, second = (np.asarray(x.matrix, np.float64) for x in (self.first, self.second))
        return np.asarray((first @ first.T) * (second.T @ second), self.first.matrix.dtype)

    @cached_property
    def slope_form_size(self) -> float:
        return float(abs(self.slope_form).sum(dtype=np.float64))


class BoundedLayer:
    """A layer."""

    def __init__(self, layer: Layer, dim: int, roundoff: Roundoff) -> None:
        self.before, self.after = _norms(layer.norm, roundoff)
        terms = sum(len(head.value) + 1 for head in layer.heads)
        self.heads = [BoundedHead(head, self.before, terms, roundoff) for head in layer.heads]
        self.bias: Doubles = np.zeros(dim) if layer.bias is None else layer.bias.astype(np.float64)
        self.bias_rounding = roundoff.of(terms + 4) * float(length(self.bias))
        self.sum_error = roundoff.of(len(layer.heads) + 1)
        """Of adding the heads to the residual stream, relative to the stream."""
        self.dense = Dense(layer.ffn, roundoff) if layer.ffn else None


@dataclass
class BoundedModel:
    """Raises `LimitError` for a model whose rounding it cannot bound."""

    model: Transformer
    roundoff: Roundoff

    @quietly
    def __post_init__(self) -> None:
        model, roundoff = self.model, self.roundoff
        model.check_parts(KNOWN_PARTS, "the analysis of rounding")
        if model.precision != Float("float32"):
            raise LimitError(f"rounding in {model.precision} is too coarse to bound")
        self.levels = [BoundedLayer(layer, model.dim, roundoff) for layer in model.layers]
        self.norm = Normaliser(model.output.norm, roundoff) if model.output.norm else None
        weight, bias = np.atleast_2d(model.output.weight), np.atleast_1d(model.output.bias)
        self.output = Linear(weight, bias, roundoff, self.norm)
        if not self._largest() < _HUGE:
            raise LimitError("the weights are so large that an overflow cannot be ruled out")

    def _largest(self) -> float:
        """A bound on every number of the forward pass but the scores, on any word."""
        model, sizes = self.model, []

        def seen(size: float) -> float:
            sizes.append(size)
            return size

        def read(norm: Normaliser | None, size: float) -> float:
            settled(norm, size)
            return size if norm is None else float(norm.root)

        def settled(norm: Normaliser | None, size: float) -> float:
            seen(size)
            return seen(norm.root * abs(norm.weight).max() + length(norm.bias)) if norm else size

        tables = model.embedding, model.bos, model.positions.table if model.positions else None
        x = seen(sum(length(t.astype(np.float64)).max() for t in tables if t is not None))
        for level in self.levels:
            y = read(level.before, x)
            for head in level.heads:
                sizes += [part.reach(y) for part in (head.query, head.unscaled_query, head.key)]
                x += head.out.reach(seen(head.value.reach(y)))
            x = settled(level.after, x + length(level.bias))
            if dense := level.dense:
                y = read(dense.before, x)
                gate = 1 if dense.gate is None else seen(dense.gate.reach(y))
                x += dense.second.reach(seen(seen(dense.first.reach(y)) * gate))
                x = settled(dense.after, x)
        seen(self.output.reach(read(self.norm, x)))
        return float(np.max(sizes))


@lru_cache(maxsize=4)
def network_of(model: Transformer, dtype: type) -> BoundedModel:
    """One for all the engines on a question, so that they share its spectral norms."""
    return BoundedModel(model, Roundoff(dtype))


def _check_factors(factors: Numbers) -> None:
    """These are folded into other weights. A kernel applies them later, to a result that may have
    underflowed, and `TINY` must cover that loss times the factor."""
    if not abs(factors).max(initial=0) < _HUGE:
        raise LimitError("the weights are so large that an underflow could matter")


def _norms(norm: Norm | None, roundoff: Roundoff) -> tuple[Normaliser | None, Normaliser | None]:
    """The one before a block, and the one after."""
    if norm is None:
        return None, None
    normaliser = Normaliser(norm, roundoff)
    return (normaliser, None) if norm.place is Placement.BEFORE else (None, normaliser)
