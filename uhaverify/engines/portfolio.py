"""Runs the cheap engines first and races the rest. Every proof is verified before it counts."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from uhaverify.engines import backward, bdd, bmc, induction, pdr, reachability, simulation
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples
from uhaverify.errors import InternalError, LimitError
from uhaverify.processes import Workers, slow_down_after
from uhaverify.queries.circuit import FALSE, Query
from uhaverify.queries.evidence import InvalidEvidence, reduced, verify
from uhaverify.queries.machine import Machine, one_way
from uhaverify.queries.verdicts import Finding, Lemma, Proved, Refuted

Engine = Callable[[Machine], Iterable[Finding]]


class Entrant(NamedTuple):
    """After `sprint` seconds of work it seldom wins, and yields the cores to the others."""

    check: Engine
    sprint: float
    finds_shortest: bool


ENGINES = {
    "backward": Entrant(backward.check, 2, False),
    "pdr": Entrant(pdr.check, 60, False),
    "reachability": Entrant(reachability.check, 0.3, True),
    "bdd": Entrant(bdd.check, 0.5, True),
    "bmc": Entrant(bmc.check, 0.3, True),
}

_SMALL = 400
"""Nodes of a circuit on which a short try costs less than starting processes."""

_SHORT_WORD = 6
_QUICK_CALLS = 300
_INDUCTION_ALONE = 2.0
"""Seconds for which the others wait for the smaller query that induction leaves."""

_TICK = 0.05

Report = tuple[str, Finding | None]
"""An engine's name and what it found. None only shows that time passes."""


def findings(query: Query) -> Iterator[Report]:
    """Goes on until every engine has given up, so the caller stops once it knows enough."""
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
    lemmas = None
    if len(query.circuit) <= _SMALL:
        lemmas = () if words else induction.lemmas(query, samples)
        yield from _short_try(query, lemmas)
    yield from _Race(query, refuted=bool(words)).run(samples, lemmas)


def _short_try(query: Query, lemmas: tuple[Lemma, ...]) -> Iterator[Report]:
    rest = reduced(query, lemmas)
    if rest.bad == FALSE:
        yield "induction", _verified(query, Proved(lemmas))
    machine = one_way(rest)
    yield from _reports("bmc", islice(bmc.check(machine), _SHORT_WORD + 1), query, lemmas)
    yield from _reports("backward", backward.check(machine, _QUICK_CALLS), query, lemmas)


def _reports(
    name: str, found: Iterable[Finding], query: Query, lemmas: tuple[Lemma, ...]
) -> Iterator[Report]:
    for finding in found:
        if isinstance(finding, Proved):
            finding = _verified(query, replace(finding, lemmas=lemmas))
        yield name, finding


def _verified(query: Query, proof: Proved) -> Proved:
    try:
        verify(query, proof, partial(Solver, many_easy_calls=not proof.diagram))
    except InvalidEvidence as error:
        raise InternalError(f"an engine's proof does not hold: {error}") from None
    return proof


class _Race:
    def __init__(self, query: Query, refuted: bool) -> None:
        self.query, self.refuted = query, refuted
        self.workers: Workers[Report | list[Lemma]] = Workers()
        self.running: dict[str, int] = {}
        self.lemmas: tuple[Lemma, ...] = ()

    def run(self, samples: Samples, lemmas: tuple[Lemma, ...] | None) -> Iterator[Report]:
        with self.workers as workers:
            if lemmas is None:
                workers.start(partial(self._induction, samples))
                if not self.refuted:
                    self._enter(["reachability"])
            if lemmas is not None or self.refuted:
                self.lemmas = lemmas or ()
                self._enter(ENGINES)
            started, failure = time.monotonic(), None
            while workers or len(self.running) < len(ENGINES):
                if not workers or time.monotonic() - started > _INDUCTION_ALONE:
                    self._enter(ENGINES)
                try:
                    messages = workers.receive(_TICK)
                except LimitError as error:  # One engine is out; another may still win.
                    failure, messages = error, []
                for message in messages or [("", None)]:
                    if isinstance(message, list):
                        self._restart(tuple(message))
                        continue
                    yield message
                    if isinstance(message[1], Refuted):
                        self.refuted = True
                        yield from self._shorten(message[1])
            if failure:
                raise failure

    def _induction(self, samples: Samples) -> Iterator[Report | list[Lemma]]:
        lemmas = induction.lemmas(self.query, samples)
        if reduced(self.query, lemmas).bad == FALSE:
            yield "induction", _verified(self.query, Proved(lemmas))
        else:
            yield list(lemmas)

    def _restart(self, lemmas: tuple[Lemma, ...]) -> None:
        """Merging latches leaves as many states, so reachability gains only by fewer guesses."""
        if lemmas:
            self.lemmas = lemmas
            keeps = "reachability" in self.running and not one_way(self.query).circuit.guesses
            self._withdraw(name for name in ENGINES if name != "reachability" or not keeps)
        self._enter(ENGINES)

    def _shorten(self, found: Refuted) -> Iterator[Report]:
        losers = [name for name, entrant in ENGINES.items() if not entrant.finds_shortest]
        self._withdraw(losers)
        self._enter(ENGINES)
        yield from (("simulation", x) for x in simulation.shortened(self.query, found.word))

    def _withdraw(self, names: Iterable[str]) -> None:
        self.workers.stop({self.running.pop(name) for name in names if name in self.running})

    def _enter(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.running:
                useful = ENGINES[name].finds_shortest or not self.refuted
                self.running[name] = self.workers.start(partial(self._job, name)) if useful else 0

    def _job(self, name: str) -> Iterator[Report]:
        entrant = ENGINES[name]
        slow_down_after(entrant.sprint)
        machine = one_way(reduced(self.query, self.lemmas))
        return _reports(name, entrant.check(machine), self.query, self.lemmas)
