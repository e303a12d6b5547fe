"""The checker of proofs that give each part of a circuit its automata."""

from random import Random

import numpy as np
import pytest

import oracle
from random_queries import bad_words, short_words, small_query
from uhaverify.engines import composition
from uhaverify.engines.sat import Solver
from uhaverify.errors import LimitError
from uhaverify.queries import signals
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, TRUE, Circuit, Query
from uhaverify.queries.composition import stored
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import ending_together, one_way, prevailing
from uhaverify.queries.signals import Signal, numbered
from uhaverify.queries.verdicts import InvalidEvidence, Proved

CIRCUIT = Circuit(2)
A, B = CIRCUIT.symbol(0), CIRCUIT.symbol(1)
PA, PB, STARTED = (CIRCUIT.once(FORWARD, x) for x in (A, B, TRUE))
YA, XA = (CIRCUIT.latch(direction, FALSE, A) for direction in (FORWARD, BACKWARD))
FA, TWO_SYMBOLS = CIRCUIT.once(BACKWARD, A), CIRCUIT.once(FORWARD, STARTED)
FIRST_A, SECOND_A, B_THEN_A = CIRCUIT.conj(A, PA ^ 1), CIRCUIT.conj(A, PA), CIRCUIT.conj(B, FA)
B_LONG_BEFORE_A = CIRCUIT.conj(B_THEN_A, XA ^ 1)
A_NOT_LAST, BOTH = CIRCUIT.conj(PA, YA ^ 1), CIRCUIT.conj(PA, PB)
ONLY_AS, A_LAST_NOT_FIRST = CIRCUIT.conj(YA, BOTH ^ 1), CIRCUIT.conj(YA, XA ^ 1)
EVER = {x: CIRCUIT.once(FORWARD, x) for x in (FIRST_A, SECOND_A, B_LONG_BEFORE_A)}
NO_WORD = CIRCUIT.conj(YA, PA ^ 1)

IDLE, SEEN_A, JUST_A = [[0, 0]], [[1, 0], [1, 1]], [[1, 0], [1, 0]]


def signal(left, values=(0, 1), right=IDLE):
    shaped = np.array(values, bool).reshape(len(left), -1, len(right))
    return Signal(np.array(left), np.array(right), shaped)


NEVER, ALWAYS, IS_A = signal(IDLE, [0]), signal(IDLE, [1]), signal(IDLE, [1, 0])


def inside(literal, claimed, *conjuncts):
    return stored(literal >> 1, False, conjuncts, claimed)


def at_end(literal, claimed, *conjuncts):
    return stored(literal >> 1, True, conjuncts, claimed)


def latch(literal, claimed):
    return [inside(literal, claimed), at_end(literal, claimed)]


def never(gate, *parts):
    """The claim that the gate holds nowhere, from parts that end by saying so."""
    return EVER[gate], [*parts, *latch(EVER[gate], NEVER)]


TRUE_PA, TRUE_YA = latch(PA, signal(SEEN_A)), latch(YA, signal(JUST_A))
FORGED = {
    "bad can hold": (PA, TRUE_PA),
    "bad holds on the empty word": (STARTED ^ 1, latch(STARTED, signal([[1, 1], [1, 1]]))),
    "bad has no automata": (PA, TRUE_PA[:1]),
    "a latch starts true": (PA ^ 1, latch(PA, ALWAYS)),
    "a latch starts true before some words": never(
        FIRST_A,
        inside(PA, signal(SEEN_A, [0, 1, 1, 1], SEEN_A)),
        inside(FIRST_A, NEVER, A, PA ^ 1),
    ),
    "a latch is not set": (PA, latch(PA, NEVER)),
    "a latch is not held": (
        A_NOT_LAST,
        [*latch(PA, signal(JUST_A)), *TRUE_YA, at_end(A_NOT_LAST, NEVER, PA, YA ^ 1)],
    ),
    "a latch ends with another value": (PA, [TRUE_PA[0], at_end(PA, NEVER)]),
    "a symbol passes for a latch": (PA, [inside(A, NEVER), *latch(PA, NEVER)]),
    "a gate has other values": never(SECOND_A, *TRUE_PA, inside(SECOND_A, NEVER, A, PA)),
    "a gate's first part has other values": never(
        SECOND_A, *TRUE_PA, inside(SECOND_A, NEVER, A), inside(SECOND_A, NEVER, PA)
    ),
    "a gate's last part has other values": never(
        SECOND_A, *TRUE_PA, inside(SECOND_A, IS_A, A), inside(SECOND_A, NEVER, PA)
    ),
    "a gate has a conjunct too many": never(SECOND_A, *TRUE_PA, inside(SECOND_A, NEVER, A, PA, B)),
    "a gate lacks a conjunct": (
        ONLY_AS,
        [
            *TRUE_PA,
            *TRUE_YA,
            at_end(BOTH, signal(SEEN_A), PA),
            at_end(ONLY_AS, NEVER, YA, BOTH ^ 1),
        ],
    ),
    "a gate has no conjuncts": (BOTH ^ 1, [at_end(BOTH, ALWAYS)]),
    "a gate rests on itself": (BOTH, [at_end(BOTH, NEVER, BOTH)]),
    "the left automaton has other moves": (
        A_NOT_LAST,
        [TRUE_PA[0], at_end(PA, signal(JUST_A)), *TRUE_YA, at_end(A_NOT_LAST, NEVER, PA, YA ^ 1)],
    ),
    "the right automaton has other moves": never(
        B_LONG_BEFORE_A,
        inside(FA, signal(SEEN_A)),
        inside(XA, signal(JUST_A)),
        inside(B_THEN_A, signal(IDLE, [0, 0, 0, 1], JUST_A), B, FA),
        inside(B_LONG_BEFORE_A, NEVER, B_THEN_A, XA ^ 1),
    ),
    "a negative state hides another in a product": (
        TWO_SYMBOLS,
        [
            inside(STARTED, signal([[1, 1], [1, 1]])),
            inside(TWO_SYMBOLS, signal([[-1, -1], [-1, -1]], [0, 0])),
            at_end(TWO_SYMBOLS, NEVER),
        ],
    ),
    "two latches end at opposite ends": (
        A_LAST_NOT_FIRST,
        [*TRUE_YA, *latch(XA, signal(JUST_A)), at_end(A_LAST_NOT_FIRST, NEVER, YA, XA ^ 1)],
    ),
}


