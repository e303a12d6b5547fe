"""Floats, the optional parts and pooling: the oracle, the evaluator, the machine and z3 agree."""

import json
import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import z3

import arithmetic_oracle
import oracle
from uhaverify import (
    InputError,
    NotANumber,
    check,
    classify,
    dumps,
    empty,
    equiv,
    load,
    margin,
    run,
    save,
    separate,
    translate,
)
from uhaverify.encode.machine import machine
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.encode.unrolled.script import Script
from uhaverify.encode.unrolled.transformer import TransformerEncoder
from uhaverify.encode.unrolled.word import KnownWord
from uhaverify.generators.models import PARTS, random_trained
from uhaverify.lowering.margins import everywhere, on_short_words
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import FLOAT_FORMATS, Fixed, Float
from uhaverify.models.transformer import Extend, functions
from uhaverify.translations.translation import minimal_dfa

AB = ("a", "b")
WORDS = list(oracle.words(AB, 4))
DECODER_PARTS = ("gelu_tanh", "silu", "gate", "rms")
PRECISIONS = [*map(Float, FLOAT_FORMATS), Fixed(8, 3), Fixed(4, 1)]


def awkward(precision):
    """Weights that lead to ties, subnormals, signed zeros, overflow and NaN."""
    if isinstance(precision, Fixed):
        return [0, 1, -1, 0.5, 100, -100]
    top, digits = arithmetic_oracle.FORMATS[precision.format]
    tiny, huge = 2.0 ** (2 - top - digits), 2.0**top
    return [
        0.0,
        -0.0,
        1,
        -1,
        1,
        -1,
        0.5,
        -1.5,
        1 + 2.0 ** (1 - digits),
        tiny,
        -3 * tiny,
        huge**0.4,
        huge,
    ]


def draw(
    seed, sides=tuple(Side), masks=tuple(Mask), readouts=tuple(Readout), precision=None, more=()
):
    rng = Random(seed)
    precision = precision or PRECISIONS[seed % len(PRECISIONS)]
    layers, heads = rng.choice([(1, 1), (1, 2), (2, 1), (2, 1), (0, 1)])
    return random_trained(
        rng,
        AB,
        rng.randint(1, 3),
        layers,
        precision,
        heads=heads,
        sides=sides,
        masks=masks,
        readout=rng.choice(readouts),
        parts=[part for part in (*PARTS, "signed", *more) if rng.random() < 0.4],
        pool=awkward(precision) if rng.random() < 0.5 else None,
    )


def outcome(model, word):
    try:
        return model.accepts(word)
    except NotANumber:
        return "nan"


def plain_output(model, word):
    return float(model.precision.real(model.outputs([word]))[0])


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(250))
def test_the_evaluator_gives_the_oracles_bits(seed, tmp_path):
    model = draw(seed, [*Side, *Pooling], more=(*DECODER_PARTS, "rotary") if seed >= 150 else ())
    save(model, tmp_path / "m.json")
    reread = load(tmp_path / "m.json")
    assert dumps(reread) == dumps(model)
    for word in Random(seed).sample(WORDS[1:], 4):
        assert repr(plain_output(reread, word)) == repr(arithmetic_oracle.output(model, word))


def test_the_samples_reach_every_special_number():
    models = (draw(seed, [*Side, *Pooling]) for seed in range(150))
    stages = (stage for model in models for stage in model.stages(WORDS[3:7]))
    seen = {repr(x) for stage in stages for x in stage.x.ravel().tolist()}
    assert seen >= {"nan", "inf", "-inf", "0.0", "-0.0"}
    assert any(0 < abs(float(x)) < 1e-38 for x in seen)


