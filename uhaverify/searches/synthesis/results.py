"""What `synth` can write, and its answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from uhaverify.displayed import Displayed
from uhaverify.languages.classes import Certificate
from uhaverify.languages.confusion import Pair
from uhaverify.models.base import Model, Word


class Kind(StrEnum):
    UHAT = "uhat"
    BRASP = "brasp"
    LTL = "ltl"


@dataclass(frozen=True)
class Synthesis(Displayed):
    """`found` is False only with a proof that there is no model, and None if time ran out.

    Every model of fewer than `least_layers` layers gives the `confused` words one answer. With a
    `certificate`, no number of layers will do. In `shape`, None is free. For labelled words,
    `determined` says whether all models of that many layers that fit have one language; if not,
    they can answer `open_word` either way.
    """

    found: bool | None
    reason: str
    shape: Mapping[str, object]
    alphabet: tuple[str, ...] = ()
    alphabet_inferred: bool = False
    model: Model | None = None
    text: str | None = field(default=None, repr=False)
    operations: int | None = None
    least_layers: int | None = None
    confused: Pair | None = None
    certificate: Certificate | None = None
    examples: int | None = None
    determined: bool | None = None
    open_word: Word | None = None

    def __bool__(self) -> bool:
        return bool(self.found)
