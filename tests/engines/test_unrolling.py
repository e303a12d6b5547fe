"""Frames that look back, constraints and deep chains, against circuits that are run by hand."""

import json
from functools import reduce
from itertools import islice, product
from random import Random

import pytest

import oracle
from uhaverify import empty, equiv, load, recheck
from uhaverify.encode.machine import machine
from uhaverify.encode.machine.last_symbol import at_last_symbol
from uhaverify.engines import backward, bmc, chain, portfolio, simulation
from uhaverify.engines.sat import Solver
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, GATE, TRUE, Circuit, Query
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import Machine, one_way
from uhaverify.queries.unrolling import Remembering, Unrolling, earliest
from uhaverify.queries.verdicts import Bounded, InvalidEvidence, Proved, Refuted

WORDS = list(oracle.words(range(2), 5))


def unconstrained(circuit, bad):
    return Machine(circuit, bad, TRUE, False, (), Query(circuit, bad))


def random_circuit(seed, directions=(FORWARD,)):
    """Rich in delays, and in gates that spell a latch's next value."""
    rng, circuit = Random(seed), Circuit(2)
    pool = [circuit.symbol(0), circuit.symbol(1), circuit.once(directions[0], TRUE)]

    def some():
        return rng.choice(pool[-4:] if rng.random() < 0.6 else pool) ^ (rng.random() < 0.3)

    for _ in range(9):
        hold, set_ = rng.choice([FALSE, FALSE, TRUE, some()]), some()
        pool.append(latch := circuit.latch(rng.choice(directions), hold, set_))
        passed_on = circuit.disj(set_, circuit.conj(hold, latch))
        pool += rng.sample([passed_on, circuit.conj(some(), some())], rng.randint(0, 2))
    return circuit


def states(circuit, word):
    """Each literal's value at each position of a word, for latches that run forward."""
    rows = []
    for letter in word:
        row, before = [], rows[-1] if rows else None
        for node, kind, a, b in circuit.nodes():
            if kind == FORWARD:
                value = bool(before) and (before[b] or (before[a] and before[2 * node]))
            else:
                value = row[a] and row[b] if kind == GATE else node == letter + 1
            row += value, not value
        rows.append(row)
    return rows


