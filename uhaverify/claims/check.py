"""`check`: does a claim of the paper hold?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from random import Random

from uhaverify.claims import translations
from uhaverify.claims.claim import Claim, Family, Violation
from uhaverify.errors import InputError, LimitError, Place
from uhaverify.formats.load import dumps
from uhaverify.models.base import Model, Word
from uhaverify.processes import DEFAULT_TIMEOUT, supervised
from uhaverify.questions.decide import Engine, decide
from uhaverify.questions.inputs import Alphabet, ModelLike, load, one_of
from uhaverify.questions.results import Verdict

CLAIMS = {claim.name: claim for claim in translations.CLAIMS}


@dataclass(frozen=True)
class ClaimResult:
    """True when the verdict is the expected one.

    `coverage` lists the models that were checked, on words of up to `bound` symbols if that is
    set. A refutation has the text of a `model` that fails, the `reason` and often a word.
    """

    claim: str
    statement: str
    verdict: Verdict
    expected: Verdict
    coverage: tuple[str, ...] = ()
    bound: int | None = None
    model: str | None = None
    counterexample: Word | None = None
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.verdict is self.expected


def claim_named(name: str) -> Claim:
    if name not in CLAIMS:
        spellings = {known.lower(): known for known in CLAIMS}
        close = get_close_matches(name.lower(), spellings, n=1)
        hint = f"did you mean {spellings[close[0]]}?" if close else "see check --list"
        raise InputError(f"unknown claim {name!r}; {hint}")
    return CLAIMS[name]


def check(
    claim: str,
    model: ModelLike | None = None,
    *,
    max_len: int | None = None,
    engine: str = Engine.AUTO,
    seed: int = 0,
    alphabet: Alphabet = None,
    readout: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> ClaimResult:
    """Checks the claim on `model`, or else on every small model and seeded larger ones."""
    chosen, solver = claim_named(claim), one_of(Engine, engine)
    if solver is Engine.SMT and max_len is None:
        raise InputError("--engine smt needs --max-len")
    holds = Verdict.PROVED if model is not None and max_len is None else Verdict.BOUNDED
    result = ClaimResult(claim, chosen.statement, Verdict.UNKNOWN, holds, bound=max_len)

    def work() -> Iterator[ClaimResult]:
        if model is None:
            families = chosen.families(Random(seed))
        else:
            given = load(model, alphabet, readout)
            if not chosen.admits(given):
                raise InputError(f"{claim} is about {chosen.hypothesis}", Place(given.name))
            families = [Family(f"model: {given.name}", [given])]
        covered = result
        for family in families:
            count = 0
            for member in family.models:
                count += 1
                if failure := _first_violation(chosen, member, max_len, solver):
                    yield replace(
                        covered,
                        verdict=Verdict.REFUTED,
                        bound=None,
                        model=dumps(member),
                        counterexample=failure.word,
                        reason=failure.reason,
                    )
                    return
            line = f"{count:,} {family.description}"
            yield (covered := replace(covered, coverage=(*covered.coverage, line)))
        yield replace(covered, verdict=holds)

    try:
        for message in supervised(work, timeout):
            result = message
    except LimitError as error:
        return replace(result, reason=str(error))
    return result


def _first_violation(
    claim: Claim, model: Model, max_len: int | None, engine: Engine
) -> Violation | None:
    for obligation in claim.obligations(model):
        if isinstance(obligation, Violation):
            return obligation
        *_, result = decide(obligation, max_len, engine)
        if not result:
            kinds = " and ".join(each.kind for each in obligation.models)
            where = "" if result.position is None else f" at position {result.position}"
            return Violation(f"the {kinds} models disagree{where}", result.counterexample)
    return None
