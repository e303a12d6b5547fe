"""The walk's evaluators against the plain one and PyTorch, and the facts behind their bounds."""

from dataclasses import replace
from itertools import product
from math import erf
from random import Random

import numpy as np
import pytest
from small_tasks import dfa

from uhaverify.decide.verdict import softmax_task
from uhaverify.errors import LimitError
from uhaverify.generators.models import (
    GPT2_PARTS,
    LLAMA_PARTS,
    PARTS,
    random_predictor,
    random_trained,
)
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed, Float
from uhaverify.models.prediction import Allow
from uhaverify.models.transformer import (
    Activation,
    FeedForward,
    Head,
    Layer,
    Norm,
    NormKind,
    Output,
    Placement,
    Transformer,
)
from uhaverify.softmax.activations import CURVES, SLOPE_ERROR
from uhaverify.softmax.chunks import chain, has_root, reads_in_order, tree_chunk, word_chunk
from uhaverify.softmax.exact import ExactEvaluator
from uhaverify.softmax.fast import FastEvaluator
from uhaverify.softmax.heads import FastHead
from uhaverify.softmax.network import BoundedModel, Normaliser, Roundoff, length
from uhaverify.softmax.task import Answers, NextTokens
from uhaverify.softmax.walk import Walk

AB, FLOAT32 = ("a", "b"), Float("float32")
BLOCKS = (GPT2_PARTS, LLAMA_PARTS, PARTS, ("biases", "norm", "signed"), ("gate", "positions"))
CARES = ((np.float32, False), (np.float32, True), (np.float64, True))


def drawn(seed, precision=FLOAT32, sides=(Pooling.SOFT,)):
    rng = Random(seed)
    pool = np.random.default_rng(seed).normal(size=200) * rng.choice(
        (0.1, 0.4, 1 if seed % 5 < 4 else 0.2)
    )
    return random_trained(
        rng, AB, rng.choice((4, 8)), rng.choice((1, 1, 2)), precision, heads=2, sides=sides,
        masks=rng.choice((tuple(Mask), (Mask.BEFORE, Mask.UP_TO))), pool=pool,
        readout=list(Readout)[seed % 3], parts=BLOCKS[seed % 5],
    )  # fmt: skip


def plain(model, words):
    spelled = [tuple(AB[k] for k in word) for word in words]
    x = model.final(spelled, model.readout.position(words.shape[1]))
    return model.precision.real(model.output.of(model.precision, x))


def with_one_ending(words):
    """Then the first layer's weights are computed once for all of them, as in the walk."""
    half = words.shape[1] // 2
    return np.c_[words[:, :half], np.tile(words[0, half:], (len(words), 1))]


def stepwise(evaluator, words):
    """In two steps, the second from the memory of the first."""
    model, memory, half = evaluator.model, [], words.shape[1] // 2
    if has_root(model):
        memory.append(evaluator.extend(None, word_chunk(model, words[:, :0])).memory[..., :1])
    for at, piece in ((0, words[:, :half]), (half, words[:, half:])):
        earlier = np.concatenate(memory, axis=2) if memory else None
        result = evaluator.extend(earlier, tree_chunk(model, chain(piece), at))
        memory.append(result.memory[..., : piece.shape[1]])
    return result