def signed(frame, row):
    return [frame[2 * node + (not row[2 * node])] for node in range(len(row) // 2)][::-1]


@pytest.mark.parametrize("seed", range(30))
def test_nothing_holds_before_its_earliest_time(seed):
    circuit = random_circuit(seed)
    times = earliest(circuit)
    assert all(times[2 * node] for node in circuit.latches)
    for word in WORDS[-32:]:
        for time, row in enumerate(states(circuit, word)):
            assert all(times[literal] <= time for literal, value in enumerate(row) if value)


@pytest.mark.parametrize("seed", range(30))
def test_an_unrolling_gives_each_node_its_value_on_the_word(seed):
    circuit, solver = random_circuit(seed), Solver()
    frames = list(islice(Unrolling(unconstrained(circuit, FALSE), solver), 5))
    nodes = range(len(circuit) - 1, -1, -1)  # The last first, so that frames wait for each other.
    last = [frames[-1][2 * node] for node in nodes]
    for word in WORDS[-32:]:
        assert solver.solve([f[circuit.symbol(x)] for f, x in zip(frames, word, strict=True)])
        row = states(circuit, word)[-1]
        assert list(map(solver.holds, last)) == [row[2 * node] for node in nodes]


@pytest.mark.parametrize("seed", range(30))
def test_remembering_admits_every_state_that_a_word_reaches(seed):
    circuit, solver = random_circuit(seed), Solver()
    frame = Remembering(solver, circuit)
    for word in WORDS[1:]:
        assert solver.solve(signed(frame, states(circuit, word)[-1]))


@pytest.mark.parametrize("seed", range(60))
def test_the_last_symbol_is_told_as_a_delay_tells_it(seed):
    directions = [(FORWARD, FORWARD, BACKWARD), (BACKWARD, BACKWARD, FORWARD)][seed % 2]
    circuit, rng = random_circuit(seed, directions), Random(seed)
    gates = [2 * node for node, kind in enumerate(circuit.kinds) if kind == GATE] or [TRUE]
    signal = (
        circuit.all_of(gate ^ rng.randrange(2) for gate in rng.choices(gates, k=2)) ^ seed % 3 // 2
    )
    told = at_last_symbol(circuit, directions[0], signal)
    delay = circuit.latch(directions[0], FALSE, signal)
    assert not any(oracle.bad_on(Query(circuit, circuit.xor(told, delay)), w) for w in WORDS[:31])


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("name", portfolio.ENGINES)
def test_engines_where_something_must_never_happen(name, seed, monkeypatch):
    monkeypatch.setattr(simulation, "_ROUNDS", 2)
    directions = [(FORWARD,), (BACKWARD,), (FORWARD, FORWARD, BACKWARD)][seed % 3]
    circuit, rng = random_circuit(seed, directions), Random(seed)
    *avoided, wanted = (2 * node for node in rng.choices(circuit.latches, k=3))
    events = [circuit.conj(rng.randrange(2, 6), x ^ rng.randrange(2)) for x in avoided]
    never = [circuit.once(rng.choice(directions), event) ^ 1 for event in events]
    query = Query(circuit, circuit.all_of([wanted, *never]))
    shortest = next((len(word) for word in WORDS if oracle.bad_on(query, word)), None)
    entrant = portfolio.ENGINES[name]
    for finding in islice(entrant.check(one_way(query)), 6) if query.bad else ():
        if isinstance(finding, Refuted):
            assert oracle.bad_on(query, finding.word)
            assert shortest in (None, len(finding.word)) or not entrant.finds_shortest
        elif isinstance(finding, Bounded):
            assert shortest is None or finding.bound < shortest
        else:
            assert shortest is None
            verify(query, finding, Solver)


def test_the_rules_of_a_process_model_need_no_latch_of_their_own():
    names = [f"a{k}" for k in range(8)]
    rules = [f"G({x} -> !F {y})" for x, y in product(names, repeat=2) if x > y]
    model = load("ltlf:" + " & ".join([*rules, "F a0", "F a7"]), names)
    assert len(one_way(machine(Comparison(Relation.EMPTY, (model,)))).circuit.latches) <= 9
    assert empty(model).counterexample == ("a0", "a7")


def query_of(first, second):
    pair = tuple(load(f"ltl:{text}", "a b c d", "end") for text in (first, second))
    return machine(Comparison(Relation.EQUIV, pair))


STEPWISE = " <-> ".join("Y " * k + "a" for k in range(1, 17))
DOUBLED = (
    "$p0 := Y a\n"
    + "".join(f"$p{k + 1} := !($p{k} <-> {'Y ' * 2**k}$p{k})\n" for k in range(4))
    + "!$p4"
)


def test_a_proof_that_remembers_needs_to_say_so():
    query = query_of(STEPWISE, DOUBLED)
    (proof,) = backward.check_with_history(one_way(query))
    assert proof == Proved(remembers=True)
    verify(query, proof, Solver)
    with pytest.raises(InvalidEvidence):
        verify(query, Proved(), Solver)
    with pytest.raises(InvalidEvidence):
        verify(query_of(STEPWISE, DOUBLED.replace("Y a", "Y (a | b & Y c)")), proof, Solver)


def test_a_certificate_keeps_that_its_proof_remembers(tmp_path):
    path = tmp_path / "c.json"
    assert equiv(f"ltl:{STEPWISE}", f"ltl:{DOUBLED}", certificate=path)
    assert (result := recheck(path)) and not result.afresh
    data = json.loads(path.read_text())
    data["invariant"]["remembers"] = False
    path.write_text(json.dumps(data))
    assert not recheck(path)


def staged(step, stages):
    lines = (step.format(s=s, t=t, k=k, n=k + 1) for k, (s, t) in enumerate(stages))
    return "\n".join(["$x0 := true", "$ok0 := true", *lines])


REACHED = "$x{n} := P({s} & $x{k} & !P({t} & $x{k}))"
BY_POSITIONS = [
    "$x{n} := P({s} & $x{k} & !P(({s} | {t}) & $x{k}))",
    "$x{n} := P({s} & $x{k})\n$ok{n} := $ok{k} & !P({t} & $x{k} & !$x{n})\n$x{n} & $ok{n}",
    "$x{n} := P({s} & $x{k})\n$at{n} := {s} & $x{k} & !$x{n}\n"
    "$ok{n} := $ok{k} & !P($at{n} & P({t} & $x{k}))\n$x{n} & $ok{n}",
]


@pytest.mark.parametrize("spelling", BY_POSITIONS)
def test_a_chain_is_proved_stage_by_stage_and_only_if_it_holds(spelling):
    rng = Random(0)
    stages = [rng.sample("abcd", 2) for _ in range(20)]
    query = query_of(staged(REACHED, stages), staged(spelling, stages))
    assert chain.is_chain(one_way(query).circuit)
    (proof,) = chain.check(one_way(query))
    verify(query, proof, Solver)
    other = [*stages[:9], (stages[9][0], min(set("abcd") - set(stages[9]))), *stages[10:]]
    assert not list(
        chain.check(one_way(query_of(staged(REACHED, stages), staged(spelling, other))))
    )


@pytest.mark.parametrize("seed", range(20))
def test_a_cover_has_exactly_the_points_of_its_table(seed):
    table = Random(seed).getrandbits(32)
    cubes, union = chain._cover(table, table, 5)
    inside = [any(all(x >> k & 1 == on for k, on in cube) for cube in cubes) for x in range(32)]
    assert union == table == sum(bit << x for x, bit in enumerate(inside))


def test_a_long_chain_is_unrolled_only_where_it_can_hold():
    word = Random(0).choices("abcd", k=3000)
    text = reduce(lambda f, s: f"P({s} & {f})", word, "true")
    found = list(bmc.check(one_way(query_of(text, "false")), max_variables=10_000))
    assert found == [Bounded(2999), Refuted(tuple(map("abcd".index, word)))]


def test_nothing_is_unrolled_for_what_can_never_hold(monkeypatch):
    circuit = Circuit(2)
    never = circuit.latch(FORWARD, circuit.symbol(0), circuit.symbol(1))
    circuit.right[never >> 1] = FALSE
    monkeypatch.setattr(Unrolling, "__iter__", lambda _: pytest.fail("it was unrolled"))
    assert list(bmc.check(unconstrained(circuit, never))) == [Bounded(999_999)]
