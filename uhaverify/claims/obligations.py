"""What must hold of one model: comparisons for the engines, and tests that need no solver."""

from collections.abc import Iterator
from typing import NamedTuple

from uhaverify.models.base import Model, Word
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.logic import Logical
from uhaverify.models.transformer import Transformer


class Violation(NamedTuple):
    """A failure that needs no solver, such as a result outside the promised fragment."""

    reason: str
    word: Word | None = None


Obligation = Comparison | Violation


def same_language(first: Model, second: Model) -> Comparison:
    return Comparison(Relation.EQUIV, (first, second))


def same_everywhere(first: Model, second: Model) -> Comparison:
    return Comparison(Relation.EQUIV, (first, second), every_position=True)


def require(condition: object, otherwise: str, word: Word | None = None) -> Iterator[Violation]:
    if not condition:
        yield Violation(otherwise, word)


def is_leftmost(model: Model) -> bool:
    return isinstance(model, Logical | Transformer) and model.is_leftmost


def stays_leftmost(source: Model, result: Model) -> Iterator[Violation]:
    cause = f"the model is leftmost, and its translation to {result.kind} is not"
    return require(is_leftmost(result) or not is_leftmost(source), cause)
