"""Automata and cascades that read the word from its last symbol to its first."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model
from uhaverify.models.cascade import Cascade


@dataclass(frozen=True, eq=False)
class Reversed(Model):
    kind = "reversed"

    readout: None = field(default=None, init=False, repr=False)
    inner: Automaton | Cascade

    def accepts(self, word: Sequence[str]) -> bool:
        return self.inner.accepts(word[::-1])

    def relabelled(self, names: Mapping[str, str]) -> Self:
        return super().relabelled(names).changed(inner=self.inner.relabelled(names))

    def widened(self, symbols: Iterable[str]) -> Self:
        inner = self.inner.widened(symbols)
        return self if inner is self.inner else self.changed(alphabet=inner.alphabet, inner=inner)
