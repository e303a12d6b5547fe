"""What a claim is: a hypothesis on models, and what must then hold of each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from uhaverify.models.base import Model, Word
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.questions.results import Verdict


class Violation(NamedTuple):
    """A failure that needs no solver, such as a result outside the promised fragment."""

    reason: str
    word: Word | None = None


Obligation = Comparison | Violation


class Family(NamedTuple):
    """`description` follows the number of models in a report."""

    description: str
    models: Iterable[Model]


@dataclass(frozen=True)
class Claim:
    name: str
    statement: str
    hypothesis: str
    admits: Callable[[Model], bool]
    obligations: Callable[[Any], Iterable[Obligation]]
    families: Callable[[Random], Iterable[Family]]
    expected: Verdict = Verdict.BOUNDED


def same_language(first: Model, second: Model) -> Comparison:
    return Comparison(Relation.EQUIV, (first, second))


def same_everywhere(first: Model, second: Model) -> Comparison:
    return Comparison(Relation.EQUIV, (first, second), every_position=True)
