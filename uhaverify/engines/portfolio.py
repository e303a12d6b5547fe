"""Runs the cheap engines first and races the rest. Every proof is verified before it counts."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module

from uhaverify.engines import backward, bmc, induction, product, simulation
from uhaverify.engines.entrants import ENGINES, has_many_delays
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples, WordBatch
from uhaverify.errors import InternalError, LimitError
from uhaverify.queries.circuit import FALSE, Query
from uhaverify.queries.evidence import verified_reduction, verify_invariant, verify_tuples
from uhaverify.queries.machine import Machine, one_way
from uhaverify.queries.tables import Product
from uhaverify.queries.verdicts import Finding, InvalidEvidence, Lemma, Proved, Refuted
from uhaverify.runtime.processes import Workers, give_way, slow_down_after

_SMALL = 400
"""Nodes of a circuit on which a short try costs less than starting processes."""

_QUICK_VARIABLES, _QUICK_CONFLICTS, _QUICK_CALLS = 1000, 100, 160
_HEAD_START = 0.2
"""Seconds for which induction and the promising engines have the processors to themselves."""

_UNPROMISING_SHARE = 0.4
"""The part of its sprint that an engine gets where it is not promising."""

_NODES_AT_USUAL_PACE = 4000
"""On a larger circuit every step takes longer, so the head start and the sprints grow with it."""

_TICK = 0.01

Report = tuple[str, Finding | None]
"""An engine's name and what it found. None is sent while waiting, so callers can check a clock."""


def findings(query: Query) -> Iterator[Report]:
    """Yields what the engines find until all have given up. The caller stops when it has enough."""
    if query.bad == FALSE:
        yield "sharing", Proved()
        return
    runs = list(simulation.survey(query.circuit))
    words = [word for run in runs if (word := run.counterexample(query.bad)) is not None]
    if words:
        yield "simulation", Refuted(word := min(words, key=len))
        yield from (("simulation", shorter) for shorter in simulation.shortened(query, word))
    reduction, reduce = _Reduction(query), None if words else partial(_reduced, query, runs)
    if reduce and len(query.circuit) <= _SMALL:
        reduction, reduce = reduce(), None
    if not reduce:
        yield from _short_try(reduction, bool(words))
    yield from _Race(reduction, bool(words)).run(reduce)


def table_findings(query: Product) -> Iterator[Report]:
    for finding in product.check(query):
        if isinstance(finding, Proved):
            with _bad_proof_is_a_bug():
                verify_tuples(query, finding.tuples)
        yield "product", finding


@dataclass(frozen=True)
class _Reduction:
    """What is left of a query once these lemmas are verified."""

    rest: Query
    lemmas: tuple[Lemma, ...] = ()

    @cached_property
    def machine(self) -> Machine:
        return one_way(self.rest)

    def verified(self, invariant: Proved) -> Proved:
        with _bad_proof_is_a_bug():
            verify_invariant(self.rest, invariant, partial(Solver, not invariant.diagram))
        return replace(invariant, lemmas=self.lemmas)


def _reduced(query: Query, runs: list[WordBatch]) -> _Reduction:
    lemmas = induction.lemmas(query, Samples.of_batches(query.circuit, runs))
    with _bad_proof_is_a_bug():
        return _Reduction(verified_reduction(query, lemmas, partial(Solver, True)), lemmas)


@contextmanager
def _bad_proof_is_a_bug() -> Iterator[None]:
    try:
        yield
    except InvalidEvidence as error:
        raise InternalError(f"an engine's proof does not hold: {error}") from None


def _short_try(reduction: _Reduction, refuted: bool) -> Iterator[Report]:
    """A fixed amount of work in this process, so that small questions always end the same way."""
    if reduction.rest.bad == FALSE:
        yield "induction", reduction.verified(Proved())
    machine = reduction.machine
    yield from (("bmc", x) for x in bmc.check(machine, _QUICK_VARIABLES, _QUICK_CONFLICTS))
    if not refuted:
        name = "history" if has_many_delays(machine.circuit) else "backward"
        for finding in backward.check(machine, _QUICK_CALLS, remembers=name == "history"):
            yield name, reduction.verified(finding) if isinstance(finding, Proved) else finding


