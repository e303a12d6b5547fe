"""Checks a proof against its query, with no help from the engine that found it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from uhaverify.queries import cnf
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, INPUT, Clause, Query
from uhaverify.queries.cnf import Cnf, Frame
from uhaverify.queries.copying import Copy, equality, trimmed
from uhaverify.queries.machine import Machine, ending_together, one_way, pruned
from uhaverify.queries.tables import Product, States
from uhaverify.queries.unrolling import Remembering, Unrolling
from uhaverify.queries.verdicts import InvalidEvidence, Lemma, Proved


def verify(query: Query, proof: Proved, new_solver: Callable[[], Cnf]) -> None:
    """Raises `InvalidEvidence` unless the proof shows that no word is a counterexample."""
    verify_invariant(verified_reduction(query, proof.lemmas, new_solver), proof, new_solver)


def verified_reduction(
    query: Query, lemmas: Sequence[Lemma], new_solver: Callable[[], Cnf]
) -> Query:
    """The same query, given the lemmas: equal signals are one, and the clauses are facts."""
    if not lemmas:
        return query
    frame = Frame(new_solver(), query.circuit)
    for number, lemma in enumerate(lemmas, 1):
        _verify_lemma(frame, lemma, f"lemma {number}")
    equal = {node >> 1: other for lemma in lemmas for node, other in lemma.equal}
    copy = Copy(query.circuit)
    nodes = range(len(query.circuit))
    copy.run(nodes, copy.latch, lambda node, image: copy(equal[node]) if node in equal else image)
    facts = copy.clauses((clause for lemma in lemmas for clause in lemma.clauses), nodes)
    return trimmed(Query(copy.target, copy(query.bad), facts))


def verify_invariant(rest: Query, proof: Proved, new_solver: Callable[[], Cnf]) -> None:
    """Checks the proof's invariant against `rest`, the query as its lemmas have reduced it."""
    if proof.parts:
        from uhaverify.queries.composition import verify_parts  # numpy is slow to load.

        verify_parts(rest, proof.parts)
    elif proof.clauses or proof.diagram or proof.states or ending_together(rest).bad != FALSE:
        machine = pruned(one_way(rest)) if proof.pruned else one_way(rest)
        if proof.states:
            _verify_states(machine, proof.states)
        else:
            _verify_formula(machine, proof, new_solver())


def verify_tuples(product: Product | None, tuples: Iterable[States]) -> None:
    """Checks that `tuples` has every tuple that a word reaches, and that none of those is bad."""
    if product is None:
        raise InvalidEvidence("tuples of states prove nothing of models that are not automata")
    unvisited, pending = set(tuples), [product.start]
    inside = frozenset(unvisited)
    while pending:
        if (states := pending.pop()) in unvisited:
            unvisited.remove(states)
            if product.is_bad(states):
                raise InvalidEvidence("the tuples include a bad one")
            pending += product.successors(states)
        elif states not in inside:
            raise InvalidEvidence("a word leads out of the tuples")


def verify_bound(query: Query, bound: int, solver: Cnf) -> None:
    machine = one_way(query)
    for length, frame in enumerate(islice(Unrolling(machine, solver), bound + 1)):
        if solver.solve([frame[machine.bad]]):
            raise InvalidEvidence(f"there is a counterexample of length {length}")


