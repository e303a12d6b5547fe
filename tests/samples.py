"""Seeded small models of every kind, mask and readout."""

from random import Random

from uhaverify.generators.models import (
    random_automaton,
    random_formula,
    random_program,
    random_transformer,
)
from uhaverify.models.attention import Mask
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.ltl import Formula, past, yesterday
from uhaverify.models.precision import Fixed
from uhaverify.models.terms import TRUE, any_of, symbol

AB = ("a", "b")
KINDS = ("ltl", "brasp", "uhat", "dfa")


def _draw(kind, rng, alphabet):
    readout = rng.choice(list(Readout))
    if kind == "ltl":
        return random_formula(rng, alphabet, rng.randint(2, 14), readout=readout)
    if kind == "brasp":
        return random_program(rng, alphabet, rng.randint(1, 4), readout=readout)
    if kind == "dfa":
        return random_automaton(rng, alphabet, rng.randint(1, 6), rng.random() < 0.5)
    layers, heads = rng.choice([(1, 1), (1, 2), (2, 1), (2, 1), (2, 2)])
    precision = rng.choice([Fixed(3, 0), Fixed(4, 1), Fixed(8, 2)])
    return random_transformer(
        rng,
        alphabet,
        rng.randint(1, 3),
        layers,
        heads,
        masks=list(Mask),
        readout=readout,
        precision=precision,
        spread=3,
    )


def sample(kind, seed, alphabet=AB):
    """Most random models accept all or nothing, so draw until the answer depends on the word."""
    rng = Random(f"{kind} {seed}")
    probes = [tuple(rng.choices(alphabet, k=4)) for _ in range(12)]
    while True:
        model = _draw(kind, rng, alphabet)
        if len(set(model.accepts_each(probes))) == 2:
            return model


def finite_formula(words, alphabet):
    def spelt(word):
        term = ~past(TRUE)
        for letter in word:
            term = yesterday(symbol(letter) & term)
        return term

    return Formula(alphabet, Readout.END, any_of(map(spelt, words)))


def finite_automaton(words, alphabet):
    """A trie, with a sink last."""
    prefixes = sorted({tuple(word[:k]) for word in words for k in range(len(word) + 1)})
    number = {prefix: state for state, prefix in enumerate(prefixes)}
    sink = len(prefixes)
    table = [[number.get((*prefix, s), sink) for s in alphabet] for prefix in prefixes]
    accepts = [prefix in map(tuple, words) for prefix in prefixes]
    return Automaton.from_lists(alphabet, [*table, [sink] * len(alphabet)], accepts)
