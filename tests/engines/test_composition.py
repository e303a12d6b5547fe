"""The engine that composes automata, against trying every word. Its bounds are not verified."""

from random import Random

import pytest

import oracle
from random_queries import bad_words, small_query
from uhaverify import load
from uhaverify.encode.machine import machine
from uhaverify.engines import composition
from uhaverify.engines.sat import Solver
from uhaverify.generators.models import random_formula
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import ending_together, one_way
from uhaverify.queries.verdicts import Bounded, Proved


def formula_query(seed):
    rng = Random(seed)
    alphabet = tuple("abc"[: 1 + seed % 3])
    a, b, assumed = (
        random_formula(rng, alphabet, 12, readout=rng.choice(list(Readout))) for _ in range(3)
    )
    assuming, min_len = rng.choice([None, assumed]), rng.randrange(4)
    return machine(Comparison(Relation.SUBSET, (a, b), assuming, min_len))


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("draw", [small_query, formula_query])
def test_it_proves_or_finds_a_shortest_word(draw, seed):
    query = draw(seed)
    verdict, *rest = composition.check(one_way(query))
    if isinstance(verdict, Proved):
        assert not bad_words(query)
        verify(query, verdict, Solver)
    else:
        assert oracle.bad_on(query, verdict.word)
        assert all(len(word) >= len(verdict.word) for word in bad_words(query))
        assert rest == [Bounded(len(verdict.word) - 1)]


def test_it_claims_nothing_once_the_proof_is_too_large(monkeypatch):
    monkeypatch.setattr(composition, "_MAX_PROOF_BYTES", 1)
    assert list(composition.check(one_way(small_query(0)))) == []


def test_a_proof_holds_where_ending_together_alone_settles_the_query():
    pair = tuple(load(f"ltl:{x}", "a b", readout="start") for x in ("F true", "F !P true"))
    query = machine(Comparison(Relation.SUBSET, pair, load("ltl:P P a", "a b")))
    assert query.bad and not ending_together(query).bad
    (proof,) = composition.check(one_way(query))
    verify(query, proof, Solver)
