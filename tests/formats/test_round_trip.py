"""What is written reads back as the same model."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from oracle import accepts, words
from samples import AB, KINDS, sample
from uhaverify.errors import LimitError
from uhaverify.formats.load import dumps, load, parse, syntax_of
from uhaverify.formats.text import brasp, ltl
from uhaverify.generators.models import random_formula, random_transformer
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout, Source
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.ltl import Formula, iff, past, since
from uhaverify.models.precision import Fixed
from uhaverify.models.terms import FALSE, TRUE, postorder, symbol
from uhaverify.models.transformer import FeedForward, Layer

AWKWARD = ("true", "alphabet", "readout", "A", "(", "#", ",", '"', "\\", "a b", "\n", "é", "0", "_")
A, B = symbol("a"), symbol("b")


def reread(model):
    return parse(Source("written", syntax_of(model), dumps(model)))


def assert_same_language(model, max_len=3):
    copy = reread(model)
    assert (copy.alphabet, copy.readout, copy.inferred) == (model.alphabet, model.readout, False)
    assert all(copy.accepts(w) == accepts(model, w) for w in words(model.alphabet, max_len))


def program(score, value=TRUE):
    return Program(AB, Readout.LAST, attend(Side.RIGHTMOST, Mask.BEFORE, score, value, FALSE))


@pytest.mark.sampled
@pytest.mark.parametrize("kind", KINDS)
def test_written_models_keep_their_language(kind):
    for seed in range(30):
        assert_same_language(sample(kind, seed))


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_symbols_survive(kind):
    assert_same_language(sample(kind, 0, AWKWARD), max_len=1)


def test_a_formula_reads_back_as_the_identical_term():
    for seed in range(300):
        rng = Random(seed)
        f, g = (random_formula(rng, AWKWARD[:5], rng.randint(1, 60)).term for _ in range(2))
        term = rng.choice([f, iff(f, g), iff(f, iff(g, f)) | ~g])
        names = {f"t{k}": rng.choice(postorder(term)) for k in range(rng.randint(0, 4))}
        copy = reread(Formula(AWKWARD, Readout.LAST, term, names))
        assert copy.term is term
        assert names.items() <= copy.names.items()


@pytest.mark.parametrize(
    "text",
    [
        "P(b & P a)",
        "G(a -> F b)",
        "H !a | Y X b",
        "a S b U c",
        "(a S b) U c",
        "a & (b & c)",
        "(a | b) & c",
        "!a | b | c",
        "a -> b -> c",
        "(a -> b) & c",
        "a <-> b",
        "!(a S true)",
    ],
)
def test_formulas_are_written_with_sugar_and_few_brackets(text):
    assert dumps(load(f"ltl:{text}", readout=Readout.LAST)).splitlines()[2:] == [text]


def test_used_names_are_kept_and_dead_ones_dropped():
    model = load("ltl:$t1 := P a\n$dead := P b\n$same := $t1\nP(a & $t1) | Y P(a & $same)")
    assert dumps(model).splitlines()[2:] == [
        "$t1 := P a",
        "$same := $t1",
        "$t2 := P(a & $t1)",
        "$t2 | Y $t2",
    ]


def test_a_written_program():
    attention = attend(Side.LEFTMOST, Mask.BEFORE, at_j(A | B), at_j(A) & ~B, FALSE)
    names = {"V1": ~attention, "Q_a": attention, "not a name": attention, "Y": B & B}
    assert dumps(Program(AB, Readout.END, ~attention & A, names)).splitlines() == [
        "readout: end",
        "Q_a(i)",
        "Q_b(i)",
        "V2(i) := Q_a(i) | Q_b(i)",
        "V3(i) := leftmost [j<i, V2(j)] Q_a(j) & !Q_b(i) : 0",
        "V1(i) := !V3(i)",
        "V4(i) := V1(i) & Q_a(i)",
    ]


@pytest.mark.parametrize("term", [A, TRUE, program(at_j(TRUE), at_j(~A)).term])
def test_programs_whose_vectors_are_atoms(term):
    assert_same_language(Program(AB, Readout.LAST, term))


def test_shared_terms_are_written_once():
    formula, score = A, at_j(A)
    for _ in range(200):
        formula = since(formula, ~formula)
        score = (score & at_j(B)) | (score & ~at_j(B))
    for model in Formula(AB, Readout.END, formula), program(score & B):
        assert len(dumps(model)) < 30_000
        copy = reread(model)
        assert all(copy.accepts(word) == model.accepts(word) for word in words(AB, 2))


def test_sharing_that_no_name_can_express_is_a_limit():
    score = at_j(A) & B
    for _ in range(200):
        score = score | ~score
    with pytest.raises(LimitError, match="both i and j"):
        dumps(program(score))


@pytest.mark.sweep
def test_deep_nesting():
    depth = 20_000
    formula = load("ltl:" + "P(" * depth + "a" + ")" * depth)
    assert reread(formula).term is formula.term
    assert max(map(len, dumps(formula).splitlines())) < 100
    deep = load("brasp:Y(i) := leftmost [1, Q_a(i) & " + "!" * depth + "Q_a(j)] 1 : 0")
    assert [reread(deep).accepts(word) for word in ("a", "_")] == [True, False]


def test_transformers_keep_every_weight():
    for precision in Fixed(1, 0), Fixed(8, 8), Fixed(53, 0), Fixed(53, 53):
        model = random_transformer(Random(0), AB, 3, 1, precision=precision, spread=1 << 53)
        copy = reread(model)
        assert np.array_equal(copy.embedding, model.embedding)
        assert np.array_equal(copy.heads[0].key, model.heads[0].key)
        assert (copy.precision, copy.output.bias) == (precision, model.output.bias)
        assert ".0," not in dumps(model)


def test_widths_of_zero_and_no_marker():
    model = random_transformer(Random(1), AB, 2, 1, readout=Readout.LAST)
    none = np.zeros((0, 2), np.int64)
    head = replace(model.heads[0], query=none, key=none)
    ffn = FeedForward(none, none[:, 0], none.T, model.output.weight)
    model = model.changed(layers=(Layer((head,), ffn), Layer(())))
    assert_same_language(model)
    assert "marker" not in json.loads(dumps(model))
    assert reread(model).embedding[-1].tolist() == [0, 0]


def test_formula_rows():
    model = load("ltl:$seen := P a\n$unused := b\nH(b -> $seen) & Y a")
    labels = [label for label, _ in ltl.rows(model)]
    assert labels == ["a", "b", "$seen", "$unused", "H(b -> $seen)", "Y a", "H(b -> $seen) & Y a"]
    assert ltl.rows(model)[-1][1] is model.term


def test_labels_stay_short():
    term = A
    for _ in range(300):
        term = past(term & (term | B))
    table = ltl.rows(Formula(AB, Readout.END, term))
    assert len(table) == 302
    assert max(len(label) for label, _ in table) <= ltl.LABEL_WIDTH


def test_program_rows_are_the_written_vectors():
    for seed in range(30):
        model = sample("brasp", seed)
        table = brasp.rows(model)
        lines = dumps(model).splitlines()[1:]
        assert [name for name, _ in table] == [line.partition("(i)")[0] for line in lines]
        assert set(model.operations) <= {term for _, term in table}
        assert table[-1][1] is model.term
