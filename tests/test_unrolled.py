"""The unrolled query, held against brute force over the definitions."""

import itertools
from random import Random

import pytest

import oracle
from samples import AB, KINDS, sample
from uhaverify.encode.unrolled import unrolled
from uhaverify.engines.smt import check
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.queries.verdicts import Bounded, Refuted

ABC = ("a", "b", "c")


def refutes(comparison, word):
    if len(word) < comparison.min_len:
        return False
    if comparison.assuming and not oracle.accepts(comparison.assuming, word):
        return False
    if comparison.every_position:
        a, b = comparison.models
        positions = list(range(1, len(word) + 1))
        if a.readout == b.readout != "last":
            positions.append(0 if a.readout == "start" else len(word) + 1)
        return any(
            oracle.holds(a.term, word, i) != oracle.holds(b.term, word, i) for i in positions
        )
    answers = [oracle.accepts(model, word) for model in comparison.models]
    wrong = {"equiv": [[True, False], [False, True]], "subset": [[True, False]], "empty": [[True]]}
    return answers in wrong[comparison.relation]


def assert_agrees_with_brute_force(comparison, max_len):
    words = oracle.words(comparison.alphabet, max_len)
    shortest = next((word for word in words if refutes(comparison, word)), None)
    verdicts = list(check(unrolled(comparison, max_len)))
    if shortest is None:
        assert verdicts == [Bounded(max_len)]
        return
    assert all(isinstance(verdict, Refuted) for verdict in verdicts)
    found = [tuple(comparison.alphabet[k] for k in verdict.word) for verdict in verdicts]
    assert all(refutes(comparison, word) for word in found)
    assert all(len(a) > len(b) for a, b in itertools.pairwise(found))
    assert len(found[0]) <= max_len and len(found[-1]) == len(shortest)


@pytest.mark.parametrize(("first", "second"), list(itertools.product(KINDS, repeat=2)))
def test_every_pair_of_kinds(first, second):
    rng = Random(f"{first} {second}")
    for relation in Relation:
        alphabet = rng.choice([AB, ABC])
        models = (
            sample(first, rng.random(), alphabet),
            sample(second, rng.random(), alphabet[::-1]),
        )
        comparison = Comparison(
            relation,
            models[:1] if relation is Relation.EMPTY else models,
            rng.choice([None, sample(rng.choice(KINDS), rng.random(), alphabet[::-1])]),
            rng.choice([0, 0, 1, 2, 4]),
        )
        assert_agrees_with_brute_force(comparison, rng.choice([0, 2, 3, 3]))
