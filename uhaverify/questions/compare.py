"""`equiv`, `subset`, `empty`, `predicts` and `separate`."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple, Unpack

from uhaverify.decide.results import Prediction, Result, Separation, Subject, Verdict
from uhaverify.decide.verdict import Engine, check_assumption, decide, smt_script
from uhaverify.encode.machine import machine
from uhaverify.errors import InputError, LimitError
from uhaverify.formats.evidence import aiger
from uhaverify.formats.files import FilePath, write_text
from uhaverify.formats.renaming import show_renaming
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.outputs import check_outputs
from uhaverify.inputs.question import Kind, Question, QuestionOptions, attending
from uhaverify.inputs.reading import ModelLike
from uhaverify.inputs.roles import PREDICTOR, context_of
from uhaverify.models.attention import Side
from uhaverify.models.base import TEXT_VERSION, Model
from uhaverify.queries.machine import one_way
from uhaverify.questions import saved
from uhaverify.questions.posing import posed
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, supervised
from uhaverify.ties.beyond import OUT_OF_TIME, beyond_leftmost

_RESULTS: dict[Kind, type[Result]] = {Kind.SEPARATE: Separation, Kind.PREDICTS: Prediction}


class Options(QuestionOptions, total=False):
    """The keywords of each question here, named like the options of the command line.

    `progress` is called with each preliminary result.
    """

    engine: str
    timeout: float
    shortest: bool
    certificate: FilePath | None
    save_proof: FilePath | None
    emit_smt: FilePath | None
    emit_aiger: FilePath | None
    progress: Callable[[Result], object] | None


def equiv(a: ModelLike, b: ModelLike, **options: Unpack[Options]) -> Result:
    """Do the two models accept the same words?"""
    return ask(Kind.EQUIV, (a, b), **options)


def subset(a: ModelLike, b: ModelLike, **options: Unpack[Options]) -> Result:
    """Does `b` accept every word that `a` accepts?"""
    return ask(Kind.SUBSET, (a, b), **options)


def empty(a: ModelLike, **options: Unpack[Options]) -> Result:
    """Does the model accept nothing?"""
    return ask(Kind.EMPTY, (a,), **options)


def predicts(model: ModelLike, language: ModelLike, **options: Unpack[Options]) -> Prediction:
    """Is the next-token model right after every prefix of a word of the language?

    `allow` is "top" (the default), "positive", or such as "p>0.01".
    """
    result = ask(Kind.PREDICTS, (model, language), **options)
    assert isinstance(result, Prediction)
    return result


def separate(model: ModelLike, *, beyond: bool = False, **options: Unpack[Options]) -> Separation:
    """Is the language the same with every tie broken leftmost as rightmost?

    If not, `beyond` spends all the time on whether any leftmost model has the rightmost language.
    """
    result = ask(Kind.SEPARATE, (model,), beyond=beyond, **options)
    assert isinstance(result, Separation)
    return result


class _File(NamedTuple):
    path: FilePath
    content: str | bytes


def ask(
    kind: Kind,
    models: tuple[ModelLike, ...],
    *,
    engine: str = Engine.AUTO,
    timeout: float = DEFAULT_TIMEOUT,
    shortest: bool = False,
    beyond: bool = False,
    certificate: FilePath | None = None,
    save_proof: FilePath | None = None,
    emit_smt: FilePath | None = None,
    emit_aiger: FilePath | None = None,
    progress: Callable[[Result], object] | None = None,
    version: int = TEXT_VERSION,
    **scope: Unpack[QuestionOptions],
) -> Result:
    question, chosen = Question.of(kind, models, version=version, **scope), one_of(Engine, engine)
    if chosen is Engine.SMT or emit_smt is not None:
        option = "--engine smt" if emit_smt is None else "--emit-smt"
        if kind is Kind.PREDICTS:
            raise InputError(f"{option} does not go with predicts, which has no SMT query")
        if question.max_len is None:
            raise InputError(f"{option} needs --max-len")
    check_outputs([certificate, emit_smt, emit_aiger, save_proof], [*models, question.assuming])
    if save_proof is not None:
        evidence = {"models": models, "engine": engine, "certificate": certificate}
        if isinstance(question.rename, Mapping):
            evidence["rename"] = show_renaming(question.rename.items())
        asked = saved.saved_question(save_proof, kind, {**scope, **evidence})

    def work() -> Iterator[Result | _File]:
        loaded = question.loaded()
        if certificate is not None:
            from uhaverify.questions import certify

            loaded = list(map(certify.with_source, loaded))
        comparison, context = posed(question, loaded), context_of(loaded)
        if emit_smt is not None and question.max_len is not None:
            names = _names(question, loaded)
            yield _File(emit_smt, smt_script(kind, names, comparison, question.max_len))
        if emit_aiger is not None:
            if context is not None:
                raise InputError("--emit-aiger is about every length, but a model has a context")
            binary = not os.fspath(emit_aiger).lower().endswith(".aag")
            circuit = one_way(machine(comparison))
            yield _File(emit_aiger, aiger.dumps(circuit, comparison.alphabet, binary))
        conditions = question.conditions(loaded)
        for result in decide(comparison, question.max_len, chosen, shortest):
            if result and version > 1 and kind is not Kind.PREDICTS:
                check_assumption(comparison, question.bound(loaded))
            result = replace(result, conditions=conditions, question=kind, context=context)
            if kind is Kind.PREDICTS:
                from uhaverify.questions.prediction import explained

                result = explained(result, comparison, question.subjects(loaded)[1])
            if kind is Kind.SEPARATE:
                result = _with_tie(result, question.subjects(loaded)[0])
            if certificate is not None and result.verdict is not Verdict.UNKNOWN:
                text = certify.certificate_text(question, loaded, comparison, result)
                yield _File(certificate, text)
            yield replace(result, proof=None)
        floats = [m for m in loaded if "float" in (m.arithmetic or "") and m.kind != PREDICTOR]
        if result and result.margin is None and floats:
            from uhaverify.questions.margin import quick_margins

            yield replace(result, proof=None, margins=tuple(quick_margins(floats)))
        if isinstance(result, Separation) and result.verdict is Verdict.REFUTED and context is None:
            rightmost = attending(comparison.models[1])
            yield replace(result, beyond=beyond_leftmost(rightmost, comparison.assuming, beyond))

    result = _RESULTS.get(kind, Result)(Verdict.UNKNOWN, question=kind)
    if isinstance(result, Prediction) and question.allow:
        result = replace(result, allow=question.allow)
    files = {}
    try:
        for message in supervised(work, timeout):
            if isinstance(message, _File):
                files[message.path] = message.content
            else:
                result = message
                if progress:
                    progress(result)
    except LimitError as error:
        if result.verdict in (Verdict.UNKNOWN, Verdict.REFUTED):
            result = replace(result, reason=str(error))
    for path, content in files.items():
        write_text(path, content)
    if save_proof is not None and result.verdict is not Verdict.UNKNOWN:
        word = result.counterexample if result.shortest else None
        saved.save_proof(save_proof, asked, expect=result.verdict, counterexample=word)
    return result


def _names(question: Question, loaded: list[Model]) -> list[str]:
    if question.kind is Kind.SEPARATE:
        return [f"{loaded[0].name} with every tie broken {side}" for side in Side]
    return [model.name for model in loaded[: question.kind.arity]]


def _with_tie(found: Result, model: Model) -> Separation:
    sides = tuple(Subject(side.value, model.readout, model.arithmetic) for side in Side)
    result = replace(Separation(**vars(found)), models=sides)
    if result.counterexample is None:
        return result
    from uhaverify.ties.deciding import deciding_tie

    tie = deciding_tie(attending(model), result.counterexample)
    return replace(result, tie=tie, beyond=OUT_OF_TIME if result.context is None else None)