@pytest.mark.parametrize("name", FLOAT_FORMATS)
def test_a_double_is_rounded_once(name):
    rng, (top, digits) = Random(0), arithmetic_oracle.FORMATS[name]
    halves = ((rng.randrange(2**digits) + 0.5, rng.randint(-top - digits, top)) for _ in range(500))
    reals = [
        x * 2.0 ** (e - digits + 2) * (1 + k * 2.0**-40) for x, e in halves for k in (-1, 0, 1)
    ]
    expected = [arithmetic_oracle.round_float(name, x) for x in reals]
    assert Float(name).from_real(np.array(reals)).tolist() == expected


def test_the_recipes_are_close_to_the_functions():
    x = np.linspace(-50, 50, 20001)
    assert np.allclose(functions.exp(-abs(x), np), np.exp(-abs(x)), rtol=1e-12, atol=0)
    exact = [value * (1 + math.erf(value / math.sqrt(2))) / 2 for value in x]
    assert np.allclose(functions.gelu(x, np), exact, rtol=0, atol=5e-7)
    exact = [v * (1 + math.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v**3))) / 2 for v in x]
    assert np.allclose(functions.gelu_tanh(x, np), exact, rtol=0, atol=1e-12)
    exact = [value / (1 + math.exp(-value)) for value in 4 * x]
    assert np.allclose(functions.silu(4 * x, np), exact, rtol=0, atol=1e-12)
    for top, error in ((10, 1e-14), (10**6, 1e-9)):
        angles = abs(x) / 50 * top
        exact = [list(map(function, angles)) for function in (math.cos, math.sin)]
        assert np.allclose(functions.cos_sin(angles), exact, rtol=0, atol=error)


@pytest.mark.parametrize("recipe", [functions.gelu, functions.gelu_tanh, functions.silu])
def test_activations_at_the_ends(recipe):
    with np.errstate(all="ignore"):
        low, high, undefined = recipe(np.array([-np.inf, np.inf, np.nan]), np)
    assert (np.float32(low), high, math.isnan(undefined)) == (0, math.inf, True)


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(140))
def test_z3_computes_the_same_bits(seed):
    more = DECODER_PARTS if seed >= 100 else ()
    model, word = draw(seed, [*Side, *Pooling], more=more), Random(seed).choice(WORDS[1:15])
    script = Script("", "QF_BVFP")
    encoder = TransformerEncoder(KnownWord(script, AB, word), model, "A")
    output, wanted = encoder.outputs[model.readout.position(len(word))], model.outputs([word])[0]
    if isinstance(model.precision, Float):
        value = encoder._arithmetic.constant(float(wanted))
        script.require(script.spelt_node("differs", f"(distinct {output} {value})"))
    else:
        value, less = encoder._arithmetic.constant(wanted), encoder._arithmetic.less
        script.require(script.any_of(less(output, value), less(value, output)))
    solver = z3.Solver()
    solver.from_string(script.query().text)
    assert solver.check() == z3.unsat


@pytest.mark.parametrize("seed", range(40))
def test_the_unrolled_query_holds_on_each_word(seed):
    model = draw(seed, [*Side, *Pooling])
    query = unrolled(Comparison(Relation.EMPTY, (model,)), 3)
    formula = z3.And(*z3.parse_smt2_string(query.text))
    for word in Random(seed).sample(WORDS[:15], 5):
        codes = [*map(AB.index, word), 1, 0, 1]
        values = [
            (z3.BitVec(x, 1), z3.BitVecVal(k, 1))
            for x, k in zip(query.letters, codes, strict=False)
        ]
        values.append((z3.BitVec(query.length, 2), z3.BitVecVal(len(word), 2)))
        holds = z3.simplify(z3.substitute(formula, *values))
        assert str(holds) == str(bool(outcome(model, word)))