def check(query, parts):
    verify(query, Proved(parts=tuple(parts)), Solver)


@pytest.mark.parametrize("flaw", FORGED)
def test_one_flaw_would_prove_a_false_statement(flaw):
    bad, parts = FORGED[flaw]
    assert bad_words(Query(CIRCUIT, bad))
    with pytest.raises(InvalidEvidence):
        check(Query(CIRCUIT, bad), parts)


PROOF = [*TRUE_PA, *TRUE_YA, at_end(NO_WORD, NEVER, YA, PA ^ 1)]
MALFORMED = {
    "no such node": PROOF[0]._replace(node=10**30),
    "a negative node": PROOF[0]._replace(node=(PA >> 1) - len(CIRCUIT)),
    "no such conjunct": PROOF[-1]._replace(conjuncts=(10**30,)),
    "no states": PROOF[0]._replace(left=b""),
    "half a row": PROOF[0]._replace(right=bytes(4)),
    "half a number": PROOF[0]._replace(right=bytes(7)),
    "no values": PROOF[0]._replace(values=b""),
    "values for one and a half states": PROOF[0]._replace(values=bytes(3)),
    "values for three symbols": inside(PA, signal(SEEN_A, [0, 0, 0, 1, 1, 1])),
    "a move beyond the left table": inside(PA, signal([[1, 0], [1, 2]])),
    "a move beyond the right table": inside(PA, signal(SEEN_A, right=[[0, 1]])),
    "a symbol at the end": at_end(A, NEVER),
}


@pytest.mark.parametrize("flaw", MALFORMED)
def test_a_malformed_part_fails_even_beside_a_proof(flaw):
    check(Query(CIRCUIT, NO_WORD), PROOF)
    with pytest.raises(InvalidEvidence):
        check(Query(CIRCUIT, NO_WORD), [*PROOF[:-1], MALFORMED[flaw], PROOF[-1]])


def test_only_a_latch_of_the_prevailing_direction_has_a_last_value():
    check(Query(CIRCUIT, NO_WORD), [inside(FA, signal(SEEN_A)), *PROOF])
    with pytest.raises(InvalidEvidence):
        check(Query(CIRCUIT, NO_WORD), [*latch(FA, signal(SEEN_A)), *PROOF])


def test_a_register_has_no_automata():
    circuit = Circuit(2)
    register = circuit.register(FORWARD)
    with pytest.raises(InvalidEvidence, match="no node"):
        check(Query(circuit, register), latch(register, NEVER))


@pytest.mark.parametrize("seed", range(10))
def test_the_proof_of_one_query_fails_for_its_false_neighbours(seed):
    for draw in range(100 * seed, 100 * seed + 100):
        *_, proof = composition.check(one_way(small_query(draw)))
        if isinstance(proof, Proved):
            break
    verify(small_query(draw), proof, Solver)
    false = [x for x in (small_query(draw, k) for k in range(1, 25)) if bad_words(x)]
    assert false
    for query in false:
        with pytest.raises(InvalidEvidence):
            verify(query, proof, Solver)


@pytest.mark.parametrize("seed", range(60))
def test_ending_together_keeps_the_bad_words_and_reads_one_direction(seed):
    query = small_query(seed)
    size, together = len(query.circuit), ending_together(query)
    assert len(query.circuit) == size
    for word in short_words(query):
        assert oracle.bad_on(together, word) == oracle.bad_on(query, word), word
    circuit = together.circuit
    read = {circuit.kinds[x] for x in circuit.cone([together.bad], through_latches=False)}
    assert read & {FORWARD, BACKWARD} <= {prevailing(query.circuit)}


@pytest.mark.parametrize("spread", [1, 1 << 10, 1 << 30], ids=["few", "dense", "sparse"])
@pytest.mark.parametrize("seed", range(10))
def test_numbered_lists_what_zero_reaches_by_its_distance(seed, spread):
    rng = Random(seed)
    moves = np.array([rng.choices(range(40), k=1 + seed % 3) for _ in range(40)])
    distance = {0: 0}
    for state in (reached := [0]):
        for after in set(moves[state].tolist()) - set(distance):
            distance[after] = distance[state] + 1
            reached.append(after)
    keys, table = numbered(lambda k: moves[k // spread] * spread, 40 * spread, moves.shape[1])
    assert sorted(keys.tolist()) == sorted(state * spread for state in reached)
    assert [distance[key // spread] for key in keys.tolist()] == sorted(distance.values())
    assert (keys[table] == moves[keys // spread] * spread).all()


def test_numbered_gives_up_at_its_limit(monkeypatch):
    monkeypatch.setattr(signals, "_MAX_MOVES", 10)
    monkeypatch.setattr(signals, "_FEW_MOVES", 0)
    assert len(numbered(lambda k: (k[:, None] + 1) % 10, 10, 1)[0]) == 10
    with pytest.raises(LimitError):
        numbered(lambda k: (k[:, None] + 1) % 11, 11, 1)
