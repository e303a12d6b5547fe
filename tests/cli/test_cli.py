import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest

from uhaverify.cli.main import cli as commands

FIRST = "examples/first-symbol.json"
SEARCH = ("separate", "--search", "--alphabet", "a,b", "--layers", 1, "--dim", 2, "--bits")


@pytest.mark.parametrize(
    ("arguments", "code", "keys"),
    [
        (
            ("equiv", "ltl:P a", "ltl:F a"),
            0,
            {"verdict": "proved", "bound": None, "counterexample": None},
        ),
        (("equiv", "ltl:P a", "ltl:F a", "--max-len", 3), 0, {"verdict": "bounded", "bound": 3}),
        (
            ("equiv", "ltl:H a", "ltl:P a"),
            1,
            {"verdict": "refuted", "bound": None, "counterexample": [], "shortest": True},
        ),
        (
            ("subset", "ltl:P a", "ltl:Y a"),
            1,
            {"counterexample": ["a", "_"], "answers": [True, False]},
        ),
        (("empty", "ltl:Y a", "--max-len", 0), 0, {"verdict": "bounded", "bound": 0}),
        (("separate", FIRST, "--max-len", 1, "--engine", "smt"), 0, {"verdict": "bounded"}),
        (("separate", FIRST), 1, {"verdict": "refuted", "shortest": True}),
        ((*SEARCH, 4), 0, {"verdict": "refuted", "bound": None, "shortest": True}),
        ((*SEARCH, 1), 1, {"verdict": "proved", "counterexample": None}),
        ((*SEARCH, 4, "--max-len", 1), 3, {"verdict": "unknown", "bound": 1}),
        (("run", FIRST, "ab", "b a", ""), 0, {"accepted": [True, False, False]}),
        (("translate", "ltl:P a", "--to", "uhat"), 0, {"exists": True, "verdict": "proved"}),
        (("translate", "ltl:P a", "--to", "dfa", "--max-len", 2), 0, {"verdict": "bounded"}),
        (("translate", "ltl:H a", "--to", "ltl", "--to-readout", "last"), 1, {"exists": False}),
        (
            ("translate", "ltl:Y a", "--to", "uhat", "--leftmost", "--alphabet", "a,b"),
            1,
            {"exists": False, "certificate": {"u": [], "v": ["a"], "w": ["b"], "z": []}},
        ),
        (
            ("translate", "ltl:Y a", "--to", "uhat", "--leftmost", "--to-readout", "last"),
            0,
            {"exists": True},
        ),
        (
            ("check", "thm7.2", "--model", FIRST),
            0,
            {"claim": "thm7.2", "verdict": "proved", "expected": "proved"},
        ),
        (("recheck", "proofs/dyck.certificate.json"), 0, {"holds": True}),
    ],
)
def test_json_and_exit_code(cli, arguments, code, keys):
    exit_code, out, err = cli(*arguments, "--json")
    assert (exit_code, err) == (code, "")
    assert json.loads(out).items() >= keys.items()
    assert cli(*arguments)[0] == code


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("empty", "ltl:P (a &"), "ltl:P (a &:1:"),
        (("empty", "missing.ltl"), "missing.ltl: cannot read"),
        (("empty", "ltl:P a", "--engine", "smt"), "needs --max-len"),
        (("empty", "ltl:P a", "--emit-smt", "out.json"), "needs --max-len"),
        (("empty", "ltl:P a", "--engine", "fast"), "unknown engine"),
        (("empty", "ltl:P a", "--min-len", 3, "--max-len", 2), "--max-len must be at least 3"),
        (("empty", "ltl:P a", "--timeout", "nan"), "timeout"),
        (("empty", "ltl:P b", "--alphabet", "a", "--certificate", "out.json"), ":1:3: "),
        (("empty", "out.json", "--certificate", "out.json"), "named twice"),
        (("equiv", FIRST, "ltl:P a", "--every-position"), "only formulas and programs"),
        (("separate", "ltl:P a"), "has ties to break"),
        (("separate",), "either a MODEL or --search"),
        (("separate", FIRST, "--dim", 2), "--dim goes with --search"),
        ((*SEARCH, 99, "-o", "out.json"), "bits"),
        (("run", FIRST, "abc"), "word 1:1:3: "),
        (("run", FIRST), "give a WORD"),
        (("translate", "ltl:P (", "--to", "uhat", "-o", "out.json"), ":1:"),
        (("translate", "ltl:P a", "--to", "brasp", "-o", "out.json"), "end it in .brasp"),
        (
            ("translate", "ltl:P a", "--to", "dfa", "-o", "nowhere/x.json"),
            "directory does not exist",
        ),
        (("check", "thm61"), "did you mean thm6.1"),
        (("check", "thm6.1", "--model", FIRST), "is about an LTL formula"),
        (("check", "thm7.1", "--model", "examples/dyck.brasp"), "leftmost transformer"),
        (("recheck", FIRST), "first-symbol.json:2:13: format"),
        (("proofs", "examples"), "no stored proof"),
    ],
)
def test_bad_input_gets_one_message_and_loses_nothing(cli, arguments, message):
    Path("out.json").write_text("precious")
    code, out, err = cli(*arguments)
    assert (code, out) == (2, "")
    assert message in err and err.count("\n") == 1
    assert Path("out.json").read_text() == "precious"


def test_impossible_translation_leaves_the_output_file(cli):
    Path("out.json").write_text("precious")
    assert cli("translate", "ltl:Y a", "--to", "pofa", "-o", "out.json")[0] == 1
    assert Path("out.json").read_text() == "precious"


def test_standard_output_of_translate_is_the_model(cli):
    Path("out.brasp").write_text(cli("translate", "examples/subsequence.ltl", "--to", "brasp")[1])
    assert cli("equiv", "out.brasp", "examples/subsequence.ltl")[0] == 0


def test_searched_model_separates(cli):
    word = json.loads(cli(*SEARCH, 4, "-o", "found.json", "--json")[1])["counterexample"]
    Path("right.json").write_text(Path("found.json").read_text().replace("leftmost", "rightmost"))
    answers = [
        cli("run", name, " ".join(word))[1].split()[0] for name in ("found.json", "right.json")
    ]
    assert sorted(answers) == ["accepted", "rejected"]


def test_words_file(cli):
    Path("words.txt").write_bytes(b"\xef\xbb\xbfa b\r\n\r\nba\r\n")
    assert json.loads(cli("run", FIRST, "--words", "words.txt", "--json")[1])["accepted"] == [
        True,
        False,
        False,
    ]


def test_a_crash_is_an_internal_error(cli, monkeypatch):
    monkeypatch.setattr("uhaverify.decide.verdict.machine", lambda _: 1 / 0)
    code, out, err = cli("empty", "ltl:P a")
    assert (code, out) == (4, "") and "ZeroDivisionError" in err


@pytest.mark.parametrize("command", commands.commands)
def test_each_help_has_an_example_whose_options_exist(command, cli):
    code, out, _ = cli(command, "--help")
    usage, example = " ".join(out.split()).split("Example: uhaverify ")[:2]
    options = re.findall(r"(?<= )--?[a-z][a-z-]*", example.replace("- ", "-"))
    assert code == 0 and example.startswith(command) and all(x in usage for x in options)


def test_version(cli):
    assert cli("--version")[:2] == (0, f"uhaverify, version {version('uhaverify')}\n")
