import pickle
from random import Random

import pytest

import oracle
from samples import AB, KINDS, sample
from uhaverify.generators.models import random_transformer
from uhaverify.models.base import Readout
from uhaverify.models.ltl import Formula, yesterday
from uhaverify.models.precision import Fixed
from uhaverify.models.terms import symbol


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("kind", KINDS)
def test_plain_evaluator_follows_the_definition(kind, seed):
    model = sample(kind, seed)
    for word in oracle.words(AB, 4):
        assert model.accepts(word) == oracle.accepts(model, word), word


@pytest.mark.sampled
@pytest.mark.parametrize("precision", [Fixed(30, 10), Fixed(32, 16), Fixed(53, 40), Fixed(53, 53)])
@pytest.mark.parametrize("seed", range(5))
def test_wide_precisions_do_not_overflow(precision, seed):
    model = random_transformer(
        Random(seed), AB, 4, 2, 2, precision=precision, spread=precision.highest
    )
    for word in oracle.words(AB, 3):
        assert model.accepts(word) == oracle.accepts(model, word), word


@pytest.mark.sweep
def test_deep_formulas_evaluate_and_pickle():
    term = symbol("a")
    for _ in range(100_000):
        term = ~term
    formula = Formula(AB, Readout.END, yesterday(term))
    copy = pickle.loads(pickle.dumps(formula))
    assert copy.term is formula.term
    assert copy.accepts("ba") and not copy.accepts("ab")
