"""Is there a transformer of a given shape whose language depends on how ties are broken?"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from uhaverify.encode.unrolled.shape import Shape
from uhaverify.errors import InputError
from uhaverify.inputs.choices import one_of
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.runtime.processes import DEFAULT_TIMEOUT, latest
from uhaverify.searches.separation.chain import chain
from uhaverify.searches.separation.goal import Candidate, Goal, Impossible
from uhaverify.searches.separation.limits import completeness, ruled_out
from uhaverify.searches.separation.local import climbs
from uhaverify.searches.separation.minimal import LARGEST, MainSizes, Smallest
from uhaverify.searches.separation.results import SearchResult, verified
from uhaverify.searches.separation.solver import exhaustive, search_query, small_part
from uhaverify.ties.beyond import beyond_leftmost

__all__ = ["SearchResult", "Shape", "search", "search_query"]

_CLIMBS_BEFORE_PROOF = 12


def search(
    alphabet: Sequence[str],
    layers: int | None = None,
    dim: int | None = None,
    bits: int | None = None,
    *,
    heads: int = 1,
    key_dim: int | None = None,
    hidden: int | None = None,
    frac: int = 0,
    mask: Mask = Mask.BEFORE,
    readout: Readout = Readout.END,
    agree_below: int = 0,
    minimal: bool = False,
    beyond: bool = False,
    max_len: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> SearchResult:
    """Looks for weights and a word on which all-leftmost and all-rightmost answer differently.

    `key_dim` and `hidden` default to `dim`. With `hidden` 0 there are no feed-forward blocks.
    The sides must agree on all words shorter than `agree_below`. With `minimal`, the `layers`,
    `dim` and `bits` are optional upper bounds. `beyond` is as for `separate`.
    """
    mask, readout = one_of(Mask, mask), one_of(Readout, readout)

    def shape_of(sizes: MainSizes) -> Shape:
        keys, units = (sizes.dim if width is None else width for width in (key_dim, hidden))
        stack = sizes.layers, heads, sizes.dim, keys, units
        return Shape(tuple(alphabet), *stack, sizes.bits, frac, mask, readout)

    goal, given = Goal(agree_below, max_len), {"layers": layers, "dim": dim, "bits": bits}
    bounds = {name: size for name, size in given.items() if size is not None}
    if not minimal and len(bounds) < len(given):
        raise InputError("the search needs layers, dim and bits, unless it is for a minimal model")
    shape = shape_of(MainSizes(1, 1, max(2, frac))._replace(**bounds))

    def work() -> Iterator[SearchResult]:
        smallest = Smallest(shape_of, LARGEST._replace(**bounds), frac, goal)
        for result in smallest.results(shape) if minimal else _results(shape, goal):
            yield result
        if result.model is not None:
            rightmost = result.model.with_side(Side.RIGHTMOST)
            yield replace(result, beyond=beyond_leftmost(rightmost, None, beyond, any_size=True))

    result, limit = latest(work, timeout, SearchResult("unknown", shape, ""))
    if limit and result.verdict == "unknown":
        result = replace(result, reason=str(limit))
    at_most = given if minimal and not result.proved_minimal else None
    return replace(result, agree_below=agree_below, at_most=at_most)


def _results(shape: Shape, goal: Goal) -> Iterator[SearchResult]:
    """Each result improves on the one before."""
    if reason := ruled_out(shape, goal.agree_below):
        yield SearchResult("proved", shape, reason)
        return
    quick = _quick(shape, goal)
    for outcome in [quick] if quick else exhaustive(shape, goal):
        if isinstance(outcome, Candidate):
            yield from verified(shape, goal, outcome)
        elif isinstance(outcome, Impossible):
            yield SearchResult("proved", shape, outcome.reason)
        else:
            reason = f"no weights {goal.text} up to length {outcome.bound}, but some may later"
            yield SearchResult("unknown", shape, reason, bound=outcome.bound)


def _quick(shape: Shape, goal: Goal) -> Candidate | None:
    """A candidate from the cheap methods. They give up only if the solver can settle the shape."""
    if goal.is_plain:
        return small_part(shape, goal.max_len)
    starts = _CLIMBS_BEFORE_PROOF if completeness(shape) else None
    attempts = itertools.islice(climbs(shape, goal), starts)
    return chain(shape, goal) or next(filter(None, attempts), None)
