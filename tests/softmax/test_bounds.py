"""What the bounds clear, against brute force and the walk, and with planted failures."""

import json
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from bounded_cases import (
    AB,
    EVERYTHING,
    SHORT,
    random_language,
    random_model,
    with_values_times,
    words_of,
)

from uhaverify import load
from uhaverify.decide.verdict import softmax_task
from uhaverify.errors import LimitError
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.prediction import Allow, Mistakes
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.bounds import Bounds
from uhaverify.softmax.task import Cleared
from uhaverify.softmax.walk import Walk

DYCK = Automaton(AB, 0, frozenset({0}), ((1, 3), (2, 0), (3, 1), (3, 3)))
PATTERN = "re:(a(ab)*b)*"


def margins_of(findings):
    return {
        finding.first + k: margin
        for finding in findings
        if isinstance(finding, Cleared)
        for k, margin in enumerate(finding.margins.tolist())
    }


def least_logits(model, language, lengths):
    each = {length: words_of(language, length) for length in lengths}
    return {n: float(model.outputs(words).min()) if words else np.inf for n, words in each.items()}


def shifted(model, by):
    bias = np.asarray(model.output.bias + np.float32(by))
    return model.changed(output=replace(model.output, bias=bias))


def accepting(model, language, longest, shortest=1):
    """The task of showing that the model accepts the language's words."""
    comparison = Comparison(Relation.SUBSET, (language, model), min_len=shortest)
    return softmax_task(comparison, longest)


class Blind(Bounds):
    """It tries no extreme path, so that finding a failure cannot hide a bound that misses it."""

    def _tried(self, *_):
        return iter(())


def share_cleared(model, language, gap, lengths=range(1, 7)):
    """With the least logit moved to `gap`: of the lengths that have words, and no failure yet."""
    logits = least_logits(model, language, lengths)
    model = shifted(model, gap - min(logits.values()))
    truth = least_logits(model, language, lengths)
    task = accepting(model, language, lengths[-1], lengths[0])
    proved, failing = margins_of(Blind(task)), [n for n in lengths if truth[n] <= 0]
    assert all(0 <= proved[n] <= truth[n] > 0 for n in lengths if n in proved)
    if failing:
        found = [tuple(AB[k] for k in x.word) for x in Bounds(task) if isinstance(x, Refuted)]
        assert all(language.accepts(word) and not model.accepts(word) for word in found)
    with suppress(LimitError):
        walked = [len(x.word) for x in Walk(task).up_to(lengths[-1]) if isinstance(x, Refuted)]
        assert min(walked, default=None) == min(failing, default=None)
    sound = [n for n in lengths if truth[n] < np.inf and n < min(failing, default=np.inf)]
    return [proved.get(n, 0) > 0 for n in sound]


@pytest.mark.sampled
@pytest.mark.parametrize(("layers", "dim"), [(1, 3), (1, 8), (1, 20), (2, 4), (2, 20), (3, 4)])
def test_margins_against_brute_force_and_the_walk(layers, dim):
    cleared = []
    for seed in range(50 * layers + dim, 50 * layers + dim + 6):
        model, language = random_model(seed, layers, dim), random_language(seed)
        model = with_values_times(model, 1 if layers == 1 else 0.03)
        lengths = range(1 + seed % 3, 7)
        cleared += share_cleared(model, language, 0.01 if layers == 1 else 0.5, lengths)
    assert np.mean(cleared) > (0.8 if layers == 1 else 0.4)


@pytest.mark.sampled
@pytest.mark.parametrize(("layers", "dim"), [(1, 4), (1, 20), (2, 4)])
def test_a_word_that_barely_fails_is_never_cleared(layers, dim):
    cleared = []
    for seed in range(dim, dim + 6):
        cleared += share_cleared(random_model(seed, layers, dim), random_language(seed), -1e-6)
    assert any(cleared)


def test_a_branch_of_one_word_is_judged_by_the_plain_evaluator():
    model, only_a = shifted(random_model(1, 1, 4), -100), DYCK.changed(next=((0, 1), (1, 1)))
    assert list(Blind(accepting(model, only_a, 3, 3)))[-1] == Refuted((0, 0, 0))


def test_a_finite_language_is_cleared_past_its_last_word():
    for layers, readout in product((1, 2), (Readout.END, Readout.LAST)):
        model = shifted(random_model(1, layers, 4, readout, parts=("bos",)), 100)
        proved = margins_of(Bounds(accepting(model, SHORT, 12)))
        assert [n for n in range(1, 13) if proved[n] < np.inf] == [2, 3]


@pytest.mark.parametrize("parts", [(), ("bos",)])
def test_the_empty_word_is_rejected_under_readout_last(parts):
    model = shifted(random_model(0, 1, 4, Readout.LAST, parts=parts), 100)
    assert not model.accepts(())
    assert set(margins_of(Bounds(accepting(model, EVERYTHING, 3, 0)))) == {1, 2, 3}


