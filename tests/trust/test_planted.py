"""Errors planted in what a translation and the circuit share, which must not prove themselves."""

from itertools import product
from random import Random

import numpy as np
import pytest

import oracle
import uhaverify
from samples import AB
from uhaverify.decide.verdict import decide
from uhaverify.encode.machine import machine, transformer
from uhaverify.engines.simulation import bad_part
from uhaverify.errors import InternalError, LimitError
from uhaverify.generators.models import random_transformer
from uhaverify.lowering import discrete, glushkov, memories  # noqa: F401
from uhaverify.lowering.discrete import activations, by_activation, by_coordinate
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed

MODEL = "examples/first-symbol.json"
ACTIVATIONS, COORDINATES = "lowering.discrete.activations", "lowering.discrete.coordinates"
WRONG_ROW = ACTIVATIONS, "filled[index] = entries", "filled[index] = np.roll(entries, 1)"
WRONG_PRUNING = ACTIVATIONS, "= is_key\n", "= is_key & (np.arange(count) != 0)\n"
WORDS = list(product(AB, repeat=3))


def dense(seed, masks=(Mask.BEFORE,), readout=Readout.END):
    shape = {"masks": list(masks), "readout": readout, "precision": Fixed(6, 1), "spread": 3}
    return random_transformer(Random(seed), AB, 2, 2, 2, **shape)


@pytest.mark.parametrize(
    ("method", "planted"),
    [
        (by_activation, WRONG_ROW),
        (by_activation, (ACTIVATIONS, "np.zeros_like(x[:1])", "np.ones_like(x[:1])")),
        (by_activation, (ACTIVATIONS, "scores[number], outcomes", "scores[number].T, outcomes")),
        (by_activation, (ACTIVATIONS, "head.side, head.mask,", "head.side.mirrored, head.mask,")),
        (by_activation, (ACTIVATIONS, "output > 0", "output <= 0")),
        (by_activation, (ACTIVATIONS, "embedded(tokens, tokens)", "embedded(tokens[::-1], 0)")),
        (by_coordinate, (COORDINATES, "np.roll(index, -1)", "index")),
        (by_coordinate, (COORDINATES, "np.maximum, 0", "np.minimum, 0")),
        (by_coordinate, (COORDINATES, "affine(keys, queries)", "affine(-keys, queries)")),
        (by_coordinate, (COORDINATES, "value > 0", "value <= 0")),
    ],
)
def test_a_wrong_table_disagrees_with_the_forward_pass(method, planted, mutate):
    model = next(m for m in map(dense, range(99)) if len(set(m.accepts_each(WORDS))) == 2)
    method(model)
    mutate(*planted)
    with pytest.raises(InternalError, match="disagrees with the forward pass"):
        method(model)


@pytest.mark.parametrize("seed", range(20))
def test_one_wrong_entry_anywhere_is_found(seed, monkeypatch):
    rng, check = Random(seed), activations.check_activations

    def spoilt(model, network, vectors):
        variable = rng.choice(list(vectors)[1:])
        entry = tuple(rng.choice(np.argwhere(variable.table >= 0)))
        variable.table[entry] = (variable.table[entry] + 1) % variable.size
        check(model, network, vectors)

    monkeypatch.setattr(activations, "check_activations", spoilt)
    with pytest.raises(InternalError, match="disagrees with the forward pass"):
        by_activation(dense(seed))


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("old", "new", "mask"),
    [
        (*WRONG_PRUNING[1:], Mask.BEFORE),
        ("score[query] >= score[query, query]", "score[query] > score[query, query]", Mask.UP_TO),
        ("if head.side is other.side:", "if True:", Mask.BEFORE),
        ("(gain >= 0) & (loss >= 0)", "(gain >= 0) & (loss > 0)", Mask.FROM),
        ("product(before, after)", "product(before[-1:], after[-1:])", Mask.BEFORE),
    ],
)
@pytest.mark.parametrize("readout", Readout)
def test_a_word_that_wrong_pruning_gets_wrong_is_a_bad_state(
    old, new, mask, readout, mutate, monkeypatch
):
    monkeypatch.setattr(discrete, "discretise", by_activation)
    mutate(ACTIVATIONS, old, new)
    mask, leaving = mask.mirrored if mask.sees_after != (readout is Readout.START) else mask, 0
    for seed in range(12):
        model = dense(seed, masks=[mask], readout=readout).with_sides([*Side, *Side])
        query = machine(Comparison(Relation.EMPTY, (model,)))
        unanswered = query._replace(bad=query.unanswered)
        for word in product(range(2), repeat=4):
            leaves = oracle.bad_on(unanswered, word)
            assert leaves or oracle.bad_on(query, word) == model.accepts([AB[k] for k in word])
            assert not leaves or bad_part(unanswered, word) is not None
            leaving += leaves
    assert leaving


@pytest.mark.parametrize("planted", [WRONG_ROW, WRONG_PRUNING])
@pytest.mark.parametrize(
    "command",
    [
        ("equiv", MODEL, "copy.json"),
        ("translate", MODEL, "--to", "ltl"),
        ("check", "thm7.1", "--model", MODEL),
        ("recheck", "saved.json"),
        ("recheck", "bounded.json"),
    ],
)
def test_each_command_ends_in_an_internal_error(command, planted, cli, checkout, mutate):
    (checkout / "copy.json").write_text((checkout / MODEL).read_text())
    assert cli("equiv", MODEL, "copy.json", "--certificate", "saved.json")[0] == 0
    bounded = "--max-len", 9, "--engine", "smt", "--certificate", "bounded.json"
    assert "bounded.json" not in command or cli("equiv", MODEL, "copy.json", *bounded)[0] == 0
    assert cli(*command)[0] == 0
    mutate(*planted)
    code, _, errors = cli(*command)
    assert code == 4 and "internal error" in errors


def test_a_true_counterexample_that_leaves_the_table_is_no_verdict(checkout, mutate):
    long_only = Comparison(Relation.EMPTY, (uhaverify.load(MODEL),), min_len=8)
    mutate(*WRONG_PRUNING)
    with pytest.raises(InternalError, match="leaves a table"):
        list(decide(long_only))


@pytest.mark.parametrize("mask", [Mask.BEFORE, Mask.ALL])
def test_a_wrong_automaton_of_the_layers_disagrees_too(mask, mutate, monkeypatch):
    def too_large(*_, **__):
        raise LimitError("too large")

    monkeypatch.setattr(transformer, "described", too_large)
    monkeypatch.setattr("uhaverify.models.transformer.Transformer.pools", True)
    question = Comparison(Relation.EMPTY, (dense(0, masks=[mask]),))
    machine(question)
    mutate("lowering.memories", "self.count, best % self.count", "self.count, 0")
    with pytest.raises(InternalError, match="disagrees with the forward pass"):
        machine(question)


def test_the_reference_sees_a_wrong_step_of_glushkovs_automaton(mutate):
    """The planted step never goes round a loop again. Only the reference knows better."""
    pair = "re:(ab)*", "re:(ab)?"
    mutate("lowering.glushkov", "either(begins[node], ends[node])", "begins[node]")
    assert uhaverify.equiv(*pair, max_len=4)
    assert uhaverify.equiv(*pair, max_len=4, engine="smt").counterexample == tuple("abab")
