"""No answer is about something other than what the user meant."""

import json
import re
from itertools import product

import pytest

import uhaverify
from uhaverify import InputError


@pytest.mark.parametrize(
    ("ask", "a", "b"),
    [
        ("equiv", "re:[a-z_]*", "re:.*"),
        ("subset", "re:.*", "re:[!-~]*"),
        ("equiv", "ltl:H(a | _)", "ltl:true"),
        ("equiv", "fo:forall x. _(x)", "re:.*"),
        ("subset", "re:.+", "brasp:Y(i) := Q__(i) | Q_?(i)"),
        ("subset", "re:.", "lang:prefix:word=_"),
    ],
)
def test_a_mentioned_underscore_is_not_the_stand_in(ask, a, b, tmp_path):
    result = getattr(uhaverify, ask)(a, b, certificate=tmp_path / "c.json")
    assert result.verdict == "refuted" and result.alphabet_inferred
    assert result.counterexample == (result.alphabet[-1],) and "_" in result.alphabet[:-1]
    assert uhaverify.recheck(tmp_path / "c.json")


def test_one_models_underscore_is_not_the_others_stand_in():
    result = uhaverify.equiv("re:[^a]", "re:_")
    assert result.counterexample == ("?",)


def test_words_tell_an_underscore_from_other_symbols(cli):
    assert uhaverify.run("re:[a_]*", ["a_", "aZ", "?"]).accepted == [True, False, False]
    assert uhaverify.run("lang:prefix:word=x_", ["x_z", "xz"]).accepted == [True, False]
    assert "so ? is any other symbol" in cli("run", "re:_", "_")[1]
    with pytest.raises(InputError, match='"Z" is not in the alphabet'):
        uhaverify.run("re:[a_]*", "aZ", alphabet="a,_")


def test_a_symbol_can_be_renamed_to_and_from_an_underscore():
    assert uhaverify.equiv("re:a+", "re:_+", rename="a=_")
    assert uhaverify.equiv("re:_+", "re:a+", rename="_=a")
    assert uhaverify.equiv("lang:prefix:word=xy", "re:za.*", rename="x=z,y=a")


def test_a_built_in_language_over_other_symbols_takes_the_other_models(tmp_path):
    result = uhaverify.subset("re:xyz", "lang:prefix:word=xy", certificate=tmp_path / "c.json")
    assert result.verdict == "proved" and result.alphabet == ("x", "y", "z", "_")
    assert uhaverify.recheck(tmp_path / "c.json")


@pytest.mark.parametrize(
    ("model", "word", "cause"),
    [("ltl:P w0 & P w1", "w0w1", "spaces"), ("re:ab", "a,b", "commas"), ("re:a*", "ε", "empty")],
)
def test_a_mistyped_word_is_not_read_as_other_symbols(model, word, cause):
    with pytest.raises(InputError, match=cause):
        uhaverify.run(model, word)


@pytest.mark.parametrize(
    "text",
    ["[ -~]", "[^ -/]", "a$|b", "^a$|^b$", "(^a|b)b", "a(b$|a)", "(?:^a$)?", "a$$", "^^a|^$"],
)
def test_an_expression_matches_what_pythons_does(text):
    words = [word for n in range(4) for word in product("ab -\t", repeat=n)]
    expected = [bool(re.fullmatch(text, "".join(word))) for word in words]
    assert uhaverify.run(f"re:{text}", words).accepted == expected


@pytest.mark.parametrize("text", ["a$b", "a^b", "(a$|b)b", "(^a)*", "(a$)+", "a(^b)", "(a$)(b)"])
def test_an_anchor_inside_the_word_is_refused(text):
    with pytest.raises(InputError, match="anchor"):
        uhaverify.load(f"re:{text}")


def test_a_blank_in_a_class_is_refused_where_it_could_be_a_symbol():
    for options in ({}, {"alphabet": ["a", "b", " "]}):
        with pytest.raises(InputError, match=r":1:4: a blank in a class is ambiguous"):
            uhaverify.equiv("re:[ab ]", "re:a|b", **options)
    assert uhaverify.equiv("re:[a b]", "re:a|b", alphabet="a,b")
    assert uhaverify.equiv('re:["w0" "w1"]', 're:"w0"|"w1"')


@pytest.mark.parametrize(
    "model",
    [
        "ltl:P b # a >= # b",
        "ltl:P b & #a > #b",
        "ltl:P b # a + # b > 2",
        "ltl:P b # a >= 1",
        "ltl:# a >= # b",
        "ltl:P b & ◁#[a] > 0",
        "brasp:C(i) := # [j<=i] Q_a(j)\nY(i) := Q_a(i)",
        "brasp:Y(i) := Q_a(i) # Q_a(i) >= # Q_b(i)",
    ],
)
def test_a_count_is_not_taken_for_a_comment(model):
    with pytest.raises(InputError, match="C-RASP programs are not read"):
        uhaverify.load(model)


