"""Reading LTL and B-RASP."""

import pytest

from uhaverify.errors import InputError
from uhaverify.formats.load import load
from uhaverify.formats.text import statements
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import at_j, attend
from uhaverify.models.ltl import future, globally, iff, implies, past, since, tomorrow, until
from uhaverify.models.terms import FALSE, TRUE, symbol

A, B, C = map(symbol, "abc")


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("!a S b & c | a -> b <-> c", iff(implies((since(~A, B) & C) | A, B), C)),
        ("a S b U c", since(A, until(B, C))),
        ("a -> b -> c", implies(A, implies(B, C))),
        ("P a S b", since(past(A), B)),
        ("X G a", tomorrow(globally(A))),
        ("Pa & PP a & Fw0", past(A) & past(past(A)) & future(symbol("w0"))),
        ("aUb", symbol("aUb")),
        ("0 | 1", symbol("0") | symbol("1")),
        ("¬a ∧ ⊤ ∨ ⊥ → b ↔ c", iff(implies((~A & TRUE) | FALSE, B), C)),
        ("~a && b || c", (~A & B) | C),
        ('"#" & "true" # "', symbol("#") & symbol("true")),
        ('e\u0301 | "e\\u0301"', symbol("é") | symbol("é")),
        ("a &\n b # why\n\n | (\nc\n)", (A & B) | C),
        ("\ufeff\r\n$x\t:=a\r\n\r\n$y := !$x\r\n", ~A),
        ("a\n!b\n$x := c", ~B),
    ],
)
def test_formulas(text, term):
    assert load(f"ltl:{text}", readout=Readout.LAST).term is term


@pytest.mark.parametrize(
    ("spec", "given", "readout"),
    [
        ("ltl:P F a & !H b", None, "end"),
        ("ltl:a U P b", None, "start"),
        ("ltl:true", None, "end"),
        ("ltl:P a", Readout.LAST, "last"),
        ("ltl:readout: start\nP a", Readout.LAST, "start"),
        ("brasp:Y(i) := 1", None, "last"),
        ("brasp:Y(i) := 1", Readout.END, "end"),
    ],
)
def test_readouts(spec, given, readout):
    assert load(spec, readout=given).readout == readout


@pytest.mark.parametrize(
    ("spec", "given", "alphabet", "inferred"),
    [
        ("ltl:$unused := c\nP(b | _ | a)", None, "_abc?", True),
        ("ltl:P a", "ba", "ba", False),
        ('ltl:alphabet: b, a "#" ( Z # c\nP a', "xy", "ba#(Z", False),
        ("brasp:Y(i) := Q_b(i)", None, "b_", True),
        ('brasp:Q_b(i)\nQ_"("(i)\nY(i) := Q_b(i)', "xy", "b(", False),
        ("brasp:alphabet: a b\nQ_b(i)\nQ_c(i)\nY(i) := 1", None, "abc", False),
    ],
)
def test_alphabets(spec, given, alphabet, inferred):
    model = load(spec, given and list(given))
    assert (model.alphabet, model.inferred) == (tuple(alphabet), inferred)


def test_a_program():
    model = load(
        """brasp:Q_a(i)
        Q_b(i)
        first?(i) := leftmost [j<i, Q_a(j) | Q_b(i)]
            Q_a(j) : !Q_b(i) & 1
        Q_other(i) := first?(i)
        Y ( i ) := rightmost [1, 1] ¬Q_other(j) : 0"""
    )
    first = attend(Side.LEFTMOST, Mask.BEFORE, at_j(A) | B, at_j(A), ~B & TRUE)
    assert model.term is attend(Side.RIGHTMOST, Mask.ALL, TRUE, ~at_j(first), FALSE)
    assert model.names == {"first?": first, "Q_other": first, "Y": model.term}


@pytest.mark.parametrize(
    ("spelling", "mask"),
    [("i>j", "j<i"), ("j > i", "i<j"), ("i>=j", "j<=i"), ("j≥i", "i<=j"), ("i ≤ j", "i<=j")],
)
def test_masks(spelling, mask):
    assert load(f"brasp:Y(i) := leftmost [{spelling}, 1] 1 : 0").term.label[1] == mask


