"""B-RASP to B-RASP whose scores and values read only j, by cases on what they read at i."""

from uhaverify.errors import LimitError
from uhaverify.models.brasp import Program, connected, query_parts, spans_positions
from uhaverify.models.terms import FALSE, TRUE, Op, Term, any_of, fold

MAX_CASES = 1 << 16

Row = tuple[Term, Term]


def unary_form(program: Program) -> Program:
    return program.rewritten(_vector)


def _vector(term: Term, operands: list[Term]) -> Term:
    if term.op is not Op.ATTEND:
        return term.over(operands)
    score, value, default = operands
    cases = _cases(score, value)
    if cases.keys() == {(score, value)}:
        return term.over(operands)
    return any_of(guard & term.over((*row, default)) for row, guard in cases.items())


def _cases(score: Term, value: Term) -> dict[Row, Term]:
    """Each form that the score and value take, and the condition at i under which they take it."""
    parts = list(dict.fromkeys(map(_unsigned, query_parts(score, value))))
    symbols = [part for part in parts if part.op is Op.SYMBOL]
    # At most one symbol holds, so k of them make k + 1 cases.
    absent = dict.fromkeys(symbols, False)
    by_symbol = [(s, absent | {s: True}) for s in symbols] + [(~any_of(symbols), absent)]
    splits = [by_symbol] if symbols else []
    splits += [[(p, {p: True}), (~p, {p: False})] for p in parts if p.op is not Op.SYMBOL]
    cases = {(score, value): TRUE}
    for split in splits:
        guards: dict[Row, list[Term]] = {}
        for (s, v), guard in cases.items():
            rows = [(_fixed(s, known), _fixed(v, known)) for _, known in split]
            if len(set(rows)) == 1:
                guards.setdefault(rows[0], []).append(guard)
                continue
            for row, (condition, _) in zip(rows, split, strict=True):
                guards.setdefault(row, []).append(condition if guard is TRUE else guard & condition)
        cases = {row: any_of(alternatives) for row, alternatives in guards.items()}
        if len(cases) > MAX_CASES:
            raise LimitError(f"the unary form of an operation has more than {MAX_CASES:,} cases")
    return cases


def _unsigned(part: Term) -> Term:
    while part.op is Op.NOT:
        part = part.args[0]
    return part


def _fixed(root: Term, known: dict[Term, bool]) -> Term:
    """`root` with the `known` parts replaced and constants folded, so that equal cases merge."""

    def rule(term: Term, operands: list[Term]) -> Term:
        if term in known:
            return TRUE if known[term] else FALSE
        return connected(term.op, *operands) if operands else term

    return fold(root, rule, lambda term: spans_positions(term) or term.op is Op.NOT)
