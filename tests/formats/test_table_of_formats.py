"""Every row of the table of formats has its parser, and its writer if it claims one."""

import pytest

from uhaverify import InputError, load
from uhaverify.formats.load import FORMATS, dumps, parse
from uhaverify.models.base import Readout, Source
from uhaverify.translations.mirror import mirror
from uhaverify.translations.translation import minimal_dfa, translation


@pytest.mark.parametrize("row", FORMATS, ids=lambda row: f"{row.kind}-{row.syntax}")
def test_every_row_is_read_and_written(row):
    if not row.written:
        with pytest.raises(InputError):
            parse(Source("garbage", row.syntax, "\0"))
        return
    language = minimal_dfa(load("re:.*a.*", ("a", "b")))
    if row.kind == "reversed":
        model = mirror(language)
    else:
        model = translation(language, row.kind, Readout.END, leftmost=True)
    back = parse(Source("written", row.syntax, dumps(model, row.syntax)))
    assert back.kind == row.kind
    assert back.accepts(("b", "a")) and not back.accepts(("b", "b"))
