"""A regular expression by its definition: which spans of the word each subexpression matches."""

from collections import defaultdict
from functools import reduce

from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.models.regex import EMPTY_WORD, LETTERS, Regex, check_size, matches, operands_of
from uhaverify.models.terms import Op, Term, fold_all

Spans = dict[int, dict[int, Node]]
"""`[i][j]` says that positions i+1 … j are matched. A span that never is has no entry."""


def regex_accepts(word: SymbolicWord, model: Regex, prefix: str) -> Node:
    check_size(model.size)
    script, cuts = word.script, (0, *word.slots)
    empty: Spans = {i: {i: script.true} for i in cuts}

    def union(i: int, ways: list[tuple[int, Node]]) -> dict[int, Node]:
        ends = defaultdict(list)
        for j, way in ways:
            ends[j].append(way)
        return {j: script.define(f"{prefix}.span@{i}.{j}", script.any_of(*ends[j])) for j in ends}

    def continued(first: dict[int, Node], rest: Spans) -> list[tuple[int, Node]]:
        return [(j, script.all_of(x, y)) for k, x in first.items() for j, y in rest[k].items()]

    def either(one: Spans, other: Spans) -> Spans:
        return {i: union(i, [*one[i].items(), *other[i].items()]) for i in one}

    def then(one: Spans, other: Spans) -> Spans:
        return {i: union(i, continued(one[i], other)) for i in one}

    def repeated(body: Spans, least: int, most: int | None) -> Spans:
        # Of more copies than there are positions, the extra ones can only match the empty word.
        if most is None or most - least >= len(cuts):
            more: Spans = {}
            for i in reversed(cuts):
                first = {k: x for k, x in body[i].items() if k > i}
                more[i] = union(i, [(i, script.true), *continued(first, more)])
        else:
            more = reduce(then, [either(empty, body)] * (most - least), empty)
        return reduce(then, [*[body] * min(least, len(cuts)), more])

    def spans(term: Term, operands: list[Spans]) -> Spans:
        if term.op in LETTERS:
            fitting = [name for name in model.alphabet if matches(term, name)]
            ways = {i - 1: [(i, word.holds(name, i)) for name in fitting] for i in word.slots}
            return {i: union(i, ways.get(i, [])) for i in cuts}
        if term.op is Op.REPEAT:
            return repeated(operands[0], *term.label)
        if operands:
            return reduce({Op.OR: either, Op.CONCAT: then}[term.op], operands)
        return empty if term is EMPTY_WORD else {i: {} for i in cuts}

    # The outermost factors are joined from the start alone, which saves a power of the length.
    options = [operands_of(Op.CONCAT, option) for option in operands_of(Op.OR, model.term)]
    known = fold_all([factor for option in options for factor in option], spans)
    whole = (reduce(then, (known[x] for x in option), {0: empty[0]}) for option in options)
    return word.at_length(union(0, [way for each in whole for way in each[0].items()]))
