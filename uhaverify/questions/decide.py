"""Puts a comparison to the engines, and replays what they find."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

from uhaverify.encode.machine import machine
from uhaverify.engines import bmc
from uhaverify.errors import InternalError, LimitError
from uhaverify.models.base import Word
from uhaverify.models.comparison import Comparison
from uhaverify.models.logic import Logical
from uhaverify.queries.machine import one_way
from uhaverify.queries.verdicts import Bounded, Refuted
from uhaverify.questions.enumeration import every_word
from uhaverify.questions.results import Result, Subject, Verdict


class Engine(StrEnum):
    AUTO = "auto"
    SMT = "smt"


def decide(comparison: Comparison, max_len: int, engine: Engine = Engine.AUTO) -> Iterator[Result]:
    """Each result improves on the one before, so that a caller can stop at any time."""
    models = comparison.models
    result = Result(
        Verdict.UNKNOWN,
        models=tuple(Subject(model.name, model.readout) for model in models),
        alphabet=comparison.alphabet,
        alphabet_inferred=models[0].inferred,
    )
    yield result
    for name, finding in _findings(comparison, max_len, engine):
        result = replace(result, engine=name)
        if isinstance(finding, Refuted):
            word = tuple(comparison.alphabet[index] for index in finding.word)
            result = _replayed(result, comparison, word, max_len)
        else:
            verdict = Verdict.BOUNDED if finding.bound >= max_len else Verdict.UNKNOWN
            result = replace(result, verdict=verdict, bound=finding.bound)
        if name == "smt" or result.verdict is not Verdict.REFUTED:
            yield result
    yield replace(result, shortest=True) if result.verdict is Verdict.REFUTED else result


def _findings(
    comparison: Comparison, max_len: int, engine: Engine
) -> Iterator[tuple[str, Bounded | Refuted]]:
    if engine is Engine.SMT:
        from uhaverify.encode.unrolled import unrolled
        from uhaverify.engines import smt

        yield from (("smt", finding) for finding in smt.check(unrolled(comparison, max_len)))
        return
    try:
        query = machine(comparison)
    except LimitError:
        yield from (("enumeration", finding) for finding in every_word(comparison, max_len))
        return
    yield from (("bmc", finding) for finding in bmc.check(one_way(query), max_len))


def _replayed(result: Result, comparison: Comparison, word: Word, max_len: int) -> Result:
    if len(word) > max_len or not comparison.refuted_by([word])[0]:
        raise InternalError(f"{result.engine} found {list(word)}, which is no counterexample")
    position = comparison.differing_position(word) if comparison.every_position else None
    answers = tuple(
        bool(model.column(word)[position])
        if position is not None and isinstance(model, Logical)
        else model.accepts(word)
        for model in comparison.models
    )
    return replace(
        result,
        verdict=Verdict.REFUTED,
        bound=None,
        counterexample=word,
        shortest=False,
        answers=answers,
        position=position,
    )
