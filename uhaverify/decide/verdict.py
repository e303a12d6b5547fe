"""Runs the engines on a comparison, replays their words, and fails if two of them disagree."""

import time
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from enum import StrEnum
from math import inf
from typing import TYPE_CHECKING

from uhaverify.decide.enumeration import all_words, short_words
from uhaverify.decide.results import Result, Subject, Verdict
from uhaverify.encode.machine import machine
from uhaverify.encode.tables import product
from uhaverify.engines.portfolio import Report, findings, table_findings
from uhaverify.engines.simulation import bad_part
from uhaverify.errors import InputError, InternalError, LimitError, NotANumber, Place
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Word
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.logic import Logical
from uhaverify.queries.circuit import FALSE, Query
from uhaverify.queries.verdicts import EVERY_LENGTH, Bounded, Proved, Refuted

if TYPE_CHECKING:
    from uhaverify.decide.softmax import Race
    from uhaverify.softmax.task import Task

SHORTENING_SECONDS = 1.0
"""Finding that no shorter counterexample exists can be far harder than finding one."""
_LEAST_SHORTENING_SECONDS = 0.05
"""With no transformer, a race to shorten a word gets as long as finding it took, or this much."""
SOFTMAX_SHORTENING_SECONDS = 5.0
"""Longer, since the first failing length is what a user of a trained model asks for."""
_WITHIN_REACH = 4
"""That longer wait is for a counterexample of at most so many times the cleared length."""

_REPORT_SECONDS = 0.05


class Engine(StrEnum):
    AUTO = "auto"
    SMT = "smt"


def decide(
    comparison: Comparison,
    max_len: int | None = None,
    engine: Engine = Engine.AUTO,
    shortest: bool = False,
) -> Generator[Result]:
    """Yields ever better results, so that a caller can stop at any time and keep the last.

    With `shortest` or `max_len`, it goes on until a counterexample is known to be a shortest one.
    It never goes past the end of a model's context.
    """
    patient = shortest or max_len is not None
    max_len = min((x for x in (max_len, comparison.longest) if x is not None), default=None)
    knowledge = _Knowledge(comparison, inf if max_len is None else max_len)
    yield (reported := knowledge.result())
    started, found_at, next_report = time.monotonic(), inf, 0.0
    with closing(_reports(knowledge, max_len, engine)) as reports:
        for report in reports:
            knowledge.add(report)
            now = time.monotonic()
            patience = knowledge.patience(found_at - started, racing=report[1] is None)
            if knowledge.is_complete or now > found_at + patience:
                break
            if knowledge.word is not None and not patient:
                found_at = min(found_at, now)
            # These run in this process, and their next report may never come, so yield now.
            if now >= next_report or report[0] in ("smt", "enumeration"):
                if (result := knowledge.result()) != reported:
                    yield (reported := result)
                next_report = time.monotonic() + _REPORT_SECONDS
        else:
            if (result := knowledge.result()) != reported:
                yield result
            raise LimitError("every engine met its limit on size or memory")
    yield knowledge.result()


def check_assumption(comparison: Comparison, max_len: int | None) -> None:
    """Refuses an assumption that leaves no word, since anything would then hold."""
    if (assuming := comparison.assuming) is None:
        return
    least = comparison.min_len
    with closing(decide(Comparison(Relation.EMPTY, (assuming,), None, least), max_len)) as results:
        if any(result.verdict is Verdict.REFUTED for result in results):
            return
    lengths = f" of {least} to {max_len} symbols" if max_len is not None else ""
    lengths = lengths or (f" of {least} or more symbols" if least else "")
    at = f" at readout {assuming.readout}" if assuming.readout else ""
    cause = f"--assuming leaves nothing to ask about: this model accepts no word{lengths}{at}"
    raise InputError(cause, Place(assuming.name))


def smt_script(command: str, names: list[str], comparison: Comparison, max_len: int) -> str:
    from uhaverify.encode.unrolled.comparison import unrolled

    lines = (f"{letter} is {name}" for letter, name in zip("AB", names, strict=False))
    title = "\n".join([f"uhaverify {command}, up to length {max_len}", *lines])
    return unrolled(comparison, max_len, title).text


def softmax_task(comparison: Comparison, max_len: int | None) -> Task:
    """Raises `LimitError` if the models beside the transformers have no small automaton."""
    from uhaverify.decide.tasks import task_of

    return task_of(comparison, max_len, _proved_automaton)


def needs_softmax(comparison: Comparison) -> bool:
    """Whether it has a transformer of which no circuit can be made."""
    if not any(model.weights for model in comparison.everything):
        return False
    from uhaverify.decide.tasks import has_no_table

    return any(map(has_no_table, comparison.everything))


def _proved_automaton(model: Model) -> Automaton:
    if isinstance(model, Automaton):
        return model
    from uhaverify.translations.translation import minimal_dfa

    automaton = minimal_dfa(model)
    *_, result = decide(Comparison(Relation.EQUIV, (model, automaton)))
    if not result:
        raise InternalError(f"{model.name} and its automaton differ on {result.counterexample}")
    return automaton


def _untabulated(
    knowledge: _Knowledge, max_len: int | None, cause: LimitError
) -> Generator[Report]:
    comparison = knowledge.comparison
    with suppress(LimitError):
        if any(model.weights for model in comparison.everything):
            from uhaverify.decide.softmax import Race

            knowledge.race = Race(softmax_task(comparison, max_len))
    if knowledge.race:
        yield from knowledge.race.reports()
        raise cause
    yield from (("enumeration", finding) for finding in all_words(comparison, max_len, cause))


