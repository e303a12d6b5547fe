"""Runs the cheap engines first and races the rest. Every proof is verified before it counts."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from uhaverify.engines import backward, bdd, bmc, induction, pdr, product, reachability, simulation
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples
from uhaverify.errors import InternalError, LimitError
from uhaverify.queries.circuit import FALSE, Query
from uhaverify.queries.evidence import (
    InvalidEvidence,
    verified_reduction,
    verify_invariant,
    verify_tuples,
)
from uhaverify.queries.machine import Machine, one_way
from uhaverify.queries.tables import Product
from uhaverify.queries.verdicts import Finding, Lemma, Proved, Refuted
from uhaverify.runtime.processes import Workers, slow_down_after

Engine = Callable[[Machine], Iterable[Finding]]


class Entrant(NamedTuple):
    """An engine in the race. After `sprint` seconds it seldom wins, so its priority drops."""

    check: Engine
    sprint: float
    finds_shortest: bool


ENGINES = {
    "backward": Entrant(backward.check, 60, False),
    "pdr": Entrant(pdr.check, 60, False),
    "reachability": Entrant(reachability.check, 0.3, True),
    "bdd": Entrant(bdd.check, 0.5, True),
    "bmc": Entrant(bmc.check, 0.3, True),
    "simulation": Entrant(simulation.check, 0.2, False),
}

_EARLY = ("reachability", "simulation")

_SMALL = 400
"""Nodes of a circuit on which a short try costs less than starting processes."""

_SHORT_WORD = 6
_QUICK_CALLS = 300
_INDUCTION_ALONE = 2.0
"""Seconds for which the others wait for the smaller query that induction leaves."""

_TICK = 0.05

Report = tuple[str, Finding | None]
"""An engine's name and what it found. None is sent while waiting, so callers can check a clock."""


def findings(query: Query) -> Iterator[Report]:
    """Yields what the engines find until all have given up. The caller stops when it has enough."""
    if query.bad == FALSE:
        yield "sharing", Proved()
        return
    runs = list(simulation.survey(query.circuit))
    words = [word for run in runs if (word := run.counterexample(query.bad)) is not None]
    samples = Samples.of_batches(query.circuit, runs)
    del runs
    if words:
        yield "simulation", Refuted(word := min(words, key=len))
        yield from (("simulation", shorter) for shorter in simulation.shortened(query, word))
    reduction = None
    if len(query.circuit) <= _SMALL:
        reduction = _Reduction(query) if words else _reduced(query, samples)
        yield from _short_try(reduction)
    race = _Race(reduction or _Reduction(query), bool(words))
    yield from race.run(None if reduction else samples)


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

    def verified(self, invariant: Proved) -> Proved:
        with _bad_proof_is_a_bug():
            verify_invariant(self.rest, invariant, partial(Solver, not invariant.diagram))
        return replace(invariant, lemmas=self.lemmas)


def _reduced(query: Query, samples: Samples) -> _Reduction:
    lemmas = induction.lemmas(query, samples)
    with _bad_proof_is_a_bug():
        return _Reduction(verified_reduction(query, lemmas, partial(Solver, True)), lemmas)


@contextmanager
def _bad_proof_is_a_bug() -> Iterator[None]:
    try:
        yield
    except InvalidEvidence as error:
        raise InternalError(f"an engine's proof does not hold: {error}") from None


def _short_try(reduction: _Reduction) -> Iterator[Report]:
    if reduction.rest.bad == FALSE:
        yield "induction", reduction.verified(Proved())
    machine = one_way(reduction.rest)
    yield from (("bmc", finding) for finding in islice(bmc.check(machine), _SHORT_WORD + 1))
    for finding in backward.check(machine, _QUICK_CALLS):
        yield "backward", reduction.verified(finding) if isinstance(finding, Proved) else finding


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

    def run(self, samples: Samples | None) -> Iterator[Report]:
        """Yields the reports. Given `samples`, it first runs induction beside two cheap engines."""
        with self.workers as workers:
            if samples:
                workers.start(lambda: [_reduced(self.start.rest, samples)])
            self._enter(_EARLY if samples and not self.refuted else ENGINES)
            started, failure = time.monotonic(), None
            while workers or len(self.running) < len(ENGINES):
                if not workers or time.monotonic() - started > _INDUCTION_ALONE:
                    self._enter(ENGINES)
                try:
                    messages = workers.receive(_TICK)
                except LimitError as error:  # One engine is out; another may still win.
                    failure, messages = error, []
                for message in messages or [("", None)]:
                    yield from self._handle(message)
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
                    guesses = one_way(self.start.rest).circuit.guesses
                    self._withdraw(name for name in ENGINES if guesses or name not in _EARLY)
                self._enter(ENGINES)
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
                self._enter(ENGINES)
                yield from ((name, x) for x in simulation.shortened(self.latest.rest, word))
            case report:
                yield report

    def _withdraw(self, names: Iterable[str]) -> None:
        self.workers.stop({self.running.pop(name) for name in names if name in self.running})

    def _enter(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.running:
                useful = ENGINES[name].finds_shortest or not self.refuted
                self.running[name] = self.workers.start(partial(self._job, name)) if useful else 0

    def _job(self, name: str) -> Iterator[_Message]:
        slow_down_after(ENGINES[name].sprint)
        for finding in ENGINES[name].check(one_way(self.latest.rest)):
            if isinstance(finding, Proved):
                yield _Unverified(name, finding, self.latest is not self.start)
            else:
                yield name, finding
