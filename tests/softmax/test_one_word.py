from dataclasses import replace
from itertools import product

import numpy as np
from small_tasks import dfa, diluting, questions

from uhaverify.automata.reachable import GONE
from uhaverify.decide.verdict import softmax_task
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.transformer import Output
from uhaverify.softmax.one_word import fails_in_any_kernel


def is_asked(task, word):
    state = 0
    for symbol in word:
        if (state := task.next[state, symbol]) == GONE:
            return False
    return task.asked[state]


def test_only_failures_are_claimed_and_most_of_them():
    failing, claimed = set(), set()
    for k, question in enumerate(questions()):
        task = softmax_task(replace(question, min_len=0), 3)
        for word in filter(lambda word: is_asked(task, word), product((0, 1), repeat=3)):
            if task.refutes([word])[0]:
                failing.add((k, word))
            if fails_in_any_kernel(task, word):
                claimed.add((k, word))
    assert claimed <= failing
    assert len(claimed) > len(failing) / 2 > 5


def test_a_failure_within_rounding_is_not_claimed():
    model = replace(diluting(9), output=Output.plain(np.ones(1, "f"), -0.25))
    task = softmax_task(Comparison(Relation.EQUIV, (model, dfa(".*b.*"))), 5)
    assert task.refutes([(0, 0, 0, 1)])[0]
    assert not fails_in_any_kernel(task, (0, 0, 0, 1))
    assert fails_in_any_kernel(task, (0, 0, 0, 0, 1))
