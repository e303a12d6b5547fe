"""The search for weights that separate the sides, and its arguments that there are none."""

import itertools
from dataclasses import replace
from random import Random

import networkx as nx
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
from uhaverify.searches.separation import solver
from uhaverify.searches.separation.batch import ModelBatch
from uhaverify.searches.separation.goal import Candidate, Goal, Impossible
from uhaverify.searches.separation.limits import completeness, why_inseparable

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


@pytest.mark.sampled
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
@pytest.mark.parametrize(("alphabet", "heads"), [("ab", 6), ("abc", 6), ("abc", 1)])
def test_one_layer_that_agrees_on_short_words_agrees_on_long_ones(mask, readout, alphabet, heads):
    shape = replace(TINY, alphabet=tuple(alphabet), heads=heads, dim=2, bits=6)
    shape = replace(shape, mask=mask, readout=readout)
    enough, rng = completeness(shape).length, Random(f"{mask} {readout}")
    model = filled(shape, shape, random_weights(shape, rng) // 16)

    def outcomes(length):
        words, row = list(itertools.product(alphabet, repeat=length)), -(readout != "start")
        sides = [list(model.with_side(side).stages(words))[-1].x[:, row] for side in Side]
        return set(zip(*(map(tuple, x.tolist()) for x in sides), strict=True))

    # Any output that agrees on the short words is constant on each component of this graph.
    graph = nx.Graph(list(set().union(*map(outcomes, range(1, enough + 1)))))
    assert all(x == y or nx.has_path(graph, x, y) for x, y in outcomes(enough + 2))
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
    monkeypatch.setattr(search_module, "ruled_out", lambda *_: None)
    monkeypatch.setattr(search_module, "small_part", lambda *_: None)
    assert_separates(search("ab", 1, 1, 3))
    result = search("a", 1, 1, 3)
    assert result.verdict == "proved" and "first and last occurrence" in result.reason
    assert search("a", 1, 1, 3, max_len=0).verdict == "unknown"
    assert search("ab", 2, 1, 1, max_len=4).verdict == "unknown"


def test_a_limit_keeps_the_bound_reached(monkeypatch):
    def give_up_at_two(query, seconds=None):
        if query.max_len == 2:
            raise LimitError("z3 gave up")
        return iter(())

    monkeypatch.setattr(solver, "solutions", give_up_at_two)
    result = search("ab", 1, 1, 2)
    assert (result.verdict, result.bound, result.reason) == ("unknown", 1, "z3 gave up")


def test_running_out_of_time_is_unknown():
    result = search("ab", 64, 64, 32, max_len=1, timeout=0.05)
    assert result.verdict == "unknown" and "time ran out" in result.reason


def test_a_model_that_does_not_replay_is_an_internal_error(monkeypatch):
    monkeypatch.setattr(
        solver, "solutions", lambda query: [Solution((0, 1), (0,) * len(query.weights))]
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
        ({"mask": "j>i"}, "unknown mask 'j>i'; expected one of"),
        ({"max_len": -1}, "max_len"),
        ({"agree_below": -1}, "agree_below"),
        ({"agree_below": 4, "max_len": 3}, "max_len"),
        ({"dim": None}, "minimal"),
        ({"minimal": True, "bits": 0}, "bits"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_bad_shapes_are_refused(bad, cause):
    with pytest.raises(InputError, match=cause):
        search(**{"alphabet": "ab", "layers": 1, "dim": 1, "bits": 4} | bad)


@pytest.mark.sampled
@pytest.mark.parametrize(("mask", "readout"), SETTINGS)
def test_the_batch_agrees_with_the_oracle(mask, readout):
    rng, seen = Random(f"{mask} {readout}"), set()
    for bits, frac, heads, hidden in [(3, 0, 1, 0), (4, 1, 2, 2), (8, 3, 1, 1), (53, 40, 1, 1)]:
        shape = Shape(("a", "b"), 2, heads, 2, 2, hidden, bits, frac, mask, readout)
        batch, weights = (
            ModelBatch(shape, 3),
            np.array([random_weights(shape, rng) for _ in range(200)]),
        )
        differences = batch.differences(weights.T).T
        for k in {0, differences.sum(axis=1).argmax()}:
            left, right = map(filled(shape, shape, weights[k]).with_side, Side)
            words = [tuple("ab"[x] for x in word) for word in batch.words]
            expected = [oracle.accepts(left, w) != oracle.accepts(right, w) for w in words]
            assert differences[k].tolist() == expected
            seen.update(expected)
    assert (True in seen) == (why_inseparable(shape) is None)


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        (("ab", 2, 2, 3), {"agree_below": 5}),
        (("abc", 2, 8, 8), {"agree_below": 4, "heads": 2}),
        (("ab", 3, 2, 4), {"agree_below": 6, "max_len": 6}),
        (("ab", 2, 2, 6), {"agree_below": 4, "frac": 2, "hidden": 0}),
        (("ab", 2, 2, 3), {"agree_below": 4, "mask": "j<=i"}),
        (("ab", 2, 2, 3), {"agree_below": 4, "mask": "i<j", "readout": "start"}),
        (("ab", 2, 2, 3), {"agree_below": 3, "mask": "1"}),
        (("ab", 1, 2, 3), {"agree_below": 3, "readout": "last"}),
    ],
)
def test_a_model_that_fails_late(arguments, options):
    result = search(*arguments, **options)
    assert_separates(result)
    assert options["agree_below"] <= len(result.counterexample) <= options.get("max_len", 99)


@pytest.mark.sampled
@pytest.mark.parametrize(("mask", "readout"), [("j<i", "end"), ("j<i", "last"), ("i<j", "start")])
def test_one_symbol_separates_exactly_as_late_as_the_layers_count(mask, readout):
    for layers, (bits, frac) in itertools.product((2, 3, 6), [(2, 0), (8, 3)]):
        latest = layers + (readout == "last")
        options = {"mask": mask, "readout": readout, "frac": frac}
        result = search("a", layers, 2, bits, agree_below=latest, **options)
        assert_separates(result)
        assert len(result.counterexample) == latest
        assert search("a", layers, 2, bits, agree_below=latest + 1, **options).verdict == "proved"


@pytest.mark.parametrize(("mask", "readout"), SETTINGS)
def test_one_symbol_answers_all_long_words_alike(mask, readout):
    shape, rng = Shape(("a",), 3, 2, 2, 2, 2, 5, 0, mask, readout), Random(0)
    enough, row = completeness(shape).length, -(readout != "start")
    for side in Side:
        model = filled(shape, shape, random_weights(shape, rng) // 8).with_side(side)
        ends = [list(model.stages([("a",) * (enough + k)]))[-1].x[0, row] for k in range(3)]
        assert len(set(map(tuple, ends))) == 1


@pytest.mark.sampled
@pytest.mark.parametrize(("mask", "readout"), [("j<i", "end"), ("j<=i", "end"), ("j<i", "last")])
def test_the_solver_and_the_arguments_against_all_weights(mask, readout):
    shape = replace(TINY, mask=Mask(mask), readout=Readout(readout))
    batch = ModelBatch(shape, 5)
    weights = np.array(list(itertools.product(range(-2, 2), repeat=shape.weights))).T
    differences = batch.differences(weights)
    latest = batch.lengths[differences.argmax(axis=0)][differences.any(axis=0)].max()
    for n in (2, 3, 4):
        *_, outcome = solver.exhaustive(shape, Goal(n))
        assert type(outcome) is (Candidate if n <= latest else Impossible)
        assert (next(solutions(search_query(shape, 4, "", n)), None) is None) == (n > latest)
        result = search("ab", 1, 1, 2, hidden=0, mask=mask, readout=readout, agree_below=n)
        assert result.verdict == ("refuted" if n <= latest else "proved")


def test_a_candidate_that_fails_too_soon_is_an_internal_error(monkeypatch):
    early = search_module.chain(replace(TINY, layers=2), Goal(2))
    monkeypatch.setattr(search_module, "chain", lambda *_: early._replace(word=(0,) * 4))
    with pytest.raises(InternalError, match="do not bear out"):
        search("ab", 2, 1, 2, agree_below=4)


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("alphabet", "options", "sizes", "proved"),
    [
        ("ab", {}, (1, 1, 2), (True, True, True)),
        ("a", {}, (2, 1, 2), (True, True, True)),
        ("ab", {"frac": 3, "layers": 2, "dim": 9}, (1, 1, 3), (True, True, True)),
        ("a", {"agree_below": 7}, (7, 1, 2), (True, True, True)),
        ("ab", {"agree_below": 3}, (2, 1, 2), (True, True, True)),
        ("ab", {"agree_below": 5, "bits": 2}, (2, 2, 2), (True, False, True)),
        ("ab", {"agree_below": 5, "bits": 2, "dim": 1}, (3, 1, 2), (False, True, True)),
    ],
)
def test_minimal_sizes_and_what_is_proved(alphabet, options, sizes, proved):
    result = search(alphabet, minimal=True, **options)
    assert_separates(result)
    assert len(result.counterexample) >= options.get("agree_below", 0)
    assert (len(result.model.layers), result.model.dim, result.model.precision.bits) == sizes
    assert result.proved_minimal == proved


def test_minimal_within_bounds_that_leave_nothing():
    assert search("ab", layers=1, minimal=True, agree_below=3).verdict == "proved"
    assert search("ab", bits=1, minimal=True).verdict == "proved"
    assert search("ab", minimal=True, mask="i<j").verdict == "proved"
    by_solver = search("ab", 1, 1, 2, heads=2, hidden=0, mask="j<=i", minimal=True, agree_below=3)
    assert by_solver.verdict == "proved" and "each shape" in by_solver.reason
    assert search("ab", 2, 1, 2, minimal=True, agree_below=9, timeout=0.2).verdict == "unknown"
