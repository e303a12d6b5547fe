"""`print(result)`, the list of commands, and the words that a report leads with."""

import pytest

import uhaverify
from uhaverify.cli.main import cli as commands

FIRST = "examples/first-symbol.json"


@pytest.mark.parametrize(
    "question",
    [
        ("equiv", "ltl:P a", "ltl:Y a"),
        ("empty", "ltl:Y a & H b"),
        ("separate", FIRST),
        ("margin", "examples/trained/subsequence.safetensors"),
        ("classify", "re:(ab)*"),
    ],
)
def test_a_result_prints_as_its_command_does(question, cli):
    name, *models = question
    assert f"{getattr(uhaverify, name)(*models)}\n" == cli(*question)[1]


def test_help_lists_every_command_in_full(cli):
    out = " ".join(cli("--help")[1].split())
    for name in commands.commands:
        summary = " ".join(commands.commands[name].help.split("\n\n")[0].split())
        assert f" {name} {summary}" in out
    assert out.index("Start here") < out.index(" classify ")


def test_a_search_that_succeeds_says_found(cli):
    shape = "--alphabet", "a,b", "--layers", 1, "--dim", 2, "--bits", 4
    code, out, _ = cli("separate", "--search", *shape)
    assert code == 0 and out.startswith("found: ")
