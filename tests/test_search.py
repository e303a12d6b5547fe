"""The search for weights that separate the sides, and its arguments that there are none."""

import itertools
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import oracle
from uhaverify.encode.unrolled.shape import filled
from uhaverify.engines.smt import check, solutions
from uhaverify.errors import InputError, InternalError, LimitError
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.queries.smt import Solution
from uhaverify.queries.verdicts import Bounded
from uhaverify.questions import search as search_module
from uhaverify.questions.search import Shape, search, search_query
from uhaverify.questions.search_limits import completeness, why_inseparable

TINY = Shape(("a", "b"), 1, 1, 1, 1, 0, 2, 0, Mask.BEFORE, Readout.END)
SETTINGS = list(itertools.product(Mask, Readout))


def shortest_separation(model, max_len):
    twin = model.with_side(Side.RIGHTMOST)
    words = oracle.words(model.alphabet, max_len)
    return next(
        (len(w) for w in words if oracle.accepts(model, w) != oracle.accepts(twin, w)), None
    )


def random_weights(shape, rng):
    lowest, highest = shape.precision.lowest, shape.precision.highest
    return np.array([rng.randint(lowest, highest) for _ in range(shape.weights)])


def assert_separates(result):
    model, word = result.model, result.counterexample
    assert (result.verdict, result.shortest, result.bound) == ("refuted", True, None)
    assert all(head.side is Side.LEFTMOST for head in model.heads)
    assert oracle.accepts(model, word) != oracle.accepts(model.with_side(Side.RIGHTMOST), word)
    assert shortest_separation(model, len(word)) == len(word)


def test_the_model_has_exactly_the_shape():
    result = search("abc", 3, 5, 8, heads=2, key_dim=4, hidden=7, frac=3, mask=Mask.UP_TO)
    assert_separates(result)
    assert result.shape == Shape(("a", "b", "c"), 3, 2, 5, 4, 7, 8, 3, Mask.UP_TO, Readout.END)
    model = result.model
    assert (model.embedding.shape, model.precision) == ((4, 5), result.shape.precision)
    assert [(len(layer.heads), layer.ffn.w1.shape) for layer in model.layers] == [(2, (7, 5))] * 3
    assert {(head.mask, head.query.shape) for head in model.heads} == {(Mask.UP_TO, (4, 5))}


def test_widths_default_to_dim():
    assert search("ab", 1, 3, 4).shape == replace(TINY, dim=3, key_dim=3, hidden=3, bits=4)
    assert search("ab", 1, 3, 4, hidden=0).model.layers[0].ffn is None


@pytest.mark.parametrize(("bits", "frac"), [(2, 1), (2, 2), (16, 15), (53, 51)])
def test_any_precision_with_a_positive_number_separates(bits, frac):
    assert_separates(search("ab", 1, 1, bits, frac=frac))


@pytest.mark.parametrize(("mask", "readout"), SETTINGS)
def test_each_shape_has_a_model_or_a_sound_argument(mask, readout):
    rng = Random(f"{mask} {readout}")
    for alphabet, layers in [("a", 1), ("a", 2), ("ab", 1)]:
        result = search(alphabet, layers, 1, 2, hidden=0, mask=mask, readout=readout)
        if result.verdict != "proved":
            assert_separates(result)
            continue
        assert list(check(search_query(result.shape, 3))) == [Bounded(3)]
        wider = replace(result.shape, heads=2, dim=2, hidden=1)
        for _ in range(3):
            assert shortest_separation(filled(wider, wider, random_weights(wider, rng)), 3) is None


@pytest.mark.parametrize(
    ("changes", "values"),
    [
        ({"bits": 1}, (-1, 0)),
        ({"layers": 0}, (-2, 1)),
        ({"heads": 0}, (-2, 1)),
        ({"alphabet": ("a",)}, (-1, 1)),
        ({"alphabet": ("a",), "mask": Mask.ALL, "readout": Readout.LAST}, (-1, 1)),
        ({"mask": Mask.FROM, "readout": Readout.LAST}, (-1, 1)),
    ],
)
def test_arguments_against_brute_force(changes, values):
    shape = replace(TINY, **changes)
    assert why_inseparable(shape)
    for weights in itertools.product(values, repeat=shape.weights):
        assert shortest_separation(filled(shape, shape, np.array(weights)), 2) is None


