"""Glushkov's automaton of a regular expression, kept as a tree so that its size stays linear."""

from collections.abc import Callable, Sequence

from uhaverify.models.regex import (
    EMPTY_WORD,
    LETTERS,
    OPTIONAL,
    PLUS,
    Regex,
    check_size,
    concat,
    repeat,
)
from uhaverify.models.terms import Op, Term, fold


class Glushkov:
    """The automaton. Its positions are the occurrences of letters, with repeats written out.

    `letters` has the term at each. With `backwards`, words are matched from their last symbol.
    """

    def __init__(self, model: Regex, backwards: bool = False) -> None:
        check_size(model.size)
        self._terms = [fold(model.term, _written_out)]  # Parents come before their children.
        self._children: list[Sequence[int]] = []
        for term in self._terms:
            children = range(len(self._terms), len(self._terms) + len(term.args))
            self._children.append(children[::-1] if backwards else children)
            self._terms.extend(term.args)
        self._leaves = [node for node, term in enumerate(self._terms) if term.op in LETTERS]
        self.letters = [self._terms[node] for node in self._leaves]
        self._nullable = [False] * len(self._terms)
        for node, term in reversed(list(enumerate(self._terms))):
            below = [self._nullable[child] for child in self._children[node]]
            skipped = term is EMPTY_WORD or (term.op is Op.REPEAT and term.label[0] == 0)
            self._nullable[node] = skipped or (all if term.op is Op.CONCAT else any)(below)

    def flow[T](
        self, at_start: T, matched: Sequence[T], never: T, either: Callable[[T, T], T]
    ) -> tuple[T, list[T]]:
        """Whether the prefix is accepted, and whether each position may match the next symbol.

        `at_start` says that it is empty, and `matched` which positions took its last symbol.
        """
        ends = [never] * len(self._terms)
        for node, value in zip(self._leaves, matched, strict=True):
            ends[node] = value
        for node, children in reversed(list(enumerate(self._children))):
            if len(children) == 2 and (
                self._terms[node].op is Op.OR or self._nullable[children[1]]
            ):
                ends[node] = either(ends[children[0]], ends[children[1]])
            elif children:
                ends[node] = ends[children[-1]]

        begins = [at_start] * len(self._terms)

        def passed(node: int) -> T:
            return either(ends[node], begins[node]) if self._nullable[node] else ends[node]

        for node, (term, children) in enumerate(zip(self._terms, self._children, strict=True)):
            for child in children:
                begins[child] = begins[node]
            if term.op is Op.CONCAT:
                begins[children[1]] = passed(children[0])
            elif term.op is Op.REPEAT and term.label[1] is None:
                begins[children[0]] = either(begins[node], ends[node])
        return passed(0), [begins[node] for node in self._leaves]


def _written_out(term: Term, operands: list[Term]) -> Term:
    """The term with counted repeats expanded, so that only *, + and ? remain."""
    if term.op is not Op.REPEAT:
        return term.over(operands)
    (body,), (least, most) = operands, term.label
    if most is None:
        return concat(*[body] * (least - 1), repeat(body, *PLUS)) if least else repeat(body)
    # Nested, as in (a(a)?)?, so that a prefix can reach only one of the copies.
    tail: list[Term] = []
    for _ in range(most - least):
        tail = [repeat(concat(body, *tail), *OPTIONAL)]
    return concat(*[body] * least, *tail)