@dataclass(frozen=True)
class _Unverified:
    engine: str
    invariant: Proved
    reduced: bool  # Whether the engine worked on the smaller query.


_Message = Report | _Reduction | _Unverified


class _Race:
    def __init__(self, start: _Reduction, refuted: bool) -> None:
        self.start = self.latest = start
        self.refuted, self.verifying = refuted, False
        self.workers: Workers[_Message] = Workers()
        self.running: dict[str, int] = {}

    def run(self, reduce: Callable[[], _Reduction] | None) -> Iterator[Report]:
        """Yields the reports. `reduce` runs beside the engines, which then take up its result."""
        with self.workers as workers:
            if reduce:
                workers.start(partial(self._reducing, reduce))
            self._enter_promising()
            failure = None
            while workers or len(self.running) < len(ENGINES):
                if not workers or time.monotonic() > self.all_start_at:
                    self._enter_rest()
                try:
                    messages = workers.receive(_TICK)
                except LimitError as error:  # One engine is out; another may still win.
                    failure, messages = error, []
                for message in messages:
                    yield from self._handle(message)
                yield "", None
            if failure:
                raise failure

    def _handle(self, message: _Message) -> Iterator[Report]:
        match message:
            case _Reduction(rest) if rest.bad == FALSE:
                yield "induction", message.verified(Proved())
            case _Reduction(_, lemmas):
                if lemmas:
                    self.latest = message
                    # Merging leaves as many states, so reachability gains only by fewer guesses.
                    spared = () if self.start.machine.circuit.guesses else ("reachability",)
                    self._withdraw(name for name in ENGINES if name not in spared)
                    self._enter_promising()
            case _Unverified(name, invariant, reduced):
                # The others go on, but only on an idle core: a diagram can be slow to verify.
                if not self.verifying:
                    self.workers.sideline()
                self.verifying = True
                reduction = self.latest if reduced else self.start
                self.workers.start(lambda: [(name, reduction.verified(invariant))])
            case name, Refuted(word) as finding:
                yield name, finding
                self.refuted = True
                self._withdraw(name for name in ENGINES if not ENGINES[name].finds_shortest)
                yield from ((name, x) for x in simulation.shortened(self.latest.rest, word))
            case report:
                yield report

    @property
    def _stretch(self) -> float:
        return max(1, len(self.latest.machine.circuit) / _NODES_AT_USUAL_PACE)

    def _withdraw(self, names: Iterable[str]) -> None:
        self.workers.stop({self.running.pop(name) for name in names if name in self.running})

    def _enter_promising(self) -> None:
        circuit = self.latest.machine.circuit
        self._enter(name for name, entrant in ENGINES.items() if entrant.promising(circuit))
        self.all_start_at = time.monotonic() + _HEAD_START * self._stretch

    def _enter_rest(self) -> None:
        self._enter(name for name, entrant in ENGINES.items() if not entrant.uses_numpy)
        import_module("numpy")  # Once, for the other engines and for the checker.
        self._enter(ENGINES)

    def _enter(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.running:
                useful = ENGINES[name].finds_shortest or not self.refuted
                self.running[name] = self.workers.start(partial(self._job, name)) if useful else 0

    def _reducing(self, reduce: Callable[[], _Reduction]) -> Iterator[_Message]:
        # Where most latches have become constraints, few are left for induction to merge.
        if 2 * len(self.start.machine.circuit.latches) < len(self.start.rest.circuit.latches):
            give_way()
            slow_down_after(_TICK)
        yield reduce()

    def _job(self, name: str) -> Iterator[_Message]:
        entrant, machine = ENGINES[name], self.latest.machine
        give_way()
        share = 1 if entrant.promising(machine.circuit) else _UNPROMISING_SHARE
        slow_down_after(entrant.sprint * share * self._stretch)
        for finding in entrant.check(machine):
            if isinstance(finding, Proved):
                yield _Unverified(name, finding, self.latest is not self.start)
            else:
                yield name, finding
