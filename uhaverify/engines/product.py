"""Visits every reachable tuple of states of some automata, breadth first."""

from collections.abc import Iterator

from uhaverify.automata.search import BreadthFirst
from uhaverify.queries.tables import Product
from uhaverify.queries.verdicts import Bounded, Finding, Proved, Refuted

_MAX_TUPLES = 2_000_000


def check(product: Product) -> Iterator[Finding]:
    """Yields a bound for each length, then a verdict unless there are too many tuples."""
    search = BreadthFirst(range(len(product.tables[0].next[0])), product.start, product.successors)
    for length, level in enumerate(search.levels()):
        if len(search.found) > _MAX_TUPLES:
            return
        if (states := next(filter(product.is_bad, level), None)) is not None:
            yield Refuted(search.word(states))
            return
        yield Bounded(length)
    yield Proved(tuples=tuple(search.found))
