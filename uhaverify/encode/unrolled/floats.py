"""Floating-point numbers as terms of the solver's own theory."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from uhaverify.encode.unrolled.script import Node, Script
from uhaverify.models.precision import FLOAT_FORMATS, Float

SORT = "(_ FloatingPoint 11 53)"


def literal(value: float) -> str:
    return f"((_ to_fp 11 53) #x{struct.pack('>d', value).hex()})"


@dataclass(frozen=True)
class Double:
    """An IEEE double, on which recipes run unchanged. Terms made from it take its `name` too."""

    script: Script
    name: str
    text: str

    def __add__(self, other: Double | float) -> Double:
        return self._apply("fp.add RNE", self, other)

    def __sub__(self, other: Double | float) -> Double:
        return self._apply("fp.sub RNE", self, other)

    def __mul__(self, other: Double | float) -> Double:
        return self._apply("fp.mul RNE", self, other)

    def __truediv__(self, other: Double | float) -> Double:
        return self._apply("fp.div RNE", self, other)

    def __abs__(self) -> Double:
        return self._apply("fp.abs", self)

    def sqrt(self) -> Double:
        return self._apply("fp.sqrt RNE", self)

    def clip(self, low: float, high: float) -> Double:
        """The nearest number from `low` to `high`. Unlike fp.min and fp.max, it keeps a NaN."""
        x, least, most = self.text, literal(low), literal(high)
        return self._named(f"(ite (fp.lt {x} {least}) {least} (ite (fp.gt {x} {most}) {most} {x}))")

    def equals(self, other: Double | float) -> Node:
        return self.script.spelt_node(self.name, f"(fp.eq {self.text} {_text(other)})")

    def _apply(self, operator: str, *operands: Double | float) -> Double:
        return self._named(f"({operator} {' '.join(map(_text, operands))})")

    def _named(self, text: str) -> Double:
        return Double(self.script, self.name, self.script.spelt(self.name, SORT, text))


def _text(operand: Double | float) -> str:
    return operand.text if isinstance(operand, Double) else literal(operand)


class FloatArithmetic:
    """As `FixedArithmetic`, on the texts of terms. Zeros count here: 0 times infinity is NaN."""

    skips_zeros = False

    def __init__(self, script: Script, precision: Float) -> None:
        self._script = script
        exponent_bits, digits = FLOAT_FORMATS[precision.format]
        self._size, self._is_short = f"{exponent_bits} {digits}", digits < exponent_bits
        self.zero, self.nan = f"(_ +zero {self._size})", f"(_ NaN {self._size})"
        self.one = self.constant(1.0)
        self.bottom, self.bottom_occurs = f"(_ -oo {self._size})", True
        self.legend = (
            f"A number is a {precision} float. Each product and each sum is rounded to "
            "nearest-even, in index order, the bias last."
        )

    def constant(self, value: float) -> str:
        return self._named("weight", f"((_ to_fp {self._size}) RNE {literal(value)})")

    def dot(self, name: str, products: Iterable[tuple[str, str]], bias: str | None = None) -> str:
        terms = [self._named(f"{name}.term", f"(fp.mul RNE {a} {b})") for a, b in products]
        return self.add(name, [*(terms or [self.zero]), *filter(None, [bias])])

    def add(self, name: str, numbers: Iterable[str]) -> str:
        return reduce(lambda a, b: self._named(name, self._sum(a, b)), numbers)

    def relu(self, name: str, number: str) -> str:
        return self._named(name, f"(ite (fp.leq {number} {self.zero}) {self.zero} {number})")

    def less(self, one: str, other: str) -> Node:
        return self._script.spelt_node("less", f"(fp.lt {one} {other})")

    def undefined(self, number: str) -> Node:
        return self._script.spelt_node("nan", f"(fp.isNaN {number})")

    def first(self, name: str, cases: Sequence[tuple[Node, str]], default: str) -> str:
        for condition, number in reversed(cases):
            if condition is self._script.true:
                default = number
            elif condition is not self._script.false and number != default:
                test = self._script.text(condition)
                default = self._named(name, f"(ite {test} {number} {default})")
        return default

    def to_double(self, name: str, number: str) -> Double:
        return Double(self._script, name, f"((_ to_fp 11 53) RNE {number})")

    def from_double(self, name: str, double: Double) -> str:
        return self._named(name, f"((_ to_fp {self._size}) RNE {double.text})")

    def _sum(self, a: str, b: str) -> str:
        if not self._is_short:
            return f"(fp.add RNE {a} {b})"
        # z3 cannot add with fewer digits than exponent bits. With 11, rounding twice is safe.
        wide = (f"((_ to_fp 5 11) RNE {operand})" for operand in (a, b))
        return f"((_ to_fp {self._size}) RNE (fp.add RNE {' '.join(wide)}))"

    def _named(self, name: str, text: str) -> str:
        return self._script.spelt(name, f"(_ FloatingPoint {self._size})", text)
