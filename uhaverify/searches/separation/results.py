"""The answer of a search, and the check that a candidate passes to become one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from uhaverify.decide.results import Beyond, Tie
from uhaverify.decide.verdict import decide
from uhaverify.displayed import Displayed
from uhaverify.encode.unrolled.shape import Shape
from uhaverify.errors import InternalError
from uhaverify.models.base import Word
from uhaverify.models.transformer import Transformer
from uhaverify.searches.separation.goal import Candidate, Goal, sides
from uhaverify.ties.beyond import OUT_OF_TIME
from uhaverify.ties.deciding import deciding_tie


class Minimality(NamedTuple):
    """Which sizes are proved least, each given those before it. The rest are the smallest found."""

    layers: bool
    dim: bool
    bits: bool


@dataclass(frozen=True)
class SearchResult(Displayed):
    """Either a leftmost `model` that its rightmost twin contradicts on `counterexample` (refuted),
    or none at any length (proved), or none on words of up to `bound` symbols (unknown).

    Only models whose sides agree on all words shorter than `agree_below` count. `shortest` says
    that no shorter word separates the one that was found, and `tie` is one that decides the
    answer. If a search for a minimal model found none, `at_most` has its bounds.
    """

    verdict: Literal["refuted", "proved", "unknown"]
    shape: Shape
    reason: str
    model: Transformer | None = None
    counterexample: Word | None = None
    shortest: bool = False
    bound: int | None = None
    agree_below: int = 0
    proved_minimal: Minimality | None = None
    beyond: Beyond | None = None
    tie: Tie | None = None
    at_most: Mapping[str, int | None] | None = None


def verified(shape: Shape, goal: Goal, candidate: Candidate) -> Iterator[SearchResult]:
    """Yields the candidate as a result once it is replayed, and last with a shortest word."""
    model, word = candidate.model(shape), tuple(shape.alphabet[k] for k in candidate.word)
    if not sides(model).refuted_by([word])[0]:
        raise InternalError(f"the model found does not separate the sides on {list(word)}")
    reason = "the model answers this word differently with ties broken leftmost and rightmost"
    result = SearchResult("refuted", shape, reason, model, word, beyond=OUT_OF_TIME)
    if goal.is_plain:  # Then the word alone shows it.
        yield replace(result, tie=deciding_tie(model, word))
    *_, decided = decide(sides(model), len(word))
    shortest = decided.counterexample
    if shortest is None or not decided.shortest or not goal.admits(len(shortest)):
        raise InternalError(f"the engines do not bear out the search on {list(word)}")
    # Of words equally short, the search's own is the same in every run.
    word = min(word, shortest, key=len)
    yield replace(result, counterexample=word, shortest=True, tie=deciding_tie(model, word))
