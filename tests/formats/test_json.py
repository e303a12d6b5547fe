"""Reading transformers and automata."""

import pytest

from oracle import words
from uhaverify.errors import InputError
from uhaverify.formats.load import parse
from uhaverify.models.base import Source

STARTS_WITH_A = """{"format": "uhaverify.transformer/1", "alphabet": ["a", "b"], "readout": "end",
 "precision": {"type": "fixed", "bits": 8, "frac": 2},
 "embedding": {"a": [1, 0], "b": [-1, 0]}, "marker": [0, 0],
 "layers": [{"heads": [{"attention": "leftmost", "mask": "j<i",
                        "query": [[0, 0]], "key": [[0, 0]], "value": [[0, 0], [1, 0]]}],
             "ffn": {"w1": [[0, 1]], "b1": [0], "w2": [[0], [0.25]], "b2": [0, 0]}}],
 "output": {"weight": [0, 1], "bias": 0}}"""

DFA = """{"format": "uhaverify.dfa/1", "alphabet": ["a", "b"], "start": 0, "accepting": [1],
 "next": [[1, 2], [1, 1], [2, 2]]}"""


def read(text, alphabet=None):
    return parse(Source("model.json", "json", text), alphabet)


@pytest.mark.parametrize("text", [STARTS_WITH_A, DFA, DFA.replace("[1, 2]", "[1.0, 2e0]")])
def test_language(text):
    model = read(text)
    assert all(model.accepts(word) == (word[:1] == ("a",)) for word in words("ab", 3))


def test_an_alphabet_widens_only_an_automaton():
    automaton = read(DFA, ["c", "a"])
    assert (automaton.alphabet, automaton.source.text) == (("a", "b", "c"), DFA)
    assert not automaton.accepts("ac")
    assert read(STARTS_WITH_A, ["c"]).alphabet == ("a", "b")


# In each replacement, ^ marks where the error must point.
@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (STARTS_WITH_A, "0.25", "^0.3", "w2[1][0]: 0.3 cannot be held"),
        (STARTS_WITH_A, "0.25", "^32", "the nearest number that can is 31.75"),
        (STARTS_WITH_A, "0.25", "^-1e308", "the nearest number that can is -32"),
        (STARTS_WITH_A, "0.25", "^1e999", "too large"),
        (STARTS_WITH_A, "0.25", "^" + "9" * 400, "too large"),
        (STARTS_WITH_A, "0.25", "^" + "9" * 5000, "not a finite number"),
        (STARTS_WITH_A, "0.25", "^NaN", "NaN"),
        (STARTS_WITH_A, "0.25", "^-Infinity", "-Infinity"),
        (STARTS_WITH_A, "0.25", "^true", "expected a number, found true"),
        (STARTS_WITH_A, "0.25", '^"1"', "expected a number"),
        (STARTS_WITH_A, "[0.25]", "^[0, 0]", "one for each row of w1"),
        (STARTS_WITH_A, '"key": [[0, 0]]', '"key": ^[]', "one for each row of query"),
        (STARTS_WITH_A, '"bias": 0', '"bias": ^[0]', "found a list"),
        (STARTS_WITH_A, '"bias": 0', '"bias": 0, ^"bias": 1', "twice"),
        (STARTS_WITH_A, '"ffn"', '^"mlp"', "layers[0].mlp: unknown key"),
        (STARTS_WITH_A, '"j<i"', '^"causal"', '"j<=i"'),
        (STARTS_WITH_A, '"fixed"', '^"double"', '"float"'),
        (STARTS_WITH_A, ": 8", ": ^54", "from 1 to 53"),
        (STARTS_WITH_A, ": 2", ": ^9", "from 0 to 8"),
        (STARTS_WITH_A, '"b": ', '^"c": ', "not in the alphabet"),
        (STARTS_WITH_A, '{"a": [1, 0], ', "^{", '"a" has no vector'),
        (STARTS_WITH_A, '{"weight": [0, 1], ', "^{", '"weight" is missing'),
        (DFA, '"uhaverify.dfa/1"', '^"dfa"', "uhaverify.dfa/1"),
        (DFA, '"b"', '^"a"', "twice"),
        (DFA, '["a", "b"]', "^[]", "at least one"),
        (DFA, "[2, 2]", "[2, ^3]", "a state from 0 to 2"),
        (DFA, "[2, 2]", "[2, ^true]", "a state"),
        (DFA, "[2, 2]", "^[2]", "one for each symbol"),
        (DFA, "[2, 2]", "[2, 2]^,", "no comma"),
        (DFA, "]]}", "]]^", "stops short"),
        (DFA, '"start"', "^'start'", "not valid JSON"),
        (DFA, DFA, "^", "empty"),
        (DFA, DFA, "^[]", "expected an object"),
        (DFA, DFA, "^" + "[" * 100_000, "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_errors(text, old, new, cause):
    before, after = text.replace(old, new).split("^")
    with pytest.raises(InputError) as caught:
        read(before + after)
    lines = before.split("\n")
    assert caught.value.place == ("model.json", len(lines), len(lines[-1]) + 1)
    assert cause in caught.value.cause
