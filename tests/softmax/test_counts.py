from dataclasses import replace
from random import Random

import numpy as np
import pytest
from bounded_cases import OPTIONAL, random_model
from small_tasks import AB, FLOAT32, dfa, diluting, words_of

from uhaverify import equiv
from uhaverify.decide.verdict import softmax_task
from uhaverify.errors import LimitError
from uhaverify.generators.models import random_predictor
from uhaverify.models.attention import Pooling
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.prediction import Allow, Mistakes
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.counts import Counts, _chunk
from uhaverify.softmax.fast import FastEvaluator

ORDERLESS = [part for part in OPTIONAL if part not in ("positions", "rotary", "bos")]


@pytest.mark.parametrize("seed", range(36))
def test_margins_and_first_failure_are_those_of_brute_force(seed):
    parts = [*ORDERLESS[: seed % 7], *["bos"] * (seed % 2)]
    model = random_model(seed, 1, 4, list(Readout)[seed % 3], sides=(Pooling.SOFT,), parts=parts)
    assumed, shortest = dfa((".*", "(a|bb)*", ".*ab.*", "a*ba*")[seed // 9]), 1 + seed % 4
    words = {n: list(filter(assumed.accepts, words_of(n))) for n in range(shortest, 8)}
    outputs = np.concatenate([model.outputs(each) for each in words.values() if each])
    # Half of the models accept just their highest words, and the others none.
    bias = model.output.bias - outputs.max() + (0.002 if seed % 4 < 2 else -0.05)
    model = replace(model, output=replace(model.output, bias=np.asarray(bias, "f")))
    findings = list(
        Counts(softmax_task(Comparison(Relation.EMPTY, (model,), assumed, shortest), 7))
    )
    least = {n: -model.outputs(each).max() if each else np.inf for n, each in words.items()}
    failing = min((n for n in least if least[n] < 0), default=8)
    if failing < 8:
        word = tuple("ab"[k] for k in findings.pop().word)
        assert word in words[failing] and model.accepts(word)
    assert [x.first for x in findings] == list(range(shortest, failing))
    assert np.allclose(
        [x.margins[0] for x in findings], list(least.values())[: len(findings)], atol=1e-4
    )


@pytest.mark.parametrize("seed", range(18))
def test_a_next_token_model_has_the_margins_of_brute_force(seed):
    parts = [*ORDERLESS[: seed % 7], "bos"]
    model = random_predictor(Random(seed), AB, 4, 1, FLOAT32, specials=("<eos>",), parts=parts)
    least = np.array([model.logits(words_of(n)).min() for n in range(1, 8)])
    # Every token is legal. Half of the models forbid one after just their lowest prefixes.
    shift = (0.05, -0.002)[seed % 2] - least.min()
    bias, least = np.asarray(model.output.bias + shift, "f"), least + shift
    model = replace(model, output=replace(model.output, bias=bias))
    mistakes = Mistakes(AB, model, dfa(".*"), frozenset({0}), Allow.named("positive"))
    findings = list(Counts(softmax_task(Comparison(Relation.EMPTY, (mistakes,)), 7)))
    failing = next((n for n, margin in enumerate(least, 1) if margin < 0), 8)
    if failing < 8:
        word = tuple("ab"[k] for k in findings.pop().word)
        assert len(word) == failing and model.logits([word]).min() < 0
    cleared = {x.first: x.margins[0] for x in findings}
    # A length whose margin is within the bound on rounding stays open.
    assert {n for n in range(1, failing) if least[n - 1] > 0.01} <= set(cleared)
    assert all(n < failing and abs(x - least[n - 1]) < 1e-4 for n, x in cleared.items())


@pytest.mark.parametrize("seed", range(12))
def test_the_error_of_large_counts_covers_several_orders(seed):
    parts = [*ORDERLESS[: seed % 7], *["bos"] * (seed % 2)]
    model = random_model(seed, 1, 4, list(Readout)[seed % 3], sides=(Pooling.SOFT,), parts=parts)
    model, counts = model.changed(context=None), np.array([[600, (1, 400)[seed // 6]]])
    ordered = "a" * counts[0, 0] + "b" * counts[0, 1]
    orders = ordered, ordered[::-1], Random(seed).sample(ordered, len(ordered))
    outputs = model.outputs([(*order, "a") for order in orders])
    for dtype in (np.float32, np.float64):
        point = FastEvaluator(model, dtype).extend(None, _chunk(model, counts, np.array([0])))
        assert abs(outputs - point.logits.item()).max() <= point.error.item() < 0.5


def test_a_length_within_rounding_stays_open():
    model = replace(diluting(9), output=replace(diluting(9).output, bias=np.float32(2**-25 - 0.25)))
    *cleared, failure = Counts(softmax_task(Comparison(Relation.EQUIV, (model, dfa(".*b.*"))), 9))
    assert [x.first for x in cleared] == [1, 2, 3]
    assert isinstance(failure, Refuted) and len(failure.word) == 5


def test_a_long_failure_is_shown_shortest():
    result = equiv(diluting(80), "re:.*b.*", shortest=True)
    assert (len(result.counterexample), result.shortest) == (80, True)
    assert result.covered == 2**80 - 1


@pytest.mark.parametrize(("layers", "parts"), [(2, ()), (1, ("positions",)), (1, ("rotary",))])
def test_models_that_see_order_are_declined(layers, parts):
    model = random_model(0, layers, 4, Readout.END, sides=(Pooling.SOFT,), parts=parts)
    with pytest.raises(LimitError, match="order"):
        Counts(softmax_task(Comparison(Relation.EMPTY, (model,)), 5))
