"""Breadth-first search, reachability and the product, against trying every word."""

from random import Random

import pytest

import oracle
from uhaverify.automata.product import in_step
from uhaverify.automata.reachable import GONE, reachable
from uhaverify.automata.search import BreadthFirst
from uhaverify.errors import LimitError
from uhaverify.generators.models import random_automaton

AB = ("a", "b")


@pytest.mark.parametrize("seed", range(20))
def test_the_search_of_a_product_finds_the_first_word_to_each_pair(seed):
    automata = [random_automaton(Random(2 * seed + k), AB, 3) for k in (0, 1)]
    first = {}
    for word in sorted(oracle.words(AB, 8), key=lambda word: (len(word), word)):
        first.setdefault(tuple(x.states(word)[-1] for x in automata), word)
    start, step = tuple(x.start for x in automata), in_step(*(x.next for x in automata))

    search = BreadthFirst(AB, start, step)
    assert [(pair, search.word(pair)) for pair in search] == list(first.items())
    levels = enumerate(BreadthFirst(AB, start, step).levels())
    assert {pair: n for n, level in levels for pair in level} == {
        pair: len(word) for pair, word in first.items()
    }
    pairs, table = reachable(start, step)
    assert pairs == list(first)
    assert [[pairs[q] for q in row] for row in table] == [list(step(pair)) for pair in pairs]


def test_none_is_no_move():
    def successors(n):
        return [None, n + 1 if n < 2 else None]

    assert reachable(0, successors) == ([0, 1, 2], [[GONE, 1], [GONE, 2], [GONE, GONE]])
    assert BreadthFirst(AB, 0, successors).shortest_word(lambda n: n == 2) == ("b", "b")
    with pytest.raises(LimitError, match="more than 2 states"):
        reachable(0, successors, most=2)