def by_pytorch(model, words):
    """With PyTorch's own float32 kernels, laid out as `transformers` does."""
    torch = pytest.importorskip("torch")
    nn = torch.nn.functional

    def tensor(x):
        return None if x is None else torch.tensor(np.array(x))

    def linear(x, weight, bias=None):
        return nn.linear(x, tensor(weight), tensor(bias))

    def normed(norm, place, x):
        if norm is None or norm.place is not place:
            return x
        weight, bias = tensor(norm.weight), tensor(norm.bias)
        if norm.kind is NormKind.RMS:
            return nn.rms_norm(x, x.shape[-1:], weight, norm.eps) + bias
        return nn.layer_norm(x, x.shape[-1:], weight, bias, norm.eps)

    def turned(rotary, x):
        if rotary is None:
            return x
        size = x.shape[-1]
        speeds = 1 / rotary.base ** (torch.arange(0, size, 2) / size)
        angles = (torch.arange(x.shape[1])[:, None] * speeds).repeat(1, 2)
        first, second = x.chunk(2, -1)
        return x * angles.cos() + torch.cat([-second, first], -1) * angles.sin()

    def fetched(head, y):
        visible = tensor(chunk.sees(head.mask)[1])
        queries = turned(head.rotary, linear(y, head.query, head.query_bias))
        keys = turned(head.rotary, linear(y, head.key, head.key_bias))
        values = linear(y, head.value, head.value_bias)
        scale = 1.0 if head.scale is None else float(head.scale)
        mean = nn.scaled_dot_product_attention(
            queries[:, None], keys[:, None], values[:, None], visible, scale=scale
        )[:, 0].where(visible.any(1)[:, None], 0)
        return mean if head.projection is None else linear(mean, head.projection)

    activations = {
        Activation.RELU: nn.relu,
        Activation.GELU: nn.gelu,
        Activation.GELU_TANH: lambda x: nn.gelu(x, approximate="tanh"),
        Activation.SILU: nn.silu,
    }
    chunk = word_chunk(model, words)
    x = tensor(model.embedded(chunk.tokens, chunk.positions))
    for layer in model.layers:
        y, ffn = normed(layer.norm, Placement.BEFORE, x), layer.ffn
        added = sum(fetched(head, y) for head in layer.heads)
        added = added if layer.bias is None else added + tensor(layer.bias)
        x = normed(layer.norm, Placement.AFTER, x + added)
        y = normed(ffn.norm, Placement.BEFORE, x)
        hidden = activations[ffn.activation](linear(y, ffn.w1, ffn.b1))
        hidden = hidden if ffn.w3 is None else hidden * linear(y, ffn.w3, ffn.b3)
        x = normed(ffn.norm, Placement.AFTER, x + linear(hidden, ffn.w2, ffn.b2))
    output = model.output
    read = normed(output.norm, None, x[:, chunk.asked.start])
    return linear(read, np.atleast_2d(output.weight), np.atleast_1d(output.bias)).numpy()


def errors_after_checking(model, words, reference):
    errors = []
    for dtype, careful in CARES:
        evaluator = FastEvaluator(model, dtype, careful)
        results = [evaluator.extend(None, word_chunk(model, words))]
        results += [stepwise(evaluator, words)] if reads_in_order(model) else []
        for _, logits, error in results:
            assert not (abs(logits[:, -1] - reference) > error[:, -1:]).any()
            errors.append(error[:, -1])
    return np.concatenate(errors)


@pytest.mark.parametrize("reference", [plain, by_pytorch])
def test_other_kernels_lie_within_the_error(reference):
    models = [drawn(seed) for seed in range(30)]
    models += [random_predictor(Random(1), AB, 8, 1, FLOAT32, parts=x) for x in BLOCKS[:2]]
    informative = 0
    for seed, model in enumerate(models):
        words = np.random.default_rng(seed).integers(2, size=(4, (2, 7, 40, 12)[seed % 4]))
        informative += (errors_after_checking(model, words, reference(model, words)) < 0.1).all()
    assert informative >= 0.75 * len(models)


@pytest.fixture
def shared_means(monkeypatch):
    """Notes, for each attempt to share the weights among prefixes, whether it was kept."""
    kept, attempt = [], FastHead._shared_means

    def noted(*arguments):
        kept.append((means := attempt(*arguments)) is not None)
        return means

    monkeypatch.setattr(FastHead, "_shared_means", noted)
    return kept


def with_scores_times(model, factor):
    def scaled(head):
        return replace(head, scale=np.asarray(factor * (head.scale or 1), "f"))

    first, *rest = model.layers
    return replace(model, layers=(replace(first, heads=tuple(map(scaled, first.heads))), *rest))


@pytest.mark.parametrize("reference", [plain, by_pytorch])
def test_other_kernels_lie_within_the_error_of_shared_weights(reference, shared_means):
    """The scores are nearly tied, as drawn, and far apart."""
    informative = []
    for seed in filter(lambda seed: reads_in_order(drawn(seed)), range(30)):
        model = with_scores_times(drawn(seed), (1e-6, 1, 30, 1000)[seed % 4])
        words = with_one_ending(np.random.default_rng(seed).integers(2, size=(8, 4 + seed % 7)))
        errors = errors_after_checking(model, words, reference(model, words))
        informative.append((errors < 0.1).all())
    assert np.mean(informative) >= 0.6 and 0.5 < np.mean(shared_means) < 1


@pytest.mark.parametrize("size", [1e-30, 1e-12, 1, 1e9])
@pytest.mark.parametrize("gap", [0, 1e-6, 22, 25, 90, 100, 110, 1e4])
def test_the_best_score_of_another_prefix_loses_no_weight(gap, size, shared_means):
    """Each b scores `gap` above an a, so beside a prefix with b, all weights in aaa… are tiny."""
    embedding, row = np.array([[1, 0], [1, 1], [0, 0]], "f"), np.array([[1, 0]], "f")
    values = np.array([[0, 0], [size / 3, size]], "f")
    head = Head(Pooling.SOFT, Mask.UP_TO, row, row[:, ::-1] * np.float32(gap), values)
    output = Output.plain(np.array([0, 1], "f"))
    model = Transformer(AB, Readout.LAST, FLOAT32, embedding, (Layer((head,)),), output)
    words = np.array([[0, 0, 0, 0], [0, 1, 0, 0], [1, 1, 0, 0]])
    errors = errors_after_checking(model, words, plain(model, words))
    assert shared_means == [gap < 23] * len(CARES)
    assert errors.max() < 1e-4 * (1 + gap) * size + 1e-5


