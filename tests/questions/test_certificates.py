import json
import os
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest

import oracle
from samples import AB, KINDS, sample
from uhaverify import InputError, dumps, empty, equiv, load, recheck, separate
from uhaverify.automata.minimise import minimise
from uhaverify.decide import audit
from uhaverify.encode.machine import machine
from uhaverify.engines import portfolio
from uhaverify.engines.sat import Solver
from uhaverify.errors import LimitError
from uhaverify.generators.models import random_transformer
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import one_way
from uhaverify.queries.verdicts import InvalidEvidence, Lemma, Proved
from uhaverify.translations.routes import convert

pytestmark = pytest.mark.usefixtures("checkout")

FROM_END = "ltl:Y Y Y a", "ltl:!Y Y Y !a & Y Y P true"


def edited(change):
    document = json.loads(Path("c.json").read_text())
    change(document)
    Path("edited.json").write_text(json.dumps(document))
    return recheck("edited.json")


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("source", "target"), list(product(KINDS[:3], KINDS)))
def test_every_verdict_rechecks(source, target, seed):
    model = sample(source, seed)
    for other, options in (
        (convert(model, target), {}),
        (sample(target, seed + 50), {"min_len": 1, "assuming": sample("dfa", seed)}),
    ):
        result = equiv(model, other, certificate="c.json", **options)
        checked = recheck("c.json")
        assert checked and checked.verdict == result.verdict


@pytest.mark.parametrize("seed", range(8))
def test_model_that_is_not_quite_its_own_text(seed):
    """Under `last` the marker's embedding is not written."""
    model = random_transformer(Random(seed), AB, 3, 2, readout=Readout.LAST)
    assert equiv(model, convert(model, "dfa"), certificate="c.json")
    assert recheck("c.json")


@pytest.mark.parametrize("name", ["backward", "pdr", "reachability", "bdd"])
def test_each_kind_of_invariant_survives_the_file(name, monkeypatch):
    monkeypatch.setattr(portfolio, "_SMALL", 0)
    monkeypatch.setattr(portfolio.induction, "lemmas", lambda *_: ())
    monkeypatch.setattr(
        portfolio, "ENGINES", dict.fromkeys(portfolio.ENGINES, portfolio.ENGINES[name])
    )
    assert equiv(*FROM_END, certificate="c.json")
    assert recheck("c.json")
    key = {"reachability": "states", "bdd": "diagram"}.get(name, "clauses")
    assert not edited(lambda d: d["invariant"].update({key: d["invariant"][key][:1]}))
    assert not edited(lambda d: d["models"][0].update(text="Y Y Y !a"))


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["models"][0].update(text="P P a"),
        lambda d: d["models"][0].update(text="P ("),
        lambda d: d["models"][1].update(readout="last"),
        lambda d: d["models"].pop(),
        lambda d: d.update(question="empty", models=d["models"][:1]),
        lambda d: d.update(invariant=None),
        lambda d: d.update(verdict="refuted"),
        lambda d: d.update(verdict="refuted", counterexample=["a"]),
        lambda d: d.update(verdict="refuted", counterexample=["z"]),
        lambda d: d["invariant"].update(lemmas=[]),
        lambda d: d["invariant"].update(lemmas=[], clauses=[[]]),
        lambda d: d["invariant"].update(clauses=[[999999]]),
        lambda d: d["invariant"].update(states=["00ff00"]),
        lambda d: d["invariant"].update(diagram=[[8, 5, 5]]),
        lambda d: d["invariant"]["lemmas"][0].update(clauses=[]),
        lambda d: d["invariant"]["lemmas"][0].update(equal=[[999998, 0]]),
        lambda d: d["invariant"]["lemmas"][0]["clauses"].pop(),
    ],
)
def test_altered_proof_fails(change):
    assert equiv("ltl:P a", "ltl:P(a & !P a)", certificate="c.json")
    assert recheck("c.json")
    assert not edited(change)


