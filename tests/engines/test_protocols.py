"""The engines `composition` and `pairs` on small protocols, and their proofs in certificates."""

import json
import sys
from pathlib import Path

import pytest

from uhaverify import InputError, equiv, recheck
from uhaverify.decide import audit
from uhaverify.encode.machine import machine
from uhaverify.engines import portfolio
from uhaverify.engines.sat import Solver
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.evidence import verify
from uhaverify.queries.machine import one_way
from uhaverify.queries.verdicts import Bounded, Proved
from uhaverify.questions.recheck import read_certificate, rechecked

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

from protocol_families import PROTOCOL_FAMILIES

SIZES = {"buffer": 3, "elevator": 6, "build-order": 6}
CASES = {x.name: list(x.cases(SIZES[x.name])) for x in PROTOCOL_FAMILIES if x.name in SIZES}


def verdict(name, query):
    findings = portfolio.ENGINES[name].check(one_way(query))
    return next(x for x in findings if not isinstance(x, Bounded))


@pytest.mark.parametrize("family", SIZES)
@pytest.mark.parametrize("name", ["composition", "pairs"])
def test_it_proves_the_equal_pair_and_refutes_the_edited_one(name, family):
    equal, edited = (Comparison(Relation.EQUIV, (case.a, case.b)) for case in CASES[family])
    proof = verdict(name, machine(equal))
    assert isinstance(proof, Proved)
    verify(machine(equal), proof, Solver)
    word = verdict(name, machine(edited)).word
    assert edited.is_counterexample(tuple(edited.alphabet[k] for k in word), None)
    if portfolio.ENGINES[name].finds_shortest:
        assert len(word) == len(verdict("bmc", machine(edited)).word)


def certified(name, family, path):
    """Writes the certificate that this engine alone gives."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(portfolio, "_SMALL", 0)
        patch.setattr(portfolio.induction, "lemmas", lambda *_: ())
        patch.setattr(portfolio, "ENGINES", {name: portfolio.ENGINES[name]})
        case = CASES[family][0]
        assert equiv(case.a, case.b, certificate=path)


@pytest.mark.parametrize(
    ("name", "family", "key"),
    [
        ("composition", "buffer", "parts"),
        ("pairs", "build-order", "pruned"),
        ("reachability", "build-order", "pruned"),
    ],
)
def test_a_proof_survives_the_file_and_needs_its_key(name, family, key, tmp_path):
    certified(name, family, path := tmp_path / "c.json")
    case = CASES[family][0]
    proof = verdict(name, machine(Comparison(Relation.EQUIV, (case.a, case.b))))
    assert getattr(proof, key) and read_certificate(path).invariant == proof
    assert (checked := recheck(path)) and not checked.afresh
    document = json.loads(path.read_text())
    del document["invariant"][key]
    path.write_text(json.dumps(document))
    assert not recheck(path)


@pytest.fixture(scope="module")
def with_parts(tmp_path_factory):
    certified("composition", "buffer", path := tmp_path_factory.mktemp("parts") / "c.json")
    return path.read_text()


def with_first_part_changed(text, change, path):
    document = json.loads(text)
    document["invariant"]["parts"][0].update(change)
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    "change",
    [{"node": -1}, {"at_end": 0}, {"conjuncts": [[2]]}, {"left": "0"}, {"values": None}, {"x": 1}],
    ids=str,
)
def test_a_part_of_the_wrong_form_is_refused_with_its_place(change, with_parts, tmp_path):
    with pytest.raises(InputError, match=rf"invariant\.parts\[0\]\.{next(iter(change))}"):
        read_certificate(with_first_part_changed(with_parts, change, tmp_path / "c.json"))


@pytest.mark.parametrize(
    "change", [{"node": 10**30}, {"left": ""}, {"right": "ff" * 12}, {"values": ""}], ids=str
)
def test_a_part_that_fits_no_node_fails_the_recheck(change, with_parts, tmp_path):
    path = with_first_part_changed(with_parts, change, tmp_path / "c.json")
    assert "node" in rechecked("c.json", read_certificate(path)).problem


@pytest.mark.parametrize(
    ("name", "family", "form", "changed"),
    [
        ("composition", "buffer", "ending_together", lambda query: query._replace(bad=0)),
        ("pairs", "build-order", "pruned", lambda machine: machine),
    ],
)
def test_a_proof_about_another_form_is_made_afresh(
    name, family, form, changed, tmp_path, monkeypatch
):
    certified(name, family, path := tmp_path / "c.json")
    monkeypatch.setattr(audit, form, changed)
    assert (checked := recheck(path)) and checked.afresh
