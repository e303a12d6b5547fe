"""A short run of the differential campaign, and proof that it can fail."""

from collections import Counter

import pytest

from campaign.cases import case
from campaign.judges import ALWAYS, IN_TURN
from campaign.trial import disagreement, judges_for, save, tried
from uhaverify import proofs


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_the_judges_agree(first):
    total = Counter()
    for seed in range(first, first + 100):
        problem, tally = tried(seed)
        assert problem is None, seed
        total += tally
    assert (
        total.keys() >= (ALWAYS | IN_TURN).keys() - {"abc"}
        and min(total["proved"], total["refuted"]) > 20
    )


def test_a_wrong_encoding_is_caught_and_shrunk_into_a_proof(mutate, monkeypatch, tmp_path):
    mutate("encode.machine", "value, circuit.once(BACKWARD, TRUE) ^ 1)", "value, TRUE)")
    seed = next(k for k in range(400) if disagreement(case(k), judges_for(k), Counter()))
    save(seed, tmp_path)
    monkeypatch.undo()
    assert [bool(result) for result in proofs(tmp_path)] == [True]