def _verify_lemma(frame: Frame, lemma: Lemma, name: str) -> None:
    """Checks the lemma by induction, and leaves it assumed in `frame` for the next lemmas."""
    _verify_start(frame, lemma.clauses, name)
    stated = set(map(frozenset, lemma.clauses))
    for node, other in lemma.equal:
        if stated.issuperset(map(frozenset, equality(node, other))) and not _is_negated(node):
            frame.values.setdefault(node >> 1, frame[other])  # One variable lets gates be shared.
    frame.assume(lemma.clauses)
    _verify_step(frame, lemma.clauses, name)
    circuit = frame.circuit
    for node, other in lemma.equal:
        is_node = node in range(2 * len(circuit)) and not _is_negated(node)
        if not is_node or other not in range(node):
            raise InvalidEvidence(f"{name} does not equate a node with an earlier one")
    # `bad` is read where no symbol holds, and what is checked below says nothing about there.
    read = circuit.cone(chain(*lemma.equal), through_latches=False)
    if any(node and circuit.kinds[node] == INPUT for node in read):
        raise InvalidEvidence(f"{name} equates something that reads a symbol")
    for node, other in lemma.equal:
        one, two = frame[node], frame[other]
        for case in ([one, -two], [-one, two]) if one != two else ():
            if frame.cnf.solve(case):
                raise InvalidEvidence(f"{name} does not imply its equalities")
            frame.cnf.add([-literal for literal in case])


def _verify_formula(machine: Machine, proof: Proved, solver: Cnf) -> None:
    frame = (Remembering if proof.remembers else Frame)(solver, machine.circuit)
    name = "the invariant"
    _verify_start(frame, proof.clauses, name)
    _verify_start(frame, [(latch ^ 1,) for latch, _, _ in proof.diagram], name)
    if _diagram(solver, proof, lambda _: cnf.FALSE) != cnf.TRUE:
        raise InvalidEvidence(f"{name} fails at the start, where every latch is false")
    frame.assume([*machine.facts, *proof.clauses])
    solver.add([_diagram(solver, proof, frame.__getitem__)])
    if solver.solve([frame[machine.bad]]):
        raise InvalidEvidence(f"{name} admits a bad state")
    frame.assume([[machine.constraint]])
    _verify_step(frame, proof.clauses, name)
    if proof.diagram and solver.solve([-_diagram(solver, proof, frame.next)]):
        raise InvalidEvidence(f"a step can break {name}")


def _diagram(solver: Cnf, proof: Proved, value: Callable[[int], int]) -> int:
    entries = [cnf.FALSE, cnf.TRUE]
    for latch, low, high in proof.diagram:
        if low not in range(len(entries)) or high not in range(len(entries)):
            raise InvalidEvidence("the diagram refers to an entry that does not come earlier")
        entries.append(solver.choice(value(latch), entries[high], entries[low]))
    return entries[-1]


def _is_negated(literal: int) -> bool:
    return literal % 2 == 1


def _verify_start(frame: Frame, clauses: Sequence[Clause], name: str) -> None:
    kinds = frame.circuit.kinds
    nodes = {literal >> 1 for clause in clauses for literal in clause}
    used = {kinds[node] if node in range(len(kinds)) else INPUT for node in nodes}
    if used not in (set(), {FORWARD}, {BACKWARD}):
        raise InvalidEvidence(f"{name} is not about latches of one direction")
    if not all(any(map(_is_negated, clause)) for clause in clauses):
        raise InvalidEvidence(f"{name} fails at the start, where every latch is false")


def _verify_step(frame: Frame, clauses: Iterable[Clause], name: str) -> None:
    for clause in clauses:
        after = {-frame.next(literal) for literal in clause}
        always_holds = any(-x in after for x in after)
        # Under one switch they propagate together, and conflict before any runs down a long chain.
        if not always_holds and frame.cnf.solve([frame.cnf.implying([x] for x in sorted(after))]):
            raise InvalidEvidence(f"a step can break {name}")


def _verify_states(machine: Machine, states: Sequence[bytes]) -> None:
    from uhaverify.queries.states import Stepper

    stepper, known = Stepper(machine), set(states)
    if stepper.start not in known or {len(state) for state in known} != {len(stepper.start)}:
        raise InvalidEvidence("the invariant lacks the start state, or is not about this machine")
    for offset in range(0, len(states), stepper.batch):
        bad, successors = stepper.step(states[offset : offset + stepper.batch])
        if bad is not None:
            raise InvalidEvidence("the invariant admits a bad state")
        if not known.issuperset(filter(None, successors)):
            raise InvalidEvidence("a step can leave the invariant")
