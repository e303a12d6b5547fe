"""Seeded random regular expressions, with every operator."""

from random import Random

from uhaverify.generators.descriptions import some_symbols
from uhaverify.models.regex import EMPTY_WORD, OPTIONAL, PLUS, STAR, Regex, concat, one_of, repeat
from uhaverify.models.terms import FALSE, Term, symbol

_REPEATS = (STAR, STAR, STAR, PLUS, PLUS, OPTIONAL, (2, 2), (2, None), (0, 2), (1, 3), (0, 0))


def random_regex(rng: Random, alphabet: tuple[str, ...], size: int) -> Regex:
    """A tree of about `size` nodes."""

    def leaf() -> Term:
        letter = symbol(rng.choice(alphabet))
        some = some_symbols(rng, alphabet)
        leaves = [letter, one_of(some), one_of(some[1:], negated=True), EMPTY_WORD, FALSE]
        return rng.choices(leaves, [20, 4, 4, 2, 1])[0]

    def maybe_repeated(term: Term) -> Term:
        return repeat(term, *rng.choice(_REPEATS)) if rng.random() < 0.3 else term

    parts = [maybe_repeated(leaf()) for _ in range(1 + size * 2 // 5)]
    while len(parts) > 1:
        left, right = (parts.pop(rng.randrange(len(parts))) for _ in range(2))
        parts.append(maybe_repeated(concat(left, right) if rng.random() < 0.6 else left | right))
    return Regex(alphabet, parts[0])