@pytest.mark.parametrize("name", Activation)
@pytest.mark.parametrize("units", [1, 6])
def test_a_block_stretches_no_further_than_its_local_gain(name, units):
    """With one unit the bound is nearly attained, where the curve bends most."""
    rng = np.random.default_rng(units)
    first, second = (rng.normal(size=x).astype("f") * 3 for x in ((units, 2), (2, units)))
    ffn = FeedForward(first, np.zeros(units, "f"), second, np.zeros(2, "f"), name)
    embedding, output = np.ones((3, 2), "f"), Output.plain(np.ones(2, "f"))
    model = Transformer(AB, Readout.LAST, FLOAT32, embedding, (Layer((), ffn),), output)
    evaluator = FastEvaluator(model, np.float32, True)
    dense, radius = evaluator.network.levels[0].dense, 10 ** rng.uniform(-4, 0, (1, 5000))
    x, angle = rng.normal(size=(2, 5000)) * 10 ** rng.uniform(-3, 1, 5000), rng.random(5000) * 7
    step = radius * np.array([np.cos(angle), np.sin(angle)])
    moved = second @ (TRUE_CURVES[name](first @ (x + step)) - TRUE_CURVES[name](first @ x))
    inputs = (first @ x).astype("f")[:, None]
    dense.curve.of(inputs, slopes := np.empty_like(inputs))
    gain = evaluator._local_gain(dense, inputs, slopes, radius, 1e-6 * length(inputs, 0))
    assert (length(moved, 0) <= gain * radius * (1 + 1e-6) + 1e-12).all()
    assert np.quantile(gain, 0.2) < 0.8 * dense.gain


def test_the_gains_of_a_head_cover_sums_in_which_nothing_cancels():
    """The rounding of a product with a matrix is relative to the sizes of its terms."""
    model = random_trained(
        Random(0), AB, 8, 1, FLOAT32, sides=(Pooling.SOFT,), parts=(),
        pool=np.random.default_rng(0).normal(size=200),
    )  # fmt: skip
    head = FastHead(BoundedModel(model, Roundoff(np.float64)).levels[0].heads[0])
    for gain, metric in (
        (head._query_gain, head._query_metric),
        (head._key_gain, head._key_metric),
        (head._value_gain, head._value_metric),
    ):
        assert gain >= np.linalg.norm(abs(metric), 2)


def test_an_activation_whose_square_underflows_still_has_an_error():
    """The hidden unit gets 1 + 2e-8 - 1, which is 0 or 2e-8 by the order of summation."""
    embedding, zero = np.array([[1e-30, 2e-38, -1e-30]] * 3, "f"), np.zeros(3, "f")
    ffn = FeedForward(np.full((1, 3), 1e30, "f"), zero[:1], np.ones((3, 1), "f"), zero)
    output = Output.plain(np.array([1, 0, 0], "f"))
    model = Transformer(AB, Readout.LAST, FLOAT32, embedding, (Layer((), ffn),), output)
    assert not FastEvaluator(model).extend(None, word_chunk(model, np.array([[0]]))).error < 2e-8


def test_a_scale_of_zero_hides_no_overflow():
    model = random_trained(Random(0), AB, 4, 1, FLOAT32, sides=(Pooling.SOFT,), parts=("scale",))
    layer = model.layers[0]
    head = replace(layer.heads[0], query=np.full((4, 4), 3e38, "f"), scale=np.zeros((), "f"))
    with pytest.raises(LimitError, match="overflow"):
        FastEvaluator(replace(model, layers=(replace(layer, heads=(head,)),)))


def floats(*rows):
    return np.array(rows, "f")


def with_a_query_that_underflows():
    """The query is 0, so b a has the mean 0.5 and is accepted. On real numbers the mean is 0.64."""
    query, key, value = floats([1e-45, 0]), floats([0, 1e7]), floats([0, 0], [0, 1])
    head = Head(Pooling.SOFT, Mask.UP_TO, query, key, value, scale=np.asarray(1e38, "f"))
    embedding, output = floats([0.4, 0], [0.4, 1], [0, 0]), Output.plain(floats(0, -1), 0.55)
    return Transformer(AB, Readout.LAST, FLOAT32, embedding, (Layer((head,)),), output)


