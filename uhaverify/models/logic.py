"""What formulas and programs share: a term with a truth value at every position."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from uhaverify.models.base import Model, Readout
from uhaverify.models.terms import Op, Term, fold_all, postorder

L = TypeVar("L", bound="Logical")

Column = bytes
"""One truth value for each position 0 … n+1, whether or not the readout has a marker there."""

_NEGATED = bytes.maketrans(b"\0\1", b"\1\0")


@dataclass(frozen=True, eq=False)
class Logical(Model):
    """Accepts when `term` holds at the readout position. `names` are the user's definitions."""

    readout: Readout
    term: Term
    names: Mapping[str, Term] = field(default_factory=dict, repr=False)

    @abstractmethod
    def columns(self, word: Sequence[str], *roots: Term) -> dict[Term, Column]:
        """The value of each root and of its subterms, at every position."""

    @property
    @abstractmethod
    def is_leftmost(self) -> bool:
        """Whether it is written in the leftmost fragment: `P` alone, or leftmost under `j<i`."""

    def column(self, word: Sequence[str]) -> Column:
        return self.columns(word, self.term)[self.term]

    def accepts(self, word: Sequence[str]) -> bool:
        position = self.readout.position(len(word))
        return position is not None and bool(self.column(word)[position])

    def rewritten(self, rule: Callable[[Term, list[Term]], Term]) -> Self:
        """Applies `rule` from the leaves up. The names follow their terms."""
        return self.rewritten_as(type(self), rule)

    def rewritten_as(self, kind: type[L], rule: Callable[[Term, list[Term]], Term]) -> L:
        image = fold_all([self.term, *self.names.values()], rule)
        names = {name: image[term] for name, term in self.names.items()}
        return kind(self.alphabet, self.readout, image[self.term], names, inferred=self.inferred)

    # Pickle recurses, and terms nest deeper than its stack.
    def __getstate__(self) -> dict[str, Any]:
        order = postorder(self.term, *self.names.values())
        index = {term: number for number, term in enumerate(order)}
        return vars(self) | {
            "nodes": [(term.op, [index[arg] for arg in term.args], term.label) for term in order],
            "term": index[self.term],
            "names": {name: index[term] for name, term in self.names.items()},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        terms: list[Term] = []
        for op, args, label in state.pop("nodes"):
            terms.append(Term(op, tuple(terms[arg] for arg in args), label))
        names = {name: terms[number] for name, number in state["names"].items()}
        vars(self).update(state, term=terms[state["term"]], names=names)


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
