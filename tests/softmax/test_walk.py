"""The walk and the enumeration try every word, and claim no length that they did not cover."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from small_tasks import AB, LONGEST, dfa, diluting, first_failing_length, questions

from uhaverify import equiv, recheck, subset
from uhaverify.decide.softmax import Race
from uhaverify.decide.verdict import softmax_task
from uhaverify.errors import NotANumber
from uhaverify.models.attention import Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.transformer import Output
from uhaverify.queries.verdicts import EVERY_LENGTH, Refuted
from uhaverify.softmax import frontier, walk
from uhaverify.softmax.enumeration import each_length
from uhaverify.softmax.reader import Care, Reader
from uhaverify.softmax.task import Cleared
from uhaverify.softmax.walk import Share, Walk, pass_lengths


def contains_b(model, assuming=None):
    return Comparison(Relation.EQUIV, (model, dfa(".*b.*")), assuming and dfa(assuming))


@pytest.fixture
def small_pieces(monkeypatch):
    """So that short words are split among subtrees, batches and shares."""
    for name, value in (("_SUBTREE", 6), ("_PIECES", 3), ("_NUMBERS_AT_ONCE", 1 << 12)):
        monkeypatch.setattr(walk, name, value)


@pytest.mark.sweep
def test_the_first_failing_length_is_that_of_brute_force(small_pieces):
    lengths = set()
    for comparison in questions():
        task, expected = softmax_task(comparison, LONGEST), first_failing_length(comparison)
        lengths.add(expected)
        runs = [list(each_length(task))]
        for workers in (1, 3) * Reader(task).shares_prefixes:
            shares = [list(Walk(task, Share(k, workers)).up_to(LONGEST)) for k in range(workers)]
            assert min(len(share[-1].margins) for share in shares) == expected
            runs.append([finding for share in shares for finding in share])
        for findings in runs:
            words = [tuple(AB[k] for k in x.word) for x in findings if isinstance(x, Refuted)]
            assert min(map(len, words), default=LONGEST + 1) == expected
            assert all(comparison.is_counterexample(word, LONGEST) for word in words)
    assert len(lengths) >= 6 and LONGEST + 1 in lengths


class Watched(Walk):
    """Notes the words that it judges. It can start again, as after a failure and close calls."""

    def __init__(self, task, share, restart_below=None):
        super().__init__(task, share)
        self.words, self.restart_below = set(), restart_below

    def _record(self, judgement, lengths, word):
        if self.restart_below:
            self._longest, self.restart_below = self.restart_below - 1, None
            raise walk._TooClose
        self.words |= {tuple(word(*at)) for at in np.ndindex(judgement.margin.shape)}
        return super()._record(judgement, lengths, word)


@pytest.mark.parametrize("restart_below", [None, 10, 9])
@pytest.mark.parametrize("workers", [1, 2, 3])
def test_the_shares_cover_every_word(small_pieces, workers, restart_below):
    task = softmax_task(contains_b(diluting(100)), 10)
    walks = [Watched(task, Share(k, workers), None if k else restart_below) for k in range(workers)]
    cleared = min(len(list(each.up_to(10))[-1].margins) for each in walks)
    assert cleared == (restart_below or 11)
    every = {word for n in range(cleared) for word in product(range(2), repeat=n)}
    assert every <= set().union(*(each.words for each in walks))
    assert workers == 1 or all(len(each.words) < 1800 for each in walks)


@pytest.mark.parametrize("most_bytes", [0, 5000, 1 << 30])
def test_the_shares_part_the_longest_words_whatever_the_batches(
    small_pieces, monkeypatch, most_bytes
):
    """One worker is in the stated arithmetic, where it takes smaller steps."""
    monkeypatch.setattr(frontier, "_MOST_BYTES", most_bytes)
    monkeypatch.setattr(walk, "_WIDE", 0)
    monkeypatch.setattr(walk, "_EXACT_SUBTREE", 2)
    task = softmax_task(contains_b(diluting(100), "(a|ba|bba)*b?b?"), 11)
    walks = [Watched(task, Share(k, 2)) for k in range(2)]
    walks[0].reader = Reader(task, Care.EXACT)
    assert [len(list(each.up_to(11))[-1].margins) for each in walks] == [12, 12]
    judged = sorted(word for each in walks for word in each.words if len(word) == 11)
    assert judged == [x for x in product(range(2), repeat=11) if "1, 1, 1" not in str(x)]


def test_each_pass_has_several_times_the_words_of_the_last():
    assert list(pass_lengths(softmax_task(contains_b(diluting(99)), 16))) == [9, 11, 13, 16]


def test_a_failure_that_only_a_long_word_shows():
    task = softmax_task(contains_b(diluting(150), "ba*"), 400)
    *_, failure, cleared = Walk(task).up_to(400)
    assert failure.word == (1, *[0] * 149)
    assert len(cleared.margins) == 150 and cleared.any_kernel[1:100].all()
    assert np.allclose(cleared.margins[1:], 1 / np.arange(1, 150) - 1 / 149.5, atol=1e-7)


def test_a_word_within_rounding_of_failing_is_not_claimed_for_any_kernel():
    model = replace(diluting(9), output=Output.plain(np.ones(1, "f"), -0.25 + 2.0**-25))
    (cleared,) = Walk(softmax_task(contains_b(model), 4)).up_to(4)
    assert cleared.any_kernel.tolist() == [True, True, True, True, False]


def test_a_tabulated_float_model_is_noted():
    soft = diluting(9)
    hard = soft.with_sides([Side.LEFTMOST])
    assert softmax_task(Comparison(Relation.EQUIV, (soft, hard)), 4).tabulated_floats
    assert not softmax_task(contains_b(soft), 4).tabulated_floats
    assert equiv(soft, hard, max_len=1, min_len=1).any_kernel is False
    assert equiv(soft, "re:.*b.*", max_len=1, min_len=1).any_kernel is True


@pytest.mark.parametrize("asked", [None, 50])
def test_a_task_ends_with_the_context(asked):
    assert softmax_task(contains_b(replace(diluting(99), context=11)), asked).longest == 10


def overflowing():
    model = diluting(9)
    return replace(model, embedding=np.array([[-3e38], [3e38], [0]], "f"))


def test_a_nan_is_reported_even_where_the_answer_would_not_matter():
    task = softmax_task(Comparison(Relation.SUBSET, (overflowing(), dfa(".*"))), 5)
    with pytest.raises(NotANumber):
        list(Walk(task).up_to(5))


def test_a_nan_on_a_word_that_a_softmax_model_assumes_away_is_no_failure():
    nothing = replace(diluting(9), output=Output.plain(np.zeros(1, "f"), -1))
    task = softmax_task(Comparison(Relation.EMPTY, (overflowing(),), nothing), 5)
    assert [len(x.margins) for x in Walk(task).up_to(5)] == [6]


def test_the_passes_end_with_the_longest_word():
    assert list(pass_lengths(softmax_task(contains_b(diluting(999), "ba{600}"), None))) == [601]


@pytest.mark.parametrize("readout", list(Readout))
def test_the_empty_word_is_judged_as_the_plain_evaluator_does(readout):
    model = replace(diluting(9), readout=readout, output=Output.plain(np.zeros(1, "f"), 1))
    task = softmax_task(Comparison(Relation.EMPTY, (model,)), 0)
    assert model.accepts(()) == (readout is not Readout.LAST)
    for findings in (each_length(task), Walk(task).up_to(0)):
        assert any(isinstance(x, Refuted) for x in findings) == model.accepts(())


def test_a_finite_language_is_not_proved_before_its_last_word():
    race = Race(softmax_task(Comparison(Relation.SUBSET, (dfa("a{0,5}b"), diluting(30))), None))
    steps = (Cleared(length, np.ones(1), np.ones(1, bool)) for length in range(7))
    assert [race._noted(step).bound for step in steps] == [*range(6), EVERY_LENGTH]


def test_a_finite_language_is_proved_and_its_certificate_rechecks(tmp_path):
    path, model = tmp_path / "certificate.json", diluting(30)
    assert subset("re:a{0,28}b", model, certificate=path).verdict == "proved"
    assert recheck(path)
    assert subset("re:a{0,29}b", model).counterexample == (*"a" * 29, "b")
    assert equiv(model, "re:.*b.*", assuming="re:a*b", max_len=29).verdict == "bounded"
    assert subset("re:a{0,28}b", replace(model, context=20)).verdict == "bounded"
