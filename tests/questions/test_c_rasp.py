from random import Random

import pytest

from counting_oracle import by_null_spaces
from uhaverify import classify, load
from uhaverify.automata.minimise import minimise
from uhaverify.automata.partial_order import cycle
from uhaverify.errors import InternalError
from uhaverify.generators.models import random_automaton
from uhaverify.languages import counting
from uhaverify.languages.classes import counter
from uhaverify.languages.counting import counted_states
from uhaverify.languages.counting_evidence import check_counters
from uhaverify.models.automaton import Automaton
from uhaverify.translations.translation import minimal_dfa

INSIDE = ["(ab)*", "(ab|ba)*", "(a(a(ab)*b)*b)*", ".*ab.*"]
OUTSIDE = [".*a", ".*aa.*", "(ab|bba)*", "(ab|aabb)*", "(b*ab*a)*b*"]
KNOWN = [(x, "a,b", x in INSIDE) for x in INSIDE + OUTSIDE]
KNOWN += [("(bbac)*", "a,b,c", True), (".*ab.*", "a,b,c", False)]


def dfa(pattern, alphabet="a,b"):
    return minimal_dfa(load(f"re:{pattern}", alphabet))


@pytest.mark.parametrize(("pattern", "alphabet", "inside"), KNOWN)
def test_published_examples(pattern, alphabet, inside):
    assert counted_states(dfa(pattern, alphabet))[0] is inside


def test_the_report_gives_the_evidence():
    assert "the count of a less that of b" in str(classify("re:(ab)*", alphabet="a,b"))
    row = classify("lang:flip-flop")
    assert row.c_rasp is False and "no counter tells them apart" in str(row)


def seeded(seed):
    """Half have many moves to a sink, without which few would be star-free."""
    rng, size = Random(seed), 2 + seed % 5
    if seed % 2:
        return minimise(random_automaton(rng, ("a", "b"), size))
    rows = [tuple(rng.choice([size, rng.randrange(size)]) for _ in "abc") for _ in range(size)]
    return minimise(Automaton(tuple("abc"), 0, frozenset({0}), (*rows, (size,) * 3)))


def test_it_lies_between_leftmost_and_star_free():
    seen = set()
    for automaton in map(seeded, range(600)):
        answers = cycle(automaton) is None, counted_states(automaton)[0], counter(automaton) is None
        assert list(answers) == sorted(answers) and answers[1] == by_null_spaces(automaton)
        seen.add(answers)
    assert len(seen) == 4


def test_a_language_that_counts_needs_no_equations(monkeypatch):
    monkeypatch.setattr(counting, "MAX_STEPS", 0)
    for cap in (1, 100):
        row = classify("re:b(aaa)*", alphabet="a,b", monoid_cap=cap)
        one, other = row.c_rasp_evidence.alike
        assert row.c_rasp is False and (len(one) - len(other)) % 3
        assert all(word == ("b", *"a" * (len(word) - 1)) for word in (one, other))


def test_wrong_counters_are_refused():
    automaton = dfa("(ab)*")
    (found,) = counted_states(automaton)[1].components
    (a, b), after = found.counters[0], found.after
    for counters in ([(a, b._replace(by=-2))], [(a._replace(by=0),)], [(a._replace(by=-1),)], []):
        with pytest.raises(InternalError):
            check_counters(automaton, [found._make((after, tuple(counters)))])
    with pytest.raises(InternalError):
        check_counters(automaton, [])


def test_counters_are_checked_before_they_are_given(monkeypatch):
    (found,) = counted_states(dfa("(ab)*"))[1].components
    monkeypatch.setattr(counting._Component, "refined", lambda _: found._replace(counters=()))
    with pytest.raises(InternalError):
        counted_states(dfa("(ab)*"))


def test_a_missed_counter_is_refused(mutate):
    mutate("languages.counting", "if len(set(finer.values())) >", "if 0 >")
    with pytest.raises(InternalError):
        counting.counted_states(dfa("(ab)*"))


def test_a_large_component_blocks_nothing_else(monkeypatch):
    monkeypatch.setattr(counting, "MAX_STEPS", 60)
    row = classify("re:(a{9}b)*", alphabet="a,b")
    assert (row.c_rasp, row.star_free, row.leftmost, row.error) == (None, True, False, None)
    assert counted_states(dfa("(a{9}b)*c(aa)*", "a,b,c"))[0] is False