def circuit_says(model, words):
    query = machine(Comparison(Relation.EMPTY, (model,)))
    return [oracle.bad_on(query, list(map(AB.index, word))) for word in words]


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(200))
def test_the_machine_marks_accepted_words_and_nans(seed):
    model = draw(seed)
    assert circuit_says(model, WORDS) == [bool(outcome(model, word)) for word in WORDS]


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(120))
def test_the_automaton_agrees_or_names_a_nan(seed):
    pools = seed % 2
    options = {"masks": [Mask.BEFORE, Mask.UP_TO], "readouts": [Readout.END, Readout.LAST]}
    if pools:
        precision = [Fixed(3, 1), Fixed(3, 0), Float("float8_e5m2")][seed % 3]
        model = draw(seed, [*Side, *Pooling], precision=precision, **options)
        model = model.changed(layers=model.layers[: 1 + (precision == Fixed(3, 0))])
    else:
        model = draw(seed // 2, **options)
    rng = Random(seed)
    words = WORDS + [tuple(rng.choices(AB, [1, rng.random()], k=30)) for _ in range(5)]
    assert circuit_says(model, words) == [bool(outcome(model, word)) for word in words]
    try:
        automaton = minimal_dfa(model)
    except NotANumber as error:
        assert outcome(model, error.word) == "nan"
    else:
        assert list(map(automaton.accepts, words)) == [outcome(model, word) for word in words]


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(40))
def test_translations_are_plain_and_right(seed):
    model = draw(seed, masks=[Mask.BEFORE, Mask.UP_TO] if seed % 2 else tuple(Mask))
    model = model.changed(
        positions=model.positions and replace(model.positions, extend=Extend.CONSTANT)
    )
    try:
        result = translate(model, ["ltl", "uhat", "brasp", "dfa"][seed % 4])
    except NotANumber as error:
        assert outcome(model, error.word) == "nan"
    else:
        assert list(map(result.model.accepts, WORDS)) == list(map(model.accepts, WORDS))
        assert result.model.kind != "uhat" or result.model.is_plain


OVERFLOWS = {
    "format": "uhaverify.transformer/1",
    "alphabet": ["a", "b"],
    "readout": "end",
    "precision": {"type": "float", "format": "float16"},
    "embedding": {"a": [1], "b": [256]},
    "marker": [1],
    "layers": [
        {
            "heads": [
                {
                    "attention": "rightmost",
                    "mask": "j<i",
                    "query": [[0]],
                    "key": [[256]],
                    "value": [[1]],
                }
            ]
        }
    ],
    "output": {"weight": [1], "bias": 0},
}


@pytest.mark.parametrize("engine", [[], ["--engine", "smt", "--max-len", 2]])
def test_nan_is_reported_with_its_word(engine, cli, checkout):
    (checkout / "m.json").write_text(json.dumps(OVERFLOWS))
    for command in (["equiv", "m.json", "m.json"], ["separate", "m.json"]):
        code, out, err = cli(*command, *engine, "--json")
        assert (code, "verdict" in out) == (2, False) and "NaN" in err
        assert "b" in json.loads(out)["nan"]
    assert cli("equiv", "m.json", "re:.*", "--assuming", "re:a*", *engine)[0] == 0
    assert cli("subset", "re:a", "re:b", "--assuming", "m.json", "--min-len", 2, *engine)[0] == 2
    assert [cli("run", "m.json", word)[0] for word in ("a", "ab")] == [0, 2]
    assert cli("classify", "m.json")[0] == cli("translate", "m.json", "--to", "ltl")[0] == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[256]", "[0.1]", "0.1 cannot be held in float16; the nearest"),
        ("[256]", "[70000]", "too large"),
        ('"mask"', '"rope": 1, "mask"', "rope: unknown key"),
        ('"mask"', '"sums": "signed", "mask"', "only soft and average"),
        ('"marker"', '"positions": {"table": [], "extend": "periodic"}, "marker"', "one row"),
        ('"bias": 0', '"bias": 0, "norm": {"weight": [1], "bias": [0], "eps": 0}', "positive"),
        ('"end"', '"start", "bos": [1]', "no marker"),
    ],
)
def test_refusals(old, new, message, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(OVERFLOWS).replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "m.json")


