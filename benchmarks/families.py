"""Seeded pairs of formulas, read at the end of the word, whose verdicts are known."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, pairwise, permutations
from random import Random

from cases import Family, Spellings, ago, chain, first, letters, repeated, replaced
from data_families import DATA_FAMILIES
from protocol_families import PROTOCOL_FAMILIES
from random_formulas import MIXED, PAST_ONLY, balanced_formulas, rewritten, round_trip
from textbook_families import TEXTBOOK_FAMILIES
from uhaverify.models.ltl import (
    Formula,
    future,
    historically,
    iff,
    implies,
    past,
    since,
    tomorrow,
    yesterday,
)
from uhaverify.models.terms import FALSE, TRUE, Op, Term, all_of, any_of

AT_START = ~past(TRUE)


def _word_and_typo(length: int) -> tuple[tuple[str, ...], list[Term], list[Term]]:
    """A random word over four symbols, and the same with its middle symbol changed."""
    alphabet, symbols = letters(4)
    word = Random(length).choices(symbols, k=length)
    middle = length // 2
    return alphabet, word, replaced(word, middle, symbols[symbols.index(word[middle]) - 1])


def stutters(symbols: Sequence[Term]) -> Term:
    """Some symbol follows itself. Over two symbols, only the alternating words fail this."""
    return past(any_of(s & yesterday(s) for s in symbols))


def by_latest(word: Sequence[Term]) -> Term:
    """`word` is a subsequence, matched at the latest occurrence of each symbol."""
    term = TRUE
    for s in word:
        term = since(~s, s & term)
    return term


def _before_by_later(s: Term, t: Term) -> Term:
    return past(first(t) & past(s))


def _before_by_earlier(s: Term, t: Term) -> Term:
    return past(s & ~past(t)) & past(t)


def subsequence(k: int) -> Spellings:
    """A word of k symbols is a subsequence: by any occurrence, and by the latest."""
    alphabet, word, typo = _word_and_typo(k)
    return Spellings(alphabet, chain(past, word), by_latest(word), by_latest(typo))


def stages(k: int) -> Spellings:
    """Each of k stages is the first s after the stage before, with no t in between.

    By the stages reached, and by the position of each. The edit lifts the middle stage's ban.
    """
    alphabet, symbols = letters(4)
    rng = Random(k)
    wanted, banned = zip(*(rng.sample(symbols, 2) for _ in range(k)), strict=True)
    reached = TRUE
    for s, t in zip(wanted, banned, strict=True):
        reached = past(s & reached & ~past(t & reached))

    def by_positions(bans: Sequence[Term]) -> Term:
        after = TRUE
        for s, t in zip(wanted, bans, strict=True):
            after = past(s & first((s | t) & after))
        return after

    edited = by_positions(replaced(banned, k // 2, FALSE))
    return Spellings(alphabet, reached, by_positions(banned), edited)


def occurred(k: int) -> Spellings:
    """Each of k symbols occurs. The edit overlooks one that first follows three certain others."""
    alphabet, symbols = letters(k)
    firsts = [past(first(s)) for s in symbols]
    overlooking = past(first(symbols[0]) & ~chain(yesterday, symbols[1:4]))
    edited = all_of(replaced(firsts, 0, overlooking))
    return Spellings(alphabet, all_of(map(past, symbols)), all_of(firsts), edited)


def order(k: int) -> Spellings:
    """k symbols first occur in order. The edit frees one pair of neighbours."""
    alphabet, symbols = letters(k)
    pairs = [_before_by_later(s, t) for s, t in combinations(symbols, 2)]
    neighbours = [_before_by_earlier(s, t) for s, t in pairwise(symbols)]
    edited = replaced(neighbours, k // 2 - 1, past(symbols[k // 2]))
    return Spellings(alphabet, all_of(pairs), all_of(neighbours), all_of(edited))


def last_two(k: int) -> Spellings:
    """The word ends in s t, and s first occurred before t.

    The edit loses one ending once the whole alphabet has been spelt in order.
    """
    alphabet, symbols = letters(k)

    def endings(before: Callable[[Term, Term], Term]) -> list[Term]:
        return [yesterday(t & yesterday(s)) & before(s, t) for s, t in permutations(symbols, 2)]

    equal = endings(_before_by_earlier)
    edited = replaced(equal, 0, equal[0] & ~past(chain(yesterday, symbols)))
    return Spellings(alphabet, any_of(endings(_before_by_later)), any_of(equal), any_of(edited))


def from_end(k: int) -> Spellings:
    """The k-th symbol from the end is a. The edit loses the alternating words."""
    alphabet, (a, b) = letters(2)
    equal = ~ago(k, ~a) & ago(k - 1, past(TRUE))
    return Spellings(alphabet, ago(k, a), equal, equal & stutters((a, b)))


def from_start(k: int) -> Spellings:
    """The k-th symbol is a. The edit loses the alternating words."""
    alphabet, (a, b) = letters(2)
    here = ago(k - 1, AT_START)
    equal = past(here) & ~past(~a & here)
    return Spellings(alphabet, past(a & here), equal, equal & stutters((a, b)))


def both_ways(k: int) -> Spellings:
    """A word of k symbols is a subsequence: looking back, and looking both ways from its middle."""

    def from_middle(word: Sequence[Term]) -> Term:
        return past(chain(past, word[: k // 2]) & chain(future, word[: k // 2 : -1]) & word[k // 2])

    alphabet, word, typo = _word_and_typo(k)
    return Spellings(alphabet, chain(past, word), from_middle(word), from_middle(typo))


def delay(k: int) -> Spellings:
    """Every a has a b exactly k later: looking ahead from the a, and back from the b."""
    alphabet, (a, b, _) = letters(3)
    answered = historically(implies(ago(k, a), b))
    none_pending = ~any_of(ago(steps, a) for steps in range(1, k + 1))
    ahead = historically(implies(a, repeated(tomorrow, k, b)))
    return Spellings(alphabet, ahead, answered & none_pending, None)


def window(k: int) -> Spellings:
    """Every b has an a among the k symbols before it. The edit narrows the window by one."""
    alphabet, (a, b, _) = letters(3)

    def nested(width: int) -> Term:
        return historically(implies(b, repeated(lambda f: yesterday(a | f), width, FALSE)))

    flat = any_of(ago(steps, a) for steps in range(1, k + 1))
    return Spellings(alphabet, historically(implies(b, flat)), nested(k), nested(k - 1))


def recency(k: int) -> Spellings:
    """k symbols last occur in order: for all pairs, and for neighbours only."""
    alphabet, symbols = letters(k)
    pairs = all_of(since(~s, t) for s, t in combinations(symbols, 2))
    return Spellings(alphabet, pairs, all_of(since(~s, t) for s, t in pairwise(symbols)), None)


def counter(bits: int) -> Spellings:
    """The word counts from zero in binary, low bit first, with a comma before each number.

    The edit forbids the highest number, which shows after (bits + 1) · 2^bits symbols.
    """
    alphabet, (_, one, comma) = letters(3)
    carry = since(one, comma)
    commas = iff(comma, AT_START | ago(bits + 1, comma))
    digits = comma | iff(one, ago(bits + 1, ~iff(one, carry)))
    counts = historically(commas & digits)
    return Spellings(alphabet, counts, None, counts & ~past(one & carry & ago(bits, comma)))


def random_pair(
    temporal: Sequence[Op], respell: Callable[[Formula], Formula], nodes: int
) -> Spellings:
    formula = next(balanced_formulas(nodes, temporal, respell.__name__))
    return Spellings(formula.alphabet, formula.term, respell(formula).term, None)


FAMILIES = (
    Family("subsequence", subsequence, (128, 512, 2000)),
    Family("occurred", occurred, (16, 64)),
    Family("order", order, (16, 20, 32)),
    Family("last-two", last_two, (12, 16)),
    Family("from-end", from_end, (24, 400, 8000)),
    Family("from-start", from_start, (100, 250, 400)),
    Family("past-round-trip", partial(random_pair, PAST_ONLY, round_trip), (2000,), tiny=20),
    Family("past-rewritten", partial(random_pair, PAST_ONLY, rewritten), (2000,), tiny=20),
    Family("mixed-round-trip", partial(random_pair, MIXED, round_trip), (2000,), tiny=20),
    Family("mixed-rewritten", partial(random_pair, MIXED, rewritten), (2000,), tiny=20),
    Family("both-ways", both_ways, (16, 128)),
    Family("counter", counter, (5, 6), tiny=1),
    Family("delay", delay, (32,), tiny=2),
    Family("window", window, (200,)),
    Family("recency", recency, (24,)),
    Family("stages", stages, (30, 160, 400)),
    *DATA_FAMILIES,
    *PROTOCOL_FAMILIES,
    *TEXTBOOK_FAMILIES,
)
