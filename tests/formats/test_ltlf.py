"""LTLf, against a direct evaluator and against the published answers of other tools."""

import os
import re
from itertools import product
from pathlib import Path
from random import Random

import pytest

from ltlf_oracle import SETS, SINGLE, inline, random_tree, satisfies
from uhaverify import InputError, empty, equiv, load, recheck, run, save, subset


@pytest.mark.parametrize(("alphabet", "meaning"), [(None, SETS), ("a,Grant,c", SINGLE)])
def test_agrees_with_a_direct_evaluator(alphabet, meaning):
    rng = Random(0)
    words = [word for n in range(5) for word in product(meaning, repeat=n)]
    for k in range(120):
        tree = random_tree(rng, 1 + k % 3)
        model = load(inline(tree), alphabet)
        assert set(model.alphabet) == set(meaning)
        for word in [(), *rng.sample(words, 20)]:
            expected = satisfies(tree, [meaning[x] for x in word])
            assert model.accepts(word) == expected, (inline(tree), word)


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("a | b -> c & a <-> b", "((a | b) -> (c & a)) <-> b"),
        ("!a U b R c & a", "((!a) U (b R c)) & a"),
        ("GF a & XX(b)", "G(F(a)) & X(X(b))"),
        ("\ufeffa # note\r\n& TRUE\r\n", "a & true"),
    ],
)
def test_binding_and_spelling(text, bracketed):
    assert load(f"ltlf:{text}").term is load(f"ltlf:{bracketed}").term


def test_what_a_position_holds():
    assert list(empty("ltlf:a & b").counterexample) == ["{a+b}"]
    assert empty("ltlf:a & b", alphabet="a,b").verdict == "proved"
    assert empty(load("ltlf:a & b"), alphabet="a,b").verdict == "proved"
    assert list(subset(load("ltlf:a"), load("ltlf:!b")).counterexample) == ["{a+b}"]
    assert equiv(load("ltlf:F a"), "re:.*a.*").verdict == "proved"
    assert list(equiv("ltlf:G a", "re:a*").counterexample) == []
    assert run("ltlf:a & b", ["{b,a}", "{a} {b}"]).accepted == [True, False]
    many = [f"p{k}" for k in range(30)]
    assert equiv("ltlf:" + "|".join(many), load("re:.+", many)).verdict == "proved"


@pytest.mark.parametrize(
    "pair", [("ltlf:F a", "ltlf:F a & (b | !b)"), ("ltlf:G a", "re:a+"), ("ltlf:a", "ltlf:!b")]
)
def test_certificates(pair, tmp_path):
    result = equiv(*pair, certificate=tmp_path / "c.json")
    again = recheck(tmp_path / "c.json")
    assert (again.problem, again.verdict) == (None, result.verdict)


def test_a_saved_formula_keeps_its_sets(tmp_path):
    save(load("ltlf:a U (a & b)"), path := tmp_path / "f.ltl")
    assert equiv(path, "ltlf:b M a").verdict == "proved"
    with pytest.raises(InputError, match='none has "c"'):
        equiv(path, "ltlf:c")


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        (["ltlf:" + "&".join("abcdefghijk")], {}, "11 atoms.*--alphabet"),
        (["ltlf:a&b&c&d&e&f", "ltlf:g&h&i&j&k"], {}, "11 atoms with the other"),
        (["ltlf:F a\nG b"], {}, "second formula"),
        (["ltlf:G(a -> Fb)"], {}, "write F b"),
        (["ltlf:a U 1"], {}, "write true"),
        (["ltlf:F last"], {"alphabet": "first,last"}, "is a constant"),
        (["ltlf:F last", "ltl:F last"], {}, "is a constant"),
        (["ltlf:readout: end\na"], {}, "first position"),
        (['ltlf:"a+b"'], {}, "spell sets"),
        (["ltlf:" + "!" * 1_000_001], {}, "over the limit"),
        (["ltlf:a", "ltlf:b"], {"rename": "a=b"}, "--rename needs"),
        (["ltlf:a", "ltlf:a"], {"every_position": True}, "first position only"),
        (["ltlf:F(a & b)", "re:a"], {}, "can never hold"),
        *(([f"ltl:{x}"], {}, "ltlf:") for x in ("F(req & grant)", "WX a", "wX a", "a R b")),
    ],
)
def test_refusals(models, options, message):
    with pytest.raises(InputError, match=message):
        (empty if len(models) == 1 else equiv)(*models, **options)


def test_deep_nesting():
    assert load(f"ltlf:{'F(' * 3000}a{')' * 3000}").accepts(["{}", "{a}"])


@pytest.fixture
def data():
    if not (folder := os.environ.get("UHAVERIFY_DATA")):
        pytest.skip("UHAVERIFY_DATA is not set")
    return Path(folder, "ltlf")


@pytest.mark.sweep
def test_published_answers(data):
    rows = [line.split() for line in (data / "small/expected.tsv").read_text().splitlines()[1:]]
    assert rows
    for name, satisfiable in rows[::4]:
        verdict = empty(data / "small" / name).verdict
        assert verdict == {"yes": "refuted", "no": "proved"}[satisfiable], name


@pytest.mark.sweep
def test_process_models_load_given_an_alphabet(data):
    paths = sorted((data / "declare").glob("*.ltlf"))
    assert paths
    for path in paths[::3]:
        atoms = set(re.findall(r"A\d+", path.read_text()))
        assert load(path, sorted(atoms)).mentioned == atoms
