"""Cascades of half-resets: two-state automata that start off and can only turn on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from uhaverify.models.base import Model


class Pattern(NamedTuple):
    """Holds when the half-resets numbered in `on` are on and those in `off` are off."""

    on: tuple[int, ...]
    off: tuple[int, ...]

    def matches(self, state: Sequence[bool]) -> bool:
        return all(state[k] for k in self.on) and not any(state[k] for k in self.off)


class Trigger(NamedTuple):
    """Turns a half-reset on, at one of `symbols`, given the old states of those before it."""

    symbols: tuple[str, ...]
    when: Pattern


@dataclass(frozen=True, eq=False)
class Cascade(Model):
    kind = "cascade"

    readout: None = field(default=None, init=False, repr=False)
    half_resets: tuple[tuple[Trigger, ...], ...] = field(repr=False)
    accepting: tuple[Pattern, ...] = field(repr=False)

    def accepts(self, word: Sequence[str]) -> bool:
        state = [False] * len(self.half_resets)
        for symbol in word:
            state = [
                on or any(symbol in symbols and when.matches(state) for symbols, when in triggers)
                for on, triggers in zip(state, self.half_resets, strict=True)
            ]
        return any(pattern.matches(state) for pattern in self.accepting)

    def relabelled(self, names: Mapping[str, str]) -> Self:
        half_resets = tuple(
            tuple(Trigger(tuple(names.get(x, x) for x in symbols), when) for symbols, when in each)
            for each in self.half_resets
        )
        return super().relabelled(names).changed(half_resets=half_resets)

    def widened(self, symbols: Iterable[str]) -> Self:
        """The same language over more symbols, which turn on a new half-reset that rejects."""
        added = tuple(symbol for symbol in symbols if symbol not in self.alphabet)
        if not added:
            return self
        half_resets = (*self.half_resets, (Trigger(added, Pattern((), ())),))
        accepting = tuple(Pattern(on, (*off, len(self.half_resets))) for on, off in self.accepting)
        alphabet = self.alphabet + added
        return self.changed(alphabet=alphabet, half_resets=half_resets, accepting=accepting)
