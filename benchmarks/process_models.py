"""Process models in LTLf. The question is whether any trace, with one activity a position, fits."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from uhaverify.formats.load import load
from uhaverify.models.ltl import Formula
from uhaverify.models.terms import Op, Term, postorder


class ProcessModel(NamedTuple):
    """The verdict is `proved` if no trace fits."""

    name: str
    path: Path
    activities: tuple[str, ...]
    at_first_position: Term
    expected: None = None
    series: None = None


def process_models(folder: Path, named_only: bool = False) -> Iterator[ProcessModel]:
    """The activities are a file's atoms and, unless `named_only`, one for any other activity."""
    for path in sorted(folder.resolve().glob("*.ltlf")):
        formula = load(path)
        assert isinstance(formula, Formula)
        _, body = formula.term.args  # The formula is `X body`, read at the start marker.
        atoms = tuple(term.label for term in postorder(body) if term.op is Op.SYMBOL)
        activities = atoms if named_only else formula.alphabet
        yield ProcessModel(f"declare/{path.stem}", path, activities, body)
