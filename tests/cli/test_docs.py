"""Every `console` block of the manual is run, and must print what it shows."""

import doctest
import re
import shlex

import pytest

from conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def pages_with(text):
    pages = [page for page in PAGES if text in page.read_text()]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("```console")
def test_commands_print_what_is_shown(page, cli, monkeypatch):
    # On a busy machine these extras could be left out.
    monkeypatch.setattr("uhaverify.ties.beyond._PROCESSOR_SECONDS", 30)
    monkeypatch.setattr("uhaverify.questions.margin._QUICK_SECONDS", 30)
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, shown = example.split("\n", 1)
            program, *arguments = shlex.split(command)
            assert program == "uhaverify"
            _, out, err = cli(*arguments)
            assert (out + err).strip() == shown.strip(), command


@pages_with("```pycon")
def test_python_examples(page, checkout):
    text = page.read_text().replace("```\n", "\n")
    example = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner().run(example).failed == 0


@pages_with("](")
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_pytest_recipe_runs(checkout):
    (recipe,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/evidence.md").read_text(), re.DOTALL
    )
    exec(recipe, namespace := {})
    paths = namespace["test_proof"].pytestmark[0].args[1]
    assert len(paths) > 10
    namespace["test_proof"](paths[0])
