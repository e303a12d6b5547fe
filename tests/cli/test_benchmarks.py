"""The benchmarks ask what they say they ask, of us and of the peers."""

import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

from oracle import words
from uhaverify.generators.models import random_formula

sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))

import alone
import commands
import race
import reach
import schedule
from alone import speed_up
from cases import PROVED, REFUTED, Case, Family, letters
from dense_models import Shape, dense_model, shuffled
from families import FAMILIES, counter
from held_out import HELD_OUT
from measure import measure
from process_models import process_models
from questions import dot_depth, same_letter
from random_formulas import MIXED, PAST_ONLY
from runs import INCONSISTENT, OURS, SKIPPED, TIMEOUT, Run
from scores import Row, against_peers, par2
from tools import PEERS, TOOLS, prepare
from workloads import WORKLOADS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


def answers(model):
    max_len = {2: 7, 3: 5, 4: 4, 5: 5, 8: 3}[len(model.alphabet)]
    return [model.accepts(word) for word in words(model.alphabet, max_len)]


def brute_force(a, b):
    return PROVED if answers(a) == answers(b) else REFUTED


def tiny_cases(families):
    return [case for family in families for case in family.cases(family.tiny)]


@cache
def random_cases():
    """Neighbouring random formulas that are known to differ, most of them only slightly."""
    cases = []
    for temporal in (PAST_ONLY, MIXED):
        formulas = [random_formula(Random(seed), letters(3)[0], 9, temporal) for seed in range(6)]
        for a, other in pairwise(formulas):
            b = a.changed(term=a.term | other.term)
            if brute_force(a, b) == REFUTED:
                cases.append(Case(f"random-{len(cases)}", REFUTED, a, b))
    return cases


@pytest.mark.sweep
def test_expected_verdicts_are_right_and_no_language_is_constant():
    large = Family("dot-depth", dot_depth, ()), Family("same-letter", same_letter, ())
    for case in tiny_cases(FAMILIES + HELD_OUT + large):
        assert case.a.term is not case.b.term, case.name
        assert brute_force(case.a, case.b) == case.expected, case.name
        assert len(set(answers(case.a))) == 2, case.name


def test_the_counter_differs_only_once_it_has_counted_to_the_top():
    ((_, _, a, b, _),) = Family("counter", counter, ()).cases(3)
    word = []
    while b.accepts(word):
        (word,) = [longer for s in a.alphabet if a.accepts(longer := [*word, s])]
    assert len(word) == 4 * 2**3


@pytest.mark.sweep
@pytest.mark.parametrize("peer", PEERS)
def test_peers_agree_with_brute_force(peer, tmp_path):
    if not PEERS[peer].installed:
        pytest.skip(f"{PEERS[peer].command[0]} is not installed")
    for case in tiny_cases(FAMILIES) + random_cases():
        outcome = prepare(peer, case, tmp_path, cap=60)().outcome
        assert outcome == case.expected or (peer, outcome) == ("spot", "n/a (mixed)"), case.name


SATISFIABLE = {
    "A & G(A -> X B) & F C & G(C -> !F A) & (!C U B)": True,
    "G(A | !A)": True,
    "A & !X true & G !B": True,
    "A & G(A -> WX A) & G !B": True,
    "A & G(A -> X A) & G !B": False,  # X is strong.
    "F(A & B)": False,  # A position has at most one activity,
    "F(!A & !B & !C)": False,  # and it is a named one.
    "G !A & G !B": False,  # The empty trace does not count.
    "A & G(A -> !F A) & G !B": False,  # F includes the present.
    "(!B U A) & F(B & F A) & !F(A & X F A)": False,
}


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_reads_a_process_model_the_same_way(tool, tmp_path):
    if tool in PEERS and not PEERS[tool].installed:
        pytest.skip(f"{PEERS[tool].command[0]} is not installed")
    for number, text in enumerate(SATISFIABLE):
        (tmp_path / f"model {number}.ltlf").write_text(text)
    models = process_models(tmp_path, named_only=True)
    outcomes = [prepare(tool, model, tmp_path, 60)().outcome for model in models]
    assert outcomes == [REFUTED if known else PROVED for known in SATISFIABLE.values()]
    with_others = list(process_models(tmp_path))[5:7]
    assert [prepare(tool, m, tmp_path, 60)().outcome for m in with_others] == [PROVED, REFUTED]


def test_shuffling_changes_the_weights_and_keeps_the_language():
    model = dense_model(Shape(symbols=2, width=6, layers=2, heads=2))
    copy = shuffled(model)
    assert (copy.embedding != model.embedding).any()
    assert brute_force(model, copy) == PROVED


def test_a_capped_baseline_gives_a_lower_bound():
    assert speed_up(Run(REFUTED, 2), Run(REFUTED, 10)) == "5.0x"
    assert speed_up(Run(REFUTED, 2), Run(TIMEOUT, 10)) == "at least 5.0x"


