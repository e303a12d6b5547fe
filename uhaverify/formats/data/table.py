"""The columns of words and labels in a table, as scripts and spreadsheets save it."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from uhaverify.errors import InputError, Place

Line = tuple[Place, str]

_DELIMITERS = {"\t": "tab", ",": "comma", ";": "semicolon"}
_LABELS = {
    **dict.fromkeys(("true", "yes", "accept", "accepted"), True),
    **dict.fromkeys(("false", "no", "reject", "rejected"), False),
}


class _Layout(NamedTuple):
    """A table's columns. Unless `quoted`, quotation marks are part of a word, not of the CSV."""

    delimiter: str
    quoted: bool
    word: int = 0
    label: int = 1
    width: int = 2

    def cells(self, line: str) -> list[str]:
        """The cells of a line, without the empty ones at its end."""
        cells = line.split(self.delimiter)
        if self.quoted and '"' in line:
            cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        while cells and not cells[-1].strip():
            cells.pop()
        return cells


def truth(label: str) -> bool | None:
    """What a label such as 1, 1.0 or yes means, or None if the text is no label."""
    with suppress(ValueError):
        return {0.0: False, 1.0: True}.get(float(label))
    return _LABELS.get(label.strip().lower())


def word_and_label_cells(lines: list[Line], usual: str) -> Iterator[tuple[Place, str, str]]:
    """Each row's place, word and label. `usual` is the delimiter that the ending suggests."""
    layout, skipped = _layout(lines, usual)
    for place, line in lines[skipped:]:
        try:
            cells = layout.cells(line)
        except csv.Error as error:
            raise InputError(f"not valid CSV: {error}", place) from None
        if not cells:
            continue
        if len(cells) > layout.width or len(cells) <= layout.label:
            cause = f"expected a word, a {_DELIMITERS[layout.delimiter]} and a label"
            if len(cells) > layout.width:
                cause += f", but found {len(cells)} columns; a header can name word and label"
            raise InputError(cause, place)
        yield place, "".join(cells[layout.word : layout.word + 1]), cells[layout.label]


def _layout(lines: list[Line], usual: str) -> tuple[_Layout, int]:
    """The layout, from the first header or labelled word, and how many lines to skip."""
    for number, (_, line) in enumerate(lines):
        for delimiter in dict.fromkeys([usual, *_DELIMITERS]):
            # With tabs, only a writer that quotes every text also quotes the last cell.
            layout = _Layout(delimiter, delimiter != "\t" or line.rstrip().endswith('"'))
            with suppress(csv.Error):
                names = [cell.strip().lower() for cell in layout.cells(line)]
                if "label" in names and ("word" in names or names[1:] == ["label"]):
                    word = names.index("word") if "word" in names else 0
                    columns = word, names.index("label"), len(names)
                    return _Layout(delimiter, layout.quoted, *columns), number + 1
                if len(names) == 2 and truth(names[1]) is not None:
                    return layout, 0
    return _Layout(usual, usual != "\t"), 0
