"""A sentence by its definition: one Boolean for each subformula and assignment of positions."""

from itertools import product

from uhaverify.encode.unrolled.script import Node
from uhaverify.encode.unrolled.word import SymbolicWord
from uhaverify.errors import LimitError
from uhaverify.models.first_order import Sentence, free_variables
from uhaverify.models.terms import Op, Term

MAX_INSTANCES = 2_000_000


def sentence_accepts(word: SymbolicWord, model: Sentence, prefix: str) -> Node:
    script, free = word.script, free_variables(model.term)
    instances = sum(
        len(word.slots) ** (len(variables) + (term.op is Op.EXISTS))
        for term, variables in free.items()
    )
    if instances > MAX_INSTANCES:
        raise LimitError(
            f"expanding the quantifiers up to length {word.max_len} would take more than "
            f"{MAX_INSTANCES:,} instances of subformulas"
        )
    values: dict[tuple[Term, tuple[int, ...]], Node] = {}

    def known(term: Term, at: dict[str, int]) -> Node:
        return values[term, tuple(at[x] for x in free[term])]

    def value(term: Term, at: dict[str, int]) -> Node:
        match term.op:
            case Op.LETTER:
                return word.holds(term.label[0], at[term.label[1]])
            case Op.LESS | Op.EQUAL:
                x, y = (at[variable] for variable in term.label)
                return script.terms.Bool(x < y if term.op is Op.LESS else x == y)
            case Op.EXISTS:
                witnesses = (
                    script.all_of(word.inside[i], known(term.args[0], at | {term.label: i}))
                    for i in word.slots
                )
                return script.any_of(*witnesses)
            case _:
                return script.connective(term.op, [known(arg, at) for arg in term.args])

    for number, (term, variables) in enumerate(free.items()):
        for positions in product(word.slots, repeat=len(variables)):
            where = "@" + ".".join(map(str, positions)) if positions else ""
            truth = value(term, dict(zip(variables, positions, strict=True)))
            values[term, positions] = script.define(f"{prefix}.{term.op}{number}{where}", truth)
    return values[model.term, ()]