def with_a_norm_that_underflows():
    """The block adds 0, so every word is accepted. On real numbers it takes off more than 5."""
    norm = Norm(floats(1e-45, 1e-45), floats(0, 0), 1e-5, NormKind.RMS, place=Placement.BEFORE)
    ffn = FeedForward(floats([1e38, 0]), floats(0), floats([-1e8], [0]), floats(0, 0), norm=norm)
    head = Head(Pooling.SOFT, Mask.UP_TO, *np.zeros((3, 2, 2), "f"))
    embedding, output = floats([0.3, 1], [0.3, 1], [0, 0]), Output.plain(floats(1, 0))
    return Transformer(AB, Readout.LAST, FLOAT32, embedding, (Layer((head,), ffn),), output)


@pytest.mark.parametrize("model", [with_a_query_that_underflows(), with_a_norm_that_underflows()])
def test_an_underflow_before_a_huge_factor_is_not_proved_away(model):
    task = softmax_task(Comparison(Relation.EMPTY, (model,), dfa("ba")), 2)
    failure, cleared = Walk(task).up_to(2)
    assert failure.word == (1, 0) and len(cleared.margins) == 2
    with pytest.raises(LimitError, match="underflow"):
        FastEvaluator(model, np.float64)


@pytest.mark.parametrize("weight", [1e9, 1e30])
def test_weights_whose_product_overflows_are_declined(weight):
    norm = Norm(np.full(4, 1e35, "f"), np.zeros(4, "f"), 1e-5, place=Placement.BEFORE)
    head = Head(Pooling.SOFT, Mask.UP_TO, *np.full((3, 4, 4), weight, "f"))
    layer, output = Layer((head,), norm=norm), Output.plain(np.ones(4, "f"))
    model = Transformer(AB, Readout.LAST, FLOAT32, np.eye(3, 4, dtype="f"), (layer,), output)
    with pytest.raises(LimitError, match="so large"):
        FastEvaluator(model)


def test_output_weights_whose_squares_underflow_still_pass_on_an_error():
    """The scores are 4e6 and 4e6 + 0.1, which tie in float32 but not in doubles."""
    query, key, value = np.zeros((2, 18), "f"), np.zeros((2, 18), "f"), np.zeros((18, 18), "f")
    query[:, 0], key[0, 0], key[1, 1], value[2:, 1] = 1, 4e6, 0.1, 1.6e11
    embedding = np.zeros((3, 18), "f")
    embedding[:2, 0], embedding[1, 1] = 1, 1
    layer = Layer((Head(Pooling.SOFT, Mask.UP_TO, query, key, value),))
    output = Output.plain(np.full(18, 2e-23, "f"))
    model = Transformer(AB, Readout.LAST, FLOAT32, embedding, (layer,), output)
    chunk = word_chunk(model, np.array([[1, 0]]))
    single, double = (FastEvaluator(model, x).extend(None, chunk) for x in (np.float32, np.float64))
    assert 1e-12 < abs(single.logits - double.logits).item() <= single.error.item()


@pytest.mark.parametrize("mean", [0, 1, 30])
def test_a_variance_taken_in_one_pass_lies_within_the_rounding_of_a_norm(mean):
    x = (np.random.default_rng(0).normal(size=(2000, 8)) + mean).astype("f")
    norm, exact = Norm(np.ones(8, "f"), np.zeros(8, "f"), 1e-5), x.astype(float)
    centre = x.mean(1, keepdims=True)
    rough = (x - centre) / np.sqrt((x * x).mean(1, keepdims=True) - centre * centre + 1e-5)
    spread = np.sqrt(exact.var(1) + 1e-5)
    off = rough - (exact - exact.mean(1, keepdims=True)) / spread[:, None]
    bound = Normaliser(norm, Roundoff(np.float64)).rounding(abs(exact.mean(1)), spread)
    assert (np.linalg.norm(off, axis=1) <= bound).all() and np.median(bound) < 0.01


@pytest.mark.parametrize("precision", [FLOAT32, Float("float16"), Fixed(10, 4)], ids=str)
def test_the_exact_evaluator_keeps_every_bit(precision):
    for seed in range(15):
        model = drawn(seed, precision, (*Side, *Pooling))
        words, evaluator = (
            np.random.default_rng(seed).integers(2, size=(4, 7)),
            ExactEvaluator(model),
        )
        results = [evaluator.extend(None, word_chunk(model, words))]
        if reads_in_order(model) and model.readout is not Readout.START:
            alike = with_one_ending(words)
            logits = stepwise(evaluator, alike).logits
            np.testing.assert_array_equal(logits[:, -1], plain(model, alike))
            results.append(stepwise(evaluator, words))
        for result in results:
            np.testing.assert_array_equal(result.logits[:, -1], plain(model, words))


