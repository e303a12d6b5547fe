"""Every activation of the plain evaluator lies in the set that the bounds give for it."""

from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np
import pytest
from bounded_cases import AB, EVERYTHING, random_language, random_model, with_values_times, words_of

from uhaverify.decide.verdict import softmax_task
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.transformer import Head, Norm
from uhaverify.softmax.cells import Trellis, _Keys, _score_range
from uhaverify.softmax.means import Means, Terms
from uhaverify.softmax.network import BoundedModel, Normaliser, Roundoff
from uhaverify.softmax.trellis import Column, Paths
from uhaverify.softmax.zonotopes import Zone, finished, lows, normalised

SIGNS = np.array([[1.0], [-1.0]])


@pytest.fixture(autouse=True)
def _quietly():
    with np.errstate(all="ignore"):
        yield


def assert_holds(zone, first_radius, k, points):
    """By the support function of set k. Returns False if that set is unbounded."""
    if not np.isfinite(zone.size[k]):
        return False
    generators, offsets = zone.generators[k], points - zone.centre[k]
    some, normals = offsets[:: len(offsets) // 16 + 1], np.linalg.pinv(generators).T
    anywhere = np.random.default_rng(0).normal(size=(32, offsets.shape[1]))
    # A flat set is left most easily across its faces, or out of its plane.
    axes = np.linalg.svd(generators, full_matrices=False)[2]
    outside = some - some @ normals.T @ generators
    directions = np.vstack([anywhere, some, normals[:32], axes, outside])
    directions = directions[np.linalg.norm(directions, axis=1) > 1e-100]
    pulled, slack = zone.back(np.broadcast_to(directions, (len(zone.centre), *directions.shape)))
    remainder = np.minimum(
        zone.radius[k] * np.linalg.norm(directions, axis=1),
        first_radius[k] * np.linalg.norm(pulled[k], axis=1) + slack[k],
    )
    assert (abs(offsets @ directions.T) <= abs(generators @ directions.T).sum(0) + remainder).all()
    assert np.linalg.norm(offsets, axis=1).max() <= zone.extent[k]
    assert np.linalg.norm(points.astype(float), axis=1).max() <= zone.size[k] * (1 + 1e-12)
    return True


def assert_below(low, logits):
    assert not (low > (logits[:, None] * SIGNS.T).min(axis=0)).any()


def share_bounded(model, language, longest=6):
    """Checks the last layer's input, sum and output, and the logit, on every word of the language.

    The trellis grows in several steps. Returns the share of cells with a bounded output.
    """
    task = softmax_task(Comparison(Relation.SUBSET, (language, model)), longest)
    trellis, depth, bounded = Trellis(task), len(model.layers) - 1, []
    layer, network = model.layers[-1], trellis.network
    while (done := trellis.length) < longest:
        cells, x = trellis.grown(min(4, longest - done), 1000)
        if len(cells.tokens):
            sums = trellis.attended(depth, cells, x, trellis.everything(depth, cells)).zone
            output = finished(network.levels[-1], sums, network)
            low = lows(network, sums, SIGNS).low
        for length in range(done + 1, trellis.length + 1):
            position, words = model.readout.position(length), words_of(language, length)
            if position is None or not words:
                continue
            row = model.evaluated(length).index(position)
            *_, before, after = model.stages(words)
            bare = replace(layer, norm=None, ffn=None)
            summed = bare.finish(model.precision, before.x, after.fetched)
            codes = np.array([[AB.index(s) for s in word] for word in words], int)
            states, placed = task.states(codes), np.zeros(len(words), int)
            for k in np.flatnonzero(cells.lengths == length):
                mine = states[:, -1] == cells.states[k]
                if model.readout is Readout.LAST:
                    end = cells.ends[k]
                    source = trellis.columns[end - 1].states[cells.nodes[k]] if end else 0
                    mine &= (codes[:, -1] == cells.tokens[k]) & (states[:, -2] == source)
                placed += mine
                assert_holds(x, x.radius, k, before.x[mine, row])
                assert_holds(sums, sums.radius, k, summed[mine, row])
                bounded.append(assert_holds(output, sums.radius, k, after.x[mine, row]))
                assert_below(low[k], model.logit(after.x[mine, row]))
            assert (placed == 1).all()
    return np.mean(bounded)


@pytest.mark.sampled
@pytest.mark.parametrize("dim", [3, 8, 20])
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_every_layer_of_random_models(layers, dim):
    shares = []
    for seed in range(100 * layers + dim, 100 * layers + dim + 4):
        model, language = random_model(seed, layers, dim), random_language(seed)
        for depth in range(1, layers + 1):
            shares.append(share_bounded(model.changed(layers=model.layers[:depth]), language))
    assert np.mean(shares) > 0.5


@pytest.mark.parametrize("readout", list(Readout))
def test_every_mask_with_and_without_bos(readout):
    for seed, (mask, bos) in enumerate(product(Mask, ((), ("bos",)))):
        parts = ("biases", "positions", "rotary", *bos)
        model = random_model(seed, 1, 4, readout, (mask,), (Pooling.SOFT,), parts)
        assert share_bounded(model, random_language(seed), 5) == 1


@pytest.mark.parametrize("side", [Pooling.AVERAGE, *Side])
def test_heads_that_take_only_the_best(side):
    for seed, (layers, parts) in enumerate(product((1, 2), ((), ("positions",), ("rotary",)))):
        model = random_model(seed, layers, 4 + 14 * (seed % 2), sides=(side,), parts=parts)
        assert share_bounded(model, random_language(seed)) == 1
        tied = replace(model.layers[0].heads[0], key=0 * model.layers[0].heads[0].key)
        layers = (replace(model.layers[0], heads=(tied,)), *model.layers[1:])
        assert share_bounded(model.changed(layers=layers), EVERYTHING, 4) == 1


@pytest.mark.parametrize("scale", [1e2, 1e4, 1e8])
def test_weights_that_underflow(scale):
    for seed, (layers, dim) in enumerate(product((1, 2), (4, 18))):
        model = random_model(seed, layers, dim, masks=(Mask.UP_TO, Mask.ALL), parts=("positions",))
        sharp = tuple(
            replace(x, heads=tuple(replace(h, scale=np.array(scale, "f")) for h in x.heads))
            for x in model.layers
        )
        assert share_bounded(model.changed(layers=sharp), random_language(seed)) == 1


def test_an_unbounded_set_leaves_the_shorter_words_bounded():
    model = random_model(0, 3, 3, Readout.LAST, (Mask.UP_TO,), (Pooling.SOFT,), ("norm",))
    assert 0 < share_bounded(with_values_times(model, 30), EVERYTHING) < 1


@pytest.mark.parametrize("activation", ["relu", "gelu", "gelu_tanh", "silu"])
@pytest.mark.parametrize("norm", [(), ("norm",), ("norm", "rms")])
def test_the_corners_of_a_set_through_the_positionwise_blocks(activation, norm):
    """No cell comes so near the edge of its set."""
    bounded = []
    for seed in range(8):
        rng, dim = np.random.default_rng(seed), 2 + seed % 3
        parts = (activation, *norm, "biases", *["gate"] * (seed % 2))
        model = random_model(seed, 1, dim, parts=parts)
        layer, network = (
            replace(model.layers[0], bias=None),
            BoundedModel(model, Roundoff(np.float64)),
        )
        sizes = np.array([1e-5, 0.01, 0.1, 0.3, 0.3, 0.6, 1, 0, 0, 0])
        radii = np.array([0, 0.01, 0, 0, 0.1, 0, 0, 0.05, 0.3, 0.6])
        centres = rng.normal(size=(10, dim)) * 2
        generators = rng.normal(size=(10, 1 + seed // 4, dim)) * sizes[:, None, None]
        shrink = rng.choice([1, 1, 0.002], 10)  # Where eps matters.
        centres, generators = centres * shrink[:, None], generators * shrink[:, None, None]
        moves = rng.normal(size=(10, 300, dim))
        moves *= ((radii * shrink)[:, None] / np.linalg.norm(moves, axis=2))[..., None]
        corners = rng.uniform(-3, 3, (10, 300, generators.shape[1])).clip(-1, 1)
        exact = centres[:, None] + corners @ generators + moves
        points = exact.astype(np.float32)
        radii = radii * shrink + np.linalg.norm(points - exact, axis=2).max(axis=1)
        zone = Zone(centres, generators, radii)
        image, low = finished(network.levels[0], zone, network), lows(network, zone, SIGNS).low
        for k, results in enumerate(layer.finish(model.precision, points, [])):
            bounded.append(assert_holds(image, radii, k, results))
            assert_holds(fewer := image.reduced(1), fewer.radius, k, results)
            assert_below(low[k], model.logit(results))
    assert np.mean(bounded) > 0.6


@pytest.mark.parametrize(("step", "radius"), [(0.3, 0), (0, 0.6), (0.3, 0.6)])
def test_a_set_allows_for_the_rounding_of_a_norm_at_its_greatest_mean(step, radius):
    norm = Normaliser(Norm(np.ones(4, "f"), np.zeros(4, "f"), 1e-5), Roundoff(np.float64))
    centre = np.array([9.0, -5, 9, -5])
    zone = Zone(centre[None], np.full((1, 1, 4), step), np.array([radius]))
    slack = normalised(norm, zone)[0].back(np.eye(4)[None])[1]
    furthest = centre + step + radius / 2
    assert (slack >= norm.rounding(furthest.mean(), np.sqrt(furthest.var() + 1e-5))).all()


@pytest.mark.parametrize("dim", [1, 3, 20])
@pytest.mark.parametrize("by_key", [False, True])
def test_means_with_weights_and_values_at_the_ends_of_their_ranges(dim, by_key):
    count, queries = 5, 6
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table, columns, states = rng.integers(3, size=(3, 3)), [], np.zeros(1, int)
        for _ in range(count):
            columns.append(Column.after(states, table))
            states = columns[-1].states
        # Each query allows the symbols of one word, and most of the others.
        words, ends = rng.integers(3, size=(queries, count)), rng.integers(count + 1, size=queries)
        allowed = rng.random((count, 3, queries)) < 0.7
        allowed[np.arange(count), words, np.arange(queries)[:, None]] = True

        def reached(word, table=table):
            return reduce(lambda state, symbol: table[state, symbol], word, 0)

        goals = [reached(word[:end]) for word, end in zip(words, ends, strict=True)]
        nodes = [
            list(columns[end - 1].states).index(goal) if end else 0
            for end, goal in zip(ends, goals, strict=True)
        ]
        paths = Paths(columns, [x.tokens for x in columns], ends, np.array(nodes), allowed)
        high = np.exp(rng.normal(size=(count + 1, 3, queries)) * rng.choice([0.1, 1, 20]))
        low = high * rng.choice([(1, 1), (1, 0.9), (1, 0.3), (0.5, 1e-3)][seed % 4], high.shape)
        values, own = rng.normal(size=(count, 3, dim)), rng.normal(size=(queries, dim))
        errors = rng.random((count + 1, 3)) * 0.1 * (seed > 4)
        own_errors = np.full(queries, errors[-1, 0])
        terms = Terms(
            low[:-1], high[:-1], values, errors[:-1], low[-1, 0], high[-1, 0], own, own_errors
        )
        fetched, directions = Means(paths, terms, by_key, rng), rng.normal(size=(queries, 9, dim))
        zone, reach, (normals, limits) = fetched.zone, fetched.reach(directions), fetched.corners()
        termwise = fetched._term_by_term(np.repeat(values[:, :, None], queries, 2), own)
        for k, end in enumerate(ends):
            at, used, means = np.arange(end), np.zeros((count, 3), bool), []
            for word in map(list, product(range(3), repeat=end)):
                if reached(word) == goals[k] and allowed[at, word, k].all():
                    used[at, word], keys = True, ([*at, -1], [*word, 0])
                    heavy, move = rng.random((20, end + 1)) < 0.5, rng.normal(size=(20, dim))
                    weights = np.where(heavy, high[..., k][keys], low[..., k][keys])
                    weights /= weights.sum(axis=1, keepdims=True)
                    move *= (weights @ errors[keys] / np.linalg.norm(move, axis=1))[:, None]
                    means.append(weights @ np.vstack([values[at, word], own[k]]) + move)
            assert (used == paths.usable[..., k]).all()
            doubles = zone.widened(np.full(queries, 1e-12))
            assert assert_holds(doubles, zone.radius, k, np.vstack(means))
            offsets = np.vstack(means) - zone.centre[k]
            remainder = zone.radius[k] * np.linalg.norm(directions[k], axis=1)
            assert (offsets @ directions[k].T <= reach[k] + remainder).all()
            if not errors.any():
                box = zone.generators[k, :3]
                coefficients = offsets @ box.T / np.maximum((box * box).sum(axis=1), 1e-20)
                assert (coefficients @ normals[k, :, :3].T <= limits[k]).all()
                assert assert_holds(termwise, termwise.radius, k, np.vstack(means))


@pytest.mark.parametrize("parts", [("biases", "scale"), ("rotary",)])
def test_scores_of_queries_and_keys_at_the_edges_of_their_sets(parts):
    for seed, radii in enumerate(product((0, 0.05, 1), repeat=2)):
        rng, model = np.random.default_rng(seed), random_model(seed, 1, 2, parts=parts)
        head, precision = (
            BoundedModel(model, Roundoff(np.float64)).levels[0].heads[0],
            model.precision,
        )
        sides, vectors = [], []
        for count, radius, of in zip((1, 3), radii, (Head.queries, Head.keys), strict=True):
            centres, positions = rng.normal(size=(count, 2)), rng.integers(9, size=count)
            moves = rng.normal(size=(500, count, 2))
            points = centres + radius * moves / np.linalg.norm(moves, axis=2, keepdims=True)
            projected = of(head.head, precision, points.astype(np.float32))
            vectors.append(head.head.turned(precision, projected, positions))
            sides.append(_Keys(centres, np.full(count, radius + 1e-6), positions, positions))
        low, high = (x[:, 0] for x in _score_range(head, *sides, 3))
        scores = head.head.scores(precision, *vectors)[:, 0]
        # One shift, the same for all keys, must bring each score into its range.
        assert ((low - scores).max(axis=1) <= (high - scores).min(axis=1)).all()
