"""Exact fixed-point arithmetic in bit-vectors. A number is the integer that it is times 2^frac.

Every number carries bounds, and has just the bits that they need in two's complement. Sums and
products are right modulo 2^width whatever happens on the way, so one whose bounds fit is exact.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uhaverify.encode.unrolled.floats import Double
from uhaverify.encode.unrolled.script import Node, Script
from uhaverify.models.precision import Fixed


class Number(NamedTuple):
    """An integer from `low` to `high`. A constant has no term."""

    low: int
    high: int
    term: Node = None

    @property
    def width(self) -> int:
        return _width(self.low, self.high)


def constant(value: int) -> Number:
    return Number(value, value)


ZERO = constant(0)
ONE = constant(1)


def _width(low: int, high: int) -> int:
    return 1 + max(~low, high, 0).bit_length()


class FixedArithmetic:
    """Fixed-point operations on terms. Those that take a `name` define their result under it."""

    skips_zeros = True
    zero = nan = ZERO  # Nothing is undefined here.

    def __init__(self, script: Script, precision: Fixed) -> None:
        self._script = script
        self._terms = script.terms
        self._precision = precision
        self.one = constant(min(1 << precision.frac, precision.highest))
        self.bottom, self.bottom_occurs = constant(precision.lowest - 1), False
        self.legend = (
            f"A number is a signed bit-vector, 2^{precision.frac} times its value and just "
            "wide enough for all that it can be, so sums and products are exact. R drops the "
            f"extra fraction bits and saturates to {precision.bits} bits; .raw is a number "
            "before it is clamped."
        )

    def constant(self, value: float) -> Number:
        return constant(int(value))

    def undefined(self, number: Number) -> Node:
        return self._script.false

    def to_double(self, name: str, number: Number) -> Double:
        bits = self._script.text(self._bits(number, number.width))
        units = Double(self._script, name, f"((_ to_fp 11 53) RNE {bits})")
        return units * 0.5**self._precision.frac

    def from_double(self, name: str, double: Double) -> Number:
        """The double, rounded down to the precision and saturated."""
        fixed = self._precision
        units = (double * 2.0**fixed.frac).clip(fixed.lowest, fixed.highest)
        text = f"((_ fp.to_sbv {fixed.bits}) RTN {units.text})"
        return Number(fixed.lowest, fixed.highest, self._script.spelt_node(name, text, fixed.bits))

    def unknown(self, name: str, bits: int) -> Number:
        return Number(-(1 << bits - 1), (1 << bits - 1) - 1, self._script.declare(name, bits))

    def dot(
        self, name: str, products: Iterable[tuple[Number, Number]], bias: Number | None = None
    ) -> Number:
        """The sum of the products and the bias, rounded down and saturated once."""
        frac = self._precision.frac
        exact = self.exact([*products, (constant(1 << frac), bias or ZERO)])
        return self._saturated(name, self._floor(exact, frac))

    def add(self, name: str, numbers: Iterable[Number]) -> Number:
        """The sum, saturated. It has nothing to round off."""
        return self._saturated(name, self.exact((ONE, number) for number in numbers))

    def relu(self, name: str, number: Number) -> Number:
        return self._clamped(name, number, 0, max(0, number.high))

    def less(self, one: Number, other: Number) -> Node:
        if one.high < other.low:
            return self._script.true
        if one.low >= other.high or one == other:
            return self._script.false
        width = max(one.width, other.width)
        return self._terms.BVSLT(self._bits(one, width), self._bits(other, width))

    def first(self, name: str, cases: Sequence[tuple[Node, Number]], default: Number) -> Number:
        """The number of the first case whose condition holds."""
        possible: list[tuple[Node, Number]] = []
        for condition, number in cases:
            if condition is self._script.true:
                default = number
                break
            if condition is not self._script.false:
                possible.append((condition, number))
        numbers = [default, *(number for _, number in possible)]
        low, high = min(n.low for n in numbers), max(n.high for n in numbers)
        return self._selected(name, possible, default, low, high)

    def exact(self, products: Iterable[tuple[Number, Number]]) -> Number:
        """The sum of the products of the integers, with no rounding."""
        offset = low = high = 0
        variable = []
        for a, b in products:
            corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
            if min(corners) == max(corners):
                offset += corners[0]
            else:
                low, high = low + min(corners), high + max(corners)
                variable.append((b, a) if b.term is None else (a, b))
        if not variable:
            return constant(offset)
        width = _width(low + offset, high + offset)
        total = self._bits(constant(offset), width) if offset else None
        for a, b in variable:
            # A negative constant is mostly ones, each of which would cost the solver an adder.
            subtract = a.term is None and a.low < 0
            factor, product = constant(-a.low) if subtract else a, self._bits(b, width)
            if factor != ONE:
                product = self._terms.BVMul(self._bits(factor, width), product)
            if total is None:
                total = self._terms.BVNeg(product) if subtract else product
            else:
                total = (self._terms.BVSub if subtract else self._terms.BVAdd)(total, product)
        return Number(low + offset, high + offset, total)

    def named(self, name: str, number: Number) -> Number:
        if number.term is None:
            return number
        return number._replace(term=self._script.define(name, number.term))

    def _floor(self, number: Number, places: int) -> Number:
        """The number without its lowest bits, which in two's complement rounds toward −∞."""
        low, high = number.low >> places, number.high >> places
        if low == high:
            return constant(low)
        if not places:
            return number
        top = places + _width(low, high) - 1
        return Number(low, high, self._terms.BVExtract(self._bits(number, top + 1), places, top))

    def _saturated(self, name: str, number: Number) -> Number:
        return self._clamped(name, number, self._precision.lowest, self._precision.highest)

    def _clamped(self, name: str, number: Number, lowest: int, highest: int) -> Number:
        low, high = (min(max(bound, lowest), highest) for bound in (number.low, number.high))
        if low == high:
            return constant(low)
        if (low, high) == (number.low, number.high):
            return self.named(name, number)
        number = self.named(f"{name}.raw", number)
        cases = [
            (self.less(number, constant(low)), constant(low)),
            (self.less(constant(high), number), constant(high)),
        ]
        return self._selected(name, cases, number, low, high)

    def _selected(
        self, name: str, cases: Sequence[tuple[Node, Number]], default: Number, low: int, high: int
    ) -> Number:
        """The number of the first case that holds, which must lie from `low` to `high`."""
        if low == high:
            return constant(low)
        width = _width(low, high)
        term = self._bits(default, width)
        for condition, number in reversed(cases):
            term = self._script.ite(condition, self._bits(number, width), term)
        return self.named(name, Number(low, high, term))

    def _bits(self, number: Number, width: int) -> Node:
        """The number modulo 2^width."""
        if number.term is None:
            return self._terms.BV(number.low % (1 << width), width)
        if width > number.width:
            return self._terms.BVSExt(number.term, width - number.width)
        if width < number.width:
            return self._terms.BVExtract(number.term, 0, width - 1)
        return number.term
