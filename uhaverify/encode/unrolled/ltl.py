"""Temporal operators, each by its recurrence along the word."""

from uhaverify.encode.unrolled.logic import LogicEncoder
from uhaverify.encode.unrolled.word import Column
from uhaverify.models.terms import Op, Term

_NOTATION = {Op.PAST: "P {}", Op.FUTURE: "F {}", Op.SINCE: "{} S {}", Op.UNTIL: "{} U {}"}


class FormulaEncoder(LogicEncoder):
    def operator(self, term: Term) -> Column:
        """`f S g` holds after i iff g holds at i, or f and `f S g` do. `P g` is `true S g`."""
        script, inside = self.script, self.word.inside
        self.announce(term, _NOTATION[term.op])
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
                f = self.columns[term.args[0]]
                holds = script.ite(
                    inside[i], script.any_of(g[i], script.all_of(f[i], holds)), holds
                )
        return column
