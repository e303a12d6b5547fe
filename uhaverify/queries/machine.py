"""A query as a machine that reads one symbol a step."""

from collections.abc import Sequence
from typing import NamedTuple

from uhaverify.queries.circuit import (
    BACKWARD,
    FALSE,
    FORWARD,
    TRUE,
    Circuit,
    Copy,
    Query,
    prevailing,
)


class Machine(NamedTuple):
    """Every latch runs forward and starts false. Steps must satisfy `constraint`.

    A word is a counterexample iff some run on it ends in a state where `bad` holds. A `mirrored`
    machine reads words from the right.
    """

    circuit: Circuit
    bad: int
    constraint: int
    mirrored: bool

    def word(self, steps: Sequence[int]) -> tuple[int, ...]:
        return tuple(reversed(steps) if self.mirrored else steps)


def one_way(query: Query) -> Machine:
    """Guesses each latch that runs against the reading direction, and checks it a step later.

    The last guess must be false, as the latch starts there, so each word has exactly one run.
    """
    source = query.circuit
    direction = prevailing(source)
    copy = Copy(source)
    target = copy.target
    nodes = source.cone([query.bad])
    copy.run(
        nodes,
        lambda node: (
            copy.latch(node, FORWARD) if source.kinds[node] == direction else target.guess()
        ),
    )
    read_by_bad = set(source.cone([query.bad], through_latches=False))
    constraint = settled = TRUE
    outside: dict[int, int] = {}
    for node in nodes:
        if source.kinds[node] >= FORWARD and source.kinds[node] != direction:
            guess = copy.image[node]
            kept = target.conj(copy(source.left[node]), guess)
            previous = target.disj(copy(source.right[node]), kept)
            promised, started = target.latch(FORWARD, FALSE, guess), target.once(FORWARD, TRUE)
            broken = target.conj(started, target.xor(promised, previous))
            constraint = target.conj(constraint, broken ^ 1)
            settled = target.conj(settled, promised ^ 1)
            if node in read_by_bad:
                outside[node] = target.once(FORWARD, target.conj(started ^ 1, previous))
    (bad,) = source.substitute([query.bad], lambda n: outside.get(n, copy.image[n]), target)
    return Machine(target, target.conj(bad, settled), constraint, direction == BACKWARD)
