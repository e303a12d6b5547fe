"""`recheck`: does the evidence in a certificate bear out its verdict?"""

import os
from contextlib import suppress
from dataclasses import dataclass, replace

from uhaverify.decide.audit import Audit, Evidence
from uhaverify.decide.results import Verdict
from uhaverify.decide.verdict import decide
from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, shortened
from uhaverify.formats.evidence import certificate as certificates
from uhaverify.formats.evidence.certificate import CertificateFile, StoredModel
from uhaverify.formats.files import FilePath, read_text
from uhaverify.formats.load import is_inline, parse
from uhaverify.inputs.question import Kind, Question
from uhaverify.inputs.reading import Reading
from uhaverify.inputs.roles import context_of
from uhaverify.models.base import Model
from uhaverify.models.comparison import Comparison
from uhaverify.queries.verdicts import EVERY_LENGTH, Bounded, InvalidEvidence, Proved
from uhaverify.questions.posing import posed
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, limited

_ANSWERS = [Verdict.PROVED.value, Verdict.BOUNDED.value, Verdict.REFUTED.value]


@dataclass(frozen=True)
class Recheck(Displayed):
    """True when the evidence bears out the certificate's `verdict`; else `problem` says why not.

    With `afresh`, the stored invariant was for another circuit, and a new proof was checked.
    """

    certificate: str
    question: str
    models: tuple[str, ...]
    verdict: Verdict
    bound: int | None
    problem: str | None = None
    alphabet: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    afresh: bool = False

    def __bool__(self) -> bool:
        return self.problem is None


def read_certificate(path: FilePath) -> CertificateFile:
    return certificates.parse(os.fspath(path), read_text(path), list(map(str, Kind)), _ANSWERS)


def recheck(path: FilePath, *, timeout: float = DEFAULT_TIMEOUT) -> Recheck:
    """Rebuilds the question from the models in the certificate, and verifies its evidence.

    Raises `LimitError` if time or memory runs out.
    """
    return limited(lambda: rechecked(os.fspath(path), read_certificate(path)), timeout)


def rechecked(name: str, certificate: CertificateFile) -> Recheck:
    names = tuple(shortened(stored.source.name) for stored in certificate.models)
    verdict = Verdict(certificate.verdict)
    bound = certificate.max_len if verdict is Verdict.BOUNDED else None
    result = Recheck(name, certificate.question, names, verdict, bound, None, certificate.alphabet)
    try:
        question = stated_question(certificate)
        loaded = question.loaded()
        if verdict is Verdict.PROVED and context_of(loaded) is not None:
            raise InvalidEvidence("a model has a context, so nothing holds at every length")
        afresh = _verify(posed(question, loaded), certificate)
    except (InvalidEvidence, InputError) as error:
        return replace(result, problem=str(error))
    rule = (f"--allow is {certificate.allow}",) if certificate.allow else ()
    return replace(result, conditions=rule + question.conditions(loaded), afresh=afresh)


def stated_question(certificate: CertificateFile) -> Question:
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
        allow=certificate.allow,
        reading=Reading(version=certificate.version),
    )


def _verify(comparison: Comparison, certificate: CertificateFile) -> bool:
    """Raises `InvalidEvidence` unless the verdict holds. Returns whether it was proved afresh."""
    if set(comparison.alphabet) != set(certificate.alphabet):
        raise InvalidEvidence("the models declare another alphabet")
    if certificate.verdict == Verdict.REFUTED:
        word = certificate.counterexample
        if word is None or not comparison.is_counterexample(word, certificate.max_len):
            raise InvalidEvidence("the stored word is no counterexample")
        return False
    audit = Audit(comparison)
    bound = certificate.max_len if certificate.verdict == Verdict.BOUNDED else None
    stored = _evidence(certificate.invariant, bound)
    fingerprint = certificate.fingerprint
    if certificate.invariant is None or (fingerprint and audit.has_fingerprint(fingerprint)):
        audit.verify(stored)
        return False
    if fingerprint is None:  # Only the check itself can tell whether the invariant still fits.
        with suppress(InvalidEvidence):
            audit.verify(stored)
            return False
    *_, fresh = decide(comparison, bound)
    if fresh.counterexample is not None:
        raise InvalidEvidence(f"there is a counterexample, {list(fresh.counterexample)}")
    audit.verify(_evidence(fresh.proof, bound))
    return True


def _evidence(invariant: Proved | None, bound: int | None) -> Evidence:
    return invariant or Bounded(EVERY_LENGTH if bound is None else bound)
