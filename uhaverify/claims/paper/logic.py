"""LTL and B-RASP (section 6), and the rewritings of B-RASP (sections 3.1 and 5)."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, product
from typing import Any

from uhaverify.claims import families
from uhaverify.claims.claim import Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import BEFORE, LEFT, free_operands
from uhaverify.claims.obligations import Obligation, require, same_everywhere, stays_leftmost
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Model, Readout
from uhaverify.models.brasp import Program, at_j, attend, query_parts
from uhaverify.models.ltl import Formula, future, past, since, until
from uhaverify.models.terms import FALSE, TRUE, Op, Term, symbol
from uhaverify.translations.brasp_to_ltl import brasp_to_ltl
from uhaverify.translations.leftmost_to_rightmost import by_rightmost
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp
from uhaverify.translations.unary_form import unary_form

_INDUCTION = "induction on the {}: the translator is run on each step with free operands"


def _is_unary(program: Program) -> bool:
    return not any(query_parts(*operation.args[:2]) for operation in program.operations)


def _leftmost_operations(program: Program) -> list[Term]:
    return [term for term in program.operations if term.label == (Side.LEFTMOST, Mask.BEFORE)]


def _has_unary_leftmost(program: Program) -> bool:
    scores = [term.args[0] for term in _leftmost_operations(program)]
    return bool(scores) and not query_parts(*scores)


def _translates(translator: Callable[[Any], Model], model: Model) -> Iterator[Obligation]:
    yield from stays_leftmost(model, result := translator(model))
    yield same_everywhere(model, result)


def _has_unary_form(program: Program) -> Iterator[Obligation]:
    unary = unary_form(program)
    yield from require(_is_unary(unary), "a score or value of its unary form still reads i")
    yield from stays_leftmost(program, unary)
    yield same_everywhere(program, unary)


def is_rightmost_twin(program: Program, rewritten: Program) -> Iterator[Obligation]:
    left = _leftmost_operations(rewritten)
    yield from require(not left, "its rewriting still attends leftmost under j<i")
    yield same_everywhere(program, rewritten)


def _rightmost_suffices(program: Program) -> Iterator[Obligation]:
    return is_rightmost_twin(program, program.rewritten(by_rightmost))


def _leftmost_programs(sweep: Sweep) -> Iterator[Family]:
    for description, members in families.programs(sweep, LEFT, BEFORE):
        given = (model for model in members if isinstance(model, Program))
        fitting = (p if _has_unary_leftmost(p) else unary_form(p) for p in given)
        yield Family(f"{description}; in unary form if need be", fitting)


def _positionwise(f: Term, g: Term) -> list[Term]:
    return [TRUE, FALSE, f, ~f, f & g, f | g]


def _ltl_steps() -> Family:
    def members() -> Iterator[Formula]:
        for alphabet, readout, (f, g) in free_operands(2):
            temporal = past(f), future(f), since(f, g), until(f, g)
            for term in (symbol(alphabet[0]), *_positionwise(f, g), *temporal):
                yield Formula(alphabet, readout, term)

    description = "steps: each operator, readout and value of the operands at the marker"
    return Family(description, members())


def _program_steps(operations: Callable[[], Iterator[Program]]) -> Callable[[], Family]:
    def connectives() -> Iterator[Program]:
        for alphabet, readout, (f, g) in free_operands(2):
            under_j = (
                attend(Side.LEFTMOST, Mask.BEFORE, score, at_j(g), FALSE)
                for score in _positionwise(at_j(f), at_j(g))
            )
            for term in (symbol(alphabet[0]), *_positionwise(f, g), *under_j):
                yield Program(alphabet, readout, term)

    description = "steps: each connective, operation, readout and value at the marker"
    return lambda: Family(description, chain(connectives(), operations()))


def _unary_operations() -> Iterator[Program]:
    for side, mask, (alphabet, readout, (s, v, d)) in product(Side, Mask, free_operands(3)):
        yield Program(alphabet, readout, attend(side, mask, at_j(s), at_j(v), d))


def _leftmost_with_any_value() -> Iterator[Program]:
    """Leftmost operations whose value is one of two free vectors of j, chosen by a third at i."""
    for alphabet, readout, (s, x, v, w, d) in free_operands(5):
        value = (x & at_j(v)) | (~x & at_j(w))
        yield Program(alphabet, readout, attend(Side.LEFTMOST, Mask.BEFORE, at_j(s), value, d))


PROGRAM = Hypothesis("a B-RASP program", Program)

_UNARY = Hypothesis(
    "a B-RASP program whose scores and values read only j; unary-form is about the others",
    Program,
    _is_unary,
)
_UNARY_LEFTMOST = Hypothesis(
    "a B-RASP program that attends leftmost under j<i, with scores there that read only j",
    Program,
    _has_unary_leftmost,
)

CLAIMS = (
    Claim(
        "thm6.1",
        "Every LTL formula has a B-RASP vector that agrees with it at every position, and P needs "
        "only leftmost attention.",
        _INDUCTION.format("formula"),
        Hypothesis("an LTL formula", Formula),
        partial(_translates, ltl_to_brasp),
        lambda sweep: chain(families.formulas(sweep), families.formulas(sweep, [Op.PAST])),
        _ltl_steps,
    ),
    Claim(
        "thm6.2",
        "Every B-RASP vector with unary scores and values has an LTL formula that agrees with it "
        "at every position, and leftmost attention needs only P.",
        _INDUCTION.format("program"),
        _UNARY,
        partial(_translates, brasp_to_ltl),
        families.programs,
        _program_steps(_unary_operations),
    ),
    Claim(
        "unary-form",
        "Every B-RASP program can be rewritten so that its scores and values read only j.",
        "the rewriting is proved equal to each program, at every position",
        PROGRAM,
        _has_unary_form,
        families.programs,
    ),
    Claim(
        "fact-i",
        "Two rightmost operations simulate a leftmost one under j<i whose score reads only j.",
        _INDUCTION.format("program"),
        _UNARY_LEFTMOST,
        _rightmost_suffices,
        _leftmost_programs,
        _program_steps(_leftmost_with_any_value),
    ),
    Claim(
        "fact-i-any-score",
        "The same two rightmost operations simulate a leftmost one with any score.",
        "the rewriting is applied without the unary form, to the smallest programs first",
        PROGRAM,
        _rightmost_suffices,
        lambda sweep: families.programs(sweep, LEFT, BEFORE, [Readout.LAST]),
        correction="The score must read only j, or the first operation answers for another "
        "query. See fact-i.",
    ),
)