@pytest.mark.parametrize(("mask", "readout"), SETTINGS)
def test_one_layer_answers_a_long_word_as_it_does_a_short_one(mask, readout):
    shape = replace(TINY, heads=2, dim=2, bits=4, mask=mask, readout=readout)
    enough, rng = completeness(shape).length, Random(f"{mask} {readout}")
    model = filled(shape, shape, random_weights(shape, rng) // 3)

    def outcomes(length):
        words, row = list(itertools.product("ab", repeat=length)), -(readout != "start")
        sides = [list(model.with_side(side).stages(words))[-1].x[:, row] for side in Side]
        return set(map(tuple, np.hstack(sides).tolist()))

    assert outcomes(enough + 3) <= set().union(*map(outcomes, range(1, enough + 1)))
    assert completeness(replace(shape, layers=2)) is None


def test_the_query_with_its_weights_pinned_is_that_model():
    rng, outcomes = Random(0), set()
    for frac in range(3):
        shape = replace(TINY, dim=2, hidden=1, bits=3, frac=frac, mask=Mask.UP_TO)
        query = search_query(shape, 2)
        for _ in range(8):
            weights = random_weights(shape, rng)
            pins = zip(query.weights, weights, strict=True)
            text = query.text + "".join(f"(assert (= {n} #b{w % 8:03b}))" for n, w in pins)
            found = list(solutions(replace(query, text=text)))
            expected = shortest_separation(filled(shape, shape, weights), 2)
            assert (len(found[-1].word) if found else None) == expected
            outcomes.add(expected)
    assert len(outcomes) > 1


def test_an_exhausted_bound_is_unknown():
    result = search("ab", 2, 2, 4, max_len=1)
    assert (result.verdict, result.bound, result.model) == ("unknown", 1, None)


def test_the_whole_shape_decides_without_the_shortcuts(monkeypatch):
    monkeypatch.setattr(search_module, "why_inseparable", lambda _: None)
    monkeypatch.setattr(search_module, "_small_parts", lambda _: [])
    assert_separates(search("ab", 1, 1, 3))
    result = search("a", 1, 1, 3)
    assert result.verdict == "proved" and "first and last occurrence" in result.reason
    assert search("a", 1, 1, 3, max_len=1).verdict == "unknown"
    assert search("ab", 2, 1, 1, max_len=4).verdict == "unknown"


def test_a_limit_keeps_the_bound_reached(monkeypatch):
    def give_up_at_two(query):
        if query.max_len == 2:
            raise LimitError("z3 gave up")
        return iter(())

    monkeypatch.setattr(search_module, "solutions", give_up_at_two)
    result = search("ab", 1, 1, 2)
    assert (result.verdict, result.bound, result.reason) == ("unknown", 1, "z3 gave up")


def test_running_out_of_time_is_unknown():
    result = search("ab", 64, 64, 32, max_len=1, timeout=0.05)
    assert result.verdict == "unknown" and "time ran out" in result.reason


def test_a_model_that_does_not_replay_is_an_internal_error(monkeypatch):
    monkeypatch.setattr(
        search_module, "solutions", lambda query: [Solution((0, 1), (0,) * len(query.weights))]
    )
    with pytest.raises(InternalError, match="does not separate"):
        search("ab", 1, 1, 2)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"alphabet": ""}, "alphabet"),
        ({"alphabet": "aa"}, "alphabet"),
        ({"layers": -1}, "layers"),
        ({"layers": 10**9}, "layers"),
        ({"heads": -1}, "heads"),
        ({"dim": 0}, "dim"),
        ({"dim": 4000}, "weights"),
        ({"key_dim": 0}, "key_dim"),
        ({"hidden": -1}, "hidden"),
        ({"bits": 0}, "bits"),
        ({"bits": 54}, "bits"),
        ({"frac": 5}, "frac"),
        ({"mask": "j>i"}, "Mask"),
        ({"max_len": -1}, "max_len"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_bad_shapes_are_refused(bad, cause):
    with pytest.raises(InputError, match=cause):
        search(**{"alphabet": "ab", "layers": 1, "dim": 1, "bits": 4} | bad)
