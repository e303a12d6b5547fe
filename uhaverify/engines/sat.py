"""The SAT solvers behind the engines."""

from collections.abc import Sequence
from itertools import chain, count

from pysat.solvers import Cadical195, Minisat22

from uhaverify.queries.cnf import Cnf


class Solver(Cnf):
    """An incremental SAT solver: MiniSat for many easy calls, CaDiCaL for a few hard ones."""

    def __init__(self, many_easy_calls: bool = False) -> None:
        self._solver = Minisat22() if many_easy_calls else Cadical195()
        self._model: list[int] | None = None
        self._retired: list[int] = []
        super().__init__(self._solver.add_clause)

    def solve(self, assumptions: Sequence[int]) -> bool:
        self._model = None
        while self._retired:
            self.add([-self._retired.pop()])
        return bool(self._solver.solve(assumptions))

    def solve_within(self, conflicts: int | None, assumptions: Sequence[int] = ()) -> bool | None:
        """Like `solve`, but returns None after that many conflicts."""
        if conflicts is None:
            return self.solve(assumptions)
        self._model = None
        self._solver.conf_budget(conflicts)
        answer: bool | None = self._solver.solve_limited(assumptions)
        return answer

    def prefer(self, literals: Sequence[int]) -> None:
        self._solver.set_phases(literals)

    def retire(self, switch: int) -> None:
        """Turns a switch off for good, but only at the next call, to keep the model and core."""
        self._retired.append(switch)

    def core(self) -> set[int]:
        """Assumptions that were enough to make the last call unsatisfiable."""
        return set(self._solver.get_core() or ())

    def model(self) -> list[int]:
        """After a satisfiable call, `model[v]` is v or -v. A variable in no clause is false."""
        if self._model is None:
            self._model = [0, *self._solver.get_model()]
            self._model += range(-len(self._model), -self.variables - 1, -1)
        return self._model

    def holds(self, literal: int) -> bool:
        return self.model()[abs(literal)] == literal

    def symbol(self, symbols: dict[int, int]) -> int:
        """Which of a frame's `symbols` holds in the last model, or else one that it lacks."""
        model = self.model()
        chosen = (index for index, literal in symbols.items() if model[abs(literal)] == literal)
        return next(chain(chosen, (index for index in count() if index not in symbols)))