@pytest.mark.parametrize(
    ("spec", "line", "column", "cause"),
    [
        ("ltl:", 1, 1, "no formula"),
        ("ltl:G X G", 1, 6, "expected a formula after 'G'"),
        ("ltl:P a P b", 1, 5, "expected a binary operator"),
        ("ltl:P(a\nb)", 2, 1, "expected a binary operator"),
        ("ltl:$x := P((a)\n$y := b", 1, 8, "never closed"),
        ("ltl:P a)", 1, 4, "closes nothing"),
        ("ltl:$x := a &\r\n$y := b", 1, 10, "found nothing"),
        ("ltl:P a $x := b", 1, 5, "new line"),
        ("ltl:$x = a", 1, 4, ":="),
        ("ltl:$x := P $x", 1, 9, "$x is not defined"),
        ("ltl:$x := a\r\n $x := b", 2, 2, "already defined"),
        ("ltl:P Push", 1, 3, "ambiguous"),
        ("ltl:P False", 1, 3, "written false"),
        ("ltl:a R b", 1, 3, "not one of the operators"),
        ('ltl:P "a', 1, 3, "never closed"),
        ('ltl:P ""', 1, 3, "empty"),
        ('ltl:P "\\q"', 1, 3, "not a JSON string"),
        ("ltl:# note\nP a & F b", 2, 1, "--readout"),
        ("ltl:a & P b", 1, 1, "--readout"),
        ("ltl:P a\nalphabet: a", 2, 1, "before everything else"),
        ("ltl:readout: end\nreadout: end\nP a", 2, 1, "already"),
        ("ltl:readout:  middle\nP a", 1, 11, "end, start or last"),
        ("ltl:alphabet: a a\nP a", 1, 13, "twice"),
        ("ltl:alphabet: a b\0\nP a", 1, 14, "control character"),
        ("ltl:alphabet:\nP a", 1, 10, "at least one"),
        ("ltl:alphabet: a _\nP a | P b", 2, 9, '"b" is not in the alphabet'),
        ("brasp:", 1, 1, "its output"),
        ("brasp:Y(i) := 1\nQ_a(i)", 2, 1, "its output"),
        ("brasp:Y(i) := Q_a(j)", 1, 13, "position-wise"),
        ("brasp:Y(i) := leftmost [1, 1] 1 : Q_a(j)", 1, 33, "a default"),
        ("brasp:Y(i) := leftmost [1, 1] 1", 1, 26, "':' and a default"),
        ("brasp:Y(i) := leftmost [0, 1] 1 : 0", 1, 19, "a mask"),
        ("brasp:Y(i) := leftmost [j=i, 1] 1 : 0", 1, 19, "a mask"),
        ("brasp:Y(i) := middle [1, 1] 1 : 0", 1, 9, "leftmost or rightmost"),
        ("brasp:Y(i) := 1 : 0", 1, 11, "the end of the line"),
        ("brasp:Y(i) := Q_a(k)", 1, 13, "not at k"),
        ("brasp:Y(i) := Q_((i)", 1, 9, "quotation marks"),
        ("brasp:Y(j) := 1", 1, 3, "defined at (i)"),
        ("brasp:Y(i) := A(i)", 1, 9, "A is not defined"),
        ("brasp:Y(i) := 1\nY(i) := 0", 2, 1, "already defined"),
        ("brasp:Y(i) := 1\nY(i)", 2, 1, "defines a vector"),
        ("brasp:Q_a(i)\nQ_a(i) := 1", 2, 1, "vector of a symbol"),
        ("brasp:Q_a(i) := 1\nQ_a(i)\nY(i) := 1", 2, 1, "already defined"),
        ("brasp:Q_a(i)\nY(i) := Q_b(i)", 2, 9, "not in the alphabet"),
    ],
)
def test_errors(spec, line, column, cause):
    with pytest.raises(InputError) as caught:
        load(spec)
    assert caught.value.place == (spec, line, column)
    assert cause in caught.value.cause


def test_text_over_the_limit(monkeypatch):
    monkeypatch.setattr(statements, "MAX_CHARACTERS", 4)
    with pytest.raises(InputError, match="limit of 4 characters"):
        load("ltl:P P a")
