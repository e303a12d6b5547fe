"""Spellings, and ways of saving a file, that must not change the answer."""

import json
import unicodedata

import pytest

import uhaverify
from uhaverify import InputError, load
from uhaverify.formats.data.labelled import read_labelled
from uhaverify.formats.load import dumps


@pytest.mark.parametrize(
    "template",
    [
        "ltl:P(((!a & TRUE | b) -> FALSE | a) <-> b)",
        "brasp:Y(i) := !Q_a(i) & TRUE | Q_b(i) -> FALSE | Q_a(i) <-> Q_b(i)",
        "fo:exists x. ((!a(x) & TRUE | b(x)) -> FALSE | a(x)) <-> b(x)",
    ],
)
@pytest.mark.parametrize("signs", ["↔ → ¬ ∧ ∨ ⊤ ⊥", "<=> => ~ && || ⊤ ⊥"])
def test_signs(template, signs):
    true, false = ("1", "0") if template.startswith("brasp") else ("true", "false")
    other = template
    for old, new in zip(["<->", "->", *"!&|", "TRUE", "FALSE"], signs.split(), strict=True):
        other = other.replace(old, new)
    assert load(other).term is load(template.replace("TRUE", true).replace("FALSE", false)).term


def test_arrows_in_programs_bind_as_in_formulas():
    program = load("brasp:Y(i) := Q_a(i) | Q_b(i) -> Q_c(i) -> Q_a(i) <-> Q_b(i)")
    assert program.term is load("ltl:((a | b) -> (c -> a)) <-> b", readout="last").term


def test_the_default_applies_when_nothing_qualifies():
    program = "brasp:Y(i) := leftmost [j<i, Q_b(j)] 0 : Q_a(i)"
    assert uhaverify.equiv(program, "re:a+", alphabet="a,b")


def test_the_empty_word_is_visible(cli):
    code, out, _ = cli("equiv", "ltl:H a", "re:a+")
    assert code == 1 and "empty word" in out
    assert json.loads(cli("equiv", "ltl:H a", "re:a+", "--json")[1])["counterexample"] == []
    assert cli("equiv", "ltl:H a", "re:a+", "--min-len", 1)[0] == 0


def test_an_operator_is_not_an_atom():
    assert load("ltl:X G a").mentioned == {"a"}
    with pytest.raises(InputError, match="G is an operator"):
        load("ltl:G X G")


FILES = {
    "x.ltl": "alphabet: é b\nP é\n",
    "x.brasp": "Q_é(i)\nY(i) := leftmost [j<i, Q_é(j)] 1 : 0\n",
    "x.re": "alphabet: é b\né* b\n",
    "x.fo": "alphabet: é b\nexists x. é(x)\n",
    "x.json": dumps(load("lang:prefix:word=é")),
    "x.dot": 'digraph {\np [root=true]\nq [shape=doublecircle]\np -> q [label="é, b"]\n}\n',
    "x.att": "0 1 é é\n1 1 b b\n1\n",
    "x.jff": '<?xml version="1.0"?>\n<structure>\n<type>fa</type>\n'
    '<state id="0"><initial/><final/></state>\n'
    "<transition><from>0</from><to>0</to><read>éb</read></transition>\n</structure>\n",
}
SAVINGS = [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text,
    lambda text: "\n" + text.replace("\n", " \n\n\t"),
    lambda text: text.replace(" ", " \t ").rstrip(),
    lambda text: unicodedata.normalize("NFD", text),
]


@pytest.mark.parametrize("name", FILES)
def test_saved_models(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    clean = dumps(load(tmp_path / name))
    for saving in SAVINGS:
        (tmp_path / name.upper()).write_bytes(saving(FILES[name]).encode())
        assert dumps(load(tmp_path / name.upper())) == clean


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", "a b,1\n,0\n"),
        ("x.CSV", "\ufeffsep=;\r\nMy words;\r\n\r\nWord;Label;\r\na b;1.0;\r\n;;\r\n;0E+00;\r\n"),
        ("x.csv", ',label,word,note\n0,TRUE,"a b","x, y"\n1,FALSE,,\n'),
        ("x.csv", "a b\t1\n\t0\n"),
        ("x.tsv", '"word"\t"label"\n"a b"\t1\n""\t0\n'),
        ("x.tsv", '"a" b\t1\n\t0\n'),
        ("x.tsv", "label\tword\n1\ta b\n0\t\n"),
        ("x.txt", "input,label\na b,yes\n,no\n"),
        ("x.jsonl", '{"word": "a b", "label": 1.0}\r\n\r\n{"label": false, "word": []}'),
    ],
)
def test_saved_tables(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_labelled(tmp_path / name, None).labels == {("a", "b"): True, (): False}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,1\nword,label\nb,0\n", "2: expected the label"),
        ("word,label\na,b,1\n", "2: .* 3 columns"),
        ("a,maybe\nb,0\n", "1: expected the label"),
        ("word,label\na,0.5\n", "2: expected the label"),
    ],
)
def test_no_row_is_dropped_silently(tmp_path, text, cause):
    (tmp_path / "x.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labelled(tmp_path / "x.csv", None)
