"""What a family of formula pairs is, and the phrases that families are written in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from uhaverify.models.base import Model, Readout
from uhaverify.models.ltl import Formula, past, yesterday
from uhaverify.models.terms import TRUE, Term, symbol

PROVED, BOUNDED, REFUTED = "proved", "bounded", "refuted"

CANDIDATES = 8
"""How many random models are drawn where the richest is to be kept."""


class Spellings(NamedTuple):
    """`equal` has the language of `original`; `edited` differs from it on long, rare words."""

    alphabet: tuple[str, ...]
    original: Term
    equal: Term | None
    edited: Term | None


class Case(NamedTuple):
    """The cases of one `series` differ only in size, and are raced from small to large."""

    name: str
    expected: str
    a: Formula
    b: Formula
    series: str | None = None


class Family(NamedTuple):
    """`sizes` are raced. At size `tiny`, brute force can confirm the expected verdicts."""

    name: str
    build: Callable[[int], Spellings]
    sizes: tuple[int, ...]
    tiny: int = 3

    def cases(self, size: int) -> Iterator[Case]:
        alphabet, original, equal, edited = self.build(size)
        for suffix, expected, other in (("", PROVED, equal), ("-edited", REFUTED, edited)):
            if other is not None:
                a, b = (Formula(alphabet, Readout.END, term) for term in (original, other))
                yield Case(f"{self.name}-{size}{suffix}", expected, a, b, self.name + suffix)


def raced_cases(families: Iterable[Family]) -> Iterator[Case]:
    for family in families:
        for size in family.sizes:
            yield from family.cases(size)


def letters(count: int) -> tuple[tuple[str, ...], list[Term]]:
    """An alphabet and the term of each of its symbols."""
    names = tuple("abcdefgh"[:count]) if count <= 8 else tuple(f"s{k}" for k in range(count))
    return names, [symbol(name) for name in names]


def repeated(operator: Callable[[Term], Term], times: int, term: Term) -> Term:
    for _ in range(times):
        term = operator(term)
    return term


def ago(steps: int, term: Term) -> Term:
    return repeated(yesterday, steps, term)


def chain(operator: Callable[[Term], Term], word: Iterable[Term]) -> Term:
    """With `past`, `word` is a subsequence of what came before; with `yesterday`, its end."""
    term = TRUE
    for letter in word:
        term = operator(letter & term)
    return term


def first(term: Term) -> Term:
    return term & ~past(term)


def replaced(terms: Sequence[Term], index: int, term: Term) -> list[Term]:
    return [*terms[:index], term, *terms[index + 1 :]]


def is_balanced(model: Model) -> bool:
    """Whether both answers are common on random words, short ones and longer ones alike."""
    rng = Random(0)
    for length in (6, 16):
        words = [tuple(rng.choices(model.alphabet, k=length)) for _ in range(24)]
        if not 3 <= sum(model.accepts_each(words)) <= len(words) - 3:
            return False
    return True
