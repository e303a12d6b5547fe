"""A query as a machine that reads one symbol a step."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uhaverify.queries import cnf
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, TRUE, Circuit, Clause, Query
from uhaverify.queries.copying import Copy


class Machine(NamedTuple):
    """Every latch runs forward and starts false. Steps must satisfy `constraint`.

    A word is a counterexample iff some run on it ends in a state where `bad` holds. A `mirrored`
    machine reads words from the right. `facts` hold in every state of such a run.
    """

    circuit: Circuit
    bad: int
    constraint: int
    mirrored: bool
    facts: tuple[Clause, ...]

    def word(self, steps: Sequence[int]) -> tuple[int, ...]:
        return tuple(reversed(steps) if self.mirrored else steps)


def prevailing(circuit: Circuit) -> int:
    """The direction in which to read words so that the fewest latches must be guessed."""
    if circuit.registers or circuit.kinds.count(FORWARD) >= circuit.kinds.count(BACKWARD):
        return FORWARD
    return BACKWARD


def one_way(query: Query) -> Machine:
    """Guesses each latch that runs against the reading direction, and checks it a step later.

    The last guess must be false, as the latch starts there, so each word has exactly one run.
    """
    source = query.circuit
    direction = prevailing(source)
    copy = Copy(source)
    target = copy.target
    nodes = source.cone([query.bad])

    def latch(node: int) -> int:
        if source.kinds[node] == direction:
            return copy.latch(node, FORWARD)
        return target.guess(copy(source.left[node]), copy(source.right[node]))

    copy.run(nodes, latch)
    kept = {node for node in nodes if source.kinds[node] == direction}
    read_by_bad = set(source.cone([query.bad], through_latches=False))
    constraint = target.all_of(map(target.any_of, copy.clauses(query.facts, set(nodes) - kept)))
    settled = TRUE
    outside: dict[int, int] = {}
    for node in nodes:
        if source.kinds[node] >= FORWARD and source.kinds[node] != direction:
            guess = copy.image[node]
            held = target.conj(copy(source.left[node]), guess)
            previous = target.disj(copy(source.right[node]), held)
            promised, started = target.latch(FORWARD, FALSE, guess), target.once(FORWARD, TRUE)
            broken = target.conj(started, target.xor(promised, previous))
            constraint = target.conj(constraint, broken ^ 1)
            settled = target.conj(settled, promised ^ 1)
            if node in read_by_bad:
                outside[node] = target.once(FORWARD, target.conj(started ^ 1, previous))
    (bad,) = source.substitute([query.bad], lambda n: outside.get(n, copy.image[n]), target)
    facts = copy.clauses(query.facts, kept)
    return Machine(target, target.conj(bad, settled), constraint, direction == BACKWARD, facts)


def unrolling(machine: Machine, solver: cnf.Cnf) -> Iterator[cnf.Frame]:
    """The states after 0, 1, 2, … symbols. Asking for one adds the step that leads to it."""
    latches = machine.circuit.latches
    frame = cnf.Frame(solver, machine.circuit, [(node, cnf.FALSE) for node in latches])
    while True:
        yield frame
        frame.assume([[machine.constraint]])
        frame = frame.following(latches)
        solver.forget_gates()
