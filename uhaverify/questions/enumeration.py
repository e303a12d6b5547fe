"""Brute force with the plain evaluators, for transformers that are slow or too big to tabulate."""

from collections.abc import Iterator
from itertools import count, islice, product

from uhaverify.models.comparison import Comparison
from uhaverify.queries.verdicts import Bounded, Refuted

_SYMBOLS_PER_BATCH = 1 << 12


def every_word(comparison: Comparison, max_len: int | None) -> Iterator[Bounded | Refuted]:
    """Shortest words first."""
    alphabet = comparison.alphabet
    for length in count() if max_len is None else range(max_len + 1):
        words = product(alphabet, repeat=length)
        while length >= comparison.min_len and (
            batch := list(islice(words, 1 + _SYMBOLS_PER_BATCH // (length + 1)))
        ):
            fails = comparison.refuted_by(batch)
            if True in fails:
                yield Refuted(tuple(map(alphabet.index, batch[fails.index(True)])))
                return
        yield Bounded(length)
