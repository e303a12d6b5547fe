"""Every row of the table of formats has its parser, and its writer if it claims one."""

from random import Random

import pytest

from uhaverify import InputError, load
from uhaverify.formats.load import FORMATS, dumps, parse
from uhaverify.generators.models import random_predictor
from uhaverify.models.base import Readout, Source
from uhaverify.models.precision import Float
from uhaverify.translations.mirror import mirror
from uhaverify.translations.translation import minimal_dfa, translation


@pytest.mark.parametrize("row", FORMATS, ids=lambda row: f"{row.kind}-{row.syntax}")
def test_every_row_is_read_and_written(row):
    if not row.written:
        with pytest.raises(InputError):
            parse(Source("garbage", row.syntax, "\0"))
        return
    if row.kind == "next-token":  # No translation leads there.
        model = random_predictor(Random(0), ("a", "b"), 2, 1, Float("float32"))
        text = dumps(model, row.syntax)
        back = parse(Source("written", row.syntax, text))
        assert back.kind == row.kind
        assert dumps(back, row.syntax) == text
        return
    language = minimal_dfa(load("re:.*a.*", ("a", "b")))
    if row.kind == "reversed":
        model = mirror(language)
    elif row.kind == "combination":
        model = language - load("re:b*")
    else:
        model = translation(language, row.kind, Readout.END, leftmost=True)
    back = parse(Source("written", row.syntax, dumps(model, row.syntax)))
    assert back.kind == row.kind
    assert back.accepts(("b", "a")) and not back.accepts(("b", "b"))
