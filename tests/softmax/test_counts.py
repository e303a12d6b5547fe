from dataclasses import replace

import numpy as np
import pytest
from bounded_cases import OPTIONAL, random_model
from small_tasks import dfa, diluting, words_of

from uhaverify import equiv
from uhaverify.decide.verdict import softmax_task
from uhaverify.errors import LimitError
from uhaverify.models.attention import Pooling
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.counts import Counts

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
