"""A short run of the differential campaign, and proof that its judges can fail."""

from collections import Counter
from contextlib import suppress

import pytest

from campaign.kinds import KINDS, case, judges_for, kind_of
from campaign.saving import save
from campaign.trial import disagreement, tried
from uhaverify import LimitError, proofs


def seeds(kind, below):
    return [seed for seed in range(below) if kind_of(seed) == kind]


@pytest.mark.sweep
@pytest.mark.parametrize("kind", KINDS)
def test_the_judges_agree(kind):
    total = Counter()
    for seed in seeds(kind, 840):
        problem, tally = tried(seed)
        assert problem is None, seed
        total += tally
    assert min(total["proved"], total["refuted"]) > total["cases"] / 10
    rare = {"abc", "z3", "bitwuzla"} - ({"z3", "bitwuzla"} if kind == "models" else set())
    assert total.keys() >= KINDS[kind].judges.keys() - rare


@pytest.mark.sweep
def test_a_wrong_encoding_is_caught_and_shrunk_into_a_proof(mutate, monkeypatch, tmp_path):
    mutate("encode.machine", "value, circuit.once(BACKWARD, TRUE) ^ 1)", "value, TRUE)")
    every = seeds("models", 800)
    save(next(k for k in every if disagreement(case(k), judges_for(k), Counter())), tmp_path)
    monkeypatch.undo()
    assert [bool(result) for result in proofs(tmp_path)] == [True]


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_case_is_a_proof_that_holds(kind, tmp_path):
    save(seeds(kind, 100)[0], tmp_path)
    assert [bool(result) for result in proofs(tmp_path)] == [True]


SOFT, NEXT, HARD = "softmax classifier", "softmax next-token", "hard next-token"
WEAK_LAST = "formats.text.ltlf", "ltl.tomorrow(Parser(", "~ltl.tomorrow(~Parser("
ALWAYS_OR = "models.combination", "join = both if", "join = either if"
SAYS_YES = "languages.counting", "return False, Counting", "return True, Counting"
BUGS = [
    ("ltlf", ["definition"], WEAK_LAST),
    ("ltlf", ["brute force", "bmc"], WEAK_LAST),
    ("combined", ["definition"], ALWAYS_OR),
    ("combined", ["brute force", "bmc"], ALWAYS_OR),
    (HARD, ["definition"], ("models.prediction", "return logits > 0", "return logits > 2")),
    (HARD, ["definition"], ("models.prediction", "self.probability * np", "0.5 * np")),
    (NEXT, ["definition"], ("models.prediction", "allowed & ~legal if", "allowed != legal if")),
    (HARD, ["brute force", "bmc"], ("encode.machine.prediction", "is_among(alike)", "TRUE")),
    (SOFT, ["walk"], ("softmax.walk", "margins.min(axis=0))", "margins.max(axis=0))")),
    (SOFT, ["enumeration"], ("softmax.enumeration", "if True in fails:", "if False:")),
    (SOFT, ["counts"], ("softmax.counts", "others[:, :size] = counts", "others[:, :size] = 1")),
    (NEXT, ["search"], ("softmax.search", "yield word\n", "yield word[:-1]\n")),
    (
        NEXT,
        ["bounds"],
        ("softmax.task", "return values.min(axis=1),", "return values.max(axis=1),"),
    ),
    (SOFT, ["blind bounds"], ("softmax.task", "[[1.0], [-1.0]]", "[[1.01], [-1.01]]")),
    ("c_rasp", ["counters", "null spaces"], SAYS_YES),
    ("c_rasp", ["counters", "neighbours"], SAYS_YES),
]


@pytest.mark.parametrize(("kind", "names", "bug"), BUGS)
def test_a_planted_bug_is_caught(kind, names, bug, mutate, monkeypatch):
    judges = {name: KINDS[kind].judges[name][0] for name in names}

    def is_caught(seed):
        with suppress(LimitError):
            return disagreement(case(seed), judges, Counter())

    __import__(f"uhaverify.{bug[0]}")
    mutate(*bug)
    seed = next(filter(is_caught, seeds(kind, 3000)))
    monkeypatch.undo()
    assert not is_caught(seed)
