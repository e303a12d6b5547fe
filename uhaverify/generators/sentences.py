"""Seeded random first-order sentences."""

from collections.abc import Sequence
from random import Random

from uhaverify.models.first_order import Sentence, equal, exists, forall, less, letter
from uhaverify.models.terms import FALSE, TRUE, Op, Term


def random_sentence(
    rng: Random, alphabet: tuple[str, ...], size: int, variables: int = 3
) -> Sentence:
    """A sentence of about `size` nodes. Quantifiers may shadow one another, or bind nothing."""
    names = ["xyz"[k] if k < 3 else f"x{k}" for k in range(variables)]
    return _random(rng, alphabet, size, names, only_past=False)


def random_pfo2(rng: Random, alphabet: tuple[str, ...], size: int) -> Sentence:
    return _random(rng, alphabet, size, ["x", "y"], only_past=True)


def _random(
    rng: Random, alphabet: tuple[str, ...], size: int, names: Sequence[str], only_past: bool
) -> Sentence:
    def atom(scope: list[str]) -> Term:
        if rng.random() < 0.04:
            return rng.choice([TRUE, FALSE])
        if rng.random() < (0.95 if len(scope) == 1 else 0.8 if only_past else 0.6):
            return letter(rng.choice(alphabet), rng.choice([*scope, scope[-1]]))
        pair = rng.sample(scope, 2) if len(scope) > 1 else scope * 2
        return rng.choice([less, less, equal])(*pair)

    def quantified(nodes: int, scope: list[str]) -> Term:
        bounded = bool(scope) and len(names) > 1 and (only_past or rng.random() < 0.6)
        x = rng.choice([name for name in names if not bounded or name != scope[-1]])
        bound = None
        if bounded:
            bound = less(x, scope[-1]) if only_past or rng.random() < 0.5 else less(scope[-1], x)
        body = tree(nodes - 1, [*(name for name in scope if name != x), x])
        return rng.choice([exists, exists, forall])(x, body, bound)

    def tree(nodes: int, scope: list[str]) -> Term:
        """A formula over the bound variables in `scope`, of which the innermost is last."""
        if nodes <= 1 and scope:
            return atom(scope)
        if rng.random() < (0.35 if scope else 0.75) or (nodes <= 3 and not scope):
            return quantified(nodes, scope)
        if rng.random() < 0.15:
            return ~tree(nodes - 1, scope)
        left = rng.randint(1, max(1, nodes - 2))
        operands = tree(left, scope), tree(nodes - 1 - left, scope)
        return Term(rng.choice([Op.AND, Op.AND, Op.OR]), operands)

    return Sentence(alphabet, tree(size, []))
