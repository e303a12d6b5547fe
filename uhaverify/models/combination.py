"""Complements, intersections and unions of models of any kinds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import count
from operator import and_, not_, or_
from typing import ClassVar, NamedTuple, Self

from uhaverify.errors import InputError, Place, shortened
from uhaverify.models.base import Model, Word, with_stand_in

_NAMED_NODES = 12


class Connective(StrEnum):
    NOT = "not"
    AND = "and"
    OR = "or"


class Step(NamedTuple):
    """A connective, applied to the earlier nodes that have these numbers."""

    connective: Connective
    inputs: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Combination(Model):
    """A Boolean function of other models' answers, each given at that model's own readout.

    The last of `nodes` is the answer. They are a flat list, so that a long chain needs no
    recursion. A complement is taken over `alphabet`, so a declared one is never widened.
    """

    kind = "combination"
    settle: ClassVar[Callable[[Model, Model], Sequence[Model]]] = lambda *pair: pair
    """Prepares two operands. `inputs/atoms.py` fills it in, since LTLf has to be read again."""

    readout: None = field(default=None, init=False, repr=False)
    nodes: tuple[Model | Step, ...] = field(repr=False)

    @cached_property
    def operands(self) -> tuple[Model, ...]:
        """The models among the nodes, all over this one's symbols."""
        return tuple(
            replace(node.over(self.alphabet), inferred=self.inferred) if node.inferred else node
            for node in self.nodes
            if isinstance(node, Model)
        )

    def value[T](
        self,
        answers: Sequence[T],
        negate: Callable[[T], T],
        both: Callable[[T, T], T],
        either: Callable[[T, T], T],
    ) -> T:
        """The answer, given one for each operand and the meaning of each connective."""
        given, values = iter(answers), list[T]()
        for node in self.nodes:
            if isinstance(node, Model):
                values.append(next(given))
            elif node.connective is Connective.NOT:
                values.append(negate(values[node.inputs[0]]))
            else:
                join = both if node.connective is Connective.AND else either
                values.append(join(*(values[k] for k in node.inputs)))
        return values[-1]

    # Every operand is evaluated, so that a NaN is reported whatever the others answer.
    def accepts(self, word: Sequence[str]) -> bool:
        return self.accepts_each([tuple(word)])[0]

    def accepts_each(self, words: Sequence[Word]) -> list[bool]:
        rows = zip(*(operand.accepts_each(words) for operand in self.operands), strict=True)
        return [bool(self.value(row, not_, and_, or_)) for row in rows]

    @property
    def name(self) -> str:
        if self.source:
            return super().name
        if len(self.nodes) > _NAMED_NODES:
            return f"a combination of {len(self.operands):,} model(s)"

        def infix(sign: str) -> Callable[[str, str], str]:
            return lambda one, other: shortened(f"({one} {sign} {other})")

        names = [f"[{operand.name}]" for operand in self.operands]
        return self.value(names, lambda name: shortened(f"~{name}"), infix("&"), infix("|"))

    @property
    def weights(self) -> int:
        return sum(operand.weights for operand in self.operands)

    @property
    def longest(self) -> int | None:
        return min((x.longest for x in self.operands if x.longest is not None), default=None)

    @property
    def mentioned(self) -> set[str]:
        return {symbol for operand in self.operands for symbol in operand.mentioned}

    def relabelled(self, names: Mapping[str, str]) -> Self:
        return self.with_operands([operand.relabelled(names) for operand in self.operands])

    def with_operands(self, operands: Sequence[Model]) -> Self:
        """The same steps on other models, whose alphabets are all inferred or all the same."""
        alphabet, inferred, given = operands[0].alphabet, operands[0].inferred, iter(operands)
        if inferred:
            alphabet = with_stand_in(symbol for x in operands for symbol in x.alphabet[:-1])
        nodes = tuple(next(given) if isinstance(x, Model) else x for x in self.nodes)
        return self.changed(alphabet=alphabet, nodes=nodes, inferred=inferred)


def operands_in(*models: Model) -> list[Model]:
    """These models, with each combination replaced by its operands."""
    return [x for m in models for x in (m.operands if isinstance(m, Combination) else [m])]


def complement(model: Model) -> Combination:
    nodes = _nodes(model)
    step = Step(Connective.NOT, (len(nodes) - 1,))
    return Combination(model.alphabet, (*nodes, step), inferred=model.inferred)


def joined(connective: Connective, first: Model, second: Model) -> Combination:
    """The intersection or union. What the two have in common is kept once."""
    first, second = Combination.settle(first, second)
    left, right = _nodes(first), _nodes(second)
    longer, shorter = sorted((left, right), key=len, reverse=True)
    nodes, numbers, moved = list(longer), dict(zip(longer, count())), list[int]()
    for node in shorter:
        if isinstance(node, Step):
            node = Step(node.connective, tuple(moved[k] for k in node.inputs))
        if node not in numbers:
            numbers[node] = len(nodes)
            nodes.append(node)
        moved.append(numbers[node])
    inputs = len(longer) - 1, moved[-1]
    nodes.append(Step(connective, inputs if longer is left else inputs[::-1]))
    inferred = first.inferred and second.inferred
    return Combination(_shared_alphabet(first, second), tuple(nodes), inferred=inferred)


def _nodes(model: Model) -> tuple[Model | Step, ...]:
    if model.kind == "next-token":
        cause = "a next-token model accepts no words, so ~, &, | and - do not apply to it"
        raise InputError(cause, Place(model.name))
    return model.nodes if isinstance(model, Combination) else (model,)


def _shared_alphabet(first: Model, second: Model) -> tuple[str, ...]:
    """The alphabet of both. An inferred one gives way, and declared ones must agree."""
    if first.inferred and second.inferred:
        return with_stand_in((*first.alphabet[:-1], *second.alphabet[:-1]))
    for one, other in ((first, second), (second, first)):
        named = other.alphabet[:-1] if other.inferred else other.alphabet
        if not one.inferred and (extra := sorted(set(named) - set(one.alphabet))):
            raise InputError(
                f"the alphabet of {one.name} lacks {', '.join(map(repr, extra))}, which "
                f"{other.name} has; load both with one `alphabet` before you combine them"
            )
    return second.alphabet if first.inferred else first.alphabet
