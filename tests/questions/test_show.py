"""`show`: what the pictures say, and that they come out with no Graphviz or font installed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from itertools import product
from random import Random
from xml.etree import ElementTree

import pytest

import uhaverify
from conftest import ROOT
from samples import sample
from uhaverify.drawing.automaton import automaton_scene
from uhaverify.drawing.dependencies import dependency_scene
from uhaverify.drawing.heads import looks
from uhaverify.drawing.labels import set_label
from uhaverify.drawing.scene import Colour
from uhaverify.drawing.tex import document, escaped
from uhaverify.errors import InputError
from uhaverify.models.attention import Side
from uhaverify.models.automaton import Automaton
from uhaverify.questions import small_automaton
from uhaverify.translations.translation import minimal_dfa

FIRST = ROOT / "examples/first-symbol.json"
DYCK = ROOT / "examples/dyck.brasp"
AWKWARD = [*"\\{}%_$#\"'`<>&|~^[(,é中ßα", "a b", "\\input{x}", "</text>", "$x$", "--", "\n", "ïç"]


def texts(picture):
    return [node.text for node in ElementTree.fromstring(picture.data).findall(".//{*}text")]


def spelling(word):
    """The automaton of one word, whose symbols are all different."""
    n = len(word)
    table = [[q + 1 if k == q else n + 1 for k in range(n)] for q in range(n + 2)]
    return Automaton.from_lists(tuple(word), table, [q == n for q in range(n + 2)])


def arrows(scene, nodes):
    """Each curve, as the nearest of the `nodes` to each of its ends."""

    def nearest(point):
        return min(nodes, key=lambda text: abs(text.at - point)).text

    return [(nearest(curve.points[0]), nearest(curve.tip), curve) for curve in scene.curves]


def test_a_pofa_reads_from_left_to_right():
    automaton = minimal_dfa(uhaverify.load("re:a*b(a|c)*d.*|c+", "a,b,c,d"))
    scene, cycle = automaton_scene(automaton)
    states = [text for text in scene.texts if text.text.isdigit()]
    x = {text.text: text.at.real for text in states}
    moves = [(p, q) for p, q, _ in arrows(scene, states) if p != q]
    assert cycle is None and len(states) == 5 and len(moves) == 5
    assert all(p < q and x[p] < x[q] for p, q in moves)
    assert "a, c" in [text.text for text in scene.texts]


def test_the_marked_cycle_is_the_certificate():
    model = uhaverify.load("re:c(abb)*", "a,b,c")
    scene, cycle = automaton_scene(minimal_dfa(model))
    assert cycle == uhaverify.classify(model).certificate
    assert [text.text for text in scene.texts if text.colour is Colour.RED] == ["a", "b", "b"]


def test_the_sink_is_drawn_only_when_needed():
    def states(*arguments, **options):
        return sum(map(str.isdigit, texts(uhaverify.show(*arguments, alphabet="a,b", **options))))

    assert states("re:ab") == states("re:ab", "ab") == 3
    assert states("re:ab", sink=True) == states("re:ab", "b") == 4
    assert states("ltl:P false", view="automaton") == 1


def test_long_labels_are_shortened():
    alphabet = [f"s{k}" for k in range(300)]
    assert set_label(alphabet, alphabet) == ["Σ"]
    assert set_label(alphabet[1:], alphabet) == ["Σ − {s0}"]
    assert set_label(alphabet[:150], alphabet)[-1].endswith("and 142 more")


def test_dependencies_tell_i_from_j():
    scene = dependency_scene(uhaverify.load(ROOT / "examples/repeat.brasp"))
    names = [text for text in scene.texts if text.size > 10]
    found = {(p, q, curve.dashed) for p, q, curve in arrows(scene, names)}
    assert found == set(product(["Q_a", "Q_b"], ["Y"], [False, True]))


def test_a_transformer_is_drawn_on_its_separating_word(cli):
    code, out, _ = cli("show", FIRST, "-o", "a.SVG", "--json")
    report = json.loads(out)
    assert (code, report["word"], report["answers"]) == (0, ["a", "b"], [True, False])
    assert [report["tie"][key] for key in ("position", "leftmost", "rightmost")] == [3, 1, 2]
    boxes = ElementTree.parse("a.SVG").findall(".//{*}rect")
    assert sum(box.get("fill") == Colour.YELLOW for box in boxes) == 2 * (1 + 2)


@pytest.mark.parametrize("kind", ["brasp", "uhat"])
def test_each_side_picks_its_end_of_the_best_positions(kind):
    seen = 0
    for seed in range(25):
        model = sample(kind, seed)
        word = tuple(Random(seed).choices(model.alphabet, k=5))
        for side, end in zip(Side, (min, max), strict=True):
            for head in looks(model, word, side):
                for i, best in head.best.items():
                    assert head.weights[i] == ({end(best): 1.0} if best else {})
                    seen += len(best) > 1
    assert seen > 50


def test_an_average_over_bos_has_one_panel(tmp_path):
    weights = json.loads(FIRST.read_text()) | {"bos": [0]}
    weights["layers"][0]["heads"][0]["attention"] = "average"
    (path := tmp_path / "average.json").write_text(json.dumps(weights))
    (head,) = looks(uhaverify.load(path), ("a", "b", "a"), None)
    assert head.weights[4] == dict.fromkeys(range(4), 0.25)
    picture = uhaverify.show(path, "aba")
    assert len(picture.answers) == 1 and "bos" in texts(picture)


def test_agreeing_sides_give_the_automaton():
    model = uhaverify.translate("ltl:P a", "uhat", alphabet="a,b").model
    assert (uhaverify.show(model).view, uhaverify.show(model).states) == ("automaton", 2)
    with pytest.raises(InputError, match="give a WORD"):
        uhaverify.show(model, view="attention")


def test_symbols_stay_text_in_svg():
    shown = texts(uhaverify.show(spelling(AWKWARD), legend=False))
    labels = [json.loads(text) if text[0] == '"' else text for text in shown if not text.isdigit()]
    assert labels == AWKWARD


def test_symbols_stay_text_in_latex():
    assert escaped("\\input{x}%é") == (
        r"\texttt{\char92}input\ensuremath{\{}x\ensuremath{\}}\%\'{e}"
    )
    for symbol in AWKWARD:
        bare = re.sub(r"\\[^a-zA-Z]", "", escaped(symbol))
        assert bare.isascii() and bare.count("{") == bare.count("}")
        assert not set(bare) & set("%_$#&~^\n")


def test_latex_has_the_signs_that_papers_use():
    assert escaped("ℓ₁") == r"\ensuremath{\ell}\textsubscript{1}"
    assert "U+" not in escaped("⟨ϵ⟩≤∞□x²—")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_sign_compiles(tmp_path):
    known = (x for x in map(escaped, map(chr, range(32, 0x3000))) if "U+" not in x)
    (tmp_path / "signs.tex").write_text(document("\n".join(known), [], False))
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "signs"]
    code = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60).returncode
    log = (tmp_path / "signs.log").read_text(errors="replace")
    assert code == 0 and "Missing character" not in log, log[-2000:]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    quoted = [json.dumps(symbol) for symbol in AWKWARD]
    program = tmp_path / "awkward.brasp"
    program.write_text(
        "".join(f"Q_{symbol}(i)\n" for symbol in quoted)
        + "é_?(i) := leftmost [j<=i, 1] {} : 0\n".format(" | ".join(f"Q_{s}(j)" for s in quoted))
        + "a_b_(i) := !é_?(i)\n"
    )
    formula = "ltl:$x_1 := P({})\n$x_1 S (H a <-> Y true)".format(" | ".join(quoted))
    sentence = 'fo:forall x_1. ("%"(x_1) -> exists y < x_1. "{"(y) & y != x_1)'
    pictures = [
        (formula, None, "formula"),
        (formula, None, "dependencies"),
        (sentence, None, "formula"),
        (program, None, "formula"),
        (program, AWKWARD[:12], "attention"),
        (spelling(AWKWARD), None, "automaton"),
    ]
    for k, (model, word, view) in enumerate(pictures):
        uhaverify.show(model, word, tmp_path / f"{k}.tex", view=view, fragment=True)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,tikz}\begin{document}"
        + "".join(f"\\input{{{k}}}\n\n" for k in range(len(pictures)))
        + r"\end{document}"
    )
    uhaverify.show(DYCK, output=tmp_path / "program.tex")
    uhaverify.show(FIRST, "ab", tmp_path / "picture.tex")
    for name in ("paper", "program", "picture"):
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", name]
        code = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60).returncode
        log = (tmp_path / f"{name}.log").read_text(errors="replace")
        assert code == 0 and "Missing character" not in log, log[-2000:]
        assert "too wide) in paragraph" not in log  # Each picture fits the line.
        assert name == "paper" or "(1 page" in log


def test_no_graphviz_or_font_need_be_installed(tmp_path):
    (config := tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    script = (
        "import uhaverify\n"
        "for name, symbols in ('a.png', 'ab'), ('b.png', 'ba'), ('a.pdf', 'a$'):\n"
        '    uhaverify.show(\'re:"%s""%s"\' % tuple(symbols), output=name)'
    )
    environment = os.environ | {"PATH": str(tmp_path), "FONTCONFIG_FILE": str(config)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0 and b"ontconfig" not in done.stderr
    # With empty boxes for letters, the two would be one picture.
    assert (tmp_path / "a.png").read_bytes() != (tmp_path / "b.png").read_bytes()
    assert b"/FontFile2" in (tmp_path / "a.pdf").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["re:a", "-o", "x.gif"], "ends in .svg"),
        (["re:(", "-o", "missing/x.svg"], "directory does not exist"),
        (["re:a{50}"], "52 states in the minimal automaton, and the limit is 40"),
        (["ltl:" + "P " * 61 + "a"], "the limit is 60"),
        ([FIRST, "a" * 33], "the limit is 32"),
        ([FIRST, "ac"], "the word:1:2"),
        ([DYCK, ""], "no position"),
        ([DYCK, "lr", "--view", "dependencies"], "WORD is for"),
        (["re:a", "--view", "attention"], "needs a transformer"),
        (["re:a", "--view", "side"], "unknown view"),
        (["ltl:P a", "--view", "formula"], ".tex"),
        (["re:a", "--fragment"], ".tex"),
        (["re:中", "-o", "x.png"], "has no 中"),
    ],
)
def test_refusals(cli, checkout, arguments, cause):
    (kept := checkout / "x.svg").write_text("old")
    code, out, err = cli("show", "-o", "x.svg", *arguments)
    assert (code, out, kept.read_text()) == (2, "", "old")
    assert cause in err and err.count("\n") == 1


def test_a_huge_automaton_is_refused_without_being_built(monkeypatch):
    monkeypatch.setattr(small_automaton, "_FIRST_TRY_SECONDS", 0.01)
    with pytest.raises(InputError, match="at least"):
        uhaverify.show("re:.*a.{30}", alphabet="a,b")


def test_timeout(cli, checkout):
    code, out, _ = cli("show", "re:.*a.{30}", "-o", "x.svg", "--timeout", "0.05", "--json")
    assert (code, json.loads(out)["verdict"]) == (3, "unknown")
    assert not (checkout / "x.svg").exists()


def test_the_manual_shows_what_its_commands_draw(cli, checkout):
    page = (ROOT / "docs/pictures.md").read_text()
    commands = re.findall(r"^\$ uhaverify (show .* -o (\S+\.svg))$", page, re.MULTILINE)
    assert {name for _, name in commands} == set(re.findall(r"\(images/(\S+)\)", page))
    for command, name in commands:
        cli(*shlex.split(command))
        # Another Graphviz may place things differently.
        made, kept = (
            sorted(ElementTree.parse(folder / name).getroot().itertext())
            for folder in (checkout, ROOT / "docs/images")
        )
        assert made == kept


@pytest.mark.parametrize(("word", "answer"), [("ab", "accepts"), ("ba", "rejects")])
def test_the_command_reports_a_word_on_an_automaton(cli, tmp_path, word, answer):
    code, out, _ = cli("show", "re:ab", word, "-o", str(tmp_path / "run.svg"))
    assert code == 0 and f"model     {answer}\n" in out
