"""A kind of model that the questions have never heard of is loaded, run and refused properly."""

from dataclasses import dataclass

import pytest

import uhaverify
from uhaverify.models.base import Model, Readout


@dataclass(frozen=True, eq=False)
class HasFirstSymbol(Model):
    kind = "has-first-symbol"

    def accepts(self, word):
        return self.alphabet[0] in word


@pytest.mark.parametrize("readout", [None, Readout.END])
def test_it_is_renamed_and_traced(readout):
    result = uhaverify.run(HasFirstSymbol(("a", "b"), readout), "bxb", rename="a=x", trace=True)
    assert result.accepted == [True]
    assert result.traces[0].rows == [("prefix accepted", [0, 0, 1, 1])]


@pytest.mark.parametrize(
    ("option", "said"),
    [({"alphabet": "a,b,c"}, "differs in c"), ({"vector": "x"}, "no model defines the vector")],
)
def test_an_option_that_it_cannot_follow_is_refused(option, said):
    with pytest.raises(uhaverify.InputError, match=said):
        uhaverify.run(HasFirstSymbol(("a", "b"), None), "a", **option)
