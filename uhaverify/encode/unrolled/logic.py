"""What formulas and programs share: one Boolean for each subterm and position."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence

from uhaverify.encode.unrolled.script import Node, label
from uhaverify.encode.unrolled.word import Column, SymbolicWord
from uhaverify.models.logic import Logical
from uhaverify.models.terms import CONNECTIVES, Op, Term, postorder

_NOTATION = {Op.NOT: "!{}", Op.AND: "{} & {}", Op.OR: "{} | {}"}


class LogicEncoder(ABC):
    """Names start with `prefix`, and go on with the user's name for a subterm or else a number."""

    def __init__(self, word: SymbolicWord, model: Logical, prefix: str) -> None:
        self.word = word
        self.script = word.script
        self.positions = word.positions(model.readout)
        self.columns: dict[Term, Column] = {}
        self.names: dict[Term, str] = {}
        self._model = model
        self._prefix = prefix

    @abstractmethod
    def operator(self, term: Term) -> Column:
        """Defines a subterm that looks at other positions, given the columns of its operands."""

    def column(self) -> Column:
        """The model's value at every position."""
        given = {term: label(name) for name, term in self._model.names.items()}
        count = 0
        for term in postorder(self._model.term):
            if not term.args:
                self.names[term] = json.dumps(term.label) if term.op is Op.SYMBOL else term.op
                self.columns[term] = {i: self._atom(term, i) for i in self.positions}
            elif term.op is Op.AT_J:
                self.names[term] = f"{self.names[term.args[0]]}(j)"
            else:
                count += 1
                self.names[term] = f"{self._prefix}.{given.get(term, f'f{count}')}"
                if not term.reads_j:
                    encode = self._positionwise if term.op in CONNECTIVES else self.operator
                    self.columns[term] = encode(term)
        return self.columns[self._model.term]

    def connective(self, op: Op, operands: Sequence[Node]) -> Node:
        if op is Op.NOT:
            return self.script.negation(*operands)
        return self.script.all_of(*operands) if op is Op.AND else self.script.any_of(*operands)

    def define(self, term: Term, value: Node, *slots: int) -> Node:
        places = ".".join(map(self.word.place, slots))
        return self.script.show(f"{self.names[term]}@{places}", value)

    def announce(self, term: Term, notation: str = "") -> None:
        """Puts the subterm's definition above its values."""
        operands = (self.names[arg] for arg in term.args)
        definition = (notation or _NOTATION[term.op]).format(*operands)
        self.script.heading(f"{self.names[term]} := {definition}")

    def _atom(self, term: Term, i: int) -> Node:
        if term.op is Op.SYMBOL:
            return self.word.holds(term.label, i)
        return self.script.true if term.op is Op.TRUE else self.script.false

    def _positionwise(self, term: Term) -> Column:
        self.announce(term)
        operands = [self.columns[arg] for arg in term.args]
        return {
            i: self.define(term, self.connective(term.op, [column[i] for column in operands]), i)
            for i in self.positions
        }
