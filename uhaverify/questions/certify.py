"""Makes the certificate of an answered question."""

from dataclasses import replace

from uhaverify.decide.audit import Audit
from uhaverify.decide.results import Prediction, Result
from uhaverify.formats.evidence import certificate as certificates
from uhaverify.formats.evidence.certificate import CertificateFile, StoredModel
from uhaverify.formats.files import LINE_BREAK
from uhaverify.formats.load import dumps, parse, syntax_of
from uhaverify.inputs.question import Question
from uhaverify.models.base import Model, Source
from uhaverify.models.comparison import Comparison


def with_source(model: Model) -> Model:
    """The model as parsed from its own text, which is all that a certificate stores of it."""
    if model.source:
        return model
    return replace(
        parse(Source(model.name, syntax_of(model), dumps(model))), inferred=model.inferred
    )


def certificate_of(question: Question, loaded: list[Model], result: Result) -> CertificateFile:
    def stored(model: Model) -> StoredModel:
        assert model.source
        return StoredModel(model.source, model.readout)

    return CertificateFile(
        question.kind,
        tuple(map(stored, loaded[: question.kind.arity])),
        None if question.assuming is None else stored(loaded[-1]),
        result.alphabet,
        question.bound(loaded),
        question.min_len,
        question.every_position,
        question.vector,
        result.verdict,
        result.counterexample,
        result.proof,
        allow=result.allow if isinstance(result, Prediction) else None,
    )


def certificate_text(
    question: Question, loaded: list[Model], comparison: Comparison, result: Result
) -> str:
    certificate, audit = certificate_of(question, loaded, result), Audit(comparison)
    if result.proof is not None and not audit.comparison.is_reflexive:
        certificate = replace(certificate, fingerprint=audit.fingerprint(result.proof))
    return certificates.dumps(certificate)


def states_the_same(first: CertificateFile, second: CertificateFile) -> bool:
    """Whether question and verdict agree. Evidence, file names and line ends may differ."""

    def statement(certificate: CertificateFile) -> object:
        models = [*certificate.models, *filter(None, [certificate.assuming])]
        texts = [(m.source.syntax, LINE_BREAK.split(m.source.text), m.readout) for m in models]
        renamings = [m.source.rename for m in models]
        return (texts, renamings), replace(
            certificate,
            models=(),
            assuming=None,
            counterexample=None,
            invariant=None,
            version=0,
            fingerprint=None,
        )

    return statement(first) == statement(second)
