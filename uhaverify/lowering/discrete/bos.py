"""A token at position 0 that heads can see, in a logic whose words have none.

A condition becomes two: one about position 0, which has the same value wherever it is read, and
one about the other positions. If no head looks ahead, the first is a constant.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uhaverify.lowering.discrete.describe import Logic, Values
from uhaverify.models.attention import Mask, Side


class Both[B](NamedTuple):
    at_zero: B | bool
    elsewhere: B | bool


class WithBos[B](Logic[Both[B]]):
    """A logic on pairs of conditions. Constants are Python's bools, so that they fold away."""

    def __init__(self, inner: Logic[B]) -> None:
        letters = [*(Both[B](False, letter) for letter in inner.letters), Both[B](True, False)]
        super().__init__(
            Both(True, True),
            letters,
            lambda x: Both(self._not(x.at_zero), self._not(x.elsewhere)),
            lambda x, y: Both(self._and(x.at_zero, y.at_zero), self._and(x.elsewhere, y.elsewhere)),
            self._any_of,
            self._attend,
        )
        self._inner = inner

    def count(self, size: int, periodic: bool) -> Sequence[Both[B]]:
        return [Both(k == 0, x) for k, x in enumerate(self._inner.count(size, periodic))]

    def lowered(self, x: B | bool) -> B:
        inner = self._inner
        return x if not isinstance(x, bool) else inner.true if x else inner.negate(inner.true)

    def _not(self, x: B | bool) -> B | bool:
        return not x if isinstance(x, bool) else self._inner.negate(x)

    def _and(self, x: B | bool, y: B | bool) -> B | bool:
        if isinstance(x, bool):
            return y if x else False
        if isinstance(y, bool):
            return x if y else False
        return self._inner.conj(x, y)

    def _or(self, operands: Iterable[B | bool]) -> B | bool:
        given = list(operands)
        open_ = [x for x in given if not isinstance(x, bool)]
        return any(x is True for x in given) or (self._inner.any_of(open_) if open_ else False)

    def _any_of(self, operands: Iterable[Both[B]]) -> Both[B]:
        given = list(operands)
        return Both(self._or(x.at_zero for x in given), self._or(x.elsewhere for x in given))

    def _attend(
        self,
        side: Side,
        mask: Mask,
        levels: Sequence[Both[B]],
        values: Sequence[tuple[Both[B], Values]],
    ) -> tuple[Both[B], list[Both[B]]]:
        not_marker = self._inner.negate(self._inner.letters[-1])
        others = [level.elsewhere for level in levels]
        symbols = [self._and(level, not_marker) for level in others] if mask.sees_after else None
        at_zero = self._picked(side, Mask.ALL, symbols, mask.sees_self, levels, values)
        elsewhere = self._picked(side, mask, others, mask.sees_before, levels, values)
        found, *picked = map(Both[B], at_zero, elsewhere, strict=True)
        return found, picked

    def _picked(
        self,
        side: Side,
        mask: Mask,
        others: list[B | bool] | None,
        sees_zero: bool,
        levels: Sequence[Both[B]],
        values: Sequence[tuple[Both[B], Values]],
    ) -> list[B | bool]:
        """Whether there is a pick, then each value. `others` are the levels after position 0."""
        scores = list(map(self.lowered, others or ()))
        results: list[B | bool] = [False] * (1 + len(values))
        if scores:
            wanted = [(self.lowered(value.elsewhere), heights) for value, heights in values]
            found, picked = self._inner.attend(side, mask, scores, wanted)
            results = [found, *picked]
        cases = []
        for k, level in enumerate(levels if sees_zero else ()):
            if level.at_zero is not False:
                rivals = scores[: k + (side is Side.RIGHTMOST)]
                beaten = self._inner.attend(side, mask, rivals, [])[0] if rivals else False
                cases.append(self._and(level.at_zero, self._not(beaten)))
        wins = self._or(cases)
        return [
            self._or([self._and(wins, own), self._and(self._not(wins), other)])
            for own, other in zip([True, *(x.at_zero for x, _ in values)], results, strict=True)
        ]
