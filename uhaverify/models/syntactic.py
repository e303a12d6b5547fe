"""The base of the models that are written as text: formulas, programs and expressions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from uhaverify.models.base import Model, with_stand_in
from uhaverify.models.terms import Op, Term, fold_all, postorder

Rule = Callable[[Term, list[Term]], Term]
"""Rewrites a term, given its operands already rewritten."""


@dataclass(frozen=True, eq=False)
class Syntactic(Model):
    """A model given by a `term`, which is valid over any alphabet that has its symbols.

    `names` are the terms that the user gave names to.
    """

    term: Term
    names: Mapping[str, Term] = field(default_factory=dict, repr=False)

    @property
    def mentioned(self) -> set[str]:
        symbols: set[str] = set()
        for term in postorder(self.term, *self.names.values()):
            if term.op is Op.ONE_OF:
                symbols.update(term.label[0])
            elif term.op in (Op.SYMBOL, Op.LETTER):
                symbols.add(term.label if term.op is Op.SYMBOL else term.label[0])
        return symbols

    def rewritten(self, rule: Rule) -> Self:
        """A copy with `rule` applied from the leaves up, to `term` and to each named term."""
        image = fold_all([self.term, *self.names.values()], rule)
        names = {name: image[term] for name, term in self.names.items()}
        return self.changed(term=image[self.term], names=names)

    def relabelled(self, names: Mapping[str, str]) -> Self:
        def image(term: Term, operands: list[Term]) -> Term:
            match term.op, term.label:
                case Op.SYMBOL, name:
                    return Term(term.op, (), names.get(name, name))
                case Op.LETTER, (name, variable):
                    return Term(term.op, (), (names.get(name, name), variable))
                case Op.ONE_OF, (symbols, negated):
                    renamed = sorted({names.get(name, name) for name in symbols})
                    return Term(term.op, (), (tuple(renamed), negated))
                case _:
                    return term.over(operands)

        model = super().relabelled(names).rewritten(image)
        alphabet = with_stand_in(model.alphabet[:-1]) if self.inferred else model.alphabet
        return model.changed(alphabet=alphabet)

    # Pickle recurses, and terms nest deeper than its stack.
    def __getstate__(self) -> dict[str, Any]:
        order = postorder(self.term, *self.names.values())
        index = {term: number for number, term in enumerate(order)}
        return vars(self) | {
            "nodes": [(term.op, [index[arg] for arg in term.args], term.label) for term in order],
            "term": index[self.term],
            "names": {name: index[term] for name, term in self.names.items()},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        terms: list[Term] = []
        for op, args, label in state.pop("nodes"):
            terms.append(Term(op, tuple(terms[arg] for arg in args), label))
        names = {name: terms[number] for name, number in state["names"].items()}
        vars(self).update(state, term=terms[state["term"]], names=names)
