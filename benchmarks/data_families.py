"""Families whose words are read as data: bits, numbers, keywords and flags."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, pairwise
from random import Random

from cases import Family, Spellings, ago, chain, first, letters, replaced
from uhaverify.models.ltl import future, historically, iff, implies, past, since, until, yesterday
from uhaverify.models.terms import TRUE, Term, all_of, any_of


def pigeonhole(k: int) -> Spellings:
    """A word of more than k symbols out of k repeats one. The edit says so of exactly k."""
    alphabet, symbols = letters(k)
    repeats = past(any_of(s & past(s) for s in symbols))
    return Spellings(alphabet, repeats, repeats | ago(k + 1, TRUE), repeats | ago(k, TRUE))


def parity(k: int) -> Spellings:
    """The parity of the a's among the last k symbols: step by step, and by doubling."""
    alphabet, (a, _) = letters(2)
    stepwise = reduce(lambda f, g: ~iff(f, g), [ago(steps, a) for steps in range(1, k + 1)])
    doubled = yesterday(a)
    for power in range(k.bit_length() - 1):
        doubled = ~iff(doubled, ago(1 << power, doubled))
    return Spellings(alphabet, stepwise, doubled, None)


def sorted_numbers(k: int) -> Spellings:
    """A symbol has one bit of each of k numbers, high bits first, and the numbers increase."""
    alphabet, symbols = letters(1 << k)
    tracks = [any_of(s for code, s in enumerate(symbols) if code >> bit & 1) for bit in range(k)]

    def less_looking_back(x: Term, y: Term) -> Term:
        return past(first(~iff(x, y)) & y)

    def less_looking_ahead(x: Term, y: Term) -> Term:
        smaller = ~x & y
        return past(first(TRUE) & (smaller | (iff(x, y) & until(iff(x, y), smaller))))

    pairs = all_of(less_looking_back(x, y) for x, y in combinations(tracks, 2))
    neighbours = all_of(less_looking_ahead(x, y) for x, y in pairwise(tracks))
    return Spellings(alphabet, pairs, neighbours, None)


def keywords(k: int) -> Spellings:
    """The word ends in one of k keywords: as a list, and as a trie. The edit drops a keyword."""
    alphabet, symbols = letters(4)
    rng = Random(k)
    words = [rng.choices(symbols, k=2 * k.bit_length()) for _ in range(k)]

    def trie(stems: Sequence[Sequence[Term]]) -> Term:
        if not stems[0]:
            return TRUE
        branches = {s: [stem[:-1] for stem in stems if stem[-1] is s] for s in symbols}
        return yesterday(any_of(s & trie(rest) for s, rest in branches.items() if rest))

    listed = any_of(chain(yesterday, word) for word in words)
    return Spellings(alphabet, listed, trie(words), trie(words[1:]))


def registers(k: int) -> Spellings:
    """Each of k flags is read only while it is set: as seen from the read, and from the clearing.

    The edit excuses one flag once all have been set in order.
    """
    alphabet, symbols = letters(3 * k)
    flags = list(zip(symbols[::3], symbols[1::3], symbols[2::3], strict=True))
    from_read = all_of(historically(implies(read, since(~off, on))) for on, off, read in flags)
    from_clearing = [
        ~past(off & until(~on, read)) & ~past(read & ~past(on)) for on, off, read in flags
    ]
    excused = from_clearing[0] | past(first(TRUE) & chain(future, symbols[::3][::-1]))
    edited = all_of(replaced(from_clearing, 0, excused))
    return Spellings(alphabet, from_read, all_of(from_clearing), edited)


DATA_FAMILIES = (
    Family("pigeonhole", pigeonhole, (8, 11)),
    Family("parity", parity, (16, 32), tiny=4),
    Family("sorted-numbers", sorted_numbers, (5, 7), tiny=2),
    Family("keywords", keywords, (40, 300), tiny=2),
    Family("registers", registers, (8, 20), tiny=1),
)
