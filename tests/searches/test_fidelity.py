"""A wrong automaton, planted where classify and synth get theirs, is caught."""

import json
from dataclasses import replace
from random import Random

import pytest

import oracle
from samples import AB, KINDS, sample
from uhaverify import InternalError, classify, load, synth
from uhaverify.languages import targets
from uhaverify.searches import fidelity
from uhaverify.translations.translation import minimal_dfa


@pytest.fixture
def plant(monkeypatch):
    def planted(spec):
        monkeypatch.setattr(targets, "minimal_dfa", lambda _: minimal_dfa(load(spec, AB)))

    return planted


@pytest.mark.parametrize("kind", KINDS)
def test_true_automata_are_proved(kind):
    assert fidelity.is_proved_equal(targets.Language(sample(kind, 1)), 60)


@pytest.mark.parametrize("source", [load("ltl:P a", AB), minimal_dfa(load("ltl:P a", AB))])
@pytest.mark.parametrize("ask", [classify, synth])
def test_a_wrong_automaton_with_no_witness_is_caught(ask, source, plant):
    plant("ltl:P b")
    with pytest.raises(InternalError, match="automaton"):
        ask(source)


@pytest.mark.parametrize("ask", [classify, lambda model: synth(model, "leftmost")])
def test_witnesses_are_replayed_even_without_the_proof(ask, plant, monkeypatch):
    for module in ("classify", "synth"):
        monkeypatch.setattr(f"uhaverify.questions.{module}.is_proved_equal", lambda *_: False)
    plant("re:.*a")
    with pytest.raises(InternalError, match="differ on one of"):
        ask(load("ltl:P a", AB))


@pytest.mark.parametrize("seed", range(30))
def test_the_direct_check_passes_only_the_same_language(seed):
    rng, language = Random(seed), targets.Language(sample("dfa", seed))
    right = language.automaton
    table = [list(row) for row in right.next]
    rng.choice(table)[rng.randrange(2)] = rng.randrange(len(table))
    flipped = {rng.randrange(len(table))} if seed % 3 == 0 else set()
    language.automaton = replace(right, next=table, accepting=right.accepting ^ flipped)
    words = oracle.words(AB, 2 * len(table))
    if all(language.automaton.accepts(word) == right.accepts(word) for word in words):
        assert fidelity.is_proved_equal(language, 1)
    else:
        with pytest.raises(InternalError):
            fidelity.is_proved_equal(language, 1)


@pytest.mark.parametrize("command", ["classify", "synth"])
def test_a_missing_proof_is_reported(command, cli, monkeypatch):
    for seconds, proved in ((60, True), (1e-9, False)):
        monkeypatch.setattr(f"uhaverify.questions.{command}.PROOF_SECONDS", seconds)
        code, out, err = cli(command, "ltl:P a")
        assert code == 0 and ("not proved" in out + err) != proved
        assert json.loads(cli(command, "ltl:P a", "--json")[1])["automaton_proved"] is proved