def test_layers_that_lack_a_block():
    for layers, part, depth in product((1, 2), ({"heads": ()}, {"ffn": None}), (0, -1)):
        model = random_model(3, layers, 4, sides=(Pooling.SOFT,), parts=("biases", "positions"))
        stack = list(model.layers)
        stack[depth] = replace(stack[depth], **part)
        assert all(share_cleared(model.changed(layers=tuple(stack)), EVERYTHING, 20, range(1, 5)))


def test_models_that_are_declined():
    ahead = random_model(0, 1, 4, Readout.END, (Mask.ALL,), (Pooling.SOFT,), ())
    start = random_model(0, 2, 4, Readout.START, sides=(Pooling.SOFT,))
    task = accepting(ahead, EVERYTHING, 5)
    for model in (ahead.changed(layers=()), ahead.changed(layers=ahead.layers * 2), start):
        with pytest.raises(LimitError):
            Bounds(replace(task, models=(model,)))


@pytest.mark.parametrize("side", [*Pooling, *Side])
def test_ties_in_the_first_layer_hold_only_in_the_stated_arithmetic(side):
    model = random_model(0, 2, 4, Readout.END, (Mask.UP_TO,), (Pooling.SOFT,), ("rotary",))
    count = len(model.layers[0].heads)
    for sides, robust in (
        ([side] * count + [Pooling.SOFT] * count, side is Pooling.SOFT),
        ([Pooling.SOFT] * count + [side] * count, True),
    ):
        findings = Bounds(accepting(shifted(model.with_sides(sides), 100), EVERYTHING, 4))
        assert {bool(x) for finding in findings for x in finding.any_kernel} == {robust}


@pytest.fixture
def dyck(cli):
    names = "a,b,<bos>,<eos>"
    assert cli("import", "examples/next-token/dyck", "--alphabet", names, "-o", "dyck.json")[0] == 0
    return load("dyck.json")


def predicting(model, allow, longest):
    mistakes = Mistakes(AB, model, DYCK, frozenset({0, 1, 2}), Allow.named(allow))
    nothing = Automaton(AB, 0, frozenset(), ((0, 0),))
    return mistakes, softmax_task(Comparison(Relation.EQUIV, (mistakes, nothing)), longest)


def prefixes(length, count):
    """At each odd position a prefix stands at depth 1, from where it goes up or down and back."""
    rng, words = Random(length), []
    for _ in range(count):
        weights = rng.random() ** 3, rng.random() ** 3
        words.append(tuple("a" + "".join(rng.choices(("ab", "ba"), weights, k=length)))[:length])
    return words


def least_margin(mistakes, words):
    legal = mistakes.legal[[DYCK.states(word)[-1] for word in words]]
    return mistakes.allow.margin(mistakes.predictor.logits(words), legal).min()


@pytest.mark.parametrize("allow", ["top", "p>0.05", "positive"])
def test_margins_of_a_trained_predictor(dyck, allow):
    mistakes, task = predicting(dyck, allow, 18)
    proved = margins_of(Bounds(task))
    assert len(proved) == 19
    for length in (0, 1, 2, 5, 8, 17, 18):
        assert 0 < proved[length] <= least_margin(mistakes, prefixes(length, 60))


@pytest.mark.sweep
@pytest.mark.parametrize(("length", "seed"), [(22, 0), (26, 2)])
def test_a_weight_nudged_until_a_long_word_flips(dyck, length, seed):
    words, step = prefixes(length, 20), np.random.default_rng(seed).normal(size=dyck.dim)

    def nudged(amount):
        table = dyck.positions.table.copy()
        table[length] += amount * step
        model = dyck.changed(positions=replace(dyck.positions, table=table))
        return predicting(model, "top", length)

    right, wrong = 0, 8
    assert least_margin(nudged(wrong)[0], words) < 0
    for _ in range(14):
        middle = (right + wrong) / 2
        fails = least_margin(nudged(middle)[0], words) < 0
        right, wrong = (right, middle) if fails else (middle, wrong)
    assert set(margins_of(Blind(nudged(wrong)[1]))) == set(range(length))


def test_a_certificate_is_rechecked_and_refused_past_the_failure(dyck, cli):
    code, out, _ = cli("predicts", "dyck.json", PATTERN, "--json")
    failure = json.loads(out)
    word = tuple(failure["counterexample"])
    assert (code, failure["shortest"]) == (1, True)
    assert len(word) > 30 and predicting(dyck, "top", len(word))[0].accepts(word)

    options = "--max-len", len(word) - 1, "--certificate", "proof.json", "--json"
    report = json.loads(cli("predicts", "dyck.json", PATTERN, *options)[1])
    assert report.items() >= {"verdict": "bounded", "bound": len(word) - 1}.items()
    assert report["any_kernel"] and report["margin"] > 0
    assert report["covered"] == sum(2 ** (n // 2) for n in range(len(word)))
    assert cli("recheck", "proof.json")[0] == 0

    stored = json.loads(Path("proof.json").read_text())
    for bound, cause in ((len(word), f"of length {len(word)}"), (64, "the context ends")):
        Path("proof.json").write_text(json.dumps(stored | {"max_len": bound}))
        code, out, _ = cli("recheck", "proof.json")
        assert code == 1 and cause in out
