"""Visits every reachable tuple of states of some automata, breadth first."""

from collections.abc import Iterator

from uhaverify.queries.tables import Product, States
from uhaverify.queries.verdicts import Bounded, Finding, Proved, Refuted

_MAX_TUPLES = 2_000_000


def check(product: Product) -> Iterator[Finding]:
    """Ends with no verdict if there are too many."""
    came_from: dict[States, tuple[States, int] | None] = {product.start: None}
    level, length = [product.start], 0
    while level and len(came_from) <= _MAX_TUPLES:
        if (states := next(filter(product.is_bad, level), None)) is not None:
            word = []
            while step := came_from[states]:
                states, symbol = step
                word.append(symbol)
            yield Refuted(tuple(reversed(word)))
            return
        yield Bounded(length)
        following = []
        for states in level:
            for symbol, target in enumerate(product.successors(states)):
                if target not in came_from:
                    came_from[target] = states, symbol
                    following.append(target)
        level, length = following, length + 1
    if not level:
        yield Proved(tuples=tuple(came_from))
