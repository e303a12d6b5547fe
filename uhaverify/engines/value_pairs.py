"""Which values of two latches have been seen together, and the clauses that exclude the rest."""

from collections import defaultdict
from collections.abc import Iterator

from uhaverify.queries.circuit import Clause


class ValuePairs:
    """A state is a number with a bit for each of the n latches. The start state, 0, is seen.

    Value k says that the k-th latch is on, and value n + k that it is off.
    """

    def __init__(self, latches: list[int]) -> None:
        self._count = len(latches)
        self._literals = [2 * node + off for off in (0, 1) for node in latches]
        self._value = {literal: value for value, literal in enumerate(self._literals)}
        self._seen_with = [0] * self._count + [self._values(0)] * self._count

    def add(self, state: int, similar: int = 0) -> bool:
        """Records the state, and says if it has a new pair. `similar` is one recorded before."""
        values, seen_with, is_new = self._values(state), self._seen_with, False
        for one in _members(values & ~self._values(similar)):
            if new := values & ~seen_with[one]:
                is_new = True
                seen_with[one] |= new
                for other in _members(new):
                    seen_with[other] |= 1 << one
        return is_new

    def has_broken(self, clause: Clause) -> bool:
        """Whether a state was seen in which this clause of one or two literals is false."""
        one, other = self._value[clause[0] ^ 1], self._value[clause[-1] ^ 1]
        return bool(self._seen_with[one] >> other & 1)

    def clauses(self) -> list[Clause]:
        """Clauses that exclude all unseen pairs, without those that follow from the others."""
        count, literals = self._count, self._literals
        everything = (1 << 2 * count) - 1
        clauses: list[Clause] = []
        implying: dict[int, list[int]] = defaultdict(list)  # Values, by the set that they imply.
        for one, seen in enumerate(self._seen_with):
            if not seen:
                clauses.append((literals[one] ^ 1,))
            elif self._seen_with[one - count]:  # Else it always holds, as a unit clause says.
                never = seen ^ everything
                implying[(never << count | never >> count) & everything].append(one)
        strongest_first = sorted(implying, key=int.bit_count, reverse=True)
        firsts = sum(1 << values[0] for values in implying.values())
        for rank, implied in enumerate(strongest_first):
            one, *others = implying[implied]  # These are all equal.
            unexplained = implied & firsts ^ 1 << one
            for weaker in strongest_first[rank + 1 :]:
                if not unexplained:
                    break
                if unexplained >> (other := implying[weaker][0]) & 1:
                    others.append(other)
                    unexplained &= ~weaker
            clauses += [(literals[one] ^ 1, literals[other]) for other in others]
        return list(dict.fromkeys(tuple(sorted(clause)) for clause in clauses))

    def _values(self, state: int) -> int:
        return state | (state ^ (1 << self._count) - 1) << self._count


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (top := bits.bit_length() - 1)
        bits ^= 1 << top
