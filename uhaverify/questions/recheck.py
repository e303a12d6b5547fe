"""Certificates: writing one for an answer, and checking one with z3 and no engine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from uhaverify.decide.results import Result, Verdict
from uhaverify.displayed import Displayed
from uhaverify.encode.machine import machine
from uhaverify.encode.tables import product
from uhaverify.errors import InputError, LimitError, shortened
from uhaverify.formats.evidence import certificate as certificates
from uhaverify.formats.evidence.certificate import Certificate, StoredModel
from uhaverify.formats.files import LINE_BREAK, FilePath, read_text
from uhaverify.formats.load import dumps, is_inline, parse, syntax_of
from uhaverify.inputs.question import Kind, Question
from uhaverify.inputs.reading import Reading
from uhaverify.models.base import Model, Source
from uhaverify.models.comparison import Comparison
from uhaverify.queries.cnf import Cnf
from uhaverify.queries.evidence import InvalidEvidence, verify, verify_bound, verify_tuples
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

_ANSWERS = [Verdict.PROVED.value, Verdict.BOUNDED.value, Verdict.REFUTED.value]


@dataclass(frozen=True)
class Recheck(Displayed):
    """True when the evidence bears out the certificate's `verdict`; else `problem` says why not."""

    certificate: str
    question: str
    models: tuple[str, ...]
    verdict: Verdict
    bound: int | None
    problem: str | None = None
    alphabet: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.problem is None


def with_source(model: Model) -> Model:
    """Evidence names the nodes of one circuit, so it must be built from the text that is stored."""
    if model.source:
        return model
    return replace(
        parse(Source(model.name, syntax_of(model), dumps(model))), inferred=model.inferred
    )


def certificate_of(question: Question, loaded: list[Model], result: Result) -> Certificate:
    def stored(model: Model) -> StoredModel:
        assert model.source
        return StoredModel(model.source, model.readout)

    return Certificate(
        question.kind,
        tuple(map(stored, loaded[: question.kind.arity])),
        None if question.assuming is None else stored(loaded[-1]),
        result.alphabet,
        question.max_len,
        question.min_len,
        question.every_position,
        question.vector,
        result.verdict,
        result.counterexample,
        result.proof,
    )


def certificate_text(question: Question, loaded: list[Model], result: Result) -> str:
    return certificates.dumps(certificate_of(question, loaded, result))


def states_the_same(first: Certificate, second: Certificate) -> bool:
    """The evidence, the models' file names and their line ends aside."""

    def statement(certificate: Certificate) -> object:
        models = [*certificate.models, *filter(None, [certificate.assuming])]
        texts = [(m.source.syntax, LINE_BREAK.split(m.source.text), m.readout) for m in models]
        renamings = [m.source.rename for m in models]
        return (texts, renamings), replace(
            certificate, models=(), assuming=None, counterexample=None, invariant=None, version=0
        )

    return statement(first) == statement(second)


def read_certificate(path: FilePath) -> Certificate:
    return certificates.parse(os.fspath(path), read_text(path), list(map(str, Kind)), _ANSWERS)


def recheck(path: FilePath, *, timeout: float = DEFAULT_TIMEOUT) -> Recheck:
    """Rebuilds the question from the models in the certificate, and verifies its evidence.

    Raises `LimitError` if time or memory runs out.
    """
    return limited(lambda: rechecked(os.fspath(path), read_certificate(path)), timeout)


def rechecked(name: str, certificate: Certificate) -> Recheck:
    names = tuple(shortened(stored.source.name) for stored in certificate.models)
    verdict = Verdict(certificate.verdict)
    bound = certificate.max_len if verdict is Verdict.BOUNDED else None
    result = Recheck(name, certificate.question, names, verdict, bound, None, certificate.alphabet)
    try:
        question = stated_question(certificate)
        loaded = question.loaded()
        _verify(question.comparison(loaded), certificate)
    except (InvalidEvidence, InputError) as error:
        return replace(result, problem=str(error))
    return replace(result, conditions=question.conditions(loaded))


def stated_question(certificate: Certificate) -> Question:
    def model(stored: StoredModel) -> Model:
        name, _, text, *_ = stored.source
        if is_inline(name) and name.partition(":")[2] != text:
            raise InvalidEvidence(f"the text of {shortened(name)} is not what its name says")
        return parse(
            stored.source._replace(version=certificate.version),
            certificate.alphabet,
            stored.readout,
        )

    return Question(
        Kind(certificate.question),
        tuple(map(model, certificate.models)),
        max_len=certificate.max_len,
        min_len=certificate.min_len,
        assuming=model(certificate.assuming) if certificate.assuming else None,
        every_position=certificate.every_position,
        vector=certificate.vector,
        reading=Reading(version=certificate.version),
    )


def _verify(comparison: Comparison, certificate: Certificate) -> None:
    if set(comparison.alphabet) != set(certificate.alphabet):
        raise InvalidEvidence("the models declare another alphabet")
    word, max_len = certificate.counterexample, certificate.max_len
    if certificate.verdict == Verdict.REFUTED:
        if word is None or not comparison.is_counterexample(word, max_len):
            raise InvalidEvidence("the stored word is no counterexample")
    elif comparison.is_reflexive:
        return
    elif certificate.invariant is not None and certificate.invariant.tuples:
        verify_tuples(product(comparison), certificate.invariant.tuples)
    elif certificate.invariant is not None:
        verify(machine(comparison), certificate.invariant, _Z3)
    elif certificate.verdict == Verdict.BOUNDED and max_len is not None:
        verify_bound(machine(comparison), max_len, _Z3())
    else:
        raise InvalidEvidence("there is no invariant")


class _Z3(Cnf):
    """Clauses go in as SMT-LIB text, which z3 reads far faster than Python can build terms."""

    def __init__(self) -> None:
        import z3

        self._z3: Any = z3
        self._solver = z3.SolverFor("QF_FD", ctx=z3.Context())
        self._pending: list[list[int]] = []
        self._declared = 0
        super().__init__(self._pending.append)

    def solve(self, assumptions: Sequence[int]) -> bool:
        switch = self.implying([literal] for literal in assumptions)
        lines = [f"(declare-const v{k + 1} Bool)" for k in range(self._declared, self.variables)]
        for clause in self._pending:
            literals = " ".join(f"v{x}" if x > 0 else f"(not v{-x})" for x in clause)
            lines.append(f"(assert (or false {literals}))")
        self._declared = self.variables
        self._pending.clear()
        self._solver.from_string("\n".join(lines))
        answer = self._solver.check(self._z3.Bool(f"v{switch}", self._solver.ctx))
        if answer == self._z3.unknown:
            raise LimitError(f"z3 gave up: {self._solver.reason_unknown()}")
        return bool(answer == self._z3.sat)
