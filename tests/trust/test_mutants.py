"""What mutation testing showed that no other test would notice: circuits and the proof checker."""

from itertools import islice, product
from random import Random

import pytest

import oracle
from random_queries import ends
from uhaverify.engines import induction, portfolio
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, GATE, TRUE, Circuit, Query
from uhaverify.queries.copying import Copy, simplified, trimmed
from uhaverify.queries.evidence import verified_reduction, verify, verify_bound
from uhaverify.queries.machine import one_way
from uhaverify.queries.states import Stepper
from uhaverify.queries.verdicts import Bounded, InvalidEvidence, Lemma, Proved, Refuted

WORDS = list(oracle.words(range(2), 4))


def carried(direction, hold, set_):
    """A latch's value at each position, by its definition."""
    order, value, values = 1 if direction == FORWARD else -1, False, []
    for held, raised in list(zip(hold, set_, strict=True))[::order]:
        values.append(value)
        value = raised or (held and value)
    return values[::order]


def columns(circuit, word):
    """For each literal, its value at each position. No symbol is the marker."""
    result = []
    for node, kind in enumerate(circuit.kinds):
        a, b = circuit.left[node], circuit.right[node]
        if kind == GATE:
            column = [x and y for x, y in zip(result[a], result[b], strict=True)]
        elif kind > GATE:
            column = carried(kind, result[a], result[b])
        else:
            column = [letter + 1 == node for letter in word]
        result += column, [not x for x in column]
    return result


@pytest.mark.parametrize("seed", range(6))
def test_every_shortcut_of_a_gate_or_latch_keeps_its_value(seed):
    rng, circuit = Random(seed), Circuit(2)
    while len(circuit) < 12:
        a, b = rng.choices(range(2 * len(circuit)), k=2)
        circuit.conj(a, b) if len(circuit) % 2 else circuit.latch(FORWARD, a, b)
    direction = (FORWARD, BACKWARD)[seed % 2]
    pairs = list(product(range(2 * len(circuit)), repeat=2))
    made = [(circuit.conj(a, b), circuit.latch(direction, a, b)) for a, b in pairs]
    for _ in range(3):
        value = columns(circuit, rng.choices(range(3), k=12))
        for (a, b), (gate, latch) in zip(pairs, made, strict=True):
            assert value[gate] == [x and y for x, y in zip(value[a], value[b], strict=True)]
            assert value[latch] == carried(direction, value[a], value[b])


def test_only_clauses_that_always_hold_are_dropped():
    clauses = [(8, FALSE), (10, TRUE), (12, 13), (8, 10), (9, 10), (10, 8, 8), (FALSE,)]
    assert simplified(clauses) == ((8,), (8, 10), (9, 10), ())


def test_a_clause_is_copied_whole_or_not_at_all():
    circuit = Circuit(2)
    x, y, z, lost = (circuit.once(FORWARD, literal) for literal in range(2, 6))
    copy, nodes = Copy(circuit), [x >> 1, y >> 1, z >> 1]
    copy.run(nodes, lambda n: copy.target.conj(copy(x), copy(y)) if n == z >> 1 else copy.latch(n))
    assert copy.clauses([(x, lost), (x, z), (x ^ 1, y)], nodes) == ((copy(x) ^ 1, copy(y)),)


def random_query(seed, register=False):
    """Either direction may prevail. Some latches are redundant, and the facts are true."""
    rng, circuit = Random(seed), Circuit(2)
    pool, facts, outputs = [circuit.symbol(0), circuit.symbol(1), TRUE], [], []

    def some(literals):
        return rng.choice(literals) ^ rng.randrange(2)

    if register:
        pool.append(parity := circuit.register(FORWARD))
        circuit.drive(parity, circuit.xor(parity, circuit.symbol(0)))
        outputs.append(parity)
    for _ in range(3):
        direction, set_ = rng.choice([FORWARD, BACKWARD]), some(pool) or TRUE
        latch, weaker = circuit.latch(direction, some(pool), set_), circuit.once(direction, set_)
        again = circuit.once(direction, circuit.conj(set_, weaker ^ 1))
        facts.append((latch ^ 1, weaker))
        outputs += latch, weaker, again
        pool += latch, circuit.conj(some(pool), latch)
    bad = circuit.conj(circuit.xor(some(outputs), some(outputs)), some(outputs[-3:]))
    return Query(circuit, bad, simplified(facts))


