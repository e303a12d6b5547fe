"""Models and results, as IPython's formatter displays them."""

import subprocess
import sys
from html.parser import HTMLParser

import pytest
from IPython.core.formatters import DisplayFormatter

import uhaverify
from conftest import ROOT

FIRST = ROOT / "examples/first-symbol.json"


def displayed(value, form):
    value._repr_mimebundle_()  # IPython would swallow an exception.
    data, _ = DisplayFormatter().format(value)
    assert set(data) == {"text/plain", form}
    return data[form]


def test_models():
    assert ">a</text>" in displayed(uhaverify.load("re:(ab)*"), "image/svg+xml")
    assert r"\mathbf{P}" in displayed(uhaverify.load("ltl:P a"), "text/latex")
    assert "triangle" in displayed(uhaverify.load(ROOT / "examples/dyck.brasp"), "text/latex")
    assert "leftmost j&lt;i" in displayed(uhaverify.load(FIRST), "text/html")
    assert "leftmost: accepts" in displayed(uhaverify.show(FIRST, "ab"), "image/svg+xml")


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (lambda: uhaverify.equiv("ltl:H a", "re:a+"), "(the empty word)"),
        (lambda: uhaverify.separate(FIRST), "leftmost picks position 1"),
        (lambda: uhaverify.run(FIRST, ["ab"] * 1000, trace=True), "and 988 more"),
        (lambda: uhaverify.classify("re:(ab)*"), "star_free"),
        (lambda: uhaverify.translate("ltl:P a", "uhat"), "proved"),
        (lambda: uhaverify.margin(FIRST), "fixed:4:0"),
    ],
)
def test_results(result, text):
    html = displayed(result(), "text/html")
    assert text in html and len(html) < 30_000


def test_large_models_get_a_summary():
    for spec in ("re:a{500}", "ltl:" + "P " * 20_000 + "a"):
        html = displayed(uhaverify.load(spec), "text/html")
        assert "the limit is" in html and len(html) < 5000


def test_symbols_stay_text():
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    for value in (uhaverify.load('ltl:P "<b>"'), uhaverify.empty('ltl:P "<b>"')):
        parser.feed(html := displayed(value, "text/html"))
        assert "&lt;b&gt;" in html
    assert tags <= {"table", "tr", "th", "td", "br"}


def test_a_question_loads_no_drawing():
    script = (
        "import sys, uhaverify.cli.main; list(uhaverify.cli.main.cli.commands.values()); "
        "uhaverify.equiv('re:a', 're:a'); "
        "print([m for m in sys.modules if any(x in m for x in ('drawing', 'graphviz', 'matplot'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
