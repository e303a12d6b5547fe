"""Seeded random R-expressions and cascades, for the sweeps of the claims."""

from random import Random

from uhaverify.models.cascade import Cascade, Pattern, Trigger
from uhaverify.models.regex import Regex, concat, one_of, repeat
from uhaverify.models.terms import Term, any_of, symbol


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
            factors.append(repeat(one_of(some_symbols(rng, alphabet))))
        products.append(concat(*factors))
    return Regex(alphabet, any_of(products))


def random_cascade(rng: Random, alphabet: tuple[str, ...], half_resets: int) -> Cascade:
    def pattern(readable: int, least: int = 0) -> Pattern:
        read = sorted(rng.sample(range(readable), min(readable, rng.randint(least, 3))))
        on = tuple(k for k in read if rng.random() < 0.6)
        return Pattern(on, tuple(k for k in read if k not in on))

    triggers = tuple(
        tuple(
            Trigger(some_symbols(rng, alphabet), pattern(k))
            for _ in range(rng.choice((1, 1, 2, 2, 5)))
        )
        for k in range(half_resets)
    )
    accepting = tuple(pattern(half_resets, least=1) for _ in range(rng.randint(1, 3)))
    return Cascade(alphabet, triggers, accepting)


def some_symbols(rng: Random, alphabet: tuple[str, ...]) -> tuple[str, ...]:
    """At least one symbol, and usually not all."""
    count = min(rng.randint(1, len(alphabet)) for _ in range(2))
    return tuple(sorted(rng.sample(alphabet, count)))