@pytest.mark.parametrize("engine", ["auto", "smt"])
def test_a_bound_is_no_proof(engine):
    assert empty("ltl:Y Y Y a", max_len=2, engine=engine, certificate="c.json")
    assert recheck("c.json").bound == 2
    assert not edited(lambda d: d.update(max_len=3))
    assert not edited(lambda d: d.update(max_len=None))
    assert not edited(lambda d: d.update(verdict="proved"))


def test_source_text_is_verbatim_and_self_contained():
    text = Path("examples/repeat.brasp").read_text().replace("\n", "\r\n")
    Path("m.brasp").write_bytes(text.encode())
    assert separate("m.brasp", certificate="c.json")
    Path("m.brasp").unlink()
    assert json.loads(Path("c.json").read_text())["models"][0]["text"] == text
    assert recheck("c.json")


def test_later_format_is_refused():
    equiv(*FROM_END, certificate="c.json")
    with pytest.raises(InputError, match=r"edited\.json:1:12: format"):
        edited(lambda d: d.update(format="uhaverify.certificate/3"))


@pytest.mark.parametrize("seed", range(20))
def test_no_evidence_proves_a_false_statement(seed):
    """True evidence for one pair, shaken at random, is offered for a pair that differs."""
    rng = Random(seed)
    models = [load(spec, AB) for spec in (*FROM_END, "ltl:!Y Y Y !a & Y P true")]
    true, false = (machine(Comparison(Relation.EQUIV, (models[0], m))) for m in models[1:])
    latches = [2 * node + sign for node in false.circuit.latches for sign in (0, 1)]
    for name in ("backward", "bdd", "reachability"):
        *_, proof = portfolio.ENGINES[name].check(one_way(true))
        clauses = tuple(tuple(rng.sample(latches, rng.randint(1, 2))) for _ in range(3))
        equal = ((rng.choice(latches), rng.choice([0, *latches])),)
        lemmas = (Lemma(clauses[: rng.randint(0, 3)], equal),)
        for forged in (proof, replace(proof, lemmas=lemmas), Proved(clauses=clauses)):
            with pytest.raises(InvalidEvidence):
                verify(false, forged, Solver)


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(20))
def test_automata_alone_are_decided_on_their_tables(seed, tmp_path):
    first, other, assumed = (sample("dfa", 3 * seed + k) for k in range(3))
    second = minimise(first) if seed % 2 else other
    columns = tuple(row[::-1] for row in second.next)
    second = second.changed(alphabet=second.alphabet[::-1], next=columns)
    options = {"assuming": assumed, "min_len": seed % 3, "certificate": tmp_path / "c.json"}
    result = equiv(first, second, **options)
    words = (w for w in oracle.words(first.alphabet, 9) if assumed.accepts(w))
    wrong = [len(w) for w in words if len(w) >= seed % 3 and first.accepts(w) != second.accepts(w)]
    assert result.engine == "product" and recheck(tmp_path / "c.json")
    assert (result.counterexample is None) == (not wrong)
    if wrong:
        assert len(result.counterexample) == min(wrong)
        return
    data = json.loads((tmp_path / "c.json").read_text())
    tuples, model = data["invariant"]["tuples"], data["models"][1]
    complement = second.changed(accepting=frozenset(range(len(columns))) - second.accepting)
    for forged in (
        {"invariant": data["invariant"] | {"tuples": [[99]]}},
        {"invariant": data["invariant"] | {"tuples": [*tuples[:-1], [99]]}},
        {"models": [data["models"][0], model | {"text": dumps(complement)}]},
        {"models": [data["models"][0], model | {"syntax": "re", "text": "a"}]},
    ):
        (tmp_path / "c.json").write_text(json.dumps(data | forged))
        assert not recheck(tmp_path / "c.json")


def test_a_certificate_keeps_its_assumption():
    assert equiv("re:a.*", "re:.*a", assuming="re:a*", certificate="c.json")
    assert recheck("c.json") and not edited(lambda d: d.update(assuming=None))


def test_a_name_cannot_say_other_than_its_text(tmp_path):
    equiv("ltl:P a", "ltl:P(a & !P a)", certificate=(path := tmp_path / "c.json"))
    path.write_text(path.read_text().replace('"ltl:P a"', '"ltl:P b"'))
    assert "name" in recheck(path).problem


