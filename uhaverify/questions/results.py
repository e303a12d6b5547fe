"""Answers, as data."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from uhaverify.models.base import Readout, Word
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
class Result:
    """The answer to `equiv`, `subset`, `empty` or `separate`. True when the statement holds.

    Unless it is refuted or proved, it holds on words of up to `bound` symbols. `answers` are the
    models' on the counterexample, at `position` if they were compared at every position.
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
    proof: Proved | None = field(default=None, repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.BOUNDED)
