"""Pruned machines and pairs of latch values, against trying every word and every state."""

from itertools import product
from random import Random

import pytest

import oracle
from random_queries import bad_words, ends, short_words, small_query
from uhaverify.engines import pairs, reachability
from uhaverify.engines.sat import Solver
from uhaverify.engines.value_pairs import ValuePairs
from uhaverify.queries.circuit import FALSE, FORWARD, Circuit, Query
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import one_way, pruned
from uhaverify.queries.states import Stepper
from uhaverify.queries.verdicts import Bounded, InvalidEvidence, Proved, Refuted


@pytest.mark.parametrize("seed", range(60))
def test_pruning_keeps_the_bad_words(seed):
    query = small_query(seed)
    stepper = Stepper(pruned(one_way(query)))
    runs = ((word, ends(stepper, word)) for word in short_words(query))
    assert [w for w, last in runs if last and stepper.step(last)[0] is not None] == bad_words(query)


def a_before_b():
    """Once a `b` has come first, the latch can no longer be set."""
    circuit = Circuit(2)
    no_b = circuit.once(FORWARD, circuit.symbol(1)) ^ 1
    return Query(circuit, circuit.once(FORWARD, circuit.conj(circuit.symbol(0), no_b)))


def test_pruning_cuts_the_steps_after_which_bad_cannot_hold():
    machine, words = one_way(a_before_b()), list(product(range(2), repeat=3))
    whole, cut = Stepper(machine), Stepper(pruned(machine))
    assert all(ends(whole, word) for word in words)
    assert [word for word in words if ends(cut, word)] == [w for w in words if w[0] == 0]


def test_pruning_spares_a_latch_that_can_turn_off_again():
    circuit = Circuit(2)
    just_a = circuit.latch(FORWARD, FALSE, circuit.symbol(0))
    bad = circuit.conj(circuit.once(FORWARD, circuit.symbol(0)), just_a ^ 1)
    *_, found = reachability.check(one_way(Query(circuit, bad)))
    assert found == Refuted((0, 1))


def test_pruning_spares_a_register_whose_value_comes_from_later_nodes():
    circuit = Circuit(2)
    odd = circuit.register(FORWARD)
    circuit.drive(odd, circuit.xor(odd, circuit.symbol(0)))
    bad = circuit.conj(circuit.once(FORWARD, odd), odd ^ 1)
    *_, found = reachability.check(one_way(Query(circuit, bad)))
    assert found == Refuted((0, 0))


def test_steps_are_cut_only_for_a_proof_that_says_so():
    circuit, a_first, *_ = a_before_b()
    no_a = circuit.once(FORWARD, circuit.symbol(0)) ^ 1
    b_first = circuit.once(FORWARD, circuit.conj(circuit.symbol(1), no_a))
    query = Query(circuit, circuit.conj(a_first, b_first))
    start = (Stepper(one_way(query)).start,)
    verify(query, Proved(states=start, pruned=True), Solver)
    with pytest.raises(InvalidEvidence, match="leave"):
        verify(query, Proved(states=start), Solver)
    with pytest.raises(InvalidEvidence, match="leave"):
        verify(query._replace(bad=a_first), Proved(states=start, pruned=True), Solver)


@pytest.mark.parametrize("seed", range(40))
def test_the_clauses_exclude_exactly_the_unseen_pairs(seed):
    rng, count = Random(seed), seed % 7
    latches = sorted(rng.sample(range(4, 30), count))

    def literals(state):
        return {2 * node + 1 - (state >> k & 1) for k, node in enumerate(latches)}

    def pairs_of(state):
        return set(product(literals(state), repeat=2))

    found, recorded, seen = ValuePairs(latches), [0], pairs_of(0)
    for state in rng.choices(range(1 << count), k=rng.randrange(8)):
        assert found.add(state, rng.choice(recorded)) == (not pairs_of(state) <= seen)
        recorded.append(state)
        seen |= pairs_of(state)
    clauses = found.clauses()
    for state in range(1 << count):
        assert all(literals(state) & set(x) for x in clauses) == (pairs_of(state) <= seen)
    for one, other in product(literals(0) | literals(-1), repeat=2):
        assert found.has_broken((one ^ 1, other ^ 1)) == ((one, other) in seen)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("states", [-1, 1 << 17], ids=["by induction alone", "with a search"])
def test_the_engine_decides_however_little_it_has_searched(states, seed, monkeypatch):
    monkeypatch.setattr(pairs, "_MAX_STATES", states)
    query = small_query(seed)
    findings, words = list(pairs.check(one_way(query))), bad_words(query)
    assert all(x.bound < len(word) for x in findings if isinstance(x, Bounded) for word in words)
    verdict = next(x for x in findings if not isinstance(x, Bounded))
    if isinstance(verdict, Refuted):
        assert oracle.bad_on(query, verdict.word)
    else:
        assert not words
        verify(query, verdict, Solver)
