"""Brute force with the plain evaluators, for models that are slow or too big to tabulate."""

from collections.abc import Iterable, Iterator
from itertools import count, islice, product
from random import Random

from uhaverify.errors import LimitError
from uhaverify.models.base import Word
from uhaverify.models.comparison import Comparison
from uhaverify.queries.verdicts import Bounded, Refuted

_SYMBOLS_PER_BATCH = 1 << 12
_SHORT_WORDS = 100
_MAX_WEIGHTS = 200_000
_HOPELESS = 1 << 22
"""Symbols in all the words of one length, past which brute force gets little further."""


def short_words(comparison: Comparison) -> Iterator[Bounded | Refuted]:
    """Tries the shortest words on transformers, which is far quicker than tabulating them."""
    sizes = [model.weights for model in comparison.models]
    if not 0 < max(sizes) <= _MAX_WEIGHTS:
        return
    for length in range(comparison.min_len, min(4, comparison.longest or 4) + 1):
        if len(comparison.alphabet) ** length <= _SHORT_WORDS:
            yield _of_length(comparison, length)


def all_words(
    comparison: Comparison, max_len: int | None, cause: LimitError
) -> Iterator[Bounded | Refuted]:
    """Tries all words by length, and random longer ones. Raises `cause` when they get too many."""
    alphabet, rng = comparison.alphabet, Random(0)
    for length in count(comparison.min_len):
        yield _of_length(comparison, length)
        for longer in (length + 2, 4 * length + 4):
            size = longer if max_len is None else min(longer, max_len)
            draws = range(min(len(alphabet) ** length, _SYMBOLS_PER_BATCH))
            biases = ([rng.random() ** 3 for _ in alphabet] for _ in draws)
            words = (tuple(rng.choices(alphabet, bias, k=size)) for bias in biases)
            if found := _first(comparison, words, size):
                yield found
        if max_len is None and max(2, len(alphabet)) ** (length + 1) * length > _HOPELESS:
            raise cause


def _of_length(comparison: Comparison, length: int) -> Bounded | Refuted:
    words = product(comparison.alphabet, repeat=length)
    return _first(comparison, words, length) or Bounded(length)


def _first(comparison: Comparison, words: Iterable[Word], length: int) -> Refuted | None:
    remaining = iter(words)
    while batch := list(islice(remaining, 1 + _SYMBOLS_PER_BATCH // (length + 1))):
        fails = comparison.refuted_by(batch)
        if True in fails:
            return Refuted(tuple(map(comparison.alphabet.index, batch[fails.index(True)])))
    return None