@pytest.mark.parametrize(
    "text",
    ["P b # some b", "P b # n >= 1", "# a >= # b\nP b", "P b & # the rest\nP b", "P b # see #3"],
)
def test_a_comment_is_still_a_comment(text):
    assert uhaverify.equiv(f"ltl:{text}", "ltl:P b")


def test_operators_as_papers_print_them():
    assert uhaverify.equiv("ltl:a since b", "ltl:a S b")
    assert uhaverify.equiv("ltl:a until !b until since", 'ltl:a U !b U "since"')
    assert uhaverify.load("ltl:P since | until S since").alphabet == ("since", "until", "_")
    for sign, side in [
        ("◀_j", "leftmost"),
        ("▶_j", "rightmost"),
        ("◀", "leftmost"),
        ("▶_{j}", "rightmost"),
    ]:
        programs = (f"brasp:Y(i) := {x} [j<i, 1] Q_a(j) : 0" for x in (sign, side))
        assert uhaverify.equiv(*programs)


def test_an_option_that_every_model_overrides_is_refused(cli, checkout):
    for name, text in [("x.ltl", "H(a | b)"), ("y.ltl", "true")]:
        (checkout / name).write_text(f"alphabet: a b\nreadout: end\n{text}")
    for option, value in [("--alphabet", "a,b,c"), ("--alphabet", "a"), ("--readout", "last")]:
        code, _, err = cli("equiv", "x.ltl", "y.ltl", option, value)
        assert code == 2 and err.startswith(f"error: x.ltl: {option}")
    assert cli("equiv", "x.ltl", "y.ltl", "--alphabet", "b,a", "--readout", "end")[0] == 0


def test_an_expression_that_spells_out_a_longer_symbol_is_refused():
    for text in ("(w0|w1)*", "(w[01])*"):
        with pytest.raises(InputError, match='write it "w0"'):
            uhaverify.equiv("ltl:P w0", "ltl:P w1", assuming=f"re:{text}")
    with pytest.raises(InputError, match='longer symbol is written "w0"'):
        uhaverify.load("re:w0*", "w0,w1")
    result = uhaverify.equiv("ltl:P w0", "ltl:P w1", assuming='re:("w0"|"w1")*')
    assert result.verdict == "refuted"


@pytest.mark.parametrize(
    "options",
    [
        {"assuming": "ltl:F a", "readout": "end"},
        {"assuming": "re:∅"},
        {"assuming": "re:b|bb", "min_len": 3},
        {"assuming": "re:bbb", "max_len": 2},
        {"assuming": "re:bbb", "max_len": 2, "engine": "smt"},
    ],
)
def test_an_assumption_that_leaves_no_word_is_refused(options, tmp_path):
    with pytest.raises(InputError, match="leaves nothing to ask about"):
        uhaverify.empty("ltl:P a", alphabet="a,b", certificate=tmp_path / "c.json", **options)
    assert not (tmp_path / "c.json").exists()


@pytest.mark.parametrize(
    ("text", "readout", "cause"),
    [
        ("F(req & grant)", None, ":1:7: req & grant can never hold: a position has one symbol"),
        ("G !(a & P c & b)", None, "a and b exclude each other"),
        ("F((a | b) & c)", None, "exclude each other"),
        ("G(a -> !b)", None, "can never fail"),
        ("F(X a & X b)", None, "exclude each other"),
        ("a & X b", "start", "a can never hold: .* marker"),
        ("P b | !a", "end", "a can never hold: .* marker"),
        ("F a", "end", "F a can never hold: .* sees no position"),
        ("G a", "last", "sees no position"),
        ("P a | Y b", "start", "sees no position"),
        ("F(aUb)", None, "one symbol, and not a U b"),
    ],
)
def test_a_part_that_can_never_hold_needs_a_declared_alphabet(text, readout, cause):
    for model in (f"ltl:{text}", uhaverify.load(f"ltl:{text}", readout=readout)):
        with pytest.raises(InputError, match=cause):
            uhaverify.empty(model, readout=readout)
        with pytest.raises(InputError, match=cause):
            uhaverify.run(model, "", readout=readout)
    declared = "re:alphabet: a b c req grant aUb\n.*"
    assert uhaverify.subset(f"ltl:{text}", declared, readout=readout)


@pytest.mark.parametrize("text", ["F(a & !b)", "F(a & X b)", "P(a & !a)", "P((a | b) & (b | c))"])
def test_other_formulas_need_none(text):
    assert uhaverify.subset(f"ltl:{text}", "re:.*")


