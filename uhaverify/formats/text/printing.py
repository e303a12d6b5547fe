"""Writing a shared graph of terms as text: which terms get names, and where brackets go."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from uhaverify.formats.symbols import normalised, quote
from uhaverify.formats.text.statements import BARE, NAME
from uhaverify.models.terms import Op, Term

MAX_INLINE_NODES = 24
"""A larger term gets a name, which keeps lines short."""

IFF, IMPLIES, OR, AND, TEMPORAL, PREFIX, ATOM = range(7)
"""How tightly an operator binds."""

Operand = tuple[Term, int]
"""A term, and the loosest level at which it can stand there without brackets."""

Names = dict[Term, list[str]]


class Form(NamedTuple):
    """How a term's top operator is written: how tightly it binds, and its text and operands."""

    level: int
    pieces: Sequence[str | Operand]


def atom(text: str) -> Form:
    return Form(ATOM, [text])


def infix(left: Term, sign: str, right: Term, level: int, to_right: bool = False) -> Form:
    return Form(level, [(left, level + to_right), f" {sign} ", (right, level + (not to_right))])


def connective(term: Term) -> Form:
    if term.op in (Op.TRUE, Op.FALSE):
        return atom(term.op.value)
    if term.op is Op.NOT:
        return Form(PREFIX, ["!", (term.args[0], PREFIX)])
    sign, level = ("&", AND) if term.op is Op.AND else ("|", OR)
    return infix(term.args[0], sign, term.args[1], level)


def spell(top: Form, shape: Callable[[Term, int], Form], depth: int = -1) -> Iterator[str]:
    """The text, piece by piece. Given a `depth`, operators further down than that become `…`."""
    stack = [(piece, depth) for piece in reversed(top.pieces)]
    while stack:
        piece, depth = stack.pop()
        if isinstance(piece, str):
            yield piece
            continue
        level, pieces = shape(*piece)
        if depth == 0 and level < ATOM:
            yield "…"
            continue
        if level < piece[1]:
            pieces = ["(", *pieces, ")"]
        stack.extend([(inner, depth - 1) for inner in reversed(pieces)])


def symbol_text(name: str, keywords: Collection[str]) -> str:
    """A symbol as it stands in a formula: bare if that cannot be misread, and else quoted."""
    return name if re.fullmatch(BARE, name) and name not in keywords else quote(name)


class TermWriter(ABC):
    """Writes terms as text. An operand that has `names` is written as the first of them."""

    def __init__(self, names: Names) -> None:
        self.names = names

    def text(self, term: Term) -> str:
        return "".join(spell(self._expanded(term, IFF), self._shape))

    def document(self, headers: list[str], output: Term) -> str:
        """The header lines, a definition for each name, and last the output."""
        last = self.names[output][-1] if output in self.names else self.text(output)
        return "\n".join([*headers, *definitions(self.names, "{}", self.text), last]) + "\n"

    def _unnamed(self, term: Term, *ops: Op) -> bool:
        return term.op in ops and term not in self.names

    def _shape(self, term: Term, context: int) -> Form:
        if term.args and term in self.names:
            return atom(self.names[term][0])
        return self._expanded(term, context)

    @abstractmethod
    def _expanded(self, term: Term, context: int) -> Form:
        """The term's top operator, where the operator around it binds at the level `context`."""


def use_counts(terms: Iterable[Term]) -> Counter[Term]:
    return Counter(arg for term in terms for arg in term.args)


def names_by_term(names: Mapping[str, Term], reserved: Collection[str] = ()) -> Names:
    """The names that can be written and read back, for each term that has any."""
    grouped: Names = {}
    for name, term in names.items():
        if re.fullmatch(NAME, name) and name == normalised(name) and name not in reserved:
            grouped.setdefault(term, []).append(name)
    return grouped


def choose_names(
    order: Sequence[Term], given: Names, stem: str, required: Collection[Term] = ()
) -> Names:
    """The terms that get definitions, in `order`, which has operands first and the output last.

    A term keeps its `given` names. It gets a fresh one if it is `required` to, or if it is shared
    or large, so that the text is linear in the graph. No name can stand for a term that reads j.
    """
    taken = {name for names in given.values() for name in names}
    fresh = (name for number in count(1) if (name := f"{stem}{number}") not in taken)
    uses = use_counts(order)
    chosen: Names = {}
    sizes: dict[Term, int] = {}
    for term in order:
        size = min(1 + sum([sizes[arg] for arg in term.args]), MAX_INLINE_NODES + 1)
        trivial = size == 1 or (size == 2 and term.op is Op.NOT)
        worth_it = size > MAX_INLINE_NODES or (uses[term] > 1 and not trivial)
        if term in given:
            chosen[term] = given[term]
        elif term in required or (worth_it and not term.reads_j and uses[term]):
            chosen[term] = [next(fresh)]
        sizes[term] = 1 if term in chosen else size
    return chosen


def definitions(chosen: Names, written: str, body: Callable[[Term], str]) -> Iterator[str]:
    """A line for each name, whose spelling is the template `written`. Later names are aliases."""
    for term, names in chosen.items():
        first, *aliases = map(written.format, names)
        yield f"{first} := {body(term)}"
        yield from (f"{alias} := {first}" for alias in aliases)
