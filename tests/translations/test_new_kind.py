"""A kind of model that the translations have never heard of needs only a lowering."""

from dataclasses import dataclass

import pytest

import oracle
from uhaverify import equiv, load
from uhaverify.lowering.kinds import lowered
from uhaverify.models.base import Model, Readout
from uhaverify.models.ltl import Formula, past
from uhaverify.models.terms import symbol
from uhaverify.translations.translation import dual_translation, translation


@dataclass(frozen=True, eq=False)
class HasA(Model):
    kind = "has-a"

    def accepts(self, word):
        return "a" in word


@lowered.register(HasA)
def as_formula(model):
    return Formula(model.alphabet, Readout.END, past(symbol("a")))


@pytest.mark.parametrize("kind", ["ltl", "brasp", "uhat", "dfa", "pofa", "cascade", "regex", "fo"])
def test_a_lowering_gives_every_translation(kind):
    model = HasA(("a", "b"), None)
    results = [translation(model, kind, Readout.END, leftmost) for leftmost in (False, True)]
    results.append(dual_translation(model, kind, Readout.START))
    for word in oracle.words(model.alphabet, 4):
        assert [result.accepts(word) for result in results] == [model.accepts(word)] * 3


def test_a_lowering_gives_comparisons():
    model = HasA(("a", "b"), None)
    assert equiv(model, load("re:.*a.*", model.alphabet)).verdict == "proved"
    assert equiv(model, load("re:a.*", model.alphabet)).counterexample == ("b", "a")
