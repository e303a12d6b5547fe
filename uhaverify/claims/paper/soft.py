"""Soft and average-hard attention at finite precision: the second row of the paper's table."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from uhaverify.claims import families
from uhaverify.claims.claim import Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import AB, ABC
from uhaverify.claims.obligations import Obligation, require, same_language
from uhaverify.claims.paper.transformers import has_no_cycle
from uhaverify.generators.models import random_formula, random_transformer
from uhaverify.models.attention import Mask, Pooling
from uhaverify.models.base import Model, Readout
from uhaverify.models.ltl import Formula
from uhaverify.models.precision import Fixed, Float, Precision
from uhaverify.models.terms import Op
from uhaverify.models.transformer import Head, Sums, Transformer
from uhaverify.translations.ltl_to_pooling import ltl_to_pooling
from uhaverify.translations.translation import minimal_dfa

_REPLAYED = 5


def _is_r_trivial(model: Model) -> Iterator[Obligation]:
    """The model's automaton has no cycle.

    The model's circuit is built from the same automaton, so the plain evaluator checks it instead.
    """
    automaton = minimal_dfa(model)
    for length in range(_REPLAYED + 1 if len(model.alphabet) < 5 else 3):
        words = list(product(model.alphabet, repeat=length))
        for word, accepted in zip(words, model.accepts_each(words), strict=True):
            yield from require(automaton.accepts(word) == accepted, "its automaton is wrong", word)
    yield from has_no_cycle(automaton)


def _soft_is_past_ltl(model: Model) -> Iterator[Obligation]:
    if not isinstance(model, Formula):
        yield from _is_r_trivial(model)
        return
    for pooling in Pooling:
        compiled = ltl_to_pooling(model, pooling)
        yield from require(_pools(compiled, signed=False), "its translation does not pool")
        yield same_language(model, compiled)


def _pools(model: Transformer, signed: bool) -> bool:
    return (
        model.readout is Readout.END
        and not (model.positions and model.positions.periodic)
        and all(isinstance(h.side, Pooling) and h.mask is Mask.BEFORE for h in model.heads)
        and (signed or not any(head.signed for head in model.heads))
    )


def _is_unsigned_or_past(model: Formula | Transformer) -> bool:
    if isinstance(model, Formula):
        return model.is_leftmost and model.readout is Readout.END
    return _pools(model, signed=False)


def _smallest(sweep: Sweep, signed: bool) -> Family:
    weights = sorted(range(-sweep.size, sweep.size + 1), key=abs)
    sums = Sums.SIGNED if signed else Sums.SPLIT

    def members() -> Iterator[Transformer]:
        precisions: list[Precision] = [Fixed(3 + sweep.size, 1), Float("float8_e5m2")]
        for precision, pooling, *chosen in product(precisions, Pooling, weights, weights, weights):
            one, minus, marker, query, value = precision.nearest(np.array([1.0, -1, *chosen]))
            matrices = np.array([query, one, value]).reshape(3, 1, 1)
            head = Head(pooling, Mask.BEFORE, matrices[0], matrices[1], matrices[2], sums=sums)
            yield families.of_width_one(Readout.END, precision, [one, minus, marker], head, one)

    reach = f"from {min(weights)} to {max(weights)}"
    description = f"heads of width 1, soft and average, fixed and float, with weights {reach}"
    return Family(description, members())


def _both_kinds(sweep: Sweep) -> Iterator[Family]:
    def dense(_: Readout) -> Transformer:
        model = random_transformer(sweep.rng, AB, 2, 1, precision=Fixed(4, 1), spread=3)
        return model.with_sides([sweep.rng.choice(list(Pooling))])

    def formula(_: Readout) -> Formula:
        return random_formula(sweep.rng, ABC, sweep.rng.randint(4, 8 + 4 * sweep.size), [Op.PAST])

    yield _smallest(sweep, signed=False)
    yield families.seeded(sweep, 12, "dense 4-bit transformers of one layer that pools", dense)
    yield families.seeded(sweep, 20, "formulas of LTL[P], compiled to both kinds", formula)


CLAIMS = (
    Claim(
        "table1-soft",
        "Soft and average-hard attention under j<i, with positive and negative terms summed apart, "
        "recognise the same languages as LTL[P].",
        "each transformer's automaton is searched for a cycle, and each formula is compiled",
        Hypothesis(
            "a formula of LTL[P], or a transformer whose heads pool under j<i, read at end",
            Formula | Transformer,
            _is_unsigned_or_past,
            wide=True,
        ),
        _soft_is_past_ltl,
        _both_kinds,
    ),
    Claim(
        "table1-soft-signed",
        "Soft and average-hard attention are R-trivial with one signed sum too.",
        "the minimal automaton of each model is searched for a cycle, the smallest first",
        Hypothesis(
            "a transformer whose heads pool under j<i, read at end",
            Transformer,
            lambda model: _pools(model, signed=True),
            wide=True,
        ),
        _is_r_trivial,
        lambda sweep: [_smallest(sweep, signed=True)],
        correction="In one sum, +1 and -1 cancel and a state comes back. Positive and negative "
        "terms must be summed apart. See table1-soft.",
    ),
)
