"""Seeded random regular expressions and cascades, for the sweeps of the claims and the tests."""

from random import Random

from uhaverify.models.cascade import Cascade, Pattern, Trigger
from uhaverify.models.regex import EMPTY_WORD, OPTIONAL, PLUS, STAR, Regex, concat, one_of, repeat
from uhaverify.models.terms import FALSE, Term, any_of, symbol

_REPEATS = (STAR, STAR, STAR, PLUS, PLUS, OPTIONAL, (2, 2), (2, None), (0, 2), (1, 3), (0, 0))


def random_regex(rng: Random, alphabet: tuple[str, ...], size: int) -> Regex:
    """A tree of about `size` nodes."""

    def leaf() -> Term:
        letter = symbol(rng.choice(alphabet))
        some = _some(rng, alphabet)
        leaves = [letter, one_of(some), one_of(some[1:], negated=True), EMPTY_WORD, FALSE]
        return rng.choices(leaves, [20, 4, 4, 2, 1])[0]

    def maybe_repeated(term: Term) -> Term:
        return repeat(term, *rng.choice(_REPEATS)) if rng.random() < 0.3 else term

    parts = [maybe_repeated(leaf()) for _ in range(1 + size * 2 // 5)]
    while len(parts) > 1:
        left, right = (parts.pop(rng.randrange(len(parts))) for _ in range(2))
        parts.append(maybe_repeated(concat(left, right) if rng.random() < 0.6 else left | right))
    return Regex(alphabet, parts[0])


def random_r_expression(rng: Random, alphabet: tuple[str, ...], size: int) -> Regex:
    """A union of products A0* a1 A1* … an An*, with about `size` stars in all."""
    products: list[Term] = []
    while size > 0 or not products:
        steps = rng.randrange(max(size, 1))
        size -= steps + 1
        factors = []
        for letter in rng.choices(alphabet, k=steps):
            if loop := [other for other in alphabet if other != letter and rng.random() < 0.6]:
                factors.append(repeat(one_of(loop)))
            factors.append(symbol(letter))
        if rng.random() < 0.8:
            factors.append(repeat(one_of(_some(rng, alphabet))))
        products.append(concat(*factors))
    return Regex(alphabet, any_of(products))


def random_cascade(rng: Random, alphabet: tuple[str, ...], half_resets: int) -> Cascade:
    def pattern(readable: int, least: int = 0) -> Pattern:
        read = sorted(rng.sample(range(readable), min(readable, rng.randint(least, 3))))
        on = tuple(k for k in read if rng.random() < 0.6)
        return Pattern(on, tuple(k for k in read if k not in on))

    triggers = tuple(
        tuple(Trigger(_some(rng, alphabet), pattern(k)) for _ in range(rng.choice((1, 1, 2, 2, 5))))
        for k in range(half_resets)
    )
    accepting = tuple(pattern(half_resets, least=1) for _ in range(rng.randint(1, 3)))
    return Cascade(alphabet, triggers, accepting)


def _some(rng: Random, alphabet: tuple[str, ...]) -> tuple[str, ...]:
    """At least one symbol, and usually not all."""
    count = min(rng.randint(1, len(alphabet)) for _ in range(2))
    return tuple(sorted(rng.sample(alphabet, count)))