def _reports(knowledge: _Knowledge, max_len: int | None, engine: Engine) -> Generator[Report]:
    comparison = knowledge.comparison
    if engine is Engine.SMT:
        from uhaverify.encode.unrolled.comparison import unrolled
        from uhaverify.engines import smt

        assert max_len is not None
        for finding in smt.check(unrolled(comparison, max_len)):
            yield "smt", finding
        if isinstance(finding, Refuted):
            yield "smt", Bounded(len(finding.word) - 1)
        return
    if tables := product(comparison):
        yield from table_findings(tables)
    if needs_softmax(comparison) and not comparison.is_reflexive:
        yield from _untabulated(knowledge, max_len, LimitError("every engine met its limit"))
    # If a translation is wrong because the tables are, that must not pass for a counterexample.
    may_be_translated = any(m.source is None and not m.weights for m in comparison.models)
    for finding in short_words(comparison):
        if isinstance(finding, Refuted) and may_be_translated:
            with suppress(LimitError):
                _check_tables(comparison, machine(comparison), finding.word)
        yield "enumeration", finding
    if comparison.is_reflexive:
        yield "sharing", Proved()
    try:
        query = machine(comparison)
    except LimitError as error:
        yield from _untabulated(knowledge, max_len, error)
    else:
        for report in findings(query):
            if isinstance(found := report[1], Refuted):
                _check_tables(comparison, query, found.word)
            yield report


def _check_tables(comparison: Comparison, query: Query, codes: tuple[int, ...]) -> None:
    """Raises `InternalError` if the query has no answer on this word, and NaN is not the cause."""
    unanswered = Query(query.circuit, query.unanswered)
    if unanswered.bad != FALSE and (part := bad_part(unanswered, codes)) is not None:
        with suppress(NotANumber):
            comparison.refuted_by([word := tuple(comparison.alphabet[k] for k in part)])
            raise InternalError(f"the word {list(word)} leaves a table of activations")


class _Knowledge:
    """No counterexample has `bound` symbols or fewer, and `word` is the shortest one found."""

    def __init__(self, comparison: Comparison, max_len: float) -> None:
        self.comparison, self.max_len = comparison, max_len
        self.bound: float = comparison.min_len - 1
        self.word: Word | None = None
        self.proof: Proved | None = None
        self.engine: str | None = None
        self.race: Race | None = None
        self._replayed: dict[Word, Result] = {}
        self._blank = Result(
            Verdict.UNKNOWN,
            models=tuple(Subject(m.name, m.readout, m.arithmetic) for m in comparison.models),
            alphabet=comparison.alphabet,
            alphabet_inferred=comparison.models[0].inferred,
            min_len=comparison.min_len,
        )

    @property
    def is_complete(self) -> bool:
        return self.bound >= min(self.max_len, inf if self.word is None else len(self.word) - 1)

    def patience(self, finding_took: float, racing: bool) -> float:
        """The seconds to spend on showing that no counterexample is shorter than the first."""
        if racing and not any(model.weights for model in self.comparison.models):
            return min(max(finding_took, _LEAST_SHORTENING_SECONDS), SHORTENING_SECONDS)
        near = self.race and self.word and len(self.word) <= _WITHIN_REACH * self.bound
        return SOFTMAX_SHORTENING_SECONDS if near else SHORTENING_SECONDS

    def add(self, report: Report) -> None:
        name, finding = report
        match finding:
            case Proved():
                self.bound, self.proof, self.engine = inf, finding, name
            case Bounded(bound) if bound > self.bound:
                self.bound = inf if bound == EVERY_LENGTH else bound
                self.engine = name if self.word is None else self.engine
            # A race of the softmax engines reports the best of its words so far.
            case Refuted(word) if self.word is None or len(word) < len(self.word) + bool(self.race):
                before, self.word = self.word, tuple(self.comparison.alphabet[k] for k in word)
                self.engine = self.engine if self.word == before else name
        if self.word is not None and len(self.word) <= self.bound:
            raise InternalError(f"the engines disagree about the word {list(self.word)}")

    def result(self) -> Result:
        return self.race.detailed(self._result()) if self.race else self._result()

    def _result(self) -> Result:
        if self.word is not None and len(self.word) <= self.max_len:
            if self.word not in self._replayed:
                self._replayed[self.word] = self._refutation(self.word)
            return replace(self._replayed[self.word], shortest=self.is_complete)
        result = replace(self._blank, engine=self.engine, proof=self.proof)
        if self.bound >= self.max_len:
            if self.max_len == inf:
                return replace(result, verdict=Verdict.PROVED)
            return replace(result, verdict=Verdict.BOUNDED, bound=int(self.max_len))
        return replace(
            result, bound=int(self.bound) if self.bound >= self.comparison.min_len else None
        )

    def _refutation(self, word: Word) -> Result:
        comparison = self.comparison
        position = comparison.differing_position(word) if comparison.every_position else None
        answers = tuple(
            bool(model.column(word)[position])
            if position is not None and isinstance(model, Logical)
            else model.accepts(word)
            for model in comparison.models
        )
        fails = (
            position is not None
            if comparison.every_position
            else comparison.relation.fails(*answers)
        )
        if not comparison.admits([word])[0] or not fails:
            raise InternalError(f"{self.engine} found {list(word)}, which is no counterexample")
        return replace(
            self._blank,
            verdict=Verdict.REFUTED,
            counterexample=word,
            answers=answers,
            position=position,
            engine=self.engine,
        )
