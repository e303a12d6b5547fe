"""`separate --per-head`, and whether a difference is beyond every leftmost model."""

import json
from dataclasses import replace
from random import Random

import pytest

import oracle
from samples import AB, sample
from uhaverify import equiv, load, separate, separate_heads, translate
from uhaverify.generators.models import random_program
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import attend
from uhaverify.models.transformer import Extend, Positions
from uhaverify.ties import beyond

FIRST = "examples/first-symbol.json"
SEARCH = ("separate", "--search", "--alphabet", "a,b")
OTHER = {"leftmost": Side.RIGHTMOST, "rightmost": Side.LEFTMOST}


@pytest.fixture
def program(tmp_path):
    def written(*lines):
        path = tmp_path / "program.brasp"
        path.write_text("\n".join(["readout: end", "Q_a(i)", "Q_b(i)", *lines]))
        return path

    return written


def flips(model):
    if model.kind == "brasp":
        for op in model.operations:
            side, mask = op.label
            yield model.rewritten(
                lambda t, args, op=op, side=side, mask=mask: (
                    attend(OTHER[side], mask, *args) if t is op else t.over(args)
                )
            )
        return
    for depth, layer in enumerate(model.layers):
        for head in layer.heads:
            heads = tuple(replace(h, side=OTHER[h.side]) if h is head else h for h in layer.heads)
            layers = *model.layers[:depth], replace(layer, heads=heads), *model.layers[depth + 1 :]
            yield replace(model, layers=layers)


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["brasp", "uhat"])
def test_each_head_against_brute_force(kind, seed):
    model, least = sample(kind, seed), seed % 3
    scope = {"min_len": least} | ({"assuming": "re:(a.*)?"} if seed % 2 else {})
    words = [w for w in oracle.words(AB, 4) if len(w) >= least and (w[:1] != ("b",) or ~seed & 1)]
    results = separate_heads(model, max_len=4, **scope)
    for result, flipped in zip(results, flips(model), strict=True):
        wrong = [w for w in words if oracle.accepts(model, w) != oracle.accepts(flipped, w)]
        assert result.verdict == ("refuted" if wrong else "bounded")
        assert result.vector or (result.layer and result.head)
        if wrong:
            assert result.counterexample in wrong and len(result.counterexample) == len(wrong[0])


def test_heads_can_matter_alone_and_not_together(cli, program):
    path = program(
        "A(i) := leftmost [j<i, 1] Q_a(j) : 0",
        "B(i) := leftmost [j<i, 1] Q_b(j) : 1",
        "Unused(i) := rightmost [j<i, 1] Q_b(j) : 0",
        "Y(i) := A(i) | B(i)",
    )
    assert cli("separate", path)[0] == 0
    code, out, _ = cli("separate", path, "--per-head", "--json")
    rows = [(x["vector"], x["side"], x["verdict"]) for x in map(json.loads, out.splitlines())]
    assert code == 1 and rows == [
        ("A", "leftmost", "refuted"),
        ("B", "leftmost", "refuted"),
        ("Unused", "rightmost", "proved"),
    ]
    assert [bool(x) for x in separate_heads(path, vector="B")] == [True, False, True]
    assert cli("separate", path, "--per-head", "--max-len", 1, "--engine", "smt")[0] == 0


def test_no_head_and_an_unknown_head(cli, program, monkeypatch):
    assert cli("separate", program("Y(i) := 1"), "--per-head", "--json")[:2] == (0, "")

    def give_up(*_):
        raise MemoryError

    monkeypatch.setattr("uhaverify.questions.compare.decide", give_up)
    assert cli("separate", FIRST, "--per-head")[0] == 3
    assert separate(FIRST).beyond is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("separate", FIRST, "--per-head", "--certificate", "c.json"), "--certificate does not"),
        (("separate", FIRST, "--per-head", "--emit-aiger", "c.aig"), "--emit-aiger does not"),
        (("separate", FIRST, "--per-head", "--beyond"), "--beyond does not"),
        (("separate", "ltl:P a", "--per-head"), "has ties to break"),
        (("separate", FIRST, "--agree-below", 0), "--agree-below goes with --search"),
        (("separate", FIRST, "--minimal"), "--minimal goes with --search"),
        ((*SEARCH, "--minimal", "--per-head"), "--per-head does not"),
        ((*SEARCH, "--minimal", "--max-len", 2, "--emit-smt", "q.smt2"), "one shape"),
        ((*SEARCH, "--layers", 1), "--minimal or"),
    ],
)
def test_options_that_cannot_apply(cli, arguments, cause):
    code, _, err = cli(*arguments)
    assert code == 2 and cause in err


