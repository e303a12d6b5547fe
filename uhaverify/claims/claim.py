"""What a claim is: a hypothesis on models, and what must then hold of each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from types import UnionType
from typing import Any, NamedTuple

from uhaverify.claims.obligations import Obligation
from uhaverify.decide.results import Verdict
from uhaverify.models.base import Model


class Case(NamedTuple):
    """A model with obligations of its own, in place of the claim's."""

    model: Model
    obligations: Iterable[Obligation]


class Family(NamedTuple):
    """Models to try a claim on, smallest first. A report gives their number, then `description`."""

    description: str
    members: Iterable[Model | Case]


class Sweep(NamedTuple):
    """How far families reach: `size` 1 is the default, and each step widens them."""

    rng: Random
    size: int


class Hypothesis(NamedTuple):
    """The models that a claim is about: those of the class `kinds` for which `holds` is true.

    Unless it is `wide`, a transformer must also be as in the paper, which `check` tests.
    """

    description: str
    kinds: type[Model] | UnionType = Model
    holds: Callable[[Any], bool] = lambda _: True
    wide: bool = False

    def admits(self, model: Model) -> bool:
        return isinstance(model, self.kinds) and self.holds(model)


@dataclass(frozen=True)
class Claim:
    """A statement of the paper. `obligations` lists what must hold of one model.

    `steps` are the cases of a structural induction; their operands are free, so they cover every
    model. A claim with a `correction` is false as worded.
    """

    name: str
    statement: str
    method: str
    hypothesis: Hypothesis
    obligations: Callable[[Any], Iterable[Obligation]]
    families: Callable[[Sweep], Iterable[Family]]
    steps: Callable[[], Family] | None = None
    correction: str | None = None

    @property
    def expected(self) -> Verdict:
        if self.correction:
            return Verdict.REFUTED
        return Verdict.PROVED if self.steps else Verdict.BOUNDED
