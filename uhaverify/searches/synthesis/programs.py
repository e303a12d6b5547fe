"""Small programs for a target, by counterexample-guided SAT."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Literal

from uhaverify.encode.sketch import Sketch
from uhaverify.engines.sat import Solver
from uhaverify.errors import LimitError
from uhaverify.languages.targets import Language, Task, first_words
from uhaverify.models.attention import HeadScheme, Side
from uhaverify.models.base import Word
from uhaverify.models.brasp import Program
from uhaverify.models.ltl import Formula
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.simplify import simplify
from uhaverify.translations.translation import translation

_FIRST_BUDGET = 3000
"""SAT conflicts allowed in the first turn of a size. Each further turn has twice as many."""

_CONFLICTS_PER_CANDIDATE = 30
_TIDYING_BUDGET = 300
_FEW_CUBES = 4


def small_programs(target: Task, scheme: HeadScheme, layers: int, least: int) -> Iterator[Program]:
    """Programs of at most this depth, with ever fewer operations; none has fewer than `least`.

    Showing that a size is too small can take far longer than filling the next, so sizes take turns.
    """
    examples = first_words(target)
    sizes: list[_Size] = []
    most = None if layers else 0
    for rank in count():
        for extra in range(rank + 1):
            operations, cubes = least + extra, round(1.6 ** (rank - extra))
            if most is None or (operations <= most and (cubes <= _FEW_CUBES or not layers)):
                sizes.append(_Size(target, scheme, layers, operations, cubes, examples))
        for size in sorted(sizes, key=lambda size: size.operations):
            if (most is None or size.operations <= most) and (program := size.turn()):
                yield (program := size.tidied(program))
                most = len(program.operations) - 1
        sizes = [x for x in sizes if x.budget and (most is None or x.operations <= most)]
        if most is not None and not sizes and (layers or most < 0):
            return


def translated_programs(target: Task, scheme: HeadScheme) -> Iterator[Program]:
    """What `translate` makes of the source. It may be large, but needs no search."""
    if not isinstance(target, Language):
        return
    sides, mask, readout, ordered = scheme
    allowed = {(side, mask) for side in sides}
    for source in (target.source, target.automaton):
        for kind in ("brasp", "ltl") if ordered else ("ltl",):
            with suppress(LimitError):
                result: object = translation(source, kind, readout, scheme.is_leftmost)
                if isinstance(result, Formula):
                    result = ltl_to_brasp(result)
                    if scheme.looks_back and Side.LEFTMOST not in sides:
                        result = result.with_side(Side.RIGHTMOST)  # P takes either side.
                if isinstance(result, Program) and set(result.attention) <= allowed:
                    yield result


class _Size:
    """One sketch and its solver. `budget` is 0 once no program of this size can fit."""

    def __init__(
        self,
        target: Task,
        scheme: HeadScheme,
        layers: int,
        operations: int,
        cubes: int,
        examples: list[Word],
    ) -> None:
        self.operations, self.budget = operations, _FIRST_BUDGET
        self._target, self._examples, self._taught = target, examples, 0
        self._solver = Solver()
        self._sketch = Sketch(self._solver, target.alphabet, scheme, layers, operations, cubes)
        self._solver.prefer([-part for part in self._sketch.parts])

    def turn(self) -> Program | None:
        found = self._fitted(self.budget)
        self.budget = 0 if found is False else 2 * self.budget
        return found or None

    def tidied(self, program: Program) -> Program:
        """The program without each part that the solver can do without."""
        kept = [part for part in self._sketch.parts if self._solver.holds(part)]
        for part in kept:
            off = [-x for x in self._sketch.parts if x not in kept]
            if part in kept and (found := self._fitted(_TIDYING_BUDGET, [*off, -part])):
                program, kept = found, [x for x in kept if self._solver.holds(x)]
        return program

    def _fitted(self, budget: int, assumed: Sequence[int] = ()) -> Program | Literal[False] | None:
        """A program for the target, False if there is none, or None if the budget runs out."""
        for _ in range(budget // _CONFLICTS_PER_CANDIDATE):
            for word in self._examples[self._taught :]:
                accepts = self._sketch.accepts(word)
                self._solver.add([accepts if self._target.label(word) else -accepts])
            self._taught = len(self._examples)
            if not (answer := self._solver.solve_within(budget, assumed)):
                return None if answer is None else False
            program = simplify(self._sketch.program(self._solver.holds))
            if (mistake := self._target.mistake(program)) is None:
                return program
            assert mistake not in self._examples
            self._examples.append(mistake)
        return None
