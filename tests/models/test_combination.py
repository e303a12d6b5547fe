"""~, &, | and - on models, against the operands' plain evaluators."""

import operator
import pickle
from contextlib import suppress
from functools import reduce
from itertools import product
from random import Random

import pytest

import uhaverify as uv
from campaign.model_cases import DRAWS
from uhaverify.generators.models import random_predictor, random_trained
from uhaverify.models.attention import Pooling
from uhaverify.models.base import Readout
from uhaverify.models.precision import Float

AB = ("a", "b")
OPERATORS = [
    (operator.and_, lambda x, y: x and y),
    (operator.or_, lambda x, y: x or y),
    (operator.sub, lambda x, y: x and not y),
    (lambda a, b: ~a & (b | a), lambda x, y: y and not x),
]


def words(alphabet=AB, longest=4):
    return [word for n in range(longest + 1) for word in product(alphabet, repeat=n)]


def varied(kind, rng, alphabet):
    for _ in range(20):
        model = DRAWS[kind](rng, alphabet, rng.choice(list(Readout)))
        with suppress(uv.NotANumber):
            if len({model.accepts(word) for word in words()[1:]}) == 2:
                break
    return model


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(len(DRAWS)))
def test_every_kind_agrees_with_its_operands(seed, tmp_path):
    rng, kinds = Random(seed), list(DRAWS)
    a, b = varied(kinds[seed], rng, AB), varied(kinds[seed - 3], rng, AB[::-1])
    combine, truth = OPERATORS[seed % len(OPERATORS)]
    model = combine(a, b)
    expected = [truth(a.accepts(word), b.accepts(word)) for word in words()]
    uv.save(model, tmp_path / "m.json")
    automaton = uv.translate(model, "dfa").model
    for each in (model, automaton, uv.load(tmp_path / "m.json")):
        assert [each.accepts(word) for word in words()] == expected
    assert uv.equiv(model, automaton, certificate=tmp_path / "c.json").verdict == "proved"
    assert uv.recheck(tmp_path / "c.json")
    is_slow = any(x.weights and not x.is_plain for x in (a, b))  # For the solver.
    for engine in ["auto"] if is_slow else ["auto", "smt"]:
        found = uv.empty(model, min_len=2, max_len=2, engine=engine)
        assert (found.verdict == "refuted") == any(expected[3:7])


@pytest.mark.parametrize("readout", list(Readout))
def test_complement_at_each_readout(readout):
    model = uv.load("ltl:a | P b | F a", alphabet=AB, readout=readout)
    formula = uv.translate(~model, "ltl").model
    assert all(formula.accepts(word) != model.accepts(word) for word in words())


def test_an_open_alphabet_stays_open(tmp_path):
    others = ~uv.load("re:a*")
    assert uv.run(others, ["aa", "az"]).accepted == [False, True]
    assert uv.empty(others).verdict == "refuted"
    assert uv.empty(others, alphabet="a").verdict == "proved"
    assert uv.subset("re:.*z.*", others, certificate=tmp_path / "c.json").verdict == "proved"
    assert uv.recheck(tmp_path / "c.json")
    assert uv.equiv(others & uv.load("re:[ab]*"), "re:a*b[ab]*")
    assert uv.equiv(others & uv.load("re:_"), "re:_")
    assert uv.equiv(others & uv.load("re:.*", alphabet="a,c"), "ltl:P c")
    assert uv.equiv(others, "re:.*[^c].*", rename="a=c")


def test_ltlf_operands_share_their_atoms(tmp_path):
    a, b = uv.load("ltlf:F a"), uv.load("ltlf:F b")
    assert uv.equiv(a - b & a, "ltlf:F a & G !b", certificate=tmp_path / "c.json")
    assert uv.recheck(tmp_path / "c.json")
    assert uv.equiv(a & b, "ltlf:F a & F b & G !c").verdict == "refuted"
    assert uv.empty(a & b, max_len=1).counterexample is not None
    assert uv.empty(a & b, max_len=1, alphabet=AB).verdict == "bounded"
    assert uv.equiv(a & b, "re:.*(a.*b|b.*a).*")
    assert uv.equiv(a & uv.load("re:b.*"), "re:b.*a.*")
    assert uv.equiv(~a & uv.load("re:.*", alphabet=AB), "re:b*")