def test_periodic_positions_count(tmp_path):
    parity = OVERFLOWS | {"layers": [], "positions": {"table": [[0], [-2]], "extend": "periodic"}}
    (path := tmp_path / "m.json").write_text(json.dumps(parity))
    assert equiv(path, "re:(..)*").verdict == "proved"
    assert classify(path).star_free is False and not translate(path, "ltl")


@pytest.mark.parametrize("pooling", Pooling)
def test_pooling_in_run_equiv_and_classify(pooling):
    model = translate("re:a.*b.*", "uhat", attention=pooling, alphabet=AB).model
    assert {head.side for head in model.heads} == {pooling}
    assert run(model, ["ab", "ba", "a" * 40 + "b"], trace=True).accepted == [True, False, True]
    assert classify(model).leftmost and separate(model) and not empty(model)
    assert not translate("re:.*a", "uhat", attention=pooling, alphabet=AB)


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(40))
def test_margins_at_every_length_are_those_of_all_words(seed):
    rng = Random(seed)
    model = random_trained(
        rng,
        AB,
        3,
        1 + seed % 2,
        [Float("float32"), Fixed(10, 5)][seed // 2 % 2],
        masks=[Mask.BEFORE, Mask.UP_TO],
        readout=rng.choice([Readout.END, Readout.LAST]),
        parts=[part for part in PARTS[:-1] if rng.random() < 0.5],
    )
    result = margin(model)
    assert (
        result.bound is None and abs(plain_output(model, result.output.word)) == result.output.size
    )

    def smallest(margins):
        ordered = sorted(margins, key=lambda margin: -margin.size)
        return {(margin.layer, margin.head): margin.size for margin in ordered}

    assert smallest(everywhere(model)) == smallest(on_short_words(model, 7))


def test_a_verdict_names_its_arithmetic_and_margins(cli, checkout):
    head = {"attention": "leftmost", "mask": "j<i", "query": [[1]], "key": [[1]], "value": [[4]]}
    data = {"embedding": {"a": [-0.5], "b": [-0.125]}, "layers": [{"heads": [head]}]}
    (checkout / "m.json").write_text(json.dumps(OVERFLOWS | data))
    code, out, _ = cli("equiv", "m.json", "re:|.*b.*", "--json")
    result = json.loads(out)
    assert (code, result["models"][0]["arithmetic"]) == (0, "float16")
    (margins,) = result["margins"]
    assert (margins["attention"]["size"], margins["output"]["size"]) == (0.375, 0.5)
    assert "0.375 at layer 1, head 1" in cli("margin", "m.json")[1]


@pytest.mark.parametrize("name", FLOAT_FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_z3_decides_each_format(name, seed):
    model = random_trained(Random(seed), AB, 1, 1, Float(name), parts=["biases"])
    rival = model.changed(
        output=replace(model.output, bias=np.array(-model.output.bias))
    ).with_side(Side.RIGHTMOST)
    default, smt = (equiv(model, rival, max_len=2, engine=engine) for engine in ("auto", "smt"))
    assert (smt.verdict, len(smt.counterexample or ())) == (
        default.verdict,
        len(default.counterexample or ()),
    )


def test_a_nan_outside_the_question_changes_no_verdict(tmp_path):
    head = {"attention": "leftmost", "mask": "j<i", "query": [[0]], "key": [[256]], "value": [[1]]}
    embedding = {"a": [1], "b": [-1], "c": [256]}
    data = {"alphabet": list("abc"), "embedding": embedding, "layers": [{"heads": [head]}]}
    (path := tmp_path / "m.json").write_text(json.dumps(OVERFLOWS | data))
    result = separate(path, assuming="re:[ab]*")
    assert (result.verdict, result.beyond.every_leftmost) == ("refuted", None)
    assert check("lemD.1", path).verdict == check("lemD.2", path).verdict == "proved"
    with pytest.raises(NotANumber, match=r"m\.json"):
        separate(path, assuming="re:c*")