TRUE_CURVES = {
    Activation.RELU: lambda x: np.maximum(x, 0),
    Activation.GELU: lambda x: x * (1 + np.vectorize(erf)(x / 2**0.5)) / 2,
    Activation.GELU_TANH: lambda x: (
        x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2
    ),
    Activation.SILU: lambda x: x / (1 + np.exp(-x)),
}


@pytest.mark.parametrize("name", Activation)
def test_the_constants_of_a_curve(name):
    curve, step = CURVES[name], 2.0**-9
    x = np.arange(-30, 30, step)
    y = TRUE_CURVES[name](x)
    slopes, bends = np.diff(y) / step, abs(np.diff(y, 2)) / step**2
    assert curve.slopes[0] <= slopes.min() and slopes.max() <= curve.slopes[1]
    assert (bends <= curve.bend * np.minimum(1, 1.6 * np.exp(-0.6 * abs(x[1:-1]))) + 1e-8).all()
    assert abs(curve.of(x) - y).max() <= curve.offset / 4 + 1e-13
    allowed = curve.roundings * 2.0**-24 * abs(x) + curve.offset / 4
    assert (abs(curve.of(x.astype("f")) - y) <= allowed).all()


@pytest.mark.parametrize("name", Activation)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_slopes_of_a_curve(name, dtype):
    near = np.arange(2.0**-10, 120, 2.0**-7)
    x = np.concatenate([sign * np.r_[near, 10 ** np.arange(2.0, 13)] for sign in (1, -1)])
    x, true = x.astype(dtype), np.errstate(over="ignore")(TRUE_CURVES[name])
    values = CURVES[name].of(x, slopes := np.full_like(x, np.nan))
    exact, step = x.astype(float), 1e-6 * abs(x.astype(float))
    assert abs(slopes - (true(exact + step) - true(exact - step)) / (2 * step)).max() < SLOPE_ERROR
    np.testing.assert_array_equal(values, CURVES[name].of(x))


@pytest.mark.parametrize("name", Activation)
def test_a_curve_stays_near_its_chord(name):
    curve, rng = CURVES[name], np.random.default_rng(0)
    middle, half = rng.normal(size=600) * 4, np.r_[0, 10 ** rng.uniform(-4, 1.5, 599)]
    slope, value, distance = curve.chord(middle - half, middle + half)
    offsets = np.linspace(-1, 1, 201)[:, None] * half
    gaps = abs(TRUE_CURVES[name](middle + offsets) - value - slope * offsets)
    assert (gaps <= distance + curve.offset / 4 + 1e-12).all()


def rules(rng):
    legal = np.array(list(product((False, True), repeat=4)))
    yield from ((NextTokens(Allow.named(x), legal), 4, 16) for x in ("top", "positive", "p>0.1"))
    yield Answers(np.array(list(product((False, True), repeat=2)))), 1, 4
    yield Answers(rng.random((16, 4)) < 0.4), 2, 16


def test_margins_have_the_right_sign_and_move_no_faster_than_stated():
    rng = np.random.default_rng(0)
    for rule, width, count in rules(rng):
        logits, states = rng.normal(size=(4000, width)) * 2, rng.integers(count, size=4000)
        logits[:1000] = logits[:1000].round()
        margin, wrong = rule.margin(logits, states), rule.is_wrong(logits, states)
        assert not wrong[margin > 0].any() and wrong[margin < 0].all()
        moved = rule.margin(logits + rng.choice((-0.1, 0.1), logits.shape), states)
        assert (moved >= margin - 0.1 * rule.sensitivity - 1e-12).all()
        if width == rule.forms.shape[1]:
            forms = logits @ rule.forms.T
            assert np.allclose(rule.least_margin(forms, states)[0], margin - rule.rounding)
            assert (rule.least_margin(forms - rng.random(forms.shape), states)[0] <= margin).all()
            assert (rule.least_margin(forms * np.nan, states)[0][margin < np.inf] < 0).all()


def test_a_probability_that_underflows_is_left_to_the_stated_arithmetic():
    rule = NextTokens(Allow.named("p>1e-60"), np.array([[True, False]]))
    logits, states = np.array([[0.0, -200.0]]), np.array([0])
    assert rule.is_wrong(logits, states).all()
    assert rule.margin(logits, states) <= rule.rounding