def accepted(machine, word):
    """How many runs on the word end in a bad state."""
    stepper = Stepper(machine)
    return sum(stepper.step([state])[0] is not None for state in ends(stepper, word))


@pytest.mark.parametrize("seed", range(60))
def test_a_bad_word_has_one_run_and_any_other_has_none(seed):
    query = random_query(seed, register=seed % 3 == 0)
    machine = one_way(trimmed(query))
    assert BACKWARD not in machine.circuit.kinds
    for word in WORDS[:15]:
        assert accepted(machine, word) == oracle.bad_on(query, word), word


def test_a_fact_about_guesses_hides_no_word():
    circuit = Circuit(2)
    soon, ever = (circuit.latch(BACKWARD, hold, circuit.symbol(0)) for hold in (FALSE, TRUE))
    bad = circuit.once(FORWARD, circuit.once(FORWARD, circuit.conj(soon, ever)))
    machine = one_way(Query(circuit, bad, ((soon ^ 1, ever),)))
    assert [accepted(machine, word) for word in WORDS] == [0 in word[1:] for word in WORDS]


@pytest.mark.parametrize("seed", range(60))
def test_lemmas_leave_the_same_bad_words_and_true_facts(seed):
    query = trimmed(random_query(seed))
    lemmas = induction.lemmas(query, Samples.of_circuit(query.circuit)) if query.bad else ()
    rest = verified_reduction(query, lemmas, Solver)
    for word in WORDS[:15]:
        assert oracle.bad_on(rest, word) == oracle.bad_on(query, word), word
        value = columns(rest.circuit, word)
        assert all(any(value[x][i] for x in fact) for fact in rest.facts for i in range(len(word)))


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("name", ["backward", "pdr", "reachability", "pairs", "bdd", "bmc"])
def test_engines_on_guesses_and_facts(name, seed):
    query = random_query(seed, register=seed % 3 == 0)
    long_enough = TRUE
    for _ in range(seed % 4):
        long_enough = query.circuit.once((FORWARD, BACKWARD)[seed // 4 % 2], long_enough)
    query = trimmed(query._replace(bad=query.circuit.conj(query.bad, long_enough)))
    shortest = next((len(word) for word in WORDS if oracle.bad_on(query, word)), None)
    entrant = portfolio.ENGINES[name]
    for finding in islice(entrant.check(one_way(query)), 6) if query.bad > TRUE else ():
        if isinstance(finding, Refuted):
            assert oracle.bad_on(query, finding.word)
            assert shortest in (None, len(finding.word)) or not entrant.finds_shortest
        elif isinstance(finding, Bounded):
            assert shortest is None or finding.bound < shortest
        else:
            assert shortest is None
            verify(query, finding, Solver)


CIRCUIT = Circuit(2)
A = CIRCUIT.symbol(0)
PA = CIRCUIT.once(FORWARD, A)  # The first latch, so a machine has it under the same literal.
PPA, STARTED, FA = CIRCUIT.once(FORWARD, PA), CIRCUIT.once(FORWARD, TRUE), CIRCUIT.once(BACKWARD, A)
JUST_A, NO_A = CIRCUIT.conj(PA, PPA ^ 1), CIRCUIT.conj(STARTED, PA ^ 1)
LAST_A = CIRCUIT.once(FORWARD, CIRCUIT.conj(PA, FA ^ 1))
PA_IN_WORD = CIRCUIT.conj(PA, CIRCUIT.disj(A, CIRCUIT.symbol(1)))
BEYOND = 2 * len(CIRCUIT)


def lemma(clauses, *equal):
    return Proved((Lemma(tuple(clauses), equal),))


FORGED = {
    "nothing": (PA, Proved()),
    "lemma fails at the start": (PA ^ 1, lemma([(PA,)], (PA, TRUE))),
    "lemma fails in a step": (PA, lemma([(PA ^ 1,)], (PA, FALSE))),
    "equality has no clauses": (PA, lemma([], (PA, FALSE))),
    "equality only from left to right": (JUST_A, lemma([(PPA ^ 1, PA)], (PPA, PA))),
    "equality only from right to left": (NO_A, lemma([(PA ^ 1, STARTED)], (STARTED, PA))),
    "lemma mixes directions": (LAST_A, lemma([(PA ^ 1, FA), (PA, FA ^ 1)], (FA, PA))),
    "lemma about a symbol": (PA, Proved((Lemma(((A ^ 1,),)), Lemma(((PA ^ 1,),), ((PA, FALSE),))))),
    "clause fails at the start": (PA ^ 1, Proved(clauses=((PA,),))),
    "clause fails in a step": (PA, Proved(clauses=((PA ^ 1,),))),
    "clause about a symbol": (PA, Proved(clauses=((A ^ 1,), (PA ^ 1,)))),
    "diagram fails at the start": (PA ^ 1, Proved(diagram=((PA, 0, 1),))),
    "diagram negates a latch": (PA ^ 1, Proved(diagram=((PA ^ 1, 1, 0),))),
    "diagram fails in a step": (PA, Proved(diagram=((PA, 1, 0),))),
    "states lack the start": (PA ^ 1, Proved(states=(b"\1",))),
    "states lack a successor": (PA, Proved(states=(b"\0",))),
    "first state is bad": (PA, Proved(states=(b"\1", b"\0"))),
    "last state is bad": (PA, Proved(states=(b"\0", b"\1"))),
}


@pytest.mark.parametrize("flaw", FORGED)
def test_one_flaw_would_prove_a_false_statement(flaw):
    bad, proof = FORGED[flaw]
    assert any(oracle.bad_on(Query(CIRCUIT, bad), word) for word in WORDS)
    with pytest.raises(InvalidEvidence):
        verify(Query(CIRCUIT, bad), proof, Solver)


@pytest.mark.parametrize(
    "proof",
    [
        lemma([(BEYOND + 1,)]),
        lemma([(PA ^ 1, PA, BEYOND)]),
        lemma([(PA - BEYOND ^ 1, PA - BEYOND)]),
        lemma([], (BEYOND, FALSE)),
        lemma([], (PA, PA)),
        lemma([], (PA_IN_WORD, PA)),
        Proved(clauses=((BEYOND + 1,),)),
        Proved(diagram=((BEYOND, 1, 1),)),
        Proved(states=(b"\0", b"\0\0")),
    ],
)
def test_malformed_evidence_fails_even_for_a_true_statement(proof):
    with pytest.raises(InvalidEvidence):
        verify(Query(CIRCUIT, FALSE), proof, Solver)


@pytest.mark.parametrize("entry", [(PA, 2, 1), (PA, 1, 2), (PA, -1, 1), (PA, 1, -1)])
def test_a_diagram_refers_only_to_earlier_entries(entry):
    with pytest.raises(InvalidEvidence, match="earlier"):
        verify(Query(CIRCUIT, PA), Proved(diagram=(entry,)), Solver)


def test_a_bound_holds_up_to_the_shortest_counterexample():
    verify_bound(Query(CIRCUIT, PPA), 1, Solver())
    with pytest.raises(InvalidEvidence, match="length 2"):
        verify_bound(Query(CIRCUIT, PPA), 2, Solver())
