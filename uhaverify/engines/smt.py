"""Bounded checking by z3, which reads the very text that a user can export."""

from collections.abc import Iterator
from typing import Any

import z3

from uhaverify.errors import LimitError
from uhaverify.queries.smt import SmtQuery, Solution
from uhaverify.queries.verdicts import Bounded, Refuted
from uhaverify.runtime.memory import out_of_memory

_CASES_MILLISECONDS = 20_000


def check(query: SmtQuery) -> Iterator[Bounded | Refuted]:
    """Ever shorter counterexamples, the last a shortest one; or `Bounded` if there is none."""
    solution = None
    for solution in solutions(query):
        yield Refuted(solution.word)
    if solution is None:
        yield Bounded(query.max_len)


def solutions(query: SmtQuery, seconds: float | None = None) -> Iterator[Solution]:
    """Solutions with ever shorter words, until there is provably no shorter one.

    Raises `LimitError` if one call of the solver takes more than `seconds`.
    """
    try:
        yield from _bisect(query, seconds)
    except z3.Z3Exception as error:
        if "memory" in str(error):
            raise out_of_memory() from error
        raise


def _bisect(query: SmtQuery, seconds: float | None) -> Iterator[Solution]:
    solver = _solver(query.logic)
    if seconds is not None:
        solver.set(timeout=round(1000 * seconds))
    solver.from_string(query.text)
    if not _satisfiable(solver):
        return
    yield (best := _solution(query, solver.model()))
    length = z3.BitVec(query.length, query.length_bits, solver.ctx)
    at_least = 0
    while at_least < len(best.word):
        middle = (at_least + len(best.word)) // 2
        if _satisfiable(solver, z3.ULE(length, middle)):
            yield (best := _solution(query, solver.model()))
        else:
            at_least = middle + 1


def _solver(logic: str) -> Any:
    context = z3.Context()
    if "FP" not in logic:
        return z3.SolverFor(logic, ctx=context)
    # Every float here is a choice among constants. Splitting on the choices leaves z3 to compute
    # with numbers, which beats circuits for the operations until the cases grow too many.
    by_cases = z3.TryFor(z3.Tactic("cofactor-term-ite", context), _CASES_MILLISECONDS)
    first = z3.OrElse(by_cases, "skip", ctx=context)
    return z3.Then("simplify", first, "qffpbv", ctx=context).solver()


def _satisfiable(solver: Any, *assumptions: Any) -> bool:
    answer = solver.check(*assumptions)
    if answer == z3.unknown:
        raise LimitError(f"z3 gave up: {solver.reason_unknown()}")
    return bool(answer == z3.sat)


def _solution(query: SmtQuery, model: Any) -> Solution:
    # z3 leaves out the constants whose value does not matter; zero serves for those.
    values = {constant.name(): model[constant] for constant in model.decls()}

    def unsigned(name: str) -> int:
        return int(values[name].as_long()) if name in values else 0

    word = tuple(map(unsigned, query.letters[: unsigned(query.length)]))
    weights = (values[name].as_signed_long() if name in values else 0 for name in query.weights)
    return Solution(word, tuple(weights))
