"""`proofs`: asks each stored question again, and compares the answer with the stored one."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath
from uhaverify.formats.load import is_inline
from uhaverify.formats.proof import ProofFile
from uhaverify.processes import DEFAULT_TIMEOUT
from uhaverify.questions.compare import ask
from uhaverify.questions.inputs import one_of
from uhaverify.questions.question import Kind
from uhaverify.questions.results import Verdict

Choice = TypeVar("Choice", bound=StrEnum)

_CLAIM_OPTIONS = {"claim", "max_len", "engine", "alphabet", "readout"}


@dataclass(frozen=True)
class ProofResult:
    """True when the stored proof still holds; otherwise `problem` says what changed."""

    proof: str
    verdict: Verdict
    expected: Verdict
    problem: str | None = None

    def __bool__(self) -> bool:
        return self.problem is None


def proofs(path: FilePath = "proofs", *, timeout: float = DEFAULT_TIMEOUT) -> list[ProofResult]:
    """Reruns one stored proof, or every `.toml` file in and below a folder."""
    return list(each_proof(path, timeout))


def each_proof(path: FilePath, timeout: float) -> Iterator[ProofResult]:
    paths = [Path(path)]
    if paths[0].is_dir():
        paths = sorted(file for file in paths[0].rglob("*") if file.suffix.lower() == ".toml")
        if not paths:
            raise InputError("there is no stored proof (.toml) here", Place(os.fspath(path)))
    for file in [ProofFile(each) for each in paths]:
        try:
            yield _rerun(file, timeout)
        except InputError as error:
            if error.place and not is_inline(error.place.name):
                raise
            raise file.error("models" if error.place else "question", str(error)) from None


def _rerun(file: ProofFile, timeout: float) -> ProofResult:
    def located(spec: str) -> str:
        return spec if is_inline(spec) else os.fspath(Path(file.name).parent / spec)

    expected = _choice(file, "expect", Verdict)
    if expected is Verdict.UNKNOWN:
        raise file.error("expect", "a stored proof needs an answer, and unknown is none")
    asked = ("format", "question", "expect", "models", "counterexample")
    options: dict[str, Any] = {k: v for k, v in file.values.items() if k not in asked}
    models = tuple(map(located, file.values.get("models", [])))
    if file.values["question"] == "check":
        from uhaverify.claims.check import check

        for key in options.keys() - _CLAIM_OPTIONS:
            raise file.error(key, "this key does not go with check")
        if "claim" not in options or len(models) > 1:
            raise file.error("question", "check takes a claim and at most one model")
        claimed = check(options.pop("claim"), *models, timeout=timeout, **options)
        verdict, word, reason = claimed.verdict, claimed.counterexample, claimed.reason
    else:
        if "claim" in options:
            raise file.error("claim", "this key goes with check only")
        if "assuming" in options:
            options["assuming"] = located(options["assuming"])
        result = ask(_choice(file, "question", Kind), models, timeout=timeout, **options)
        verdict, word, reason = result.verdict, result.counterexample, result.reason
    problem = None
    stored = file.values.get("counterexample")
    if verdict is not expected:
        detail = reason if word is None else f"counterexample {list(word)}"
        problem = f"expected {expected}, got {verdict}" + (f" ({detail})" if detail else "")
    elif stored is not None and (word is None or list(word) != stored):
        problem = (
            f"expected the counterexample {stored}, got {None if word is None else list(word)}"
        )
    return ProofResult(file.name, verdict, expected, problem)


def _choice(file: ProofFile, key: str, choices: type[Choice]) -> Choice:
    try:
        return one_of(choices, file.values[key])
    except InputError as error:
        raise file.error(key, error.cause) from None
