"""Transformers with no formula that look ahead: their automata against the plain evaluator."""

import json
from random import Random

import pytest
from test_arithmetic import AB, circuit_says, draw, outcome

import oracle
from uhaverify import NotANumber, classify, equiv, sample, show, synth, translate
from uhaverify.models.attention import Pooling, Side
from uhaverify.models.precision import Fixed
from uhaverify.models.transformer import Extend, Positions
from uhaverify.translations.translation import minimal_dfa


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(150))
def test_the_automaton_agrees_or_names_a_nan(seed):
    rng = Random(seed)
    if seed % 3:
        model = draw(seed)
        rows = [rng.randrange(len(model.embedding)) for _ in range(rng.randint(2, 3))]
        model = model.changed(positions=Positions(Extend.PERIODIC, model.embedding[rows]))
    else:
        model = draw(seed, [*Side, *Pooling], precision=Fixed(3, 0))
    words = [*oracle.words(AB, 4), *(tuple(rng.choices(AB, k=k)) for k in range(5, 15))]
    answers = [outcome(model, word) for word in words]
    assert circuit_says(model, words) == list(map(bool, answers))
    try:
        assert list(map(minimal_dfa(model).accepts, words)) == answers
    except NotANumber as error:
        assert outcome(model, error.word) == "nan"


def periodic(folder, side, table):
    """The start marker copies the first or last symbol, with the row of its position added."""
    head = {"attention": side, "mask": "i<j", "query": [[0]], "key": [[0]], "value": [[1]]}
    data = {
        "format": "uhaverify.transformer/1",
        "alphabet": AB,
        "readout": "start",
        "precision": {"type": "fixed", "bits": 4, "frac": 0},
        "embedding": {"a": [1], "b": [-1]},
        "marker": [0],
        "positions": {"table": table, "extend": "periodic"},
        "layers": [{"heads": [head]}],
        "output": {"weight": [1], "bias": 0},
    }
    (folder / "periodic.json").write_text(json.dumps(data))
    return folder / "periodic.json"


def test_every_question_takes_periodic_positions_that_look_ahead(tmp_path):
    model = periodic(tmp_path, "leftmost", [[0], [1]])
    row = classify(model)
    assert (row.error, row.states, row.leftmost, row.dual) == (None, 3, True, False)
    for result in (translate(model, "dfa"), translate(model, "ltl"), synth(model)):
        assert equiv(result.model, "re:a.*")
    assert all(label == (word[:1] == ("a",)) for word, label in sample(model))
    assert show(model, view="automaton").states == 3


def test_they_can_count(tmp_path):
    model = periodic(tmp_path, "rightmost", [[0], [-1]])
    assert equiv(translate(model, "dfa").model, "re:(..)*.a")
    assert classify(model).star_free is False
    assert "without positions" in translate(model, "ltl").reason


@pytest.mark.parametrize("side", list(Pooling))
def test_an_average_that_looks_ahead_is_translated_with_proof(tmp_path, side):
    model = periodic(tmp_path, side, [[0], [1]])
    assert translate(model, "dfa", timeout=20).check.verdict == "proved"
