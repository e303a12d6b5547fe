"""The Python API, against brute force."""

from itertools import islice, product
from random import Random

import numpy as np
import pytest

import oracle
import uhaverify
from samples import AB, KINDS, finite_automaton, sample
from uhaverify import InputError, empty, equiv, load, run, separate, subset, translate
from uhaverify.decide.enumeration import all_words
from uhaverify.errors import LimitError
from uhaverify.generators.models import random_transformer
from uhaverify.lowering.discrete import activations, coordinates
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed
from uhaverify.models.transformer import Head, Layer, Output, Transformer
from uhaverify.queries.verdicts import Bounded, Refuted


def shortest(fails, max_len):
    return next((len(word) for word in oracle.words(AB, max_len) if fails(word)), None)


def assert_answers(result, fails, max_len):
    length = shortest(fails, max_len)
    if length is None:
        assert (result.verdict, result.bound) == ("bounded", max_len)
    else:
        assert (result.verdict, result.bound, result.shortest) == ("refuted", None, True)
        assert len(result.counterexample) == length and fails(result.counterexample)


@pytest.mark.sampled
@pytest.mark.parametrize("engine", ["auto", "smt"])
@pytest.mark.parametrize(("first", "second"), list(product(KINDS, repeat=2)))
def test_any_two_kinds_by_both_encodings(first, second, engine):
    a, b, given = sample(first, 100), sample(second, 101, AB[::-1]), sample(first, 102)
    in_a, in_b, in_given = (lambda word, m=m: oracle.accepts(m, word) for m in (a, b, given))
    options = {"max_len": 4, "engine": engine}
    assert_answers(equiv(a, b, **options), lambda w: in_a(w) != in_b(w), 4)
    assert_answers(
        subset(a, b, min_len=2, **options), lambda w: len(w) > 1 and in_a(w) > in_b(w), 4
    )
    assert_answers(empty(b, assuming=given, **options), lambda w: in_b(w) and in_given(w), 4)


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("kind", ["brasp", "uhat"])
def test_separate_names_a_real_tie(kind, seed):
    model = sample(kind, seed)
    left, right = map(model.with_side, Side)
    result = separate(model, max_len=4)
    assert_answers(
        result, lambda word: oracle.accepts(left, word) != oracle.accepts(right, word), 4
    )
    if result:
        return
    tie, word = result.tie, result.counterexample
    assert tie.leftmost < tie.rightmost
    label = f"{tie.vector} picks" if tie.vector else f"layer {tie.layer} head {tie.head} picks"
    for side, pick in ((left, tie.leftmost), (right, tie.rightmost)):
        if kind == "uhat" or len(side.operations) == len(model.operations):
            trace = run(side, [word], trace=True).traces[0]
            assert dict(trace.rows)[label][trace.positions.index(tie.position)] == pick


def test_brute_force_clears_each_length_in_turn():
    comparison = Comparison(Relation.EMPTY, (load("re:bab", AB),))
    findings = list(islice(all_words(comparison, None, LimitError("too many")), 5))
    assert [x.bound for x in findings if isinstance(x, Bounded)][:3] == [0, 1, 2]
    assert {x.word for x in findings if isinstance(x, Refuted)} == {(1, 0, 1)}


def test_too_big_to_tabulate_falls_back_to_brute_force(monkeypatch):
    monkeypatch.setattr(activations, "MAX_ROWS", 0)
    monkeypatch.setattr(coordinates, "MAX_ROWS", 0)
    model = sample("uhat", 3)
    assert equiv(model, model, max_len=7).verdict == "bounded"
    result = empty(model, min_len=6)
    assert len(result.counterexample) == 6 and result.engine in ("enumeration", "search")
    # Otherwise the bound would rise, and the search go on, until time ran out.
    monkeypatch.setattr("uhaverify.decide.tasks.MAX_LENGTH", 9)
    monkeypatch.setattr("uhaverify.decide.softmax.Search", lambda task: [])
    result = equiv(model, model)
    assert result.verdict == "unknown" and result.bound == 9 and "tabulate" in result.reason


def test_a_counterexample_hundreds_of_symbols_long():
    digits = "comma | (one <-> Y Y Y Y Y Y !(one <-> one S comma))"
    counts = f"H((comma <-> !P true | Y Y Y Y Y Y comma) & ({digits}))"
    full = "Y(one & Y(one & Y(one & Y(one & Y(one & Y comma)))))"
    result = empty(f"ltl:{counts} & {full}", alphabet="zero,one,comma", shortest=True)
    assert (len(result.counterexample), result.shortest) == (6 * 32, True)


