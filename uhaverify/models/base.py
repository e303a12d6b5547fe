"""What every kind of model has: an alphabet, a readout and a language."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, count
from typing import ClassVar, NamedTuple, Self

from uhaverify.displayed import Displayed
from uhaverify.errors import shortened

Word = tuple[str, ...]

STRICTNESS = "LTL operators are strict, and each position has one symbol"
_BATCH = 256

TEXT_VERSION = 2
"""The version of the rules for reading text. Stored evidence names the one it was written under."""


def with_stand_in(named: Iterable[str]) -> tuple[str, ...]:
    """An inferred alphabet: these symbols, sorted, and a new one that stands for all others."""
    taken = set(named)
    # One character, so that words can still be typed without spaces.
    names = chain("_?", map(chr, count(ord("□"))))
    return (*sorted(taken), next(name for name in names if name not in taken))


class Readout(StrEnum):
    """Where the answer is read: at a marker after or before the word, or at its last symbol."""

    END = "end"
    START = "start"
    LAST = "last"

    def positions(self, length: int) -> range:
        """Every position that is evaluated, the marker included."""
        return range(0 if self is Readout.START else 1, length + 1 + (self is Readout.END))

    def position(self, length: int) -> int | None:
        """Where the answer is read; None for the empty word under `last`."""
        if self is Readout.LAST:
            return length or None
        return 0 if self is Readout.START else length + 1


class Source(NamedTuple):
    """The text that a model was read from, and the old and new names of renamed symbols."""

    name: str
    syntax: str
    text: str
    rename: tuple[tuple[str, str], ...] = ()
    version: int = TEXT_VERSION


class Margin(NamedTuple):
    """How narrowly a pick or an answer is decided on `word`.

    It is the pick of this `layer` and `head`, counted from 1, or the answer if they are None.
    """

    size: float
    word: Word
    layer: int | None = None
    head: int | None = None


@dataclass(frozen=True, eq=False)
class Model(Displayed, ABC):
    """A recogniser of words over `alphabet`. Only an automaton has no `readout`.

    `inferred` is set when nothing declared the alphabet: it is then the symbols mentioned and,
    last, a stand-in for all others. It gives way to a declared alphabet in a comparison.
    """

    kind: ClassVar[str]

    alphabet: tuple[str, ...]
    readout: Readout | None
    inferred: bool = field(default=False, kw_only=True)
    source: Source | None = field(default=None, kw_only=True, repr=False)

    @property
    def name(self) -> str:
        return shortened(self.source.name) if self.source else f"the {self.kind} model"

    @property
    def weights(self) -> int:
        """How many numbers it has; only a transformer has any."""
        return 0

    @property
    def arithmetic(self) -> str | None:
        """The name of the precision of its weights, if it has any."""
        return None

    @property
    def longest(self) -> int | None:
        """The most symbols that it can read, if its positions run out."""
        return None

    @abstractmethod
    def accepts(self, word: Sequence[str]) -> bool:
        """The plain evaluator. Every symbol of `word` must be in the alphabet."""

    def accepts_each(self, words: Sequence[Word]) -> list[bool]:
        """`accepts` for each of several words of one length."""
        return [self.accepts(word) for word in words]

    @property
    def mentioned(self) -> set[str]:
        """The symbols that its text names. A model that is a table or weights names none."""
        return set()

    @property
    def vectors(self) -> list[str]:
        """The names that `with_output` takes. Only formulas and programs have any."""
        return []

    def with_output(self, vector: str) -> Self:
        """The model that answers with this named vector; the model itself if it has none such."""
        return self

    def widened(self, symbols: Iterable[str]) -> Self | None:
        """The same language over more symbols, or None if this kind of model cannot take more."""
        return None

    def over(self, alphabet: tuple[str, ...]) -> Self:
        """A model with an inferred alphabet, over another that has all the symbols it names."""
        return replace(self, alphabet=alphabet)

    def relabelled(self, names: Mapping[str, str]) -> Self:
        """A copy with new names for symbols, of which no two may end up with one name.

        This renames the alphabet alone. A kind that names symbols elsewhere must extend it.
        """
        alphabet = tuple(names.get(name, name) for name in self.alphabet)
        if self.inferred:
            alphabet = (*alphabet[:-1], with_stand_in(alphabet[:-1])[-1])
        return self.changed(alphabet=alphabet)

    def changed(self, **fields: object) -> Self:
        """A copy with other fields, which the source text no longer describes."""
        return replace(self, source=None, **fields)  # type: ignore[arg-type]

    def __invert__(self) -> Model:
        """The words over the alphabet that this model rejects."""
        from uhaverify.models.combination import complement

        return complement(self)

    def __and__(self, other: Model) -> Model:
        from uhaverify.models.combination import Connective, joined

        return joined(Connective.AND, self, other) if isinstance(other, Model) else NotImplemented

    def __or__(self, other: Model) -> Model:
        from uhaverify.models.combination import Connective, joined

        return joined(Connective.OR, self, other) if isinstance(other, Model) else NotImplemented

    def __sub__(self, other: Model) -> Model:
        return self & ~other if isinstance(other, Model) else NotImplemented


def accepted(model: Model, words: list[Word]) -> list[bool]:
    """The plain evaluator's answers, for words of any lengths."""
    return in_batches(model.accepts_each, words)


def in_batches[T](evaluate: Callable[[list[Word]], list[T]], words: list[Word]) -> list[T]:
    """The answer for each word, where `evaluate` takes several of one length."""
    by_length = defaultdict(list)
    for word in dict.fromkeys(words):
        by_length[len(word)].append(word)
    answers: dict[Word, T] = {}
    for group in by_length.values():
        for start in range(0, len(group), _BATCH):
            batch = group[start : start + _BATCH]
            answers.update(zip(batch, evaluate(batch), strict=True))
    return [answers[word] for word in words]
