"""The evaluator has the oracle's bits for next-token models, and on its paths for long words."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from test_arithmetic import DECODER_PARTS, PRECISIONS, awkward

import arithmetic_oracle
from uhaverify import NotANumber, dumps, export, load, save
from uhaverify.generators.models import PARTS, random_predictor, random_trained
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import Float
from uhaverify.models.transformer import Head, Layer, Output, Transformer, attention

AB = ("a", "b")
ALL_PARTS = (*PARTS, *DECODER_PARTS, "signed", "rotary")


def options(rng, precision):
    pool = rng.choice([None, awkward(precision), [0, 1, -1]])
    return {"parts": [part for part in ALL_PARTS if rng.random() < 0.5], "pool": pool}


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(90))
def test_logits_after_a_prefix(seed, tmp_path):
    rng, precision = Random(seed), PRECISIONS[seed % len(PRECISIONS)]
    kinds = {"heads": 2, "sides": [*Side, *Pooling], "masks": [Mask.BEFORE, Mask.UP_TO]}
    kinds |= options(rng, precision) | {"context": rng.choice([None, 6])}
    model = random_predictor(rng, AB, rng.randint(1, 4), rng.randint(0, 2), precision, **kinds)
    file = tmp_path / rng.choice(["m.json", "m.safetensors"])
    (save if file.suffix == ".json" else export)(model, file)
    reread = load(file)
    assert dumps(reread) == dumps(model)
    for length in (int(model.bos is None), 5):
        word = tuple(rng.choices(AB, k=length))
        if any(map(math.isnan, expected := arithmetic_oracle.output(model, word))):
            with pytest.raises(NotANumber):
                reread.logits([word])
        else:
            assert repr(reread.logits([word])[0].tolist()) == repr(expected)


def classifier(seed, sides):
    rng, precision = Random(seed), PRECISIONS[seed % len(PRECISIONS)]
    kinds = {"sides": sides, "masks": list(Mask), "readout": rng.choice(list(Readout))}
    return random_trained(rng, AB, 2, 2, precision, **kinds, **options(rng, precision))


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(120))
def test_the_paths_for_long_words_on_short_ones(seed, monkeypatch):
    monkeypatch.setattr(attention, "_LONG", 0)
    monkeypatch.setattr(attention, "_PAIRS_AT_ONCE", 24)
    model = classifier(seed, [*Side] if seed < 90 else [*Pooling])
    words = [tuple(Random(seed + k).choices(AB, k=5)) for k in range(2)]
    expected = [arithmetic_oracle.output(model, word) for word in words]
    assert repr(model.precision.real(model.outputs(words)).tolist()) == repr(expected)


@pytest.mark.parametrize("seed", range(120))
def test_a_scan_of_a_long_word_picks_as_all_pairs_do(seed, monkeypatch):
    model, word = classifier(seed, [*Side]), tuple(Random(seed).choices(AB, k=attention._LONG + 9))
    scanned = list(model.stages([word]))
    monkeypatch.setattr(attention, "_LONG", len(word) + 3)
    for ours, plain in zip(scanned, model.stages([word]), strict=True):
        assert repr(ours.x.tolist()) == repr(plain.x.tolist())
        for picks, expected, fetched in zip(ours.picks, plain.picks, plain.fetched, strict=True):
            assert ((picks == expected) | np.isnan(fetched).all(-1)).all()


@pytest.mark.sweep
@pytest.mark.parametrize("side", Side)
def test_a_long_word_has_the_oracles_bits(side):
    rng, precision = Random(side), PRECISIONS[0]
    model = random_trained(rng, AB, 1, 2, precision, sides=[side], parts=["positions"])
    last = replace(model.layers[1].heads[0], side=Pooling.SOFT)  # It reads every earlier pick.
    model = model.changed(layers=(model.layers[0], replace(model.layers[1], heads=(last,))))
    word = tuple(rng.choices(AB, k=attention._LONG + 2))
    assert float(model.outputs([word])[0]) == arithmetic_oracle.output(model, word)


def test_the_scores_of_a_large_batch_have_the_bits_of_each_word_alone():
    queries, keys = np.random.default_rng(0).normal(size=(2, 100, 12, 4)).astype("f")
    precision = Float("float32")
    alone = [precision.affine(*pair) for pair in zip(keys, queries, strict=True)]
    np.testing.assert_array_equal(precision.affine(keys, queries), alone)


@pytest.mark.parametrize("side", Pooling)
def test_a_head_that_pools_takes_the_mean_of_a_long_word(side):
    zero, embedding = np.zeros((1, 1), "f"), np.array([[0], [1], [0]], "f")
    layer, output = Layer((Head(side, Mask.BEFORE, zero, zero, zero + 1),)), Output.plain(zero[0])
    model = Transformer(AB, Readout.END, Float("float32"), embedding, (layer,), output)
    word = Random(0).choices(AB, k=attention._LONG + 9)
    *_, last = model.stages([tuple(word)])
    assert last.x[0, -1, 0] == pytest.approx(word.count("b") / len(word), abs=1e-5)
