"""A B-RASP program of a given size whose scores, values and output are left to a SAT solver.

Each of those is a disjunction of cubes, perhaps negated. A cube may ban symbols, and may require
either value of each earlier operation.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from uhaverify.models import terms
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.base import Word
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.terms import Term, all_of, any_of, symbol
from uhaverify.queries.cnf import FALSE, TRUE, Cnf

Holds = Callable[[int], bool]
"""A literal's value in a solution."""


class _Cube(NamedTuple):
    used: int
    bans: dict[str | None, int]  # None is the marker.
    requires: list[tuple[int, int]]  # For each operation: that it holds, and that it fails.


class _Function(NamedTuple):
    negated: int
    cubes: list[_Cube]


class _Operation(NamedTuple):
    rightmost: int
    score: _Function
    value: _Function


class Sketch:
    """Operations nest at most `layers` deep. Unless `ordered`, each only asks for a match.

    Each of `parts` is a literal that, if true, makes the program longer.
    """

    def __init__(
        self,
        cnf: Cnf,
        alphabet: tuple[str, ...],
        scheme: HeadScheme,
        layers: int,
        operations: int,
        cubes: int,
    ) -> None:
        self._cnf, self._alphabet = cnf, alphabet
        sides, self._mask, self._readout, ordered = scheme
        self.parts: list[int] = []
        self._operations: list[_Operation] = []
        self._columns: dict[tuple[int, str | None, tuple[int, ...]], int] = {}
        deeper_than: list[list[int]] = []
        for _ in range(operations):
            only = TRUE if sides[0] is Side.RIGHTMOST else FALSE
            score = self._function(cubes)
            value = self._function(cubes) if ordered else _Function(TRUE, [])
            deep = [TRUE, *(cnf.variable() for _ in range(layers - 1)), FALSE]
            for cube in (*score.cubes, *value.cubes):
                for pair, below in zip(cube.requires, deeper_than, strict=True):
                    for reads in pair:
                        for d in range(layers):
                            cnf.add([-reads, -below[d], deep[d + 1]])
            for earlier, later in zip(deeper_than[-1], deep, strict=True) if deeper_than else ():
                cnf.add([-earlier, later])  # In order of depth, which spares the solver the rest.
            deeper_than.append(deep)
            side = cnf.variable() if len(sides) > 1 else only
            self._operations.append(_Operation(side, score, value))
        self._output = self._function(cubes)

    def accepts(self, word: Word) -> int:
        if (position := self._readout.position(len(word))) is None:
            return FALSE
        letters = (None, *word, None)
        rows: list[tuple[int, ...]] = [()] * len(letters)
        for operation in self._operations:
            column = self._column(operation, letters, rows)
            rows = [(*row, value) for row, value in zip(rows, column, strict=True)]
        return self._value(self._output, letters[position], rows[position])

    def program(self, holds: Holds) -> Program:
        vectors: list[Term] = []
        for rightmost, *functions in self._operations:
            score, value = (self._term(function, vectors, holds, at_j) for function in functions)
            side = Side.RIGHTMOST if holds(rightmost) else Side.LEFTMOST
            vectors.append(attend(side, self._mask, score, value, terms.FALSE))
        output = self._term(self._output, vectors, holds, lambda vector: vector)
        return Program(self._alphabet, self._readout, output)

    def _function(self, cubes: int) -> _Function:
        def part() -> int:
            self.parts.append(self._cnf.variable())
            return self.parts[-1]

        def bans() -> dict[str | None, int]:
            return {letter: part() for letter in (*self._alphabet, None)}

        used = [part() for _ in range(cubes)]
        made = [_Cube(flag, bans(), [(part(), part()) for _ in self._operations]) for flag in used]
        return _Function(self._cnf.variable(), made)

    def _value(self, function: _Function, letter: str | None, row: tuple[int, ...]) -> int:
        if (key := (id(function), letter, row)) not in self._columns:
            cnf, some = self._cnf, FALSE
            for cube in function.cubes:
                pairs = zip(cube.requires, row, strict=True)
                met = (-cnf.choice(value, fails, holds) for (holds, fails), value in pairs)
                allowed = cnf.conj(cube.used, -cube.bans[letter])
                some = cnf.disj(some, reduce(cnf.conj, met, allowed))
            self._columns[key] = cnf.choice(function.negated, -some, some)
        return self._columns[key]

    def _column(
        self, operation: _Operation, letters: Sequence[str | None], rows: list[tuple[int, ...]]
    ) -> list[int]:
        cnf = self._cnf
        scans: dict[int, list[tuple[int, int]]] = {}  # From each start: any match, and its value.
        column = [FALSE] * len(letters)
        for i in self._readout.positions(len(letters) - 2):
            visible = self._mask.visible(i, len(letters) - 2)
            scan = scans.setdefault(visible.start, [(FALSE, FALSE)])
            for j in visible[len(scan) - 1 :]:
                found, picked = scan[-1]
                score = self._value(operation.score, letters[j], rows[j])
                value = self._value(operation.value, letters[j], rows[j])
                takes = cnf.conj(score, cnf.disj(operation.rightmost, -found))
                found = cnf.disj(found, score)
                scan.append((found, found if value == TRUE else cnf.choice(takes, value, picked)))
            column[i] = scan[len(visible)][1]
        return column

    def _term(
        self, function: _Function, vectors: list[Term], holds: Holds, read: Callable[[Term], Term]
    ) -> Term:
        def letters(cube: _Cube) -> Term:
            banned = [name for name in self._alphabet if holds(cube.bans[name])]
            allowed = [name for name in self._alphabet if name not in banned]
            marker_matters = read is not at_j or self._mask.sees_self
            by_allowed = holds(cube.bans[None]) if marker_matters else len(allowed) <= len(banned)
            listed = any_of(read(symbol(name)) for name in (allowed if by_allowed else banned))
            return listed if by_allowed else ~listed

        def cube_term(cube: _Cube) -> Term:
            pairs = zip(cube.requires, map(read, vectors), strict=True)
            signed = (x for (yes, no), f in pairs for x in ((yes, f), (no, ~f)))
            return all_of([letters(cube), *(term for wanted, term in signed if holds(wanted))])

        some = any_of(cube_term(cube) for cube in function.cubes if holds(cube.used))
        return ~some if holds(function.negated) else some
