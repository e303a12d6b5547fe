"""The campaign with a test for each case, so that a mutant meets only those that reach it."""

from collections import Counter

import pytest

from campaign.kinds import case, judges_for
from campaign.trial import disagreement

CASES = [case(seed) for seed in range(240)]


@pytest.mark.parametrize("seed", range(len(CASES)))
def test_the_judges_agree(seed):
    judges = {name: judge for name, judge in judges_for(seed).items() if name != "abc"}
    assert disagreement(CASES[seed], judges, Counter()) is None