def test_symbols_can_be_compared_at_every_position():
    assert uhaverify.equiv("ltl:a", "ltl:!!a", every_position=True, readout="end")


def test_a_report_states_what_narrows_it(cli):
    out = cli("equiv", "ltl:$x := P a\nP b", "ltl:P a", "--vector", "x", "--min-len", 3)[1]
    assert "agree at every length from 3\n" in out and "the output of A is x" in out
    assert "operators are strict, and each position has one symbol" in out
    assert "strict" not in cli("equiv", "re:a", "re:a")[1]


def test_lengths_that_were_not_asked_about_are_not_reported(cli, monkeypatch):
    def nothing(*_):
        raise uhaverify.LimitError("time ran out")

    monkeypatch.setattr("uhaverify.decide.verdict.findings", nothing)
    code, out, _ = cli("equiv", "ltl:P a", "ltl:P P a", "--min-len", 200)
    assert (code, out.splitlines()[0]) == (3, "unknown: time ran out")
    assert uhaverify.equiv("ltl:P a", "ltl:P P a", min_len=200).bound is None


def test_soft_heads_have_no_tie_rule(checkout):
    model = json.loads((checkout / "examples/first-symbol.json").read_text())
    model["precision"] = {"type": "float", "format": "float32"}
    model["layers"][0]["heads"][0]["attention"] = "soft"
    (checkout / "soft.json").write_text(json.dumps(model))
    assert uhaverify.separate("soft.json", certificate="c.json").verdict == "proved"
    assert uhaverify.recheck("c.json")


VERSION_1 = [
    ("empty", ["ltl:F(req & grant)"], {}),
    ("empty", ["ltl:P a"], {"assuming": "ltl:F a", "readout": "end"}),
    ("equiv", ["re:[ -~]", r"re:\-|~"], {}),
    ("equiv", ["re:[a b]", "re:a|b"], {}),
    ("equiv", ["ltl:P b # a >= # b", "ltl:P b"], {}),
    ("equiv", ["re:[a_]", "re:a|_"], {}),
]


@pytest.mark.parametrize(("question", "models", "options"), VERSION_1)
def test_evidence_of_version_1_keeps_its_meaning(question, models, options, checkout):
    keys = {"question": question, "models": models, "expect": "proved", **options}
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    (checkout / "p.toml").write_text(f'format = "uhaverify.proof/1"\n{lines}')
    assert all(uhaverify.proofs("p.toml"))


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("x.dot", "digraph { p [root=true]; q [peripheries=2]; p -> q [label=any] }", '"any"'),
        ("x.att", "0\t1\ta\n1\t0\t\t\n0\n", "a?"),
    ],
)
def test_an_automaton_in_evidence_of_version_1_keeps_its_meaning(name, text, language, checkout):
    (checkout / name).write_text(text)
    models = json.dumps([name, f"re:{language}"])
    keys = f'question = "equiv"\nexpect = "proved"\nmodels = {models}\n'
    (checkout / "p.toml").write_text(f'format = "uhaverify.proof/1"\n{keys}')
    assert all(uhaverify.proofs("p.toml"))


@pytest.mark.parametrize("kind", ["dfa", "ltl", "brasp", "uhat"])
def test_a_written_model_keeps_its_stand_in(kind, cli):
    name = f"m.{kind if kind in ('ltl', 'brasp') else 'json'}"
    assert cli("translate", "ltl:Y a", "--to", kind, "-o", name)[0] == 0
    assert uhaverify.run(name, ["ca", "ac"]).accepted == [True, False]
    assert "_ is any other symbol" in cli("run", name, "ca")[1]
    with pytest.raises(InputError, match='"Z" is not in the alphabet'):
        uhaverify.run("re:alphabet: a _\n[a_]*", "aZ")


def test_a_drawn_underscore_is_not_the_stand_in(tmp_path):
    (path := tmp_path / "m.att").write_text("0 1 a\n0 2 _\n1\n")
    assert uhaverify.run(path, ["a", "_"]).accepted == [True, False]
    with pytest.raises(InputError, match='"Z" is not in the alphabet'):
        uhaverify.run(path, "Z")


@pytest.mark.parametrize(
    "command",
    [
        "run {} a",
        "translate {} --to dfa",
        "classify {}",
        "synth {}",
        "sample {}",
        "show {} -o x.svg",
    ],
)
def test_every_command_checks_a_formula_and_says_how_it_is_read(command, cli):
    code, out, err = cli(*command.format("ltl:F(req&grant)").split())
    assert code == 2 and "exclude each other" in err
    code, out, err = cli(*command.format("ltl:P(a)").split())
    assert code == 0 and "operators are strict" in out + err
