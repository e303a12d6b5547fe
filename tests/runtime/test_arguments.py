"""The types of the arguments of the Python API."""

import inspect
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import uhaverify
from uhaverify import InputError

FUNCTIONS = [x for x in uhaverify.__all__ if inspect.isfunction(getattr(uhaverify, x))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_checked(name):
    function = getattr(uhaverify, name)
    assert pickle.loads(pickle.dumps(function)) is function and function.__name__ == name
    for parameter in inspect.signature(function).parameters.values():
        if parameter.annotation is object:  # `automaton` takes any state, and checks its table.
            continue
        given = "timeout" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        with pytest.raises(InputError, match=f"the argument {given} of {name} must be"):
            function(**{given: object()})


@pytest.mark.parametrize(
    ("name", "values", "options", "said"),
    [
        ("equiv", ["re:a", 3], {}, "b of equiv must be a Model, a string or a path, not the int 3"),
        ("empty", ["re:a"], {"max_len": 2.5}, "max_len of empty must be a whole number or None"),
        ("empty", ["re:a"], {"shortest": "no"}, "shortest of empty must be True or False"),
        ("empty", ["re:a"], {"timeout": None}, "timeout of empty must be a number, not None"),
        ("run", ["re:a", ["a", ["a", 0]]], {}, "words[1][1] of run must be a string"),
        ("load", ["re:a"], {"rename": {"a": 1}}, "rename['a'] of load must be a string"),
        ("classify", ["re:a"], {"readout": 1}, "readout of classify must be a string or None"),
        ("classify_each", ["re:a"], {}, "models of classify_each must be a list"),
        ("import_weights", ["x.safetensors"], {"heads": "2"}, "heads of import_weights must be"),
    ],
)
def test_the_error_names_the_argument(name, values, options, said):
    with pytest.raises(InputError, match=re.escape(said)):
        getattr(uhaverify, name)(*values, **options)


def test_an_unknown_keyword_is_refused_as_python_does():
    with pytest.raises(TypeError, match=r"classify.*'alfabet'"):
        uhaverify.classify("re:a", alfabet="a,b")


def test_what_stands_for_the_type_is_taken(tmp_path):
    (path := Path(tmp_path, "a.re")).write_text("ab")
    options = {"max_len": np.int64(3), "timeout": np.float32(30), "shortest": np.True_}
    assert uhaverify.empty(path, alphabet={"a", "b"}, min_len=1.0, **options).verdict == "refuted"
    words = (word for word in ["ab", ("a",), np.array(["a", "b"])])
    assert uhaverify.run(path, words).words == [("a", "b"), ("a",), ("a", "b")]
    assert [row.error for row in uhaverify.classify_each(iter([path]), depth=0)] == [None]
