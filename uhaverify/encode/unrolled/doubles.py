"""IEEE doubles as solver terms, on which the recipes of a transformer run unchanged."""

import struct
from dataclasses import dataclass

from uhaverify.encode.unrolled.script import Node, Script

SORT = "(_ FloatingPoint 11 53)"


def literal(value: float) -> str:
    return f"((_ to_fp 11 53) #x{struct.pack('>d', value).hex()})"


@dataclass(frozen=True)
class Double:
    """The terms that come from it are named after `name` too."""

    script: Script
    name: str
    text: str

    def __add__(self, other: "Double | float") -> "Double":
        return self._apply("fp.add RNE", self, other)

    def __sub__(self, other: "Double | float") -> "Double":
        return self._apply("fp.sub RNE", self, other)

    def __mul__(self, other: "Double | float") -> "Double":
        return self._apply("fp.mul RNE", self, other)

    def __truediv__(self, other: "Double | float") -> "Double":
        return self._apply("fp.div RNE", self, other)

    def __abs__(self) -> "Double":
        return self._apply("fp.abs", self)

    def sqrt(self) -> "Double":
        return self._apply("fp.sqrt RNE", self)

    def clip(self, low: float, high: float) -> "Double":
        """Unlike fp.min and fp.max, it keeps a NaN."""
        x, least, most = self.text, literal(low), literal(high)
        return self._named(f"(ite (fp.lt {x} {least}) {least} (ite (fp.gt {x} {most}) {most} {x}))")

    def equals(self, other: "Double | float") -> Node:
        return self.script.spelt_node(self.name, f"(fp.eq {self.text} {_text(other)})")

    def _apply(self, operator: str, *operands: "Double | float") -> "Double":
        return self._named(f"({operator} {' '.join(map(_text, operands))})")

    def _named(self, text: str) -> "Double":
        return Double(self.script, self.name, self.script.spelt(self.name, SORT, text))


def _text(operand: Double | float) -> str:
    return operand.text if isinstance(operand, Double) else literal(operand)
