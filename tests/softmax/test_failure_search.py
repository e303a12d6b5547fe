"""The search finds the failures that brute force does, and those that only long words show."""

from itertools import islice

import pytest
from small_tasks import AB, LONGEST, dfa, diluting, first_failing_length, questions

from uhaverify.decide.verdict import softmax_task
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.softmax.search import Search


def test_it_shortens_a_failure_to_the_length_of_brute_force():
    for comparison in questions():
        if (expected := first_failing_length(comparison)) not in range(1, LONGEST + 1):
            continue
        for codes in Search(softmax_task(comparison, LONGEST)):
            assert comparison.is_counterexample(tuple(AB[k] for k in codes), LONGEST)
            if len(codes) == expected:
                break
        else:
            pytest.fail("the search gave up")


@pytest.mark.parametrize(("assumed", "min_len"), [(None, 0), ("aba*", 0), (None, 400)])
def test_it_finds_a_failure_by_dilution(assumed, min_len):
    models = diluting(300), dfa(".*b.*")
    comparison = Comparison(Relation.EQUIV, models, assumed and dfa(assumed), min_len)
    (codes,) = islice(Search(softmax_task(comparison, 600)), 1)
    assert len(codes) >= max(300, min_len)
    assert comparison.is_counterexample(tuple(AB[k] for k in codes), 600)
