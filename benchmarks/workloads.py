"""One workload for each command, at a small size, a large one and ten times that."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import uhaverify
from cases import letters
from runs import write_model
from uhaverify.generators.models import random_automaton, random_formula, random_trained
from uhaverify.models.automaton import Automaton
from uhaverify.models.precision import Float
from uhaverify.models.terms import Op
from uhaverify.translations.routes import convert

ABCD, _ = letters(4)


class Call(NamedTuple):
    """The same job as arguments of the command, and as a Python expression on `u`."""

    arguments: list[str]
    python: str


class Workload(NamedTuple):
    name: str
    sizes: tuple[int, int, int]
    make: Callable[[Path, int, Random], Call]


def _formula(folder: Path, nodes: int, rng: Random) -> str:
    return write_model(folder, "formula", random_formula(rng, ABCD, nodes, [Op.PAST, Op.SINCE]))


def _trained(folder: Path, weights: int, rng: Random) -> str:
    model = random_trained(rng, ABCD, round((weights / 10) ** 0.5), 2, Float("float32"))
    return write_model(folder, "trained", model.changed(positions=None))


def _pair(command: str, a: str, b: str) -> Call:
    return Call([command, a, b], f"u.{command}({a!r}, {b!r})")


def _single(command: str, a: str) -> Call:
    return Call([command, a], f"u.{command}({a!r})")


def _words(folder: Path, count: int, length: int, rng: Random, model: str) -> Call:
    lines = (" ".join(rng.choices(ABCD, k=length)) + "\n" for _ in range(count))
    (folder / "words").write_text("".join(lines))
    return Call(["run", model, "--words", "words"], f"u.run({model!r}, words_file='words')")


def _formula_and_program(folder: Path, nodes: int, rng: Random) -> Call:
    program = convert(uhaverify.load(folder / (name := _formula(folder, nodes, rng))), "brasp")
    return _pair("equiv", name, write_model(folder, "program", program))


def _renumbered_automata(folder: Path, states: int, rng: Random) -> Call:
    one, order = random_automaton(rng, ABCD, states), rng.sample(range(states), states)
    place = {state: k for k, state in enumerate(order)}
    table = tuple(tuple(place[q] for q in one.next[state]) for state in order)
    other = Automaton(ABCD, place[0], frozenset(map(place.__getitem__, one.accepting)), table)
    return _pair("equiv", write_model(folder, "one", one), write_model(folder, "other", other))


def _keywords(folder: Path, stem: str, count: int, rng: Random, around: str = "") -> str:
    words = ("".join(rng.choices("abcd", k=9)) for _ in range(count))
    (folder / f"{stem}.re").write_text(f"alphabet: a b c d\n{around}({'|'.join(words)}){around}")
    return f"{stem}.re"


def _keyword_subset(folder: Path, count: int, _: Random) -> Call:
    plain, inside = (_keywords(folder, f"k{len(x)}", count, Random(0), x) for x in ("", ".*"))
    return _pair("subset", plain, inside)


def _translate(model: str, kind: str) -> Call:
    return Call(["translate", model, "--to", kind], f"u.translate({model!r}, {kind!r})")


def _many_automata(folder: Path, count: int, rng: Random) -> Call:
    names = [write_model(folder, f"m{k}", random_automaton(rng, ABCD[:2], 6)) for k in range(count)]
    return Call(
        ["classify", *names], f"list(u.classify_each(f'm{{k}}.json' for k in range({count})))"
    )


def _learn(folder: Path, count: int, _: Random) -> Call:
    examples = uhaverify.sample("lang:tomita-7", count, max_len=30)
    rows = (f"{''.join(word)}\t{int(label)}\n" for word, label in examples)
    (folder / "data.tsv").write_text("".join(rows))
    return Call(["synth", "data.tsv", "--attention", "leftmost"], "u.synth('data.tsv', 'leftmost')")


def _sample(_: Path, count: int, __: Random) -> Call:
    arguments = ["sample", "lang:dyck:depth=4", "-n", str(count), "--max-len", "100"]
    return Call(arguments, f"u.sample('lang:dyck:depth=4', {count}, max_len=100)")


def _certificate(folder: Path, delay: int, _: Random) -> Call:
    ago = "Y " * delay
    pair = f"ltl:Y {ago}a", f"ltl:!Y {ago}!a & {ago}P true"
    uhaverify.equiv(*pair, certificate=folder / "saved.json")
    return _single("recheck", "saved.json")


def _stored(folder: Path, count: int, rng: Random) -> Call:
    for k in range(count):
        text = f"re:{''.join(rng.choices('ab', k=6))}.*"
        header = 'format = "uhaverify.proof/2"\nquestion = "subset"\nexpect = "proved"\n'
        (folder / f"p{k}.toml").write_text(f'{header}models = ["{text}", "ltl:P true"]\n')
    return _single("proofs", ".")


def _export(folder: Path, weights: int, rng: Random) -> Call:
    name = _trained(folder, weights, rng)
    return Call(["export", name, "-o", "w.safetensors"], f"u.export({name!r}, 'w.safetensors')")


def _import(folder: Path, weights: int, rng: Random) -> Call:
    uhaverify.export(folder / _trained(folder, weights, rng), folder / "w.safetensors")
    return Call(["import", "w.safetensors", "-o", "w.json"], "u.import_weights('w.safetensors')")


def _claim(folder: Path, nodes: int, rng: Random) -> Call:
    name = _formula(folder, nodes, rng)
    return Call(["check", "thm6.1", "--model", name], f"u.check('thm6.1', {name!r})")


def _search(_: Path, dim: int, __: Random) -> Call:
    shape = ["--alphabet", "a,b", "--layers", "2", "--dim", str(dim), "--bits", "8"]
    return Call(["separate", "--search", *shape], f"u.search(['a', 'b'], 2, {dim}, 8)")


def _show(_: Path, states: int, __: Random) -> Call:
    name = f"lang:dyck:depth={states}"
    return Call(["show", name, "-o", "a.png"], f"u.show({name!r}, output='a.png')")


WORKLOADS = (
    Workload(
        "run: words, on a transformer",
        (10, 2000, 20_000),
        lambda f, n, r: _words(f, n, 30, r, _trained(f, 2500, r)),
    ),
    Workload(
        "run: symbols, on a transformer",
        (30, 2000, 20_000),
        lambda f, n, r: _words(f, 1, n, r, _trained(f, 2500, r)),
    ),
    Workload(
        "run: symbols, on a formula",
        (30, 100_000, 1_000_000),
        lambda f, n, r: _words(f, 1, n, r, _formula(f, 100, r)),
    ),
    Workload("equiv: nodes, formula and program", (50, 3000, 30_000), _formula_and_program),
    Workload("equiv: states, two automata", (10, 3000, 30_000), _renumbered_automata),
    Workload("subset: keywords, two expressions", (5, 100, 1000), _keyword_subset),
    Workload(
        "empty: nodes", (50, 3000, 30_000), lambda f, n, r: _single("empty", _formula(f, n, r))
    ),
    Workload(
        "separate: float weights",
        (640, 40_000, 400_000),
        lambda f, n, r: _single("separate", _trained(f, n, r)),
    ),
    Workload("separate --search: width", (2, 30, 300), _search),
    Workload(
        "margin: float weights",
        (640, 40_000, 400_000),
        lambda f, n, r: _single("margin", _trained(f, n, r)),
    ),
    Workload(
        "translate: nodes, to a transformer",
        (20, 150, 1500),
        lambda f, n, r: _translate(_formula(f, n, r), "uhat"),
    ),
    Workload(
        "translate: keywords, to an automaton",
        (5, 100, 1000),
        lambda f, n, r: _translate(_keywords(f, "k", n, r), "dfa"),
    ),
    Workload("classify: automata", (10, 500, 5000), _many_automata),
    Workload(
        "classify: states",
        (10, 10_000, 100_000),
        lambda f, n, r: _single("classify", write_model(f, "big", random_automaton(r, ABCD, n))),
    ),
    Workload("synth: labelled words", (200, 2000, 20_000), _learn),
    Workload("sample: words", (100, 10_000, 100_000), _sample),
    Workload("check --model: nodes", (50, 3000, 30_000), _claim),
    Workload("recheck: nested Y", (10, 300, 3000), _certificate),
    Workload("proofs: files", (2, 30, 300), _stored),
    Workload("export: weights", (640, 100_000, 1_000_000), _export),
    Workload("import: weights", (640, 100_000, 1_000_000), _import),
    Workload("show: states", (2, 3, 30), _show),
)
