"""One workload for each command, at a small size, a large one and ten times that."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file

import uhaverify
from cases import letters
from runs import write_model
from uhaverify.generators.models import (
    random_automaton,
    random_formula,
    random_predictor,
    random_trained,
)
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.precision import Float
from uhaverify.models.terms import Op
from uhaverify.models.transformer import Head, Layer, Logits, Predictor
from uhaverify.translations.routes import convert

ABCD, _ = letters(4)
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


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


def _import_folder(folder: Path, weights: int, _: Random) -> Call:
    """A GPT-2 of two layers, as `save_pretrained` writes it."""
    dim, generator = round((weights / 24) ** 0.5), np.random.default_rng(0)
    shapes = {"wte.weight": (4, dim), "wpe.weight": (16, dim)}
    blocks = {"ln_1": (dim,), "attn.c_attn": (dim, 3 * dim), "attn.c_proj": (dim, dim)}
    blocks |= {"ln_2": (dim,), "mlp.c_fc": (dim, 4 * dim), "mlp.c_proj": (4 * dim, dim)}
    blocks = {f"h.{k}.{name}": shape for k in range(2) for name, shape in blocks.items()}
    for name, shape in (blocks | {"ln_f": (dim,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    (model := folder / "gpt2").mkdir(exist_ok=True)
    tensors = {f"transformer.{k}": generator.random(x, np.float32) for k, x in shapes.items()}
    save_file(tensors, model / "model.safetensors")
    config = {"model_type": "gpt2", "n_embd": dim, "n_head": 1, "n_layer": 2, "n_positions": 16}
    (model / "config.json").write_text(json.dumps(config | {"vocab_size": 4}))
    rows = "a,b,<bos>,<eos>"
    return Call(
        ["import", "gpt2", "--alphabet", rows, "-o", "w.json"],
        f"u.import_weights('gpt2', 'w.json', alphabet={rows!r})",
    )


def _predicts(model: str, language: str, max_len: int | None = None) -> Call:
    bound = [] if max_len is None else ["--max-len", str(max_len)]
    return Call(
        ["predicts", model, language, "--allow", "positive", *bound],
        f"u.predicts({model!r}, {language!r}, allow='positive', max_len={max_len})",
    )


def _first_symbol_repeats(folder: Path, symbols: int, _: Random) -> Call:
    """A leftmost head copies the first symbol, which alone may follow."""
    alphabet, dim = tuple(f"s{k}" for k in range(symbols)), 2 * symbols
    zero, copy = np.zeros((dim, dim), "f"), np.eye(dim, k=-symbols, dtype="f")
    layer = Layer((Head(Side.LEFTMOST, Mask.UP_TO, zero, zero, copy),))
    output = Logits(np.eye(symbols + 1, dim, symbols, "f"), np.r_[[-0.5] * symbols, 1].astype("f"))
    embedding, end = np.eye(symbols + 1, dim, dtype="f"), ((symbols, "<eos>"),)
    model = Predictor(
        alphabet, Readout.LAST, Float("float32"), embedding, (layer,), output, specials=end
    )
    language = uhaverify.automaton(
        alphabet, "", lambda first, x: x if first in ("", x) else None, bool
    )
    return _predicts(write_model(folder, "model", model), write_model(folder, "language", language))


def _allows_all(folder: Path, dim: int, layers: int, max_len: int, rng: Random) -> Call:
    """A random GPT-2 whose output bias makes it right, so that every prefix must be cleared."""
    pool = np.random.default_rng(0).normal(size=999) / dim**0.5
    shape = {"heads": 2, "pool": pool, "context": max_len + 1, "specials": ("<eos>",)}
    model = random_predictor(rng, ("a", "b"), dim, layers, Float("float32"), **shape)
    model = model.changed(output=replace(model.output, bias=model.output.bias + 2))
    return _predicts(write_model(folder, "model", model), "re:.*", max_len)


def _responses(folder: Path, count: int, _: Random) -> Call:
    """Each activity is answered by the next, and then the same said by what must not happen."""
    header = f"alphabet: {' '.join(f'p{k}' for k in range(count + 1))}\n"
    for stem, rule in (("one", "G(p{} -> F p{})"), ("other", "!F(p{} & WX G !p{})")):
        rules = (rule.format(k, k + 1) for k in range(count))
        (folder / f"{stem}.ltlf").write_text(header + " & ".join(rules))
    return _pair("equiv", "one.ltlf", "other.ltlf")


def _sets_of_atoms(folder: Path, count: int, rng: Random) -> Call:
    rules = ("G({} -> {} U {})".format(*rng.sample("abcdefghij", 3)) for _ in range(count))
    (folder / "rules.ltlf").write_text(" & ".join(rules) + " & F(a & X !a)")
    return _single("empty", "rules.ltlf")


def _union(folder: Path, count: int, rng: Random) -> Call:
    words = ["".join(rng.choices("abcd", k=9)) for _ in range(count)]
    union = reduce(or_, (uhaverify.load(f"re:{word}.*", ABCD) for word in words))
    (folder / "one.re").write_text(f"({'|'.join(words)}).*")
    return _pair("equiv", write_model(folder, "union", union), "one.re")


def _near_misses(_: Path, count: int, __: Random) -> Call:
    arguments = ["sample", "lang:dyck:depth=4", "--hard", "-n", str(count), "--max-len", "100"]
    return Call(arguments, f"u.sample('lang:dyck:depth=4', {count}, hard=True, max_len=100)")


def _failures(_: Path, count: int, __: Random) -> Call:
    model, language = str(EXAMPLES / "one-letter-soft.json"), "re:a[ac]*|b[bc]*"
    return Call(
        [
            "sample",
            model,
            "--hard",
            "--language",
            language,
            "--allow",
            "positive",
            "-n",
            str(count),
        ],
        f"u.sample({model!r}, {count}, hard=True, language={language!r}, allow='positive')",
    )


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
    Workload("import: weights, a Hugging Face folder", (1500, 100_000, 1_000_000), _import_folder),
    Workload("predicts: symbols, hard attention", (3, 20, 200), _first_symbol_repeats),
    Workload(
        "predicts: length, one softmax layer",
        (6, 100, 1000),
        lambda f, n, r: _allows_all(f, 16, 1, n, r),
    ),
    Workload(
        "predicts: width, two softmax layers to length 9",
        (4, 24, 240),
        lambda f, n, r: _allows_all(f, n, 2, 9, r),
    ),
    Workload("equiv: LTLf rules, one atom at a time", (3, 100, 1000), _responses),
    Workload("empty: LTLf rules, sets of ten atoms", (1, 100, 1000), _sets_of_atoms),
    Workload("equiv: operands, a combined language", (5, 100, 1000), _union),
    Workload(
        "classify: depth of brackets, with C-RASP",
        (3, 30, 300),
        lambda _, n, __: _single("classify", f"lang:dyck:depth={n}"),
    ),
    Workload("sample --hard: near misses", (100, 10_000, 100_000), _near_misses),
    Workload("sample --hard: failures of softmax", (5, 500, 5000), _failures),
    Workload("show: states", (2, 3, 30), _show),
)