def test_a_search_as_json(cli):
    code, out, _ = cli(*SEARCH, "--minimal", "--agree-below", 3, "--json", "-o", "m.json")
    data = json.loads(out)
    assert (code, data["agree_below"], data["shape"]["layers"]) == (0, 3, 2)
    assert data["proved_minimal"] == {"layers": True, "dim": True, "bits": True}
    assert data["beyond"]["every_leftmost"] is not None
    assert cli("separate", "m.json", "--max-len", 2)[0] == 0
    assert cli("separate", "m.json")[0] == 1


def assert_certifies(certificate, model, assumed=None):
    u, v, w, z = certificate
    assert z or model.readout is Readout.END
    for k in range(4):
        pair = u + (v + w) * k + z, u + (v + w) * k + v + z
        assert sum(oracle.accepts(model, word) for word in pair) == 1
        assert assumed is None or all(map(assumed.accepts, pair))


@pytest.mark.parametrize("readout", [Readout.END, Readout.LAST])
def test_beyond_has_a_certificate_or_a_leftmost_model(readout):
    rng, wanted = Random(readout.value), {True: 4, False: 2}
    while any(count > 0 for count in wanted.values()):
        model = random_program(rng, AB, 3, masks=[Mask.BEFORE, Mask.UP_TO], readout=readout)
        left, right = map(model.with_side, Side)
        if all(left.accepts(word) == right.accepts(word) for word in oracle.words(AB, 4)):
            continue
        found = separate(model, beyond=True).beyond
        wanted[found.every_leftmost] -= 1
        if found.every_leftmost:
            assert_certifies(found.certificate, right)
        else:
            rival = translate(right, "brasp", leftmost=True).model
            assert rival.is_leftmost and rival.readout is readout and equiv(rival, right)


def test_the_readout_and_the_mask_count(program):
    path = program("Y(i) := leftmost [j<=i, Q_a(j) | Q_b(j)] Q_a(j) : 0")
    assert separate(path).beyond.every_leftmost is True
    assert separate(replace(load(path), readout=Readout.LAST)).beyond.every_leftmost is False
    ahead = separate(program("Y(i) := leftmost [1, Q_a(j) | Q_b(j)] Q_a(j) : 0"), beyond=True)
    assert ahead.beyond.every_leftmost is None and "looks ahead" in ahead.beyond.reason


@pytest.mark.parametrize(
    ("assumed", "expected"),
    [("re:b.*", True), ("re:a*b*", False), ("re:ab|ba", False), ("re:(aa)*b*", None)],
)
def test_only_assumed_words_make_a_certificate(checkout, assumed, expected):
    found = separate(FIRST, assuming=assumed).beyond
    assert found.every_leftmost is expected
    if expected:
        right = load(FIRST).with_side(Side.RIGHTMOST)
        assert_certifies(found.certificate, right, load(assumed, AB))


def test_periodic_positions_leave_it_open(checkout):
    model = load(FIRST)
    periodic = replace(model, positions=Positions(Extend.PERIODIC, 0 * model.embedding[:2]))
    assert "periodic" in separate(periodic).beyond.reason


def test_the_budget_never_costs_the_verdict(checkout, monkeypatch):
    def endless(*_):
        while True:
            pass

    with monkeypatch.context() as patch:
        patch.setattr("uhaverify.ties.leftmost_rival.leftmost_rival", endless)
        for result in (separate(FIRST), separate(FIRST, beyond=True, timeout=1)):
            assert (result.verdict, result.beyond.every_leftmost) == ("refuted", None)
    monkeypatch.setattr(beyond, "_MAX_WEIGHTS", 0)
    assert "--beyond" in separate(FIRST).beyond.reason
    assert separate(FIRST, beyond=True).beyond.every_leftmost is True
