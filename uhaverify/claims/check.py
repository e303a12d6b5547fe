"""`check`: does a claim of the paper hold?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from random import Random
from typing import Unpack

from uhaverify.claims.claim import Case, Claim, Family, Sweep
from uhaverify.claims.obligations import Obligation, Violation
from uhaverify.claims.paper import CLAIMS
from uhaverify.decide.results import Verdict
from uhaverify.decide.verdict import Engine, decide
from uhaverify.displayed import Displayed
from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath
from uhaverify.formats.load import dumps
from uhaverify.inputs.carried import carrying
from uhaverify.inputs.choices import one_of
from uhaverify.inputs.outputs import check_outputs
from uhaverify.inputs.reading import ModelLike, Reading, ReadingOptions, strictness
from uhaverify.inputs.roles import check_language
from uhaverify.models.base import Word
from uhaverify.models.transformer import Transformer
from uhaverify.questions import saved
from uhaverify.runtime.batches import backstop, once
from uhaverify.runtime.cluster import outcomes_anywhere
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, latest

MAX_SIZE = 4

_ON_ONE_MODEL = "the translator is run on the model, and the result is proved equal to it"


@dataclass(frozen=True)
class ClaimResult(Displayed):
    """The answer to `check`. It is true when the verdict is the expected one.

    `coverage` lists the models that were checked, on words of up to `bound` symbols if that is
    set. A refutation has the text of a `model` that fails, the `reason` and often a word.
    """

    claim: str
    statement: str
    verdict: Verdict
    expected: Verdict
    method: str
    correction: str | None
    coverage: tuple[str, ...] = ()
    bound: int | None = None
    model: str | None = None
    counterexample: Word | None = None
    reason: str | None = None
    conditions: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return self.verdict is self.expected


class CheckOptions(ReadingOptions, total=False):
    """The keywords of `check`."""

    model: ModelLike | None
    size: int
    seed: int
    max_len: int | None
    engine: str
    timeout: float
    save_proof: FilePath | None


def claim_named(name: str) -> Claim:
    if name not in CLAIMS:
        spellings = {known.lower(): known for known in CLAIMS}
        close = get_close_matches(name.lower(), spellings, n=1)
        hint = f"did you mean {spellings[close[0]]}?" if close else "see check --list"
        raise InputError(f"unknown claim {name!r}; {hint}")
    return CLAIMS[name]


def _undecided(name: str, model: ModelLike | None) -> ClaimResult:
    claim = claim_named(name)
    about = claim.statement, Verdict.UNKNOWN, claim.expected, claim.method, claim.correction
    return ClaimResult(name, *about, conditions=strictness(model))


def check_each(
    claims: Sequence[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[CheckOptions],
) -> Iterator[ClaimResult]:
    """Checks several claims in parallel, and yields their results in the order given."""
    if options.get("save_proof") is not None and (len(claims) != 1 or scheduler is not None):
        raise InputError("--save-proof goes with one claim, and not with --scheduler")
    work = [
        carrying(partial(once, partial(check, claim, **options)), [options.get("model")], scheduler)
        for claim in claims
    ]
    limit = backstop(options.get("timeout", DEFAULT_TIMEOUT))
    for name, outcome in zip(claims, outcomes_anywhere(work, limit, jobs, scheduler), strict=True):
        if isinstance(outcome.error, InputError):
            raise outcome.error
        lost = replace(_undecided(name, options.get("model")), reason=str(outcome.error))
        yield lost if outcome.latest is None else outcome.latest


def check(
    claim: str,
    model: ModelLike | None = None,
    *,
    size: int = 1,
    seed: int = 0,
    max_len: int | None = None,
    engine: str = Engine.AUTO,
    timeout: float = DEFAULT_TIMEOUT,
    save_proof: FilePath | None = None,
    **reading: Unpack[ReadingOptions],
) -> ClaimResult:
    """Checks the claim on `model`; or else its general proof, if it has one, and a sweep."""
    chosen, solver = claim_named(claim), one_of(Engine, engine)
    if solver is Engine.SMT and max_len is None:
        raise InputError("--engine smt needs --max-len")
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"--size must be from 1 to {MAX_SIZE}, not {size}")
    if save_proof is not None:
        check_outputs([save_proof], [model])
        given = {"claim": claim, "models": () if model is None else (model,), "engine": engine}
        scope = {"size": size, "seed": seed, "max_len": max_len}
        asked = saved.saved_question(save_proof, "check", {**given, **scope, **reading})
    complete = max_len is None and (model is not None or chosen.steps is not None)
    holds = Verdict.PROVED if complete else Verdict.BOUNDED
    expected = Verdict.REFUTED if chosen.correction else holds
    method = chosen.method if model is None or chosen.steps is None else _ON_ONE_MODEL
    result = replace(_undecided(claim, model), expected=expected, method=method, bound=max_len)

    def families() -> Iterator[Family]:
        if model is None:
            yield from [chosen.steps()] if chosen.steps else []
            yield from chosen.families(Sweep(Random(seed), size))
            return
        given = Reading(**reading).load(model)
        check_language(given)
        if not chosen.hypothesis.admits(given):
            raise InputError(f"{claim} is about {chosen.hypothesis.description}", Place(given.name))
        if isinstance(given, Transformer) and not (given.is_as_in_paper or chosen.hypothesis.wide):
            cause = f"{claim} is about hard attention with no bos token and no table of positions"
            raise InputError(cause, Place(given.name))
        yield Family(f"model: {given.name}", [given])

    def work() -> Iterator[ClaimResult]:
        covered = result
        for description, members in families():
            count = 0
            for member in members:
                count += 1
                if not isinstance(member, Case):
                    member = Case(member, chosen.obligations(member))
                if failure := _first_violation(member.obligations, max_len, solver):
                    reason, word = failure
                    refuted = replace(covered, verdict=Verdict.REFUTED, bound=None, reason=reason)
                    yield replace(refuted, model=dumps(member.model), counterexample=word)
                    return
            covered = replace(covered, coverage=(*covered.coverage, f"{count:,} {description}"))
            yield covered
        yield replace(covered, verdict=holds)

    result, error = latest(work, timeout, result)
    if error:
        return replace(result, reason=str(error))
    if save_proof is not None:
        saved.save_proof(save_proof, asked, expect=result.verdict)
    return result


def _first_violation(
    obligations: Iterable[Obligation], max_len: int | None, engine: Engine
) -> Violation | None:
    for obligation in obligations:
        if isinstance(obligation, Violation):
            return obligation
        *_, result = decide(obligation, max_len, engine, shortest=True)
        if not result:
            kinds = " and ".join(each.kind for each in obligation.models)
            where = "" if result.position is None else f" at position {result.position}"
            return Violation(f"the {kinds} models disagree{where}", result.counterexample)
    return None
