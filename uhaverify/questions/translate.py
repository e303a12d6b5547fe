"""`translate`: builds the model, writes it out, and checks what was written against the source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from random import Random
from typing import Unpack

from uhaverify.automata.cycle import Counter, Cycle
from uhaverify.decide.results import Result, Verdict
from uhaverify.decide.verdict import decide, smt_script
from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, InternalError, LimitError
from uhaverify.formats.files import FilePath, write_text
from uhaverify.formats.load import as_written
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.outputs import check_outputs
from uhaverify.inputs.question import load_language
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, Renaming, strictness
from uhaverify.models.attention import Pooling
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, supervised
from uhaverify.translations.translation import (
    Obstacle,
    dual_translation,
    pooling_translation,
    translation,
)

_SPOT_CHECKS = 8


class TranslationTarget(StrEnum):
    LTL = "ltl"
    BRASP = "brasp"
    UHAT = "uhat"
    DFA = "dfa"
    POFA = "pofa"
    RPOFA = "rpofa"
    CASCADE = "cascade"
    REGEX = "regex"
    FO = "fo"

    @property
    def kind(self) -> str:
        return "dfa" if self in (TranslationTarget.POFA, TranslationTarget.RPOFA) else self.value

    @property
    def has_readout(self) -> bool:
        return self in (TranslationTarget.LTL, TranslationTarget.BRASP, TranslationTarget.UHAT)


@dataclass(frozen=True)
class Translation(Displayed):
    """The new `model`, its `text` and its `check` against the source, or why none `exists`.

    `certificate` is a cycle or a counter of the minimal automaton; other reasons speak of `words`.
    If `mirrored`, the certificate is about the reversed language.
    """

    exists: bool
    alphabet: tuple[str, ...]
    alphabet_inferred: bool
    readout: Readout | None
    model: Model | None = None
    text: str | None = field(default=None, repr=False)
    check: Result | None = None
    reason: str | None = None
    certificate: Cycle | Counter | None = None
    words: tuple[Word, ...] = ()
    mirrored: bool = False
    conditions: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.exists


class Unchecked(LimitError):
    """A translation was built, but is known to be right only up to the length `bound`, if any."""

    def __init__(self, check: Result) -> None:
        self.check, self.bound = check, check.bound

    def __str__(self) -> str:
        cause = self.check.reason or "no engine could finish"
        text = f"a translation was built but not proved right, as {cause}"
        if self.bound is None:
            return text
        return f"{text}; it is right up to length {self.bound}, which --max-len can settle for"


def translate(
    model: ModelLike,
    to: str,
    *,
    leftmost: bool = False,
    dual: bool = False,
    attention: str | None = None,
    to_readout: str | None = None,
    vector: str | None = None,
    rename: Renaming = None,
    syntax: str | None = None,
    max_len: int | None = None,
    emit_smt: FilePath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[Result], object] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Translation:
    """The same language, empty word included, as another kind of model.

    For an automaton, the `syntax` of the text may be "dot" or "att".
    Raises `LimitError` if time or memory runs out before the check is complete.
    """
    target = one_of(TranslationTarget, to)
    wanted = None if to_readout is None else one_of(Readout, to_readout)
    if max_len is not None and max_len < 0:
        raise InputError(f"--max-len must be at least 0, not {max_len}")
    if emit_smt is not None and max_len is None:
        raise InputError("--emit-smt needs --max-len")
    dual = dual or target is TranslationTarget.RPOFA
    if dual and (leftmost or wanted is Readout.LAST):
        raise InputError("--dual and --to rpofa go with neither --leftmost nor readout last")
    pooling = None if attention is None else one_of(Pooling, attention)
    if pooling and (dual or target is not TranslationTarget.UHAT):
        raise InputError("--attention goes with --to uhat, and not with --dual")
    check_outputs([emit_smt], [model])

    def work() -> Iterator[Translation | Result | str]:
        source = load_language(model, Reading(**reading), rename, vector)
        at = wanted or (Readout.START if dual else source.readout or Readout.END)
        if dual:
            outcome = dual_translation(source, target.kind, at)
        elif pooling:
            outcome = pooling_translation(source, pooling, at)
        else:
            outcome = translation(source, target, at, leftmost)
        built = _built(source, outcome, at if target.has_readout else None, syntax)
        yield built
        if built.model is None:
            return
        comparison = Comparison(Relation.EQUIV, (source, built.model))
        if emit_smt is not None and max_len is not None:
            names = [source.name, f"its translation to {target}"]
            yield smt_script("translate", names, comparison, max_len)
        yield from _checks(comparison, max_len)

    built, check, script = None, Result(Verdict.UNKNOWN), None
    try:
        for message in supervised(work, timeout):
            if isinstance(message, Translation):
                built = message
            elif isinstance(message, str):
                script = message
            else:
                check = message
                if progress:
                    progress(check)
    except LimitError as error:
        if built is None:
            raise
        check = replace(check, reason=str(error)) if check.verdict is Verdict.UNKNOWN else check
    assert built is not None
    if built.exists and check.verdict is Verdict.UNKNOWN:
        raise Unchecked(check)
    if emit_smt is not None and script is not None:
        write_text(emit_smt, script)
    return replace(built, check=check) if built.exists else built


def _built(
    source: Model, outcome: Model | Obstacle, readout: Readout | None, syntax: str | None
) -> Translation:
    conditions = strictness(source)
    blank = Translation(False, source.alphabet, source.inferred, readout, conditions=conditions)
    if isinstance(outcome, Obstacle):
        if outcome.certificate:
            words = (
                word[::-1] if outcome.mirrored else word for word in outcome.certificate.confused(1)
            )
            if len(set(map(source.accepts, words))) != 2:
                raise InternalError(f"the source does not bear out {outcome.certificate}")
        return replace(blank, **outcome._asdict())
    text, written = as_written(outcome, syntax)
    return replace(blank, exists=True, model=written, text=text)


def _checks(comparison: Comparison, max_len: int | None) -> Iterator[Result]:
    _spot_check(comparison)
    for result in decide(comparison, max_len):
        if result.counterexample is not None:
            raise InternalError(f"the translation is wrong on {list(result.counterexample)}")
        yield replace(result, proof=None)


def _spot_check(comparison: Comparison) -> None:
    """Tries a few words on the plain evaluators, which do not share a transformer's tables."""
    rng = Random(0)
    for length in (2, 5):
        words = [tuple(rng.choices(comparison.alphabet, k=length)) for _ in range(_SPOT_CHECKS)]
        if any(comparison.refuted_by(words)):
            raise InternalError(f"the translation is wrong on one of {words}")
