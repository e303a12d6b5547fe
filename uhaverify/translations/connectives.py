"""Builds Boolean combinations in the smallest form known, by comparing truth tables."""

import numpy as np

from uhaverify.lowering.discrete.tables import Table, combine, constant, joint_size, table
from uhaverify.models.terms import FALSE, TRUE, Op, Term

_MAX_ROWS = 1 << 10
_MAX_SIZE = 1 << 20

_Key = tuple[tuple[int, ...], bytes]


class Connectives:
    """Builds terms so that those with one truth table over the same atoms become one term.

    Axis 2k is atom k at i, and 2k + 1 the same at j. Atom 0 is the letter, so that symbols exclude
    each other. A combination of too many atoms is itself taken as an atom.
    """

    def __init__(self, alphabet: tuple[str, ...]) -> None:
        self._alphabet = alphabet
        self._tables: dict[Term, Table] = {}
        self._sizes: dict[Term, int] = {}
        self._smallest: dict[_Key, Term] = {}
        self._built: dict[tuple[Op, Term, Term], Term] = {}
        self._note(FALSE, constant(0), 0)
        self._note(TRUE, constant(1), 0)

    def atom(self, term: Term) -> Term:
        """The smallest known equal of a symbol, an operation, or a known term read at j."""
        if term in self._tables:
            return self._smallest[_key(self._tables[term])]
        if term.op is Op.SYMBOL:
            letters = [*(name == term.label for name in self._alphabet), 0]
            return self._note(term, table((0,), np.array(letters)), 1)
        if term.op is Op.AT_J:
            axes, values = self._tables[vector := term.args[0]]
            shifted = Table(tuple(k + 1 for k in axes), values)
            return self._note(term, shifted, self._sizes[vector] + 1)
        return self._note(term, self._fresh(), 1)

    def negate(self, f: Term) -> Term:
        if f.op is Op.NOT:
            return f.args[0]
        if not any(part.op is Op.NOT for part in _parts(f)):
            return self._plain_not(f)
        # De Morgan adds no negation here, and shows the operands to the rules.
        x, y = (arg.args[0] if arg.op is Op.NOT else self._plain_not(arg) for arg in f.args)
        term = x | y if f.op is Op.AND else x & y
        return self._note(term, negated(self._tables[f]), self._sizes[x] + self._sizes[y] + 1)

    def conj(self, f: Term, g: Term) -> Term:
        return self.join(Op.AND, f, g)

    def disj(self, f: Term, g: Term) -> Term:
        return self.join(Op.OR, f, g)

    def join(self, op: Op, f: Term, g: Term) -> Term:
        if (key := (op, f, g)) not in self._built:
            self._built[key] = self._join(op, f, g)
        return self._built[key]

    def same(self, f: Term, g: Term) -> bool:
        return _key(self._tables[f]) == _key(self._tables[g])

    def _join(self, op: Op, f: Term, g: Term) -> Term:
        term, size = Term(op, (f, g)), self._sizes[f] + self._sizes[g] + 1
        whole = self._combined(op, f, g)
        if whole is None:
            return self._note(term, self._tables.get(term) or self._fresh(), size)
        if (known := self._smallest.get(_key(whole))) and self._sizes[known] < size - 1:
            return self._note(term, whole, size)
        for x, y in [*((part, g) for part in _parts(f)), *((f, part) for part in _parts(g))]:
            smaller = self._combined(op, x, y)
            if smaller is not None and _key(smaller) == _key(whole):
                return self._note(Term(op, (x, y)), whole, self._sizes[x] + self._sizes[y] + 1)
        return self._note(term, whole, size)

    def _combined(self, op: Op, f: Term, g: Term) -> Table | None:
        tables = self._tables[f], self._tables[g]
        if joint_size(tables) > max(_MAX_ROWS, *(each.values.size for each in tables)):
            return None
        return combine(np.minimum if op is Op.AND else np.maximum, *tables)

    def _plain_not(self, f: Term) -> Term:
        return self._note(~f, negated(self._tables[f]), self._sizes[f] + 1)

    def _fresh(self) -> Table:
        return Table((2 * len(self._tables),), np.arange(2))

    def _note(self, term: Term, values: Table, size: int) -> Term:
        """Records a term and returns its smallest known equal, preferring one that reads no j."""
        values = self._tables.setdefault(term, values)
        size = self._sizes.setdefault(term, min(size, _MAX_SIZE))
        best = self._smallest.get(key := _key(values))
        if best is None or (term.reads_j, size) < (best.reads_j, self._sizes[best]):
            self._smallest[key] = best = term
        return best


def negated(f: Table) -> Table:
    return Table(f.axes, np.asarray(1 - f.values))


def _parts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op in (Op.AND, Op.OR) else ()


def _key(values: Table) -> _Key:
    return values.axes, values.values.astype(bool).tobytes()
