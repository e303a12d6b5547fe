"""Answers, as data."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from uhaverify.automata.cycle import Cycle
from uhaverify.displayed import Displayed
from uhaverify.models.attention import Side
from uhaverify.models.base import Margin, Readout, Word
from uhaverify.queries.verdicts import Proved


class Verdict(StrEnum):
    PROVED = "proved"
    BOUNDED = "bounded"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


class Subject(NamedTuple):
    """One of the models that a question is about."""

    name: str
    readout: Readout | None
    arithmetic: str | None = None


class Tie(NamedTuple):
    """From `position`, positions `leftmost` and `rightmost` both have the best score.

    It is in a transformer's `layer` and `head`, counted from 1, or in a program's `vector`.
    """

    position: int
    leftmost: int
    rightmost: int
    layer: int | None = None
    head: int | None = None
    vector: str | None = None


@dataclass(frozen=True)
class Margins(Displayed):
    """The smallest margins on any word or, if there is a `bound`, on words up to that length.

    `attention` is the lead of a head's best score over the best at which it would fetch something
    else; None if no head ever has a choice. `output` is the distance from zero.
    """

    model: str
    arithmetic: str
    attention: Margin | None
    output: Margin
    bound: int | None


@dataclass(frozen=True)
class Result(Displayed):
    """The answer to `equiv`, `subset` or `empty`. True when the statement holds.

    Unless it is refuted or proved, it holds on words of `min_len` to `bound` symbols. `conditions`
    say in words what narrows the question. `answers` are the
    models' on the counterexample, at `position` if they were compared at every position.
    Where it holds, each transformer with floats has its `margins`. `question` is the command's
    name, or "head". If a model's positions run out, `context` is the most symbols that it reads.

    A softmax model also has these. `margin` is how far its logits are from being right on the
    counterexample, and otherwise the least by which they are proved right. With `any_kernel` the
    margin exceeds a bound on rounding, so the finding holds whatever the order of summation.
    `covered` counts the words on which it is right. `margin_by_length` starts at length 0, and has
    None where no word is asked about.
    """

    verdict: Verdict
    bound: int | None = None
    counterexample: Word | None = None
    shortest: bool | None = None
    answers: tuple[bool, ...] = ()
    position: int | None = None
    tie: Tie | None = None
    models: tuple[Subject, ...] = ()
    alphabet: tuple[str, ...] = ()
    alphabet_inferred: bool = False
    engine: str | None = None
    reason: str | None = None
    margins: tuple[Margins, ...] = ()
    margin: float | None = None
    any_kernel: bool | None = None
    covered: int | None = field(default=None, repr=False)  # It may have too many digits to print.
    margin_by_length: tuple[float | None, ...] = field(default=(), repr=False)
    context: int | None = None
    min_len: int = 0
    conditions: tuple[str, ...] = ()
    question: str = field(default="equiv", repr=False, compare=False)
    proof: Proved | None = field(default=None, repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.BOUNDED)


@dataclass(frozen=True)
class Prediction(Result):
    """The answer to `predicts`, under the rule `allow`. Its words are prefixes.

    After the counterexample, the model has these `logits` and so `allowed` some tokens, while the
    language has the `legal` ones.
    """

    allow: str = "top"
    allowed: tuple[str, ...] | None = None
    legal: tuple[str, ...] | None = None
    logits: dict[str, float] | None = field(default=None, hash=False)


class Beyond(NamedTuple):
    """Whether no leftmost model at all has the rightmost side's language; None if undecided."""

    every_leftmost: bool | None
    reason: str
    certificate: Cycle | None = None


@dataclass(frozen=True)
class Separation(Result):
    """The answer to `separate`. It has `beyond` where the sides differ."""

    beyond: Beyond | None = None


@dataclass(frozen=True)
class HeadResult(Result):
    """Whether the language survives one head's flip from `side` to the other.

    The head is in a transformer's `layer`, both counted from 1, or is a program's `vector`.
    `answers` are those of the model as given, then with the flip.
    """

    side: Side | None = None
    layer: int | None = None
    head: int | None = None
    vector: str | None = None
