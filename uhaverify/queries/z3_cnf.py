"""z3 as a SAT solver, so that `recheck` shares no solver with the engines."""

from collections.abc import Sequence

import z3

from uhaverify.errors import LimitError
from uhaverify.queries.cnf import Cnf


class Z3Cnf(Cnf):
    """Clauses go in as SMT-LIB text, which z3 reads far faster than Python can build terms."""

    def __init__(self) -> None:
        self._solver = z3.SolverFor("QF_FD", ctx=z3.Context())
        self._pending: list[list[int]] = []
        self._declared = 0
        super().__init__(self._pending.append)

    def solve(self, assumptions: Sequence[int]) -> bool:
        lines = [f"(declare-const v{k + 1} Bool)" for k in range(self._declared, self.variables)]
        for clause in self._pending:
            literals = " ".join(f"v{x}" if x > 0 else f"(not v{-x})" for x in clause)
            lines.append(f"(assert (or false {literals}))")
        self._declared = self.variables
        self._pending.clear()
        self._solver.from_string("\n".join(lines))
        variables = ((x, z3.Bool(f"v{abs(x)}", self._solver.ctx)) for x in assumptions)
        answer = self._solver.check(*(v if x > 0 else z3.Not(v) for x, v in variables))
        if answer == z3.unknown:
            raise LimitError(f"z3 gave up: {self._solver.reason_unknown()}")
        return bool(answer == z3.sat)
