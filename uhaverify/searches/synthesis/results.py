"""What `synth` can write, and its answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from uhaverify.displayed import Displayed
from uhaverify.languages.classes import Certificate
from uhaverify.languages.confusion import Pair
from uhaverify.models.base import Model, Word
from uhaverify.models.transformer import Transformer


class OutputKind(StrEnum):
    UHAT = "uhat"
    BRASP = "brasp"
    LTL = "ltl"


class Attempt(NamedTuple):
    """How a search of one shape ended: a `model`, or a `reason` or `confused` pair against any."""

    model: Transformer | None = None
    reason: str | None = None
    confused: Pair | None = None


@dataclass(frozen=True)
class Synthesis(Displayed):
    """`found` is False only with a proof that there is no model, and None if time ran out.

    Every model of fewer than `least_layers` layers gives the `confused` words one answer. With a
    `certificate`, no number of layers will do. In `shape`, None is free. For labelled words,
    `determined` says whether all models of that many layers that fit have one language; if not,
    they can answer `open_word` either way. For a model, `automaton_proved` says whether its
    minimal automaton, on which the searches work, was proved to have its language.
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
    automaton_proved: bool | None = None
    kind: OutputKind = OutputKind.UHAT
    target: str = ""
    conditions: tuple[str, ...] = field(default=(), repr=False)

    def __bool__(self) -> bool:
        return bool(self.found)
