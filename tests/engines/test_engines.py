"""Each engine alone, and the portfolio, against the product of two explicit automata."""

from functools import cache, partial
from itertools import islice
from random import Random

import pytest

from samples import AB, KINDS, finite_automaton, finite_formula, sample
from uhaverify.decide.verdict import decide
from uhaverify.encode.machine import machine
from uhaverify.engines import induction, portfolio
from uhaverify.engines.entrants import Entrant
from uhaverify.engines.sat import Solver
from uhaverify.engines.simulation import Samples, batches
from uhaverify.errors import InternalError
from uhaverify.generators.models import random_formula, random_program
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.ltl import Formula, past
from uhaverify.models.terms import symbol
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import one_way
from uhaverify.queries.verdicts import Bounded, Lemma, Proved, Refuted
from uhaverify.translations.routes import convert
from uhaverify.translations.translation import minimal_dfa

ABC = ("a", "b", "c")


def _translated(rng, seed):
    model = sample(rng.choice(KINDS[:3]), seed)
    return model, convert(model, rng.choice([kind for kind in KINDS if kind != model.kind]))


def _rare_word(rng, _):
    """An automaton and a formula that differ on one word, which samples seldom hit."""
    common, rare = rng.choices(ABC, k=2), rng.choices(ABC, k=rng.randint(4, 7))
    return finite_automaton([common, rare], ABC), finite_formula([common], ABC)


def _edited(rng, _):
    """One symbol of a program or formula is read as another, in one place."""
    model = random_program(rng, AB, 3) if rng.random() < 0.5 else random_formula(rng, AB, 25)
    budget = [rng.randint(2, 12)]

    def rule(term, operands):
        budget[0] -= 1
        edit = budget[0] == 0 and not term.reads_j
        return term.over(operands) & ~symbol("a") if edit else term.over(operands)

    return model, model.rewritten(rule)


@cache
def case(seed):
    """A comparison, and the length of its shortest counterexample if it has one."""
    pair = (_translated, _rare_word, _edited)[seed % 3](Random(seed), seed)
    first, second = map(minimal_dfa, pair)
    level, seen, length = {(0, 0)}, set(), 0
    while level and all((p in first.accepting) == (q in second.accepting) for p, q in level):
        seen |= level
        level = {
            x for p, q in level for x in zip(first.next[p], second.next[q], strict=True)
        } - seen
        length += 1
    return Comparison(Relation.EQUIV, pair), length if level else None


def test_the_cases_have_both_verdicts():
    lengths = [case(seed)[1] for seed in range(36)]
    assert lengths.count(None) >= 12 and sum(length is not None for length in lengths) >= 12


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(36))
@pytest.mark.parametrize("name", portfolio.ENGINES)
def test_engine_alone(name, seed):
    comparison, shortest = case(seed)
    query = machine(comparison)
    if not query.bad:
        assert shortest is None
        return
    entrant, finding = portfolio.ENGINES[name], None
    for finding in islice(entrant.check(one_way(query)), 12 if name == "bmc" else None):
        if isinstance(finding, Bounded):
            assert shortest is None or finding.bound < shortest
        elif isinstance(finding, Refuted):
            assert comparison.refuted_by([tuple(comparison.alphabet[k] for k in finding.word)])[0]
            assert len(finding.word) == shortest or not entrant.finds_shortest
        else:
            assert shortest is None
            verify(query, finding, Solver)
    if name in ("backward", "pdr", "bdd") or (name == "bmc" and shortest is not None):
        assert isinstance(finding, Proved | Refuted)


@pytest.mark.parametrize("seed", range(90))
def test_lemmas_hold_however_poor_the_samples(seed):
    query = machine(case(seed)[0])
    samples = Samples.of_batches(query.circuit, batches(query.circuit, [3], 40, Random(seed)))
    rest = portfolio.verified_reduction(query, induction.lemmas(query, samples), Solver)
    assert rest.bad or case(seed)[1] is None


@pytest.mark.sampled
@pytest.mark.parametrize("racing", [False, True])
@pytest.mark.parametrize("seed", range(45))
def test_portfolio(seed, racing, monkeypatch):
    if racing:
        monkeypatch.setattr(portfolio, "_SMALL", 0)
    comparison, shortest = case(seed)
    *_, result = decide(comparison, shortest=True)
    if shortest is None:
        assert result.verdict == "proved"
    else:
        assert (result.verdict, len(result.counterexample)) == ("refuted", shortest)
        assert result.shortest
    *_, result = decide(comparison, 5)
    assert result.verdict == ("bounded" if shortest is None or shortest > 5 else "refuted")


def _needs_an_engine():
    long = finite_formula(["ab" * 10], AB)
    return Comparison(
        Relation.EQUIV, (long, Formula(AB, Readout.END, past(symbol("a") & ~symbol("a"))))
    )


@pytest.mark.parametrize("lie", [Proved(), Refuted((0, 0))])
def test_a_lying_engine_is_caught(lie, monkeypatch):
    monkeypatch.setattr(portfolio, "_SMALL", 0)
    liar = Entrant(lambda _: [lie], 60, True)
    monkeypatch.setattr(portfolio, "ENGINES", dict.fromkeys(portfolio.ENGINES, liar))
    with pytest.raises(InternalError):
        list(decide(_needs_an_engine()))


def test_a_false_lemma_is_caught_before_it_can_hide_a_counterexample(monkeypatch):
    def never(query, _):
        latch = 2 * query.circuit.latches[-1]
        return (Lemma(((latch ^ 1,),), ((latch, 0),)),)

    monkeypatch.setattr(induction, "lemmas", never)
    with pytest.raises(InternalError):
        list(decide(_needs_an_engine(), 25))


def test_signal_that_reads_a_symbol_only_in_appearance():
    """Merging can cancel a gate's symbol, yet a lemma may not equate that gate."""
    for seed in range(300):
        program = random_program(Random(seed), AB, 3)
        query = machine(Comparison(Relation.EQUIV, (program, convert(program, "ltl"))))
        lemmas = induction.lemmas(query, Samples.of_circuit(query.circuit))
        rest = portfolio.verified_reduction(query, lemmas, partial(Solver, True))
        assert len(rest.circuit) <= len(query.circuit)
