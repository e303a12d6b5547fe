"""Formulas and programs: one Boolean for each subterm and position, or pair of positions."""

import json

from uhaverify.encode.unrolled.script import Node, label
from uhaverify.encode.unrolled.word import Column, SymbolicWord
from uhaverify.models.attention import Side
from uhaverify.models.logic import Logical
from uhaverify.models.terms import CONNECTIVES, Op, Term, postorder

_NOTATION = {Op.NOT: "!{}", Op.AND: "{} & {}", Op.OR: "{} | {}"}
_NOTATION |= {Op.PAST: "P {}", Op.FUTURE: "F {}", Op.SINCE: "{} S {}", Op.UNTIL: "{} U {}"}

_Pair = tuple[int, int]
_ByPair = dict[_Pair, Node]


class LogicEncoder:
    """Encodes a formula or program. The names of its subterms start with `prefix`."""

    def __init__(self, word: SymbolicWord, model: Logical, prefix: str) -> None:
        self.word, self.script, self._model, self._prefix = word, word.script, model, prefix
        self.positions = word.positions(model.readout)
        self.columns: dict[Term, Column] = {}
        self.names: dict[Term, str] = {}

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
                    operator = self._attention if term.op is Op.ATTEND else self._temporal
                    encode = self._positionwise if term.op in CONNECTIVES else operator
                    self.columns[term] = encode(term)
        return self.columns[self._model.term]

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
        return self.script.connective(term.op, [])

    def _positionwise(self, term: Term) -> Column:
        self.announce(term)
        operands, connective = [self.columns[arg] for arg in term.args], self.script.connective
        return {
            i: self.define(term, connective(term.op, [column[i] for column in operands]), i)
            for i in self.positions
        }

    def _temporal(self, term: Term) -> Column:
        """`f S g` holds after i iff g holds at i, or f and `f S g` do. `P g` is `true S g`."""
        script, inside = self.script, self.word.inside
        self.announce(term)
        g = self.columns[term.args[-1]]
        column: Column = {}
        holds = script.false
        for i in self.positions if term.op in (Op.PAST, Op.SINCE) else reversed(self.positions):
            holds = column[i] = self.define(term, holds, i)
            if i not in inside:  # No operator looks at a marker.
                continue
            if term.op in (Op.PAST, Op.FUTURE):
                holds = script.any_of(holds, script.all_of(inside[i], g[i]))
            else:
                kept = script.all_of(self.columns[term.args[0]][i], holds)
                holds = script.ite(inside[i], script.any_of(g[i], kept), holds)
        return column

    def _attention(self, term: Term) -> Column:
        (side, mask), (score, value, default) = term.label, term.args
        visible = {i: self.word.visible(mask, i) for i in self.positions}
        table = self._at_pairs(score, value, [(i, j) for i in visible for j in visible[i]])
        self.announce(term, f"{side} [{mask}, {{}}] {{}} : {{}}")
        column: Column = {}
        for i, seen in visible.items():
            result = self.columns[default][i]
            # The position that is preferred comes last, and so is tested first.
            for j in sorted(seen, reverse=side is Side.LEFTMOST):
                candidate = self.script.all_of(seen[j], table[score][i, j])
                result = self.script.ite(candidate, table[value][i, j], result)
            column[i] = self.define(term, result, i)
        return column

    def _at_pairs(self, score: Term, value: Term, pairs: list[_Pair]) -> dict[Term, _ByPair]:
        table: dict[Term, _ByPair] = {}
        for part in postorder(score, value, enter=lambda t: t.reads_j and t.op in CONNECTIVES):
            if not part.reads_j:
                table[part] = {(i, j): self.columns[part][i] for i, j in pairs}
            elif part.op is Op.AT_J:
                table[part] = {(i, j): self.columns[part.args[0]][j] for i, j in pairs}
            else:
                self.announce(part)
                table[part] = {}
                for pair in pairs:
                    holds = self.script.connective(part.op, [table[arg][pair] for arg in part.args])
                    table[part][pair] = self.define(part, holds, *pair)
        return table