def test_a_declared_alphabet_never_changes():
    only_a = uv.automaton("a", 0, [[0]], {0})
    for other in (uv.load("re:b"), uv.load("re:a", alphabet=AB)):
        for pair in ((only_a, other), (other, only_a)):
            with pytest.raises(uv.InputError, match="lacks 'b'"):
                operator.or_(*pair)
    with pytest.raises(uv.InputError, match="alphabet"):
        uv.empty(~only_a, alphabet=AB)
    assert uv.equiv(~uv.load(only_a, alphabet=AB), "ltl:P b")


def test_the_other_questions_take_a_combination(tmp_path):
    model = uv.load("ltl:P a", alphabet=AB) - uv.load("re:.*b.*")
    assert uv.classify(model).states == 3
    assert uv.synth(model, attention="leftmost", layers=1).found
    assert uv.subset("re:.*", "re:a+", assuming=model)
    assert uv.show(model).data
    for refused in (uv.separate, uv.margin):
        with pytest.raises(uv.InputError):
            refused(model)


def test_softmax_and_next_token_operands():
    soft = random_trained(Random(0), AB, 2, 1, Float("float32"), sides=[Pooling("soft")])
    short = soft.changed(context=4)
    result = uv.empty(short & ~short)
    assert (result.verdict, result.bound) == ("bounded", short.longest)
    assert uv.empty(soft | ~soft).counterexample == ()
    with pytest.raises(uv.InputError, match="context"):
        uv.translate(~short, "dfa")
    with pytest.raises(uv.InputError, match="next-token"):
        soft & random_predictor(Random(0), AB, 2, 1, Float("float32"))
    with pytest.raises(TypeError):
        soft & "re:a"


def test_a_nan_is_reported_whatever_the_other_operand_answers():
    model = random_trained(Random(0), AB, 2, 1, Float("float16"))
    broken = model.changed(embedding=model.embedding * [[1], [float("nan")], [1]])
    with pytest.raises(uv.NotANumber):
        uv.empty(uv.load("re:a") - uv.load("re:a") & broken)


def test_long_chains():
    listed = words(longest=10)[1:2001]
    union = reduce(operator.or_, (uv.load("re:" + "".join(word)) for word in listed))
    union = pickle.loads(pickle.dumps(union))
    assert uv.run(union, ["ab", "b" * 10]).accepted == [True, False]
    assert union.name == "a combination of 2,000 model(s)"
    doubled = reduce(lambda x, _: ~(x & x), range(200), uv.load("re:a"))
    assert uv.equiv(doubled, "re:a")


def test_automata_from_tables_and_functions():
    thirds = uv.automaton("0,1", 0, lambda n, bit: (2 * n + int(bit)) % 3, lambda n: n == 0)
    for word in words("01", 5):
        assert thirds.accepts(word) == (int("".join(("0", *word)), 2) % 3 == 0)
    assert uv.equiv(uv.automaton(AB, None, {None: {"a": 1}, 1: {"b": None}}, [None]), "re:(ab)*")


def test_none_is_a_state_like_any_other():
    moves = {("", "a"): "a", ("a", "a"): "aa", ("aa", "a"): "aa"}
    model = uv.automaton(AB, "", lambda *move: moves.get(move), {"aa"})
    assert [word for word in words(longest=3) if model.accepts(word)] == [("a",) * 2, ("a",) * 3]
    assert uv.equiv(model, "re:aaa*").verdict == "proved"


@pytest.mark.parametrize(
    ("step", "accepting", "cause"),
    [
        ([[0, 1]], {0}, "no row for the state 1"),
        ([[0, 0]], {"0"}, "no row for the state '0'"),
        ([[0]], {0}, "list of 2 states"),
        ({0: {"c": 0}}, {0}, "not in the alphabet"),
        ([[0, 0]], 0, "accepting"),
        (lambda state, symbol: [state], {0}, "hashable"),
    ],
)
def test_bad_tables_are_refused(step, accepting, cause):
    with pytest.raises(uv.InputError, match=cause):
        uv.automaton(AB, 0, step, accepting)
