"""What `synth` finds is right and of the shape; what it rules out, brute force does not find."""

import json
from itertools import product
from random import Random

import numpy as np
import pytest

import oracle
from uhaverify import InputError, classify, load, synth
from uhaverify.automata.minimise import minimise
from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.generators.models import random_automaton, random_program, random_transformer
from uhaverify.languages.targets import Language
from uhaverify.models.attention import HeadScheme, Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.transformer import FeedForward, Layer
from uhaverify.searches.synthesis import search, weights
from uhaverify.searches.synthesis.sizes import Sizes

AB = ("a", "b")
WORDS = list(oracle.words(AB, 6))


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(search, "_SHRINKING_SECONDS", 0.0)


def language(model):
    return [model.accepts(word) for word in WORDS]


@pytest.mark.parametrize(
    ("expression", "side", "layers"),
    [
        (".*a.*b.*", "leftmost", 2),
        (".*a.*b.*a.*", "leftmost", 3),
        (".*a.*b.*a.*b.*", "leftmost", 4),
        ("(ab)*", "rightmost", 2),
        ("(a(ab)*b)*", "rightmost", 3),
        ("a.*b", "mixed", 1),
        (".*", "leftmost", 0),
    ],
)
def test_exactly_so_many_layers(expression, side, layers):
    target = load(f"re:{expression}", AB)
    result = synth(target, side)
    assert (len(result.model.layers), result.least_layers) == (layers, layers)
    assert language(result.model) == language(target)
    assert side == "mixed" or {head.side for head in result.model.heads} <= {side}
    if layers:
        fewer = synth(target, side, layers - 1)
        assert fewer.found is False and len(set(map(target.accepts, fewer.confused))) == 2
        sides = tuple(Side) if side == "mixed" else (Side(side),)
        for seed in range(20):
            rival = random_transformer(Random(seed), AB, 5, layers - 1, 3, sides)
            assert len(set(map(rival.accepts, fewer.confused))) == 1


def test_what_the_quick_search_leaves_open_is_still_ruled_out(monkeypatch):
    monkeypatch.setattr(search, "lower_bounds", lambda *_: [search.Layers()])
    target = load("re:.*a.*b.*", AB)
    result = synth(target, "leftmost", 1)
    assert result.found is False and len(set(map(target.accepts, result.confused))) == 2


@pytest.mark.parametrize(
    ("expression", "options"),
    [
        ("(ab)*", {"attention": "leftmost"}),
        ("(aa)*", {}),
        ("a.*", {"attention": "rightmost", "mask": "i<j", "to_readout": "start"}),
        (".*aa.*", {"mask": "j<=i"}),
        (".*a.*", {"mask": "i<j"}),
        ("(ab)*", {"attention": "leftmost", "layers": 7}),
        ("(aa)+", {"mask": "1", "to_readout": "last", "layers": 2}),
    ],
)
def test_no_number_of_layers(expression, options):
    target = load(f"re:{expression}", AB)
    result = synth(target, **options)
    assert (result.found, result.least_layers) == (False, None)
    assert len(set(map(target.accepts, result.confused))) == 2


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(20))
def test_a_program_of_any_mask_and_readout_is_matched(seed):
    rng = Random(seed)
    mask, side = list(Mask)[seed % 5], rng.choice(list(Side))
    readout = Readout.START if mask in (Mask.AFTER, Mask.FROM) else rng.choice(list(Readout)[::2])
    target = random_program(rng, AB, 2, [side], [mask], readout)
    result = synth(target, side, mask=mask, to_readout=readout, to=rng.choice(["uhat", "brasp"]))
    assert result.model.readout is readout and language(result.model) == language(target)
    assert result.shape["layers"] <= target.depth


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(10))
def test_the_least_depth_is_reached(seed):
    target = minimise(random_automaton(Random(seed), AB, 4, partially_ordered=True))
    depth = classify(target, depth=True).depth
    assert len(synth(target, "leftmost").model.layers) == depth["leftmost"].least
    formula = synth(target, "leftmost", to="ltl")
    assert formula.model.is_leftmost and formula.shape["layers"] == depth["past"].least


@pytest.mark.parametrize(
    "sizes",
    [
        {"layers": 1, "heads": 1, "dim": 1, "bits": 2},
        {"layers": 3, "heads": 2, "dim": 9, "key_dim": 3, "hidden": 7, "bits": 8, "frac": 3},
        {"dim": 1, "hidden": 0},
    ],
)
def test_a_narrow_shape_is_met_exactly(sizes):
    result = synth("re:a.*", "leftmost", alphabet=AB, **sizes)
    assert Sizes.of(result.model).given.items() >= sizes.items()
    assert language(result.model) == language(load("re:a.*", AB))


@pytest.mark.sweep
def test_no_weights_iff_brute_force_finds_none():
    shape = Shape(AB, 1, 1, 1, 1, 0, 2, 0, Mask.BEFORE, Readout.END)
    words, architecture = list(oracle.words(AB, 2)), HeadScheme((Side.LEFTMOST,))
    # With a key of 1, the signs of the query give every order of the two symbols.
    choices = product(*[range(-2, 2)] * 3, (-1, 0, 1), [1], range(-2, 2), (-2, -1, 1), (-2, 0, 1))
    models = (filled(shape, shape, np.array(choice)) for choice in choices)
    possible = {
        (m.accepts(()), *m.accepts_each(words[1:3]), *m.accepts_each(words[3:])) for m in models
    }
    sizes, answers = Sizes(1, 1, 1, 1, 0, 2, 0), set()
    for expression in ("a.*", ".*a.*", "b*", "|a.*", ".+", "a+|b+", ".*(ab|ba).*", "a+b.*"):
        target = Language(load(f"re:{expression}", AB))
        (result,) = weights.all_weights(target, architecture, sizes)
        assert (result.model is None) != (tuple(map(target.label, words)) in possible), expression
        answers.add(result.model is None)
    assert answers == {False, True}


