"""A query as a machine that reads one symbol a step."""

from collections.abc import Sequence
from typing import NamedTuple

from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, GATE, TRUE, Circuit, Clause, Query
from uhaverify.queries.copying import Copy


class Machine(NamedTuple):
    """Every latch runs forward and starts false. Steps must satisfy `constraint`.

    A word is a counterexample iff some run on it ends in a state where `bad` holds. A `mirrored`
    machine reads words from the right. `facts` hold in every state of such a run. `query` is the
    one that it was made from.
    """

    circuit: Circuit
    bad: int
    constraint: int
    mirrored: bool
    facts: tuple[Clause, ...]
    query: Query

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
    Where `bad` says that something never happens, a constraint forbids it and its latch goes.
    """
    source = query.circuit
    direction = prevailing(source)
    copy = Copy(source)
    target = copy.target
    nodes = source.cone([query.bad])
    forbidden = _never_set(query)

    def latch(node: int) -> int:
        if node in forbidden:
            return FALSE
        if source.kinds[node] == direction:
            return copy.latch(node, FORWARD)
        return target.guess(copy(source.left[node]), copy(source.right[node]))

    copy.run(nodes, latch)
    kept = {node for node in nodes if source.kinds[node] == direction}
    read_by_bad = set(source.cone([query.bad], through_latches=False))
    required = [*map(target.any_of, copy.clauses(query.facts, set(nodes) - kept))]
    required += (copy(source.right[node]) ^ 1 for node in sorted(forbidden))
    settled = TRUE
    outside: dict[int, int] = {}
    for node in nodes:
        kind = source.kinds[node]
        if kind >= FORWARD and kind != direction and node not in forbidden:
            guess = copy.image[node]
            held = target.conj(copy(source.left[node]), guess)
            previous = target.disj(copy(source.right[node]), held)
            promised, started = target.latch(FORWARD, FALSE, guess), target.once(FORWARD, TRUE)
            required.append(target.conj(started, target.xor(promised, previous)) ^ 1)
            settled = target.conj(settled, promised ^ 1)
            if node in read_by_bad:
                outside[node] = target.once(FORWARD, target.conj(started ^ 1, previous))
    (bad,) = source.substitute([query.bad], lambda n: outside.get(n, copy.image[n]), target)
    facts = copy.clauses(query.facts, kept)
    bad, constraint = target.conj(bad, settled), _by_symbol(target, required)
    return Machine(target, bad, constraint, direction == BACKWARD, facts, query)


def ending_together(query: Query) -> Query:
    """The same query, with a `bad` that reads only latches of the prevailing direction.

    Any other latch ends where those start, and one of them carries its value from there.
    """
    source, along = query.circuit, prevailing(query.circuit)
    against = FORWARD + BACKWARD - along
    if against not in source.kinds:
        return query
    circuit = source.copy()

    def carried(node: int) -> int:
        if circuit.kinds[node] != against:
            return 2 * node
        at_start = circuit.once(along, TRUE) ^ 1
        return circuit.once(along, circuit.conj(at_start, circuit.passed_on(node)))

    return Query(circuit, circuit.substitute([query.bad], carried)[0])


def pruned(machine: Machine) -> Machine:
    """The same machine, without the steps after which `bad` plainly can never hold again.

    A latch that stays on will not be off again, and one that can no longer be set will not turn on.
    Latches and guesses keep their numbers, and an invariant of `machine` is one here too.
    """
    circuit = machine.circuit.copy()
    may_hold = [FALSE] + [TRUE] * (2 * len(circuit) - 1)  # For each literal, after this step.
    for node in circuit.cone([machine.bad]):
        kind, a, b = circuit.kinds[node], circuit.left[node], circuit.right[node]
        if kind == GATE:
            may_hold[2 * node] = circuit.conj(may_hold[a], may_hold[b])
            may_hold[2 * node + 1] = circuit.disj(may_hold[a ^ 1], may_hold[b ^ 1])
        elif kind == FORWARD and node not in circuit.registers:
            if may_hold[b] != TRUE:
                may_hold[2 * node] = circuit.disj(circuit.passed_on(node), may_hold[b])
            if a == TRUE:
                may_hold[2 * node + 1] = circuit.passed_on(node) ^ 1
    if may_hold[machine.bad] == TRUE:
        return machine
    constraint = circuit.conj(machine.constraint, may_hold[machine.bad])
    return machine._replace(circuit=circuit, constraint=constraint)


def _never_set(query: Query) -> set[int]:
    """The latches that stay true once they are set, and that `bad` needs to be false."""
    circuit = query.circuit
    negated = (literal >> 1 for literal in circuit.conjuncts(query.bad) if literal & 1)
    return {x for x in negated if circuit.kinds[x] >= FORWARD and circuit.left[x] == TRUE}


def _by_symbol(circuit: Circuit, required: list[int]) -> int:
    """Their conjunction, with all that one symbol rules out under one gate that reads it."""
    ruled_out: dict[int, int] = {}
    others = []
    for literal in required:
        node = literal >> 1
        symbol = circuit.left[node] if literal & 1 and circuit.kinds[node] == GATE else TRUE
        if symbol < circuit.marker and not symbol & 1:
            ruled_out[symbol] = circuit.disj(ruled_out.get(symbol, FALSE), circuit.right[node])
        else:
            others.append(literal)
    return circuit.all_of([*others, *(circuit.conj(*pair) ^ 1 for pair in ruled_out.items())])
