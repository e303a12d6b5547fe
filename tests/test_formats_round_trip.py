"""What is written reads back as the same model."""

import pytest

from oracle import accepts, words
from samples import KINDS, sample
from uhaverify.formats.load import dumps, parse, syntax_of
from uhaverify.models.base import Source


def reread(model):
    return parse(Source("written", syntax_of(model), dumps(model)))


@pytest.mark.parametrize("kind", KINDS)
def test_written_models_keep_their_language(kind):
    for seed in range(40):
        model = sample(kind, seed)
        copy = reread(model)
        assert (copy.alphabet, copy.readout, copy.inferred) == (
            model.alphabet,
            model.readout,
            False,
        )
        assert all(copy.accepts(w) == accepts(model, w) for w in words(model.alphabet, 3))
        assert dumps(reread(copy)) == dumps(copy)
