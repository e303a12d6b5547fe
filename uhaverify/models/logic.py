"""What formulas and programs share: a term with a truth value at every position."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from uhaverify.models.base import Readout
from uhaverify.models.syntactic import Rule, Syntactic
from uhaverify.models.terms import Op, Term

Column = bytes
"""One truth value for each position 0 … n+1, whether or not the readout has a marker there."""

_NEGATED = bytes.maketrans(b"\0\1", b"\1\0")


@dataclass(frozen=True, eq=False)
class Logical(Syntactic):
    """Accepts when `term` holds at the readout position."""

    readout: Readout

    @abstractmethod
    def columns(self, word: Sequence[str], *roots: Term) -> dict[Term, Column]:
        """The value of each root and of its subterms, at every position."""

    @property
    @abstractmethod
    def is_leftmost(self) -> bool:
        """Whether it is written in the leftmost fragment: `P` alone, or leftmost under `j<i`."""

    @property
    def vectors(self) -> list[str]:
        return list(self.names)

    def with_output(self, vector: str) -> Self:
        return replace(self, term=self.names[vector]) if vector in self.names else self

    def column(self, word: Sequence[str]) -> Column:
        return self.columns(word, self.term)[self.term]

    def accepts(self, word: Sequence[str]) -> bool:
        position = self.readout.position(len(word))
        return position is not None and bool(self.column(word)[position])

    def rewritten_as[L: Logical](self, kind: type[L], rule: Rule) -> L:
        """`rewritten`, as a model of another `kind` with the same alphabet and readout."""
        image = self.rewritten(rule)
        return kind(self.alphabet, self.readout, image.term, image.names, inferred=self.inferred)


def positionwise(term: Term, operands: Sequence[Column], word: Sequence[str]) -> Column:
    """The column of a symbol, a constant or a connective."""
    match term.op:
        case Op.SYMBOL:
            return bytes([False, *(letter == term.label for letter in word), False])
        case Op.NOT:
            return operands[0].translate(_NEGATED)
        case Op.AND | Op.OR:
            f, g = map(int.from_bytes, operands)
            return (f & g if term.op is Op.AND else f | g).to_bytes(len(word) + 2)
        case _:
            return bytes([term.op is Op.TRUE]) * (len(word) + 2)
