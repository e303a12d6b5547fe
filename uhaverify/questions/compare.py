"""`equiv`, `subset`, `empty` and `separate`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypedDict, Unpack

from uhaverify.errors import InputError, LimitError
from uhaverify.formats.files import FilePath, check_writable, write_text
from uhaverify.models.attention import Side
from uhaverify.models.base import Model
from uhaverify.models.comparison import Comparison
from uhaverify.processes import DEFAULT_TIMEOUT, supervised
from uhaverify.questions.decide import Engine, decide
from uhaverify.questions.inputs import Alphabet, ModelLike, one_of
from uhaverify.questions.question import Kind, Question, attending
from uhaverify.questions.results import Result, Subject, Verdict


class Options(TypedDict, total=False):
    """The keywords of each question here, named like the options of the command line.

    `progress` is called with each preliminary result.
    """

    alphabet: Alphabet
    readout: str | None
    max_len: int | None
    min_len: int
    assuming: ModelLike | None
    every_position: bool
    vector: str | None
    engine: str
    timeout: float
    emit_smt: FilePath | None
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


def separate(model: ModelLike, **options: Unpack[Options]) -> Result:
    """Is the language the same with every tie broken leftmost as rightmost?"""
    return ask(Kind.SEPARATE, (model,), **options)


def ask(
    kind: Kind,
    models: tuple[ModelLike, ...],
    *,
    engine: str = Engine.AUTO,
    timeout: float = DEFAULT_TIMEOUT,
    emit_smt: FilePath | None = None,
    progress: Callable[[Result], object] | None = None,
    **scope: Any,
) -> Result:
    question, chosen = Question(kind, models, **scope), one_of(Engine, engine)
    if question.max_len is None:
        raise InputError("--max-len is needed")
    if emit_smt is not None:
        check_writable(emit_smt)
    result, script = Result(Verdict.UNKNOWN), None
    try:
        for message in supervised(lambda: _work(question, chosen, emit_smt is not None), timeout):
            if isinstance(message, str):
                script = message
            else:
                result = message
                if progress:
                    progress(result)
    except LimitError as error:
        result = replace(result, reason=str(error))
    if emit_smt is not None and script is not None:
        write_text(emit_smt, script)
    return result


def _work(question: Question, engine: Engine, emit_smt: bool) -> Iterator[Result | str]:
    loaded = question.loaded()
    comparison = question.comparison(loaded)
    assert question.max_len is not None
    if emit_smt:
        yield _script(question, loaded, comparison, question.max_len)
    for result in decide(comparison, question.max_len, engine):
        if question.kind is Kind.SEPARATE:
            result = _with_tie(result, question.subjects(loaded)[0])
        yield result


def _script(question: Question, loaded: list[Model], comparison: Comparison, max_len: int) -> str:
    from uhaverify.encode.unrolled import unrolled

    names = [model.name for model in loaded[: question.kind.arity]]
    if question.kind is Kind.SEPARATE:
        names = [f"{names[0]} with every tie broken {side}" for side in Side]
    lines = (f"{letter} is {name}" for letter, name in zip("AB", names, strict=False))
    title = "\n".join([f"uhaverify {question.kind}, up to length {max_len}", *lines])
    return unrolled(comparison, max_len, title).text


def _with_tie(result: Result, model: Model) -> Result:
    result = replace(result, models=tuple(Subject(side.value, model.readout) for side in Side))
    if result.counterexample is None:
        return result
    from uhaverify.questions.ties import deciding_tie

    return replace(result, tie=deciding_tie(attending(model), result.counterexample))
