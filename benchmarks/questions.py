"""The questions that no peer is raced on, in groups. A name starts with its group."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from cases import BOUNDED, PROVED, REFUTED, Case, Family, Spellings, chain, letters
from dense_models import Shape, dense_model, model_by_ties, one_weight_changed, shuffled
from families import by_latest, from_end, stutters
from random_formulas import MIXED, PAST_ONLY, formula_to_compile
from uhaverify.models.attention import Side
from uhaverify.models.base import Model
from uhaverify.models.ltl import implies, past, yesterday
from uhaverify.models.terms import TRUE, all_of

SHORT, LONG = 6, 40
"""The bounds of the bounded questions."""

SPREAD = (
    Shape(2, 4, 1, 1),
    Shape(8, 64, 1, 4, Side.RIGHTMOST),
    Shape(2, 8, 2, 2, Side.RIGHTMOST),
    Shape(4, 16, 2, 4),
    Shape(8, 64, 2, 1),
    Shape(3, 32, 3, 2, Side.RIGHTMOST),
    Shape(2, 16, 4, 1),
    Shape(4, 8, 4, 1, Side.RIGHTMOST),
    Shape(8, 64, 4, 4),
)


class Question(NamedTuple):
    """`command` about `model`, and about its `other` if there is one.

    `other` makes a model from the first, or is the kind that `translate` is to make.
    `expected` is None where nothing independent knows the verdict. `baseline` names an earlier
    question whose time this one's is compared with.
    """

    name: str
    expected: str | None
    command: str
    model: Callable[[], Model]
    other: Callable[[Any], Model] | str | None = None
    baseline: str | None = None


def bounded() -> Iterator[Question]:
    """The default engine against the unrolled SMT query."""
    separate, equiv = f"separate --max-len {SHORT}", f"equiv --max-len {LONG}"
    for shape, separable in product((Shape(3, 8, 2), Shape(2, 12, 2)), (True, False)):
        name = f"bounded/{shape}-{'separable' if separable else 'inseparable'}"
        model, smt = partial(model_by_ties, shape, separable, SHORT), f"{name}-smt"
        expected = REFUTED if separable else BOUNDED
        yield Question(smt, expected, f"{separate} --engine smt", model)
        yield Question(f"{name}-default", expected, separate, model, baseline=smt)
        yield Question(f"{name}-shuffled", BOUNDED, equiv, model, shuffled, baseline=smt)


def dense() -> Iterator[Question]:
    """Pairs that are equal for a real reason, since a short counterexample is the easy half."""
    with_dfa = Shape(3, 16, 3)
    for shape in (Shape(8, 32, 2), Shape(4, 16, 3, side=Side.RIGHTMOST), with_dfa):
        model = partial(dense_model, shape)
        yield Question(f"dense/{shape}-shuffled", PROVED, "equiv", model, shuffled)
    yield Question(f"dense/{with_dfa}-dfa", PROVED, "equiv", partial(dense_model, with_dfa), "dfa")


def spread() -> Iterator[Question]:
    for shape in SPREAD:
        model = partial(dense_model, shape)
        yield Question(f"spread/{shape}-separate", None, "separate", model)
        yield Question(f"spread/{shape}-changed", None, "equiv", model, one_weight_changed)


def compiled() -> Iterator[Question]:
    targets = (("brasp", 2000), ("uhat", 10), ("uhat", 50), ("uhat", 200), ("uhat", 500))
    for (kind, nodes), (tense, temporal) in product(
        targets, (("past", PAST_ONLY), ("mixed", MIXED))
    ):
        model = partial(formula_to_compile, nodes, temporal)
        yield Question(f"compiled/{tense}-{nodes}-{kind}", PROVED, "equiv", model, kind)


def start_up() -> Iterator[Question]:
    yield _equiv_of("start-up", next(Family("from-end", from_end, ()).cases(2)))
    model = partial(dense_model, Shape(2, 4, 1))
    yield Question("start-up/transformer", PROVED, "equiv", model, shuffled)


def dot_depth(k: int) -> Spellings:
    """a b a b …, k symbols in all, is a subsequence."""
    alphabet, symbols = letters(2)
    word = [symbols[position % 2] for position in range(k)]
    return Spellings(alphabet, chain(past, word), by_latest(word), None)


def same_letter(k: int) -> Spellings:
    """One of k symbols follows itself."""
    alphabet, symbols = letters(k)
    copies = all_of(implies(yesterday(s), s) for s in symbols)
    return Spellings(alphabet, stutters(symbols), past(yesterday(TRUE) & copies), None)


def large() -> Iterator[Question]:
    """Our own formulas, at the sizes that `hongjianjiang/llm_verification` publishes."""
    for family in (
        Family("dot-depth", dot_depth, (3200,)),
        Family("nested-y", from_end, (8000, 32000)),
        Family("same-letter", same_letter, (256,)),
    ):
        for size in family.sizes:
            equiv = _equiv_of("large", next(family.cases(size)))
            yield equiv
            yield Question(f"{equiv.name}-empty", REFUTED, "empty", equiv.model)


def _equiv_of(group: str, case: Case) -> Question:
    return Question(
        f"{group}/{case.name}", case.expected, "equiv", lambda: case.a, lambda _: case.b
    )


GROUPS = (bounded, dense, spread, compiled, start_up, large)