OTHER_CIRCUIT = {"fingerprint": "circuit:00"}
VERSION_1 = {"format": "uhaverify.certificate/1", "fingerprint": None}
NO_FIT = {"lemmas": [], "clauses": [[999999]], "diagram": [], "states": []}


@pytest.mark.parametrize("age", [OTHER_CIRCUIT, VERSION_1])
@pytest.mark.parametrize("pair", [FROM_END, ("lang:tomita-4", "lang:tomita-4")])
def test_evidence_for_another_circuit_is_made_afresh(age, pair, cli):
    assert equiv(*pair, certificate="c.json")
    assert (checked := recheck("c.json")) and not checked.afresh
    assert "afresh" not in cli("recheck", "c.json")[1]
    assert not edited(lambda d: d.update(invariant=NO_FIT))
    assert (checked := edited(lambda d: d.update(age, invariant=NO_FIT))) and checked.afresh
    assert "made afresh" in cli("recheck", "edited.json")[1]
    assert json.loads(cli("recheck", "edited.json", "--json")[1])["afresh"] is True


def test_an_invariant_of_version_1_that_fits_needs_no_engine():
    assert equiv(*FROM_END, certificate="c.json")
    assert (checked := edited(lambda d: d.update(VERSION_1))) and not checked.afresh
    assert edited(lambda d: d.update(OTHER_CIRCUIT)).afresh


@pytest.mark.parametrize("age", [{}, OTHER_CIRCUIT, VERSION_1])
@pytest.mark.parametrize("scope", [{}, {"max_len": 2}, {"max_len": 3, "verdict": "bounded"}])
def test_a_false_claim_is_not_proved_afresh(age, scope):
    assert equiv(*FROM_END, certificate="c.json")
    checked = edited(lambda d: d.update(age | scope, question="empty", models=d["models"][:1]))
    assert not checked and not checked.afresh


def test_a_fresh_proof_is_checked_too(monkeypatch):
    assert equiv(*FROM_END, certificate="c.json")
    monkeypatch.setattr(
        "uhaverify.decide.verdict._reports", lambda *_: (x for x in [("x", Proved())])
    )
    assert not edited(lambda d: d.update(OTHER_CIRCUIT))


def test_a_bound_rechecks_without_a_circuit(monkeypatch):
    def too_large(_):
        raise LimitError("too large")

    assert empty("ltl:Y Y Y a", max_len=2, certificate="c.json")
    monkeypatch.setattr(audit, "machine", too_large)
    assert recheck("c.json")
    assert "length 3" in edited(lambda d: d.update(max_len=3)).problem
    assert not edited(lambda d: d.update(min_len=3, max_len=3))


@pytest.mark.skipif("UHAVERIFY_DATA" not in os.environ, reason="needs the released certificates")
def test_released_certificates_recheck():
    paths = sorted(Path(os.environ["UHAVERIFY_DATA"], "released/certificates").glob("*.json"))
    assert paths and {path.name: recheck(path).problem for path in paths} == {
        path.name: None for path in paths
    }


def test_a_bound_on_soft_float32_attention_rechecks():
    head = {"attention": "soft", "mask": "j<i", "query": [[0]], "key": [[0]], "value": [[1]]}
    mostly_a = {
        "format": "uhaverify.transformer/1",
        "alphabet": AB,
        "readout": "end",
        "precision": {"type": "float", "format": "float32"},
        "embedding": {"a": [1], "b": [-1]},
        "marker": [0],
        "layers": [{"heads": [head]}],
        "output": {"weight": [1], "bias": -0.8125},
    }
    Path("soft.json").write_text(json.dumps(mostly_a))
    # One b among ten symbols leaves a mean of 0.8, and among eleven 0.82.
    assert equiv("soft.json", "re:a+", max_len=9, certificate="c.json").engine == "walk"
    assert recheck("c.json").bound == 9 and recheck("c.json")
    assert edited(lambda d: d.update(max_len=3))
    assert "counterexample" in edited(lambda d: d.update(max_len=11)).problem
