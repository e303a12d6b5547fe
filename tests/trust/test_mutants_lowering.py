"""Quick cases for the constructions that a circuit trusts, each against the plain evaluators."""

from itertools import product
from random import Random

import pytest

import oracle
from samples import AB
from uhaverify import load
from uhaverify.encode.machine import machine
from uhaverify.generators.models import random_transformer
from uhaverify.generators.sentences import random_sentence
from uhaverify.lowering import discrete
from uhaverify.lowering.discrete.variables import NEVER, Pick
from uhaverify.lowering.sentence_automaton import as_automaton
from uhaverify.models.attention import Mask, Pooling
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed
from uhaverify.translations.translation import minimal_dfa

ABC = (*AB, "c")


def agrees(sentence):
    automaton, query = as_automaton(sentence), machine(Comparison(Relation.EMPTY, (sentence,)))
    for word in oracle.words(ABC, 3):
        by_circuit = oracle.bad_on(query, list(map(ABC.index, word)))
        assert automaton.accepts(word) == by_circuit == sentence.accepts(word), word


@pytest.mark.parametrize(
    "text",
    [
        "exists x. a(x)",
        "exists x. !a(x)",
        "exists x. x = x & !(x < x)",
        "exists x. exists y. x = y & a(x) & !b(y)",
        "exists x. exists y. !(x = y) & a(x) & a(y)",
        "exists x. exists y. !(x < y) & a(x) & b(y)",
        "exists x. a(x) & !(exists y. y < x)",
        "exists x. exists y. exists z. x < y & y < z & a(x) & b(z)",
        "forall x. exists y. x < y | b(y)",
    ],
)
def test_each_atom_of_a_sentence(text):
    agrees(load(f"fo:{text}", ABC))


@pytest.mark.parametrize("seed", range(20))
def test_random_sentences(seed):
    agrees(random_sentence(Random(seed), ABC, 12, 2 + seed % 2))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("readout", Readout)
def test_a_pick_that_a_lower_layer_omits_is_noticed_away_from_the_readout(
    readout, seed, mutate, monkeypatch
):
    monkeypatch.setattr(discrete, "discretise", discrete.by_activation)
    mutate("lowering.discrete.activations", "= is_key\n", "= is_key & (np.arange(count) != 0)\n")
    mask = Mask.AFTER if readout is Readout.START else Mask.BEFORE
    shape = {"masks": [mask], "readout": readout, "precision": Fixed(6, 1), "spread": 3}
    model = random_transformer(Random(seed), AB, 2, 2 + seed % 2, 1, **shape)
    query = machine(Comparison(Relation.EMPTY, (model,)))
    for word in product(range(2), repeat=4):
        if not oracle.bad_on(query._replace(bad=query.unanswered), word):
            assert oracle.bad_on(query, word) == model.accepts([AB[k] for k in word])


@pytest.mark.parametrize("readout", Readout)
@pytest.mark.parametrize("heads", [1, 2])
def test_an_omitted_pick_counts_at_every_position_that_a_head_reads(heads, readout, monkeypatch):
    """With all first-layer picks of one symbol omitted, the words with it are left unanswered."""
    mask = Mask.AFTER if readout is Readout.START else Mask.BEFORE
    model = random_transformer(Random(1), AB, 3, 2, heads, masks=[mask], readout=readout)
    words, flagged = list(product(range(2), repeat=3)), []
    for row in range(len(AB) + (readout is not Readout.LAST)):
        network = discrete.by_activation(model)
        next(x for x in network.variables if isinstance(x, Pick)).results[row] = NEVER
        monkeypatch.setattr(discrete, "discretise", lambda *_, spoilt=network: spoilt)
        query = machine(Comparison(Relation.EMPTY, (model,)))
        flagged.append([oracle.bad_on(query._replace(bad=query.unanswered), x) for x in words])
    for symbol in range(2):
        assert [symbol in word for word in words] in flagged


@pytest.mark.parametrize("seed", range(10))
def test_soft_attention_that_looks_ahead_with_several_queries(seed):
    shape = {"sides": [Pooling.SOFT], "masks": [Mask.AFTER], "precision": Fixed(4, 1), "spread": 2}
    model = random_transformer(Random(seed), AB, 1, 2, readout=Readout.START, **shape)
    automaton = minimal_dfa(model)
    assert all(automaton.accepts(word) == model.accepts(word) for word in oracle.words(AB, 4))
