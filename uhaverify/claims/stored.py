"""`proofs`: asks each stored question again, and compares the answer with the stored one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from uhaverify.decide.results import Result, Verdict
from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, LimitError, Place
from uhaverify.formats.evidence.proof import ProofFile, is_proof
from uhaverify.formats.files import FilePath
from uhaverify.formats.load import is_inline
from uhaverify.formats.powers import spelt
from uhaverify.inputs.carried import carrying
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.question import Kind, Question
from uhaverify.models.base import with_stand_in
from uhaverify.questions.certify import certificate_of, states_the_same
from uhaverify.questions.compare import ask
from uhaverify.questions.posing import posed
from uhaverify.questions.recheck import read_certificate, rechecked
from uhaverify.runtime.batches import backstop, once
from uhaverify.runtime.cluster import outcomes_anywhere
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

if TYPE_CHECKING:
    from uhaverify.claims.check import ClaimResult


_NOT_OPTIONS = {"format", "question", "expect", "models", "counterexample", "certificate"}
_NOT_FOR_CLAIMS = {
    *("counterexample", "certificate", "rename", "min_len", "assuming", "every_position", "vector"),
    "allow",
}


@dataclass(frozen=True)
class ProofResult(Displayed):
    """True when the stored proof still holds; otherwise `problem` says what changed.

    With `afresh`, its certificate was for another circuit, and a new proof was checked.
    """

    proof: str
    verdict: Verdict
    expected: Verdict
    problem: str | None = None
    afresh: bool = False

    def __bool__(self) -> bool:
        return self.problem is None


class _Evidence(NamedTuple):
    """What is wrong with a stored word or certificate, and whether a new proof had to be made."""

    problem: str | None = None
    afresh: bool = False


def proofs(
    path: FilePath = "proofs",
    *,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[ProofResult]:
    """Reruns one stored proof, or all below a folder."""
    return list(each_proof(proof_files(path), timeout=timeout, jobs=jobs, scheduler=scheduler))


def proof_files(path: FilePath) -> list[ProofFile]:
    if not Path(path).is_dir():
        return [ProofFile(path)]
    paths: list[Path] = []
    for folder, below, names in os.walk(path):
        below[:] = [name for name in below if not name.startswith(".")]
        paths += [Path(folder, name) for name in names if name.lower().endswith(".toml")]
    if not (files := [ProofFile(each) for each in sorted(paths) if is_proof(each)]):
        raise InputError("there is no stored proof (.toml) here", Place(os.fspath(path)))
    return files


def each_proof(
    files: list[ProofFile],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[ProofResult]:
    work = [
        carrying(partial(once, partial(_rerun, file, timeout)), _reads(file), scheduler)
        for file in files
    ]
    for file, outcome in zip(
        files, outcomes_anywhere(work, backstop(timeout), jobs, scheduler), strict=True
    ):
        if isinstance(error := outcome.error, InputError):
            if error.place and not is_inline(error.place.name):
                raise error
            raise file.error("models" if error.place else "question", str(error))
        lost = ProofResult(file.name, Verdict.UNKNOWN, _choice(file, "expect", Verdict), str(error))
        yield lost if outcome.latest is None else outcome.latest


def _reads(file: ProofFile) -> list[str]:
    single = (file.values[key] for key in ("assuming", "certificate") if key in file.values)
    return [_located(file, spec) for spec in (*file.values.get("models", []), *single)]


def _rerun(file: ProofFile, timeout: float) -> ProofResult:
    expected = _choice(file, "expect", Verdict)
    if expected is Verdict.UNKNOWN:
        raise file.error("expect", "a stored proof needs an answer, and unknown is none")
    options: dict[str, Any] = {k: v for k, v in file.values.items() if k not in _NOT_OPTIONS}
    models = tuple(_located(file, spec) for spec in file.values.get("models", []))
    rerun = _claim if file.values["question"] == "check" else _question
    result, (problem, afresh) = rerun(file, models, options, timeout)
    if result.verdict is not expected:
        word = result.counterexample
        detail = result.reason if word is None else f"counterexample {_shown(word)}"
        problem = f"expected {expected}, got {result.verdict}" + (f" ({detail})" if detail else "")
    return ProofResult(file.name, result.verdict, expected, problem, afresh)


def _claim(
    file: ProofFile, models: tuple[str, ...], options: dict[str, Any], timeout: float
) -> tuple[ClaimResult, _Evidence]:
    from uhaverify.claims.check import check

    for key in sorted(file.values.keys() & _NOT_FOR_CLAIMS):
        raise file.error(key, "this key does not go with check")
    if "claim" not in options or len(models) > 1:
        raise file.error("question", "check takes a claim and at most one model")
    return check(options.pop("claim"), *models, timeout=timeout, **options), _Evidence()


def _question(
    file: ProofFile, models: tuple[str, ...], options: dict[str, Any], timeout: float
) -> tuple[Result, _Evidence]:
    for key in sorted(options.keys() & {"claim", "size", "seed"}):
        raise file.error(key, "this key goes with check only")
    if "assuming" in options:
        options["assuming"] = _located(file, options["assuming"])
    options["version"] = file.version
    kind, engine = _choice(file, "question", Kind), options.pop("engine", "auto")
    result = ask(kind, models, engine=engine, timeout=timeout, **options)
    question = Question.of(kind, models, **options)
    try:
        return result, limited(lambda: _evidence(file, question, result), timeout)
    except LimitError as error:
        return result, _Evidence(f"while checking the stored evidence, {error}")


def _evidence(file: ProofFile, question: Question, result: Result) -> _Evidence:
    """Replays the stored word, and rechecks the stored certificate."""
    if not file.values.keys() & {"counterexample", "certificate"}:
        return _Evidence()
    loaded = question.loaded()
    if (word := file.values.get("counterexample")) is not None:
        if not posed(question, loaded).is_counterexample(tuple(word), question.bound(loaded)):
            return _Evidence(f"the stored word {_shown(word)} is no counterexample")
        if result.counterexample is not None and len(result.counterexample) < len(word):
            shorter = _shown(result.counterexample)
            return _Evidence(f"the counterexample {shorter} is shorter than the stored one")
    if "certificate" not in file.values:
        return _Evidence()
    path = _located(file, file.values["certificate"])
    stored = read_certificate(path)
    asked = certificate_of(question, loaded, result)
    if stored.version == 1 and loaded[0].inferred and "_" in asked.alphabet[:-1]:
        # In version 1, a _ that the text mentions took the place of the stand-in.
        asked = replace(asked, alphabet=with_stand_in(set(asked.alphabet[:-1]) - {"_"}))
    if not states_the_same(stored, asked):
        return _Evidence(f"{path} is about other models, another question or another verdict")
    checked = rechecked(path, stored)
    return _Evidence(checked.problem, checked.afresh)


def _shown(word: Sequence[str]) -> str:
    """The word for a message: with powers if it has any, or else as a stored proof lists it."""
    return " ".join(parts) if len(parts := spelt(word)) < len(word) else str(list(word))


def _located(file: ProofFile, spec: str) -> str:
    return spec if is_inline(spec) else os.fspath(Path(file.name).parent / spec)


def _choice[Choice: StrEnum](file: ProofFile, key: str, choices: type[Choice]) -> Choice:
    try:
        return one_of(choices, file.values[key])
    except InputError as error:
        raise file.error(key, error.cause) from None
