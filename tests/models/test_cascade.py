"""Cascades of half-resets, and the models that read backwards."""

import re
from itertools import product
from random import Random

import pytest

import uhaverify
from samples import finite_automaton, sample
from uhaverify.errors import InputError
from uhaverify.formats.load import dumps, parse
from uhaverify.generators.descriptions import random_cascade
from uhaverify.models.base import Source
from uhaverify.models.reversed import Reversed

AB = ("a", "b")
KINDS = ["cascade", "reversed cascade", "reversed dfa"]

A_THEN_B = """{"format": "uhaverify.cascade/1", "alphabet": ["a", "b"],
"half_resets": [[{"symbols": ["a"]}],
[{"symbols": ["b"], "on": [0]}]],
"accepting": [{"on": [1]}]}"""


def words(alphabet, longest):
    return [word for n in range(longest + 1) for word in product(alphabet, repeat=n)]


def read(text, alphabet=None):
    return parse(Source("model.json", "json", text), alphabet)


def drawn(kind, seed):
    inner = sample("dfa", seed) if "dfa" in kind else random_cascade(Random(seed), AB, seed % 6)
    return Reversed(AB, inner) if "reversed" in kind else inner


@pytest.mark.parametrize(("flag", "pattern"), [("false", ".*a.*b.*"), ("true", ".*b.*a.*")])
def test_the_example(flag, pattern):
    model = read(A_THEN_B.replace("{", f'{{"reversed": {flag}, ', 1))
    for word in words(AB, 5):
        assert model.accepts(word) == bool(re.fullmatch(pattern, "".join(word)))
    assert uhaverify.equiv(model, f"re:{pattern}").verdict == "proved"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_written_and_widened(kind, seed):
    model = drawn(kind, seed)
    assert dumps(read(dumps(model))) == dumps(model)
    for wide in (model.widened("cb"), read(dumps(model), "cb")):
        assert (wide.kind, wide.alphabet) == (model.kind, (*AB, "c"))
        for word in words("abc", 4):
            assert wide.accepts(word) == ("c" not in word and model.accepts(word))


@pytest.mark.sampled
@pytest.mark.parametrize("engine", ["auto", "smt"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_encodings_accept_the_same_short_words(engine, kind, seed):
    model = drawn(kind, seed)
    listed = finite_automaton([word for word in words(AB, 4) if model.accepts(word)], AB)
    assert uhaverify.equiv(model, listed, engine=engine, max_len=4).verdict == "bounded"


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ('"on": [0]', '"on": [1]', "3:28", "only those before it"),
        ('"on": [0]', '"off": [-1]', "3:29", "at least 0"),
        ('"on": [0]', '"when": [0]', "3:21", "unknown key"),
        ('"on": [1]', '"on": [2]', "4:23", "there are 2"),
        ('["b"], "on"', '["c"], "on"', "3:15", "not in the alphabet"),
        ('{"symbols": ["a"]}', "{}", "2:18", '"symbols" is missing'),
        ('"accepting"', '"reversed": 1, "accepting"', "4:13", "true or false"),
        ('"accepting"', '"reverse": true, "accepting"', "4:1", "unknown key"),
    ],
)
def test_bad_input(old, new, place, cause):
    with pytest.raises(InputError, match=rf"^model.json:{place}: .*{re.escape(cause)}"):
        read(A_THEN_B.replace(old, new))
