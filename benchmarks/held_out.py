"""Families that the engines were not tuned on. The race includes them with `--held-out`.

Their sizes were chosen by the peers' times alone.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, combinations_with_replacement, product
from random import Random

from cases import Family, Spellings, chain, first, letters, repeated
from textbook_families import always, eventually, initially
from uhaverify.models.ltl import globally, iff, implies, past, tomorrow, until, yesterday
from uhaverify.models.terms import FALSE, TRUE, Term, all_of, any_of


def traffic(k: int) -> Spellings:
    """Under rule 184, all cars have parked at the far end after k steps: by running the rule.

    Also as no subsequence of k + 2 symbols that is cars, then gaps. The edit allows one of them.
    """
    alphabet, (a, b) = letters(2)

    def moves(car: Term) -> Term:
        return car & tomorrow(~car)

    def step(car: Term) -> Term:
        return (car & ~moves(car)) | (~car & yesterday(car))

    parked = ~past(moves(repeated(step, k, a)))
    jams = [chain(past, [a] * cars + [b] * (k + 2 - cars)) for cars in range(1, k + 2)]
    return Spellings(alphabet, parked, ~any_of(jams), ~any_of(jams[: k // 2] + jams[k // 2 + 1 :]))


def sorting_network(k: int) -> Spellings:
    """Comparators of neighbours among k wires sort all inputs of bits, or just the falling ones.

    The two are the same by Floyd's theorem on primitive networks.
    """
    alphabet, comparators = letters(k - 1)

    def sorts(ones: Sequence[int]) -> Term:
        ahead = [TRUE] * k  # For each wire, whether the one in front has left it behind.
        passed = TRUE
        for parked, start in enumerate(reversed(ones)):
            passed, own = TRUE, [TRUE] * k
            for wire in range(start, k - 1 - parked):
                own[wire] = passed = past(comparators[wire] & passed & ahead[wire + 1])
            ahead = own
        return passed

    inputs = (ones for count in range(1, k) for ones in combinations(range(k), count))
    falling = (range(count) for count in range(1, k))
    return Spellings(alphabet, all_of(map(sorts, inputs)), all_of(map(sorts, falling)), None)


def fibonacci(k: int) -> Spellings:
    """Each factor of up to k symbols is one of the Fibonacci word: by those, and by the forbidden.

    The edit allows the longest of the minimal forbidden words.
    """
    alphabet, symbols = letters(2)
    named = dict(zip(alphabet, symbols, strict=True))
    shorter, word = "a", "ab"
    while len(word) < 4 * k:  # A prefix this long has every factor.
        shorter, word = word, word + shorter
    factors = {word[start : start + n] for n in range(k + 1) for start in range(len(word) - k + 1)}
    extended = (factor + s for factor in factors if len(factor) < k for s in alphabet)
    minimal = sorted((len(w), w) for w in extended if w not in factors and w[1:] in factors)

    def follows_until_the_end(factor: str) -> Term:
        term = named[factor[-1]]
        for s in factor[-2::-1]:
            term = named[s] & ~tomorrow(~term)
        return term

    allowed = always(any_of(follows_until_the_end(f) for f in sorted(factors) if len(f) == k))
    found = [
        eventually(named[w[0]] & chain(tomorrow, (named[s] for s in w[:0:-1]))) for _, w in minimal
    ]
    return Spellings(alphabet, *map(initially, (allowed, ~any_of(found), ~any_of(found[:-1]))))


def like_the_first(k: int) -> Spellings:
    """A position that agrees with the first on k - 1 propositions agrees on the k-th as well.

    With past operators, and in the exponentially longer form that does without them.
    """
    alphabet, symbols = letters(1 << k)
    tracks = [any_of(s for code, s in enumerate(symbols) if code >> bit & 1) for bit in range(k)]
    last, *others = (iff(track, past(first(TRUE) & track)) for track in tracks)
    with_past = globally(implies(all_of(others), last))
    without = all_of(implies(s, globally(~symbols[code ^ 1])) for code, s in enumerate(symbols))
    return Spellings(alphabet, initially(with_past), initially(without), None)


def coins(k: int) -> Spellings:
    """The a's between two b's can be paid in coins of k and k + 1: coin by coin, and by the gaps.

    The gaps are Sylvester's. The edit overlooks the largest, which is the Frobenius number.
    """
    alphabet, (a, b) = letters(2)

    def after(run: int, start: Term) -> Term:
        return repeated(lambda f: yesterday(a & f), run, start)

    def avoids(runs: Iterable[int]) -> Term:
        return ~past(b & any_of(after(run, yesterday(b)) for run in runs))

    paid = repeated(lambda f: f | after(k, f) | after(k + 1, f), k - 2, yesterday(b))
    payable = ~past(b & past(b) & ~paid & ~after(k * (k - 1), TRUE))
    amounts = (k * (k + 1) - i * k - j * (k + 1) for i, j in product(range(1, k + 1), repeat=2))
    gaps = sorted(amount for amount in amounts if amount > 0)
    return Spellings(alphabet, payable, avoids(gaps), avoids(gaps[:-1]))


def match_three(k: int) -> Spellings:
    """Three positions have numbers that sum to 0 modulo k: by the counts, and by running sums."""
    alphabet, numbers = letters(k)
    triples = (t for t in combinations_with_replacement(range(k), 3) if sum(t) % k == 0)
    by_counts = any_of(
        all_of(chain(past, [numbers[n]] * times) for n, times in Counter(triple).items())
        for triple in triples
    )

    def completes(total: int, sums: Sequence[Term]) -> Term:
        return past(any_of(number & sums[(total - n) % k] for n, number in enumerate(numbers)))

    of_one = [past(number) for number in numbers]
    of_two = [completes(total, of_one) for total in range(k)]
    return Spellings(alphabet, by_counts, completes(0, of_two), None)


def normal_form(k: int) -> Spellings:
    """The word is the least of its Mazurkiewicz trace: by Anisimov and Knuth, and by neighbours.

    Neighbours suffice because the order of the k symbols orients their independence transitively.
    """
    alphabet, symbols = letters(k)
    ranks = Random(k).sample(range(k), k)
    commuting = [(x, y) for x, y in combinations(range(k), 2) if ranks[x] < ranks[y]]
    below = [any_of(symbols[x] for x, y in commuting if y == n) for n in range(k)]
    above = [any_of(symbols[y] for x, y in commuting if x == n) for n in range(k)]
    jumps = any_of(above[n] & until(below[n] | above[n], s) for n, s in enumerate(symbols))
    swaps = any_of(s & tomorrow(below[n]) for n, s in enumerate(symbols))
    return Spellings(alphabet, initially(always(~jumps)), initially(always(~swaps)), None)


def bipartite(k: int) -> Spellings:
    """The edges in the word make a bipartite graph on k vertices: by colourings, and by odd walks.

    The edit overlooks the longest odd cycles.
    """
    pairs = list(combinations(range(k), 2))
    alphabet, symbols = letters(len(pairs))
    edges = dict(zip(pairs, map(past, symbols), strict=True))
    colourable = any_of(
        all_of(~edge for (x, y), edge in edges.items() if colours[x] == colours[y])
        for colours in product((0,), *[(0, 1)] * (k - 1))
    )

    def returns(start: int, steps: int) -> Term:
        reached = [TRUE if x == start else FALSE for x in range(k)]
        for _ in range(steps):
            reached = [
                any_of(reached[x] & edges[min(x, y), max(x, y)] for x in range(k) if x != y)
                for y in range(k)
            ]
        return reached[start]

    longest = k - 1 + k % 2
    equal, edited = (~any_of(returns(x, n) for x in range(k)) for n in (longest, longest - 2))
    return Spellings(alphabet, colourable, equal, edited)


HELD_OUT = (
    Family("traffic", traffic, (12, 15)),
    Family("sorting-network", sorting_network, (7, 8)),
    Family("fibonacci", fibonacci, (24, 48)),
    Family("like-the-first", like_the_first, (9,)),
    Family("coins", coins, (10, 13)),
    Family("match-three", match_three, (11, 16), tiny=4),
    Family("normal-form", normal_form, (32, 76), tiny=5),
    Family("bipartite", bipartite, (6, 7)),
)