def test_a_rare_word_of_an_automaton_is_not_lost():
    automaton = finite_automaton(["aa", "caabcc"], ("a", "b", "c"))
    result = equiv(automaton, "ltl:Y(a & Y(a & !P true))", max_len=6)
    assert result.counterexample == tuple("caabcc")


def test_undeclared_alphabet_has_room_for_other_symbols():
    result = equiv("ltl:Y a", "ltl:P a & H a")
    assert (result.counterexample, result.alphabet) == (("_", "a"), ("a", "_"))
    assert result.alphabet_inferred and not result
    assert equiv("ltl:Y a", "ltl:P a & H a", alphabet=["a"])
    assert equiv(load("ltl:H a"), load("ltl:!P b"), alphabet="a,b")
    assert equiv(load("ltl:H a"), load("ltl:!P b")).counterexample == ("_",)


def test_alphabets_that_differ_are_refused(checkout):
    with pytest.raises(InputError, match=r"only examples/dyck\.json has l r"):
        equiv("examples/dyck.json", "examples/a-then-b.json")
    with pytest.raises(InputError, match=r"ltl:P c:1:3: .*c"):
        equiv("examples/a-then-b.json", "ltl:P c")
    assert equiv("examples/a-then-b.json", "examples/subsequence.ltl", alphabet="a,b,c")


def test_every_position_and_vector(checkout):
    assert equiv("ltl:P a", "ltl:P a & !b", readout="end", alphabet="a,b")
    result = equiv("ltl:P a", "ltl:P a & !b", every_position=True)
    assert (result.counterexample, result.position) == (("a", "b"), 2)
    assert result.answers == (True, False)
    assert equiv("examples/dyck.brasp", "ltl:Y l", every_position=True, vector="AfterL")
    marker = equiv(
        "ltl:P a", "ltl:P a & (a | b)", alphabet="a,b", readout="end", every_position=True
    )
    assert (marker.counterexample, marker.position) == (("a",), 2)
    with pytest.raises(InputError, match="AfterL"):
        empty("examples/dyck.brasp", vector="Missing")


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("target", KINDS)
@pytest.mark.parametrize("source", KINDS[:3])
def test_translate_proves_what_it_writes(source, target, seed, tmp_path):
    model = sample(source, seed)
    result = translate(model, target)
    assert result.check.verdict == "proved"
    path = tmp_path / f"out.{target if target in ('ltl', 'brasp') else 'json'}"
    uhaverify.save(result.model, path)
    written = load(path)
    assert written.readout in (model.readout, None)
    assert shortest(lambda word: written.accepts(word) != oracle.accepts(model, word), 4) is None


def test_a_wrong_translation_is_never_returned(mutate):
    assert translate("ltl:a S b", "brasp")
    mutate("translations.ltl_to_brasp", "Side.RIGHTMOST, Mask.BEFORE", "Side.LEFTMOST, Mask.BEFORE")
    with pytest.raises(uhaverify.InternalError, match="translation is wrong"):
        translate("ltl:a S b", "brasp")


@pytest.mark.parametrize("symbols", [127, 128, 129])
def test_automaton_of_a_head_whose_values_just_fill_a_byte(symbols):
    embedding = np.arange(symbols + 1).reshape(-1, 1) % symbols
    head = Head(Side.LEFTMOST, Mask.BEFORE, *np.array([0, 0, 1]).reshape(3, 1, 1))
    alphabet = tuple(f"s{k}" for k in range(symbols))
    model = Transformer(
        alphabet,
        Readout.END,
        Fixed(10, 0),
        embedding,
        (Layer((head,)),),
        Output.plain(np.array([1]), -5),
    )
    assert len(translate(model, "dfa").model.next) == 3


def test_dense_model_equals_its_own_automaton():
    model = random_transformer(Random(2), ("a", "b", "c"), 16, 3, sides=[Side.LEFTMOST])
    assert translate(model, "pofa").check.verdict == "proved"


def test_run_takes_text_or_symbols():
    assert run("ltl:P(b & P a)", ["ab", "b a", ["a", "x", "b"], ""]).accepted == [
        True,
        False,
        True,
        False,
    ]
    assert run("ltl:Y w0", "w1 w0").accepted == [True]