def test_one_head_is_ruled_out_at_any_width(cli):
    both = ["re:.*(ab|ba).*", "--alphabet", "a,b", "--attention", "leftmost", "--layers", 1]
    code, out, _ = cli("synth", *both, "--heads", 1, "--json")
    assert (code, json.loads(out)["found"], json.loads(out)["confused"]) == (1, False, None)
    assert cli("synth", *both, "--heads", 2)[0] == 0
    assert cli("synth", *both, "--bits", 1)[0] == 1


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(12))
def test_tables_never_rule_out_a_real_model(seed, monkeypatch):
    monkeypatch.setattr(weights, "_MAX_TABLE_WORDS", 28)
    rng = Random(seed)
    mask, readout, sides = list(Mask)[seed % 5], rng.choice(list(Readout)), tuple(Side)[seed % 2 :]
    shape = Shape(AB, 1 + seed % 2, 1, 1, 1, 1, 2, 0, mask, readout)
    model = filled(shape, shape, np.array(rng.choices(range(-2, 2), k=shape.weights)))
    target = Language(model.with_sides(rng.choices(sides, k=2)))
    sizes = Sizes(shape.layers, rng.choice([1, None]), dim=1, bits=2)
    assert not list(weights.any_tables(target, HeadScheme(sides, mask, readout), sizes))


def test_out_of_time_is_unknown_and_writes_nothing(cli, checkout):
    hard = ["re:(a(a(ab)*b)*b)*", "--alphabet", "a,b", "--attention", "rightmost", "--dim", 2]
    code, out, _ = cli("synth", *hard, "--timeout", 1, "--json", "-o", "m.json")
    assert (code, json.loads(out)["found"]) == (3, None) and not (checkout / "m.json").exists()


def write_sample(path, target, words, line):
    path.write_text("".join(line(word, target.accepts(word)) + "\r\n" for word in words))
    return path


LINES = {
    "w.tsv": lambda word, label: f"{''.join(word)}\t{str(label).upper()}",
    "w.csv": lambda word, label: f"{' '.join(word)},{int(label)}",
    "w.jsonl": lambda word, label: json.dumps({"word": word, "label": label}),
}


@pytest.mark.parametrize("name", LINES)
def test_labelled_words(name, tmp_path):
    target = load("re:.*a.*b.*", AB)
    many = synth(write_sample(tmp_path / name, target, WORDS, LINES[name]), "leftmost", alphabet=AB)
    assert (many.examples, many.determined, many.least_layers) == (len(WORDS), True, 2)
    assert language(many.model) == language(target)
    few = synth(write_sample(tmp_path / name, target, WORDS[:7], LINES[name]), "leftmost")
    assert few.determined is False and few.open_word not in WORDS[:7]
    assert language(few.model)[:7] == language(target)[:7] and few.alphabet == (*AB, "_")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("w.tsv", "word\tlabel\nab\t1\nab\t0\n", "w.tsv:3: .* other label on line 2"),
        ("w.tsv", "a b 1\n", "w.tsv:1: expected a word, a tab"),
        ("w.csv", "ab,maybe\n", "expected the label 1 or 0"),
        ("w.jsonl", '{"word": [1], "label": 1}\n', "expected an object"),
        ("w.jsonl", "\n", "no labelled words"),
        ("w.tsv", "abc\t1\n", 'w.tsv:1:3: the symbol "c"'),
    ],
)
def test_bad_labelled_words(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        synth(tmp_path / name, alphabet=AB)


@pytest.mark.sweep
def test_free_heads_can_ask_for_one_activation_alone():
    target = Language(load("re:()|b[^d]*|c.*|d.*", "a,b,c,d"))
    sizes, leftmost = Sizes(layers=1, dim=1, bits=2), HeadScheme((Side.LEFTMOST,))
    assert not list(weights.any_tables(target, leftmost, sizes))


def test_free_bits_are_not_dropped_if_that_changes_the_answers():
    shape = Shape(AB, 0, 0, 2, 1, 0, 4, 0, Mask.BEFORE, Readout.END)
    ffn = FeedForward(np.array([[1, 1]]), np.array([0]), np.array([[1], [0]]), np.array([0, 0]))
    model = filled(shape, shape, np.array([0, 0, 0, 0, 1, 1, 1, -1, -1]))
    model = model.changed(layers=(Layer((), ffn),))  # The first coordinate reaches 3.
    searcher = search.ModelSearch(
        Language(model), HeadScheme((Side.LEFTMOST,)), "uhat", Sizes(dim=2), None
    )
    assert model.accepts(()) and searcher._sized(model).precision.bits == 3


def test_the_sizes_that_were_given_are_reported():
    result = synth("re:.*a", alphabet=AB, to_readout="last", heads=2, key_dim=1)
    assert (result.shape["layers"], result.shape["heads"], result.shape["key_dim"]) == (0, 2, 1)
