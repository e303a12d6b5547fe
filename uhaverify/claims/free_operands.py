"""Operands that can take any truth values at every position, the marker included.

A symbol is one bit for each operand, so the words are all the ways to fill the positions 1 … n.
The marker carries no symbol, so its bits are tried one by one.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from uhaverify.models.base import Readout
from uhaverify.models.terms import Term, any_of, symbol


class Free(NamedTuple):
    alphabet: tuple[str, ...]
    readout: Readout
    operands: list[Term]


def free_operands(count: int) -> Iterator[Free]:
    alphabet = tuple(map("".join, product("01", repeat=count)))
    marker = ~any_of(map(symbol, alphabet))
    inside = [any_of(symbol(name) for name in alphabet if name[k] == "1") for k in range(count)]
    yield Free(alphabet, Readout.LAST, inside)
    for readout, bits in product((Readout.END, Readout.START), alphabet):
        operands = [f | marker if bit == "1" else f for f, bit in zip(inside, bits, strict=True)]
        yield Free(alphabet, readout, operands)
