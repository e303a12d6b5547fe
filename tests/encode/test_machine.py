"""The circuit encoding against brute force."""

from itertools import product
from random import Random

import pytest

import oracle
from oracle import bad_on
from samples import AB, KINDS, sample
from uhaverify.encode.machine import machine
from uhaverify.generators.models import random_program, random_transformer
from uhaverify.lowering import discrete
from uhaverify.lowering.discrete import by_activation, by_coordinate
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed
from uhaverify.models.terms import FALSE, TRUE, any_of, symbol
from uhaverify.queries.machine import one_way


def assert_encodes(model, max_len=4):
    query = machine(Comparison(Relation.EMPTY, (model,)))
    for word in oracle.words(range(len(model.alphabet)), max_len):
        assert bad_on(query, word) == model.accepts([model.alphabet[k] for k in word]), word


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("kind", KINDS)
def test_circuit_accepts_the_language(kind, seed):
    assert_encodes(sample(kind, seed))


@pytest.mark.parametrize("seed", range(60))
def test_programs_with_many_queries(seed):
    rng = Random(seed)
    assert_encodes(random_program(rng, ("a", "b", "c"), 5, readout=rng.choice(list(Readout))), 3)


@pytest.mark.sampled
@pytest.mark.parametrize("method", [by_activation, by_coordinate])
@pytest.mark.parametrize("seed", range(40))
def test_both_tabulations(method, seed, monkeypatch):
    monkeypatch.setattr(discrete, "discretise", method)
    rng = Random(seed)
    layers, heads = rng.choice([(0, 0), (1, 0), (1, 1), (1, 3), (2, 1)])
    masks = rng.choice([list(Mask), [rng.choice(list(Mask))]])
    readout = rng.choice(list(Readout))
    model = random_transformer(
        rng, AB, 2, layers, heads, masks=masks, readout=readout, precision=Fixed(3, 0), spread=2
    )
    assert_encodes(model)


@pytest.mark.parametrize("method", [by_activation, by_coordinate])
@pytest.mark.parametrize("seed", range(6))
def test_tabulation_at_the_widest_precision(method, seed, monkeypatch):
    monkeypatch.setattr(discrete, "discretise", method)
    wide = Fixed(53, 50)
    assert_encodes(random_transformer(Random(seed), AB, 2, 1, precision=wide, spread=wide.highest))


def test_one_hot_queries_do_not_multiply():
    alphabet = tuple(f"s{k}" for k in range(40))
    letters = list(map(symbol, alphabet))
    previous = [attend(Side.RIGHTMOST, Mask.BEFORE, TRUE, at_j(x), FALSE) for x in letters]
    for vectors in (letters, previous):
        same = any_of(vector & at_j(vector) for vector in vectors)
        program = Program(
            alphabet, Readout.LAST, attend(Side.LEFTMOST, Mask.BEFORE, same, TRUE, FALSE)
        )
        query = machine(Comparison(Relation.EMPTY, (program,)))
        assert len(query.circuit.latches) <= 2 * len(alphabet) + 1
        for word in product(range(2), repeat=4):
            assert bad_on(query, word) == program.accepts([alphabet[k] for k in word])


def test_looking_ahead_alone_needs_no_guess():
    ahead = random_program(Random(1), AB, 6, masks=[Mask.AFTER], readout=Readout.START)
    result = one_way(machine(Comparison(Relation.EMPTY, (ahead,), min_len=3)))
    assert result.mirrored and not result.circuit.guesses
