"""What mutation testing showed that no other test would notice: from findings to verdicts."""

from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
import z3

from samples import AB, finite_automaton, finite_formula
from uhaverify import load
from uhaverify.decide import verdict as decide
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.engines import portfolio, smt
from uhaverify.errors import InternalError, LimitError
from uhaverify.formats.evidence.certificate import CertificateFile, StoredModel
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.verdicts import Bounded, Proved, Refuted
from uhaverify.questions.certify import states_the_same
from uhaverify.questions.recheck import rechecked

A, B = range(2)
AAA, AA = Refuted((A, A, A)), Refuted((A, A))
HAS_A = Comparison(Relation.EMPTY, (load("ltl:P a", AB),))


@pytest.fixture
def told(monkeypatch):
    """The results, if the engines report these findings a minute apart and then give up."""

    def results(findings, comparison=HAS_A, **options):
        monkeypatch.setattr(decide, "_reports", lambda *_: (("some", x) for x in findings))
        monkeypatch.setattr(decide, "time", SimpleNamespace(monotonic=count(0, 60).__next__))
        return decide.decide(comparison, **options)

    return results


def test_engines_that_give_up_leave_their_bound_and_no_verdict(told):
    seen = []
    with pytest.raises(LimitError):
        seen.extend(told([Bounded(0), Bounded(2), Bounded(1)], max_len=3))
    assert [(x.verdict, x.bound) for x in seen] == [("unknown", k) for k in (None, 0, 2)]


def test_lengths_below_min_len_are_no_bound(told):
    assert next(told([], replace(HAS_A, min_len=3))).bound is None


@pytest.mark.parametrize(
    ("options", "length", "shortest"),
    [({}, 3, False), ({"shortest": True}, 2, True), ({"max_len": 9}, 2, True)],
)
def test_a_word_is_shortest_only_if_the_search_went_on(options, length, shortest, told):
    *_, result = told([None, None, AAA, Bounded(1), None, AA], **options)
    assert (len(result.counterexample), result.shortest) == (length, shortest)


@pytest.mark.parametrize("findings", [[AA, Bounded(2)], [Bounded(2), AA], [AA, Proved()]])
def test_findings_that_conflict_give_no_verdict(findings, told):
    with pytest.raises(InternalError, match="disagree"):
        list(told(findings, shortest=True))


@pytest.mark.parametrize(
    "comparison",
    [
        replace(HAS_A, assuming=load("ltl:P b", AB)),
        Comparison(
            Relation.EQUIV,
            tuple(load("ltl:a | b & P a", AB, readout) for readout in ("last", "end")),
            every_position=True,
        ),
    ],
)
def test_a_word_that_refutes_nothing_gives_no_verdict(comparison, told):
    with pytest.raises(InternalError, match="no counterexample"):
        list(told([AA], comparison))


def test_a_difference_inside_the_word_is_replayed_there(told):
    models = tuple(load(f"ltl:{text}", AB, "last") for text in ("a", "b & !b"))
    comparison = Comparison(Relation.EQUIV, models, every_position=True)
    *_, result = told([Refuted((A, B)), Bounded(1)], comparison)
    assert (result.position, result.answers) == (1, (True, False))


def stored(spec):
    return StoredModel(load(spec, AB).source, Readout.END)


# The shortest word of this language is "ab".
UP_TO_ONE = CertificateFile(
    "empty", (stored("ltl:P(b & P a)"),), None, AB, 1, 0, False, None, "bounded", None, None
)


def test_recheck_reports_a_bound_only_for_a_bounded_verdict():
    refuted = replace(UP_TO_ONE, max_len=2, verdict="refuted", counterexample=("a", "b"))
    checks = [rechecked("c", certificate) for certificate in (UP_TO_ONE, refuted)]
    assert [(bool(check), check.bound) for check in checks] == [(True, 1), (True, None)]


@pytest.mark.parametrize(
    "fields",
    [
        {"max_len": 2},
        {"verdict": "proved"},
        {"verdict": "proved", "invariant": Proved()},
        {"verdict": "refuted", "counterexample": ("a", "b")},
    ],
)
def test_recheck_fails_without_evidence(fields):
    assert not rechecked("c", replace(UP_TO_ONE, **fields))


def test_recheck_vouches_for_no_symbol_that_the_models_lack(tmp_path):
    (path := tmp_path / "m.ltl").write_text("alphabet: a b\nP(b & P a)\n")
    certificate = replace(UP_TO_ONE, models=(stored(path),))
    assert rechecked("c", certificate)
    assert "alphabet" in rechecked("c", replace(certificate, alphabet=(*AB, "c"))).problem


def test_a_solver_that_gives_up_has_not_said_no(monkeypatch):
    monkeypatch.setattr(z3.Solver, "check", lambda *_: z3.unknown)
    with pytest.raises(LimitError):
        rechecked("c", replace(UP_TO_ONE, max_len=2))
    with pytest.raises(LimitError):
        list(decide.decide(HAS_A, 2, decide.Engine.SMT))


def test_a_statement_is_all_but_the_evidence():
    assert states_the_same(UP_TO_ONE, replace(UP_TO_ONE, invariant=Proved()))
    assert not states_the_same(UP_TO_ONE, replace(UP_TO_ONE, max_len=0))
    assert not states_the_same(UP_TO_ONE, replace(UP_TO_ONE, assuming=stored("ltl:P a")))


@pytest.mark.parametrize("engine", ["backward", "product"])
def test_a_proof_from_this_process_is_verified_too(engine, monkeypatch):
    models = [finite_formula(["ab" * 10], AB), finite_automaton(["ab" * 10], AB)]
    comparison = Comparison(Relation.EMPTY, (models[engine == "product"],))
    monkeypatch.setattr(portfolio.simulation.WordBatch, "counterexample", lambda *_: None)
    monkeypatch.setattr(portfolio.induction, "lemmas", lambda *_: ())
    monkeypatch.setattr(portfolio.bmc, "check", lambda *_: [])
    monkeypatch.setattr(getattr(portfolio, engine), "check", lambda *_, **__: [Proved()])
    with pytest.raises(InternalError, match="does not hold"):
        list(decide.decide(comparison))


@pytest.mark.parametrize("length", range(5))
def test_smt_ends_on_a_shortest_word_however_slowly_it_gets_there(length, monkeypatch):
    def longest(solver, *limits):
        return any(satisfiable(solver, *limits, size(solver) == k) for k in range(7, -1, -1))

    def size(solver):
        return z3.BitVec("length", 3, solver.ctx)

    satisfiable = smt._satisfiable
    monkeypatch.setattr(smt, "_satisfiable", longest)
    comparison = Comparison(Relation.EMPTY, (load("re:.*", AB),), min_len=length)
    *_, last = smt.check(unrolled(comparison, 7))
    assert len(last.word) == length