def test_the_cap_ends_a_command(tmp_path):
    assert measure(["sleep", "600"], tmp_path, cap=0.05).exit_code is None


def test_memory_includes_child_processes(tmp_path):
    child = "import time; held = b'x' * (64 << 20); time.sleep(0.3)"
    measured = measure(["sh", "-c", '"$0" -c "$1"; exit 7', sys.executable, child], tmp_path, 60)
    assert measured.exit_code == 7
    assert measured.megabytes > 64


def test_memory_counts_shared_pages_once(tmp_path):
    forks = "import os, time; held = b'x' * (64 << 20); os.fork(); os.fork(); time.sleep(0.5)"
    assert 64 < measure([sys.executable, "-c", forks], tmp_path, 60).megabytes < 128


def test_scores():
    rows = [
        Row("won", PROVED, {OURS: Run(PROVED, 1), "pdr": Run(PROVED, 8), "mona": Run(TIMEOUT)}),
        Row("lost", PROVED, {OURS: Run(TIMEOUT), "pdr": Run(TIMEOUT), "mona": Run(PROVED, 10)}),
    ]
    assert [par2(rows, tool, cap=10) for tool in rows[0].runs] == [21, 28, 30]
    figures = [line.split(": ")[-1] for line in against_peers(rows, cap=10)]
    assert figures == ["1.3x", "2.0x", "lost", "0", "none"]


def test_slow_cases_take_over_twice_the_best_peer_and_a_start_up():
    rows = [
        Row(
            name, PROVED, {OURS: Run(PROVED, ours), "pdr": Run(PROVED, 0.1), "mona": Run(PROVED, 5)}
        )
        for name, ours in (("within", 0.34), ("beyond", 0.36))
    ]
    assert list(against_peers(rows, cap=10))[-1].endswith(": beyond (0.36 s against 0.10 s)")


def test_with_no_expected_verdict_any_disagreement_is_wrong():
    runs = {OURS: Run(PROVED), "mona": Run(TIMEOUT), "pdr": Run(PROVED)}
    assert Row("agreed", None, runs).wrong == []
    assert Row("split", None, runs | {"pdr": Run(REFUTED)}).wrong == [OURS, "pdr"]


def test_a_quick_command_counts_by_its_median_and_must_repeat_its_verdict():
    def settled(*runs, is_best_peer=False):
        return schedule.steadied(runs[0], iter(runs[1:]).__next__, is_best_peer)

    assert settled(Run(PROVED, 0.09), Run(PROVED, 0.02), Run(PROVED, 0.03)).seconds == 0.03
    assert settled(Run(PROVED, 5)).seconds == 5
    assert settled(Run(PROVED, 5), Run(PROVED, 4), is_best_peer=True).seconds == 4
    assert settled(Run(PROVED, 5), Run(TIMEOUT, 10), is_best_peer=True).seconds == 5
    varying = settled(Run(PROVED, 0.01), Run(PROVED, 0.02), Run(REFUTED, 0.03))
    assert varying.outcome == INCONSISTENT
    assert Row("varying", PROVED, {OURS: varying}).wrong == [OURS]


def test_only_a_peer_is_spared_the_larger_cases_of_a_series(monkeypatch, tmp_path):
    def times_out_on_one(tool, case, *_):
        return lambda: Run(TIMEOUT if case.name == "subsequence-3" else case.expected, 1)

    monkeypatch.setattr(schedule, "prepare", times_out_on_one)
    cases = [case for size in (3, 4) for case in FAMILIES[0].cases(size)]
    rows = list(schedule.race(cases, [OURS, "pdr"], tmp_path, 10))
    assert [row.runs[OURS].outcome for row in rows] == [TIMEOUT, REFUTED, PROVED, REFUTED]
    assert [row.runs["pdr"].outcome for row in rows] == [TIMEOUT, REFUTED, SKIPPED, REFUTED]


@pytest.mark.parametrize(("verdict", "exit_code"), [(PROVED, 0), (TIMEOUT, 0), (REFUTED, 1)])
def test_only_a_wrong_verdict_fails_the_race(verdict, exit_code, monkeypatch):
    monkeypatch.setattr(race, "FAMILIES", (FAMILIES[0]._replace(sizes=(3,)),))
    monkeypatch.setattr(schedule, "prepare", lambda *_: lambda: Run(verdict, 1))
    assert race.main(["--only", "3$", "--tools", OURS]) == exit_code


@pytest.mark.sampled
@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_each_small_workload_is_answered_both_ways(workload, tmp_path):
    call = workload.make(tmp_path, workload.sizes[0], Random(0))
    assert "unknown" not in commands.cell(call, tmp_path, 60)


@pytest.mark.sweep
@pytest.mark.parametrize(("script", "case"), [(reach, "layers/1$"), (alone, "start-up/t")])
def test_the_other_scripts_print_a_row(script, case, capsys):
    assert script.main(["--only", case]) == 0 and "| proved |" in capsys.readouterr().out
