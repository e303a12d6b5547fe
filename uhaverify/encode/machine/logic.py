"""Formulas and programs as circuits. Invariant: a term's literal is its value at each position."""

from collections.abc import Callable

from uhaverify.encode.machine.attention import attend
from uhaverify.encode.machine.cases import distinct_queries
from uhaverify.models.brasp import query_parts, spans_positions
from uhaverify.models.terms import Op, Term, fold_all, postorder
from uhaverify.queries.circuit import BACKWARD, FALSE, FORWARD, TRUE, Circuit

_OPERATORS: dict[Op, Callable[..., int]] = {
    Op.TRUE: lambda _: TRUE,
    Op.FALSE: lambda _: FALSE,
    Op.NOT: lambda _, f: f ^ 1,
    Op.AND: Circuit.conj,
    Op.OR: Circuit.disj,
    Op.PAST: lambda circuit, f: circuit.latch(FORWARD, TRUE, f),
    Op.FUTURE: lambda circuit, f: circuit.latch(BACKWARD, TRUE, f),
    Op.SINCE: lambda circuit, f, g: circuit.latch(FORWARD, f, g),
    Op.UNTIL: lambda circuit, f, g: circuit.latch(BACKWARD, f, g),
}


def truth_value(circuit: Circuit, symbols: dict[str, int], root: Term) -> int:
    literals: dict[Term, int] = {}
    for term in postorder(root):
        if term.reads_j:
            continue
        if operator := _OPERATORS.get(term.op):
            literals[term] = operator(circuit, *map(literals.__getitem__, term.args))
        elif term.op is Op.SYMBOL:
            literals[term] = symbols[term.label]
        else:
            literals[term] = _operation(circuit, term, literals)
    return literals[root]


def _operation(circuit: Circuit, term: Term, literals: dict[Term, int]) -> int:
    side, mask = term.label
    score, value, default = term.args
    result = FALSE
    for asked, score_j, value_j in _cases(circuit, score, value, literals):
        found, (picked,) = attend(circuit, side, mask, [score_j], [value_j])
        answer = circuit.disj(picked, circuit.conj(found ^ 1, literals[default]))
        result = circuit.disj(result, circuit.conj(asked, answer))
    return result


def _cases(
    circuit: Circuit, score: Term, value: Term, literals: dict[Term, int]
) -> list[tuple[int, int, int]]:
    """For each distinct query: where it is asked, and the score and value that it sees at j."""
    parts = query_parts(score, value)
    # In a scratch circuit, reading a literal at i and at j are two different inputs.
    scratch = Circuit(0) if parts else circuit
    inputs: dict[tuple[bool, int], int] = {}

    def build(term: Term, operands: list[int]) -> int:
        if operands:
            return _OPERATORS[term.op](scratch, *operands)
        literal = literals[term.args[0] if term.reads_j else term]
        if literal <= TRUE or not parts:
            return literal
        if (key := (term.reads_j, literal & ~1)) not in inputs:
            inputs[key] = scratch.guess()
        return inputs[key] ^ literal & 1

    built = fold_all([score, value], build, spans_positions)
    if not parts:
        return [(TRUE, built[score], built[value])]
    at_i = {guess >> 1: literal for (reads_j, literal), guess in inputs.items() if not reads_j}
    at_j = {guess >> 1: literal for (reads_j, literal), guess in inputs.items() if reads_j}
    cases = []
    for asked, row in distinct_queries(circuit, scratch, (built[score], built[value]), at_i):
        score_j, value_j = scratch.substitute(list(row), at_j.__getitem__, circuit)
        cases.append((asked, score_j, value_j))
    return cases
