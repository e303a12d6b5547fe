"""Families from textbooks: theorems about words, and algorithms against what they compute."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, count, pairwise, product
from math import gcd
from random import Random

from cases import Family, Spellings, chain, first, letters, repeated
from uhaverify.models.ltl import (
    future,
    globally,
    historically,
    iff,
    implies,
    past,
    since,
    tomorrow,
    until,
    yesterday,
)
from uhaverify.models.terms import FALSE, TRUE, Term, all_of, any_of

Operator = Callable[[Term], Term]


def initially(term: Term) -> Term:
    """Lets a formula that only looks ahead be read at the end of the word."""
    return past(first(TRUE) & term)


def eventually(term: Term) -> Term:
    return term | future(term)


def always(term: Term) -> Term:
    return term & globally(term)


def periods(k: int) -> Spellings:
    """A word of p + q - 1 symbols or more has the coprime periods p and q, and so is constant.

    This is Fine and Wilf's theorem, with p = k. The edit asks for one symbol less.
    """
    alphabet, (a, b) = letters(2)
    q = next(n for n in count(3 * k // 2) if gcd(k, n) == 1)
    ahead = partial(repeated, tomorrow)
    periodic = always(all_of(implies(ahead(n, TRUE), iff(a, ahead(n, a))) for n in (k, q)))
    long, shorter = ahead(k + q - 2, TRUE), ahead(k + q - 3, TRUE)
    spellings = long & periodic, long & (always(a) | always(b)), shorter & periodic
    return Spellings(alphabet, *map(initially, spellings))


def universal(k: int) -> Spellings:
    """Every word of k symbols is a subsequence: word by word, and as k arches with both symbols.

    The edit leaves one word off the list.
    """
    alphabet, (a, b) = letters(2)
    listed = [eventually(s & chain(future, rest)) for s, *rest in product((a, b), repeat=k)]
    arches = eventually(~iff(a, tomorrow(a)) & tomorrow(TRUE))
    for _ in range(k - 1):
        arches = eventually(~iff(a, tomorrow(a)) & tomorrow(tomorrow(arches)))
    return Spellings(alphabet, *map(initially, (arches, all_of(listed), all_of(listed[1:]))))


def phases(k: int) -> Spellings:
    """The word is in A1* … Ak*: by nested untils, and as no way out of each set in turn.

    The edit drops the middle set.
    """
    alphabet, symbols = letters(5)
    rng = Random(k)
    choices = [any_of(three) for three in combinations(symbols, 3)]
    sets = [rng.choice(choices)]
    while len(sets) < k:  # No set contains its neighbour, so each one is needed.
        sets.append(rng.choice([other for other in choices if other is not sets[-1]]))
    nested = always(sets[-1])
    for allowed in sets[-2::-1]:
        nested |= always(allowed) | (allowed & until(allowed, nested))

    def no_way_out(in_turn: Sequence[Term]) -> Term:
        way_out = TRUE
        for allowed in reversed(in_turn):
            way_out = eventually(~allowed & way_out)
        return ~way_out

    spellings = nested, no_way_out(sets), no_way_out(sets[: k // 2] + sets[k // 2 + 1 :])
    return Spellings(alphabet, *map(initially, spellings))


def induction_head(k: int) -> Spellings:
    """None of k symbols has two successors: by the pairs that occur, and as a head never errs.

    The head copies what followed the symbol last time. In the edit it sees only k - 1 steps back.
    """
    alphabet, symbols = letters(k)
    cues = [yesterday(s) for s in symbols]
    ambiguous = any_of(
        past(cue & s) & past(cue & t) for cue in cues for s, t in combinations(symbols, 2)
    )

    def never_errs(seen: Operator) -> Term:
        return historically(
            all_of(
                implies(cue & seen(cue), any_of(s & since(~cue, cue & s) for s in symbols))
                for cue in cues
            )
        )

    def lately(cue: Term) -> Term:
        return repeated(lambda f: yesterday(cue | f), k - 1, FALSE)

    return Spellings(alphabet, ~ambiguous, never_errs(past), never_errs(lately))


def cache_hit(k: int) -> Spellings:
    """The last of the requests for k pages hits an LRU cache that holds half of them.

    By the number of other pages since its last use, and by what caches of each size evict.
    """
    alphabet, pages = letters(k)

    def reused_soon(page: Term) -> Term:
        at_least = [TRUE] + [FALSE] * (k // 2)
        for newer in (since(~page, other) for other in pages if other is not page):
            at_least[1:] = [enough | (fewer & newer) for fewer, enough in pairwise(at_least)]
        return page & past(page) & ~at_least[-1]

    cached, hit = dict.fromkeys(pages, FALSE), FALSE
    for _ in range(k // 2):  # One more place keeps an evicted page until the next miss.
        cached = {page: since(held | hit, page) for page, held in cached.items()}
        hit = any_of(page & held for page, held in cached.items())
    return Spellings(alphabet, yesterday(any_of(map(reused_soon, pages))), yesterday(hit), None)


def patience(k: int) -> Spellings:
    """Cards of k ranks have a falling subsequence of over k / 2: as such, and by patience sorting.

    A card goes on the first pile whose top is no higher, and the piles are counted.
    """
    alphabet, ranks = letters(k)

    def under_a_higher(seen: Operator) -> Term:
        return any_of(rank & seen(any_of(ranks[n + 1 :])) for n, rank in enumerate(ranks[:-1]))

    def falls_further(end: Term) -> Term:
        return under_a_higher(lambda higher: past(end & higher))

    def passes_a_pile(offered: Term) -> Term:
        # Whether a card stays depends on the top, which is the highest card offered so far.
        stays = offered & ~under_a_higher(lambda higher: past(offered & higher))
        return offered & under_a_higher(lambda higher: since(~stays, stays & higher))

    falling, piles = (past(repeated(f, k // 2, TRUE)) for f in (falls_further, passes_a_pile))
    return Spellings(alphabet, falling, piles, None)


def near_match(k: int) -> Spellings:
    """Some factor is within k / 4 edits of a pattern of k symbols: by prefixes, and by suffixes."""
    alphabet, symbols = letters(4)
    pattern = Random(k).choices(symbols, k=k)

    def occurs(word: Sequence[Term], neighbour: Operator) -> Term:
        def beside(term: Term) -> Term:
            return TRUE if term is TRUE else neighbour(term)  # The empty factor fits anywhere.

        within = [TRUE] * (k // 4 + 1)
        for length, s in enumerate(word, 1):
            shorter, within = within, [s & beside(within[0])]
            for edits, (fewer, as_many) in enumerate(pairwise(shorter), 1):
                ways = s & beside(as_many), fewer, beside(fewer), beside(within[-1])
                within.append(TRUE if length <= edits else any_of(ways))
        return past(within[-1])

    return Spellings(alphabet, occurs(pattern, yesterday), occurs(pattern[::-1], tomorrow), None)


def gossip(k: int) -> Spellings:
    """Calls between k people carry news from the first to the last: by who knows, and who can tell.

    The edit allows one call less than a chain through everybody takes.
    """
    pairs = list(combinations(range(k), 2))
    alphabet, symbols = letters(len(pairs))
    calls = dict(zip(pairs, symbols, strict=True))
    calls |= {(y, x): call for (x, y), call in calls.items()}

    def linked(source: int, target: int, sometime: Operator, hops: int) -> Term:
        def links(x: int, reached: dict[int, Term]) -> Term:
            return any_of(calls[x, y] & term for y, term in reached.items() if y != x)

        reached = {source: TRUE}
        for _ in range(hops - 1):
            reached = {x: TRUE if x == source else sometime(links(x, reached)) for x in range(k)}
        return past(links(target, reached))

    equal, edited = (linked(k - 1, 0, future, hops) for hops in (k - 1, k - 2))
    return Spellings(alphabet, linked(0, k - 1, past, k - 1), equal, edited)


TEXTBOOK_FAMILIES = (
    Family("periods", periods, (16, 32)),
    Family("universal", universal, (8, 10)),
    Family("phases", phases, (30, 70)),
    Family("induction-head", induction_head, (5, 6)),
    Family("cache-hit", cache_hit, (9, 10), tiny=4),
    Family("patience", patience, (10, 17), tiny=4),
    Family("near-match", near_match, (12, 15), tiny=4),
    Family("gossip", gossip, (6, 7)),
)
