"""The unknown word, and the positions that a model evaluates on it.

With room for N symbols, slot 0 is the start marker and slot N+1 the end marker, however long the
word is. The slots between the word and the end marker hold junk, which no real position sees.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from uhaverify.encode.unrolled.script import Node, Script, label
from uhaverify.errors import InputError
from uhaverify.models.attention import Mask
from uhaverify.models.base import Readout
from uhaverify.queries.smt import SmtQuery

Column = dict[int, Node]
"""A truth value for each slot."""


class SymbolicWord:
    """Any word of at most `max_len` symbols."""

    def __init__(self, script: Script, alphabet: Sequence[str], max_len: int) -> None:
        if max_len < 0:
            raise InputError(f"the greatest length cannot be negative, and is {max_len}")
        self.script = script
        self.max_len = max_len
        self.slots = range(1, max_len + 1 if alphabet else 1)
        self._indices = {symbol: index for index, symbol in enumerate(alphabet)}
        legend = ", ".join(f"{index} is {json.dumps(s)}" for s, index in self._indices.items())
        script.section(
            f"The word has `length` symbols, at most {max_len}. To read it off a model, take the "
            f"first `length` of w1, w2, ... as unsigned numbers: {legend}.",
            "in@i says that position i is in the word; values at other positions are never used. "
            "Below, x@i is x at position i, and @start and @end are the markers. A value that is "
            "constant, or equal to an earlier one, is used as such and may get no name.",
        )
        self._length = self._declare(SmtQuery.length, len(self.slots))
        self._letters = {i: self._declare(f"w{i}", len(alphabet) - 1) for i in self.slots}
        self.inside: Column = {i: script.define(f"in@{i}", self.at_least(i)) for i in self.slots}
        self._holds = {
            (symbol, i): script.define(f"w{i}={label(symbol)}", self._equals(letter, index))
            for i, letter in self._letters.items()
            for symbol, index in self._indices.items()
        }

    def holds(self, symbol: str, i: int) -> Node:
        """The condition that slot i has this symbol. It is false at a marker."""
        return self._holds.get((symbol, i), self.script.false)

    def at_least(self, length: int) -> Node:
        terms = self.script.terms
        if not 0 < length <= len(self.slots):
            return terms.Bool(length <= 0)
        return terms.BVULE(terms.BV(length, self._length.bv_width()), self._length)

    def at_length(self, values: Mapping[int, Node]) -> Node:
        """The value whose key is the word's length; false if there is none."""
        cases = (self.script.all_of(self._equals(self._length, n), v) for n, v in values.items())
        return self.script.any_of(*cases)

    def marker(self, readout: Readout) -> int | None:
        return {Readout.START: 0, Readout.END: self.slots.stop}.get(readout)

    def positions(self, readout: Readout) -> list[int]:
        """Every slot that is evaluated, from left to right."""
        marker = self.marker(readout)
        return list(self.slots) if marker is None else sorted([*self.slots, marker])

    def read_at(self, readout: Readout) -> list[int]:
        """The slots at which the answer may be read."""
        marker = self.marker(readout)
        return list(self.slots) if marker is None else [marker]

    def answer(self, readout: Readout, column: Column) -> Node:
        marker = self.marker(readout)
        return self.at_length(column) if marker is None else column[marker]

    def visible(self, mask: Mask, i: int) -> Column:
        """The slots that i may see, from left to right, each with the condition that it does."""
        true = self.script.true
        seen: Column = {}
        if mask.sees_before:  # If a symbol is in the word, so is all before it.
            seen |= {j: true if i in self.slots else self.inside[j] for j in self.slots if j < i}
        if mask.sees_self:
            seen[i] = true
        if mask.sees_after:
            seen |= {j: self.inside[j] for j in self.slots if j > i}
        return seen

    def place(self, i: int) -> str:
        """How slot i is written in a name."""
        return str(i) if i in self.slots else "end" if i else "start"

    def query(self, weights: tuple[str, ...] = ()) -> SmtQuery:
        """The finished script, with what it takes to read the word off a solution."""
        letters = tuple(letter.symbol_name() for letter in self._letters.values())
        query, bits = self.script.query(weights), self._length.bv_width()
        return replace(query, max_len=self.max_len, length_bits=bits, letters=letters)

    def _declare(self, name: str, highest: int) -> Node:
        terms, bits = self.script.terms, max(1, highest.bit_length())
        number = self.script.declare(name, bits)
        if highest < (1 << bits) - 1:
            self.script.require(terms.BVULE(number, terms.BV(highest, bits)))
        return number

    def _equals(self, number: Node, value: int) -> Node:
        return self.script.terms.Equals(number, self.script.terms.BV(value, number.bv_width()))


class KnownWord(SymbolicWord):
    """One given word, for queries whose unknowns are the weights."""

    def __init__(self, script: Script, alphabet: Sequence[str], word: Sequence[str]) -> None:
        self.script = script
        self.max_len = len(word)
        self.slots = range(1, len(word) + 1)
        self.inside = dict.fromkeys(self.slots, script.true)
        self._holds = {(symbol, i): script.true for i, symbol in enumerate(word, 1)}

    def at_length(self, values: Mapping[int, Node]) -> Node:
        return values.get(self.max_len, self.script.false)
