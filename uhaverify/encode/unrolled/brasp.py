"""Attention operations, with score and value evaluated at every pair of positions (i, j)."""

from uhaverify.encode.unrolled.logic import LogicEncoder
from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import Column
from uhaverify.models.attention import Side
from uhaverify.models.terms import CONNECTIVES, Op, Term, postorder

Pair = tuple[int, int]


class ProgramEncoder(LogicEncoder):
    def operator(self, term: Term) -> Column:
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

    def _at_pairs(
        self, score: Term, value: Term, pairs: list[Pair]
    ) -> dict[Term, dict[Pair, Node]]:
        table: dict[Term, dict[Pair, Node]] = {}
        for part in postorder(score, value, enter=lambda t: t.reads_j and t.op in CONNECTIVES):
            if not part.reads_j:
                table[part] = {(i, j): self.columns[part][i] for i, j in pairs}
            elif part.op is Op.AT_J:
                table[part] = {(i, j): self.columns[part.args[0]][j] for i, j in pairs}
            else:
                self.announce(part)
                table[part] = {}
                for pair in pairs:
                    holds = self.connective(part.op, [table[arg][pair] for arg in part.args])
                    table[part][pair] = self.define(part, holds, *pair)
        return table
