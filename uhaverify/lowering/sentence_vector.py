"""A two-variable sentence as a B-RASP program. PFO² gives a leftmost one.

Invariant: a subformula with at most one free variable has a vector that gives its truth at each
position of the word. Its value at the marker means nothing, and is never read.
"""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend, connected
from uhaverify.models.first_order import Sentence, free_variables
from uhaverify.models.terms import FALSE, TRUE, Op, Term, fold, is_connective, symbol

_Regions = tuple[Term, ...]
"""A subformula where j < i, where j = i and where i < j. The middle one is a vector."""


def fo_to_brasp(sentence: Sentence) -> Program | None:
    """An equal program, or None if the sentence relates three variables.

    Constants are folded, so that a bounded quantifier attends in one direction only.
    """
    free = free_variables(sentence.term)
    if any(len(variables) > 2 for variables in free.values()):
        return None
    if any(term.op is Op.EXISTS and len(variables) > 1 for term, variables in free.items()):
        return None
    vectors: dict[Term, Term] = {}
    binary: dict[tuple[Term, str], _Regions] = {}

    def regions(term: Term, j: str) -> _Regions:
        """The term in each region, with the variable `j` read at j and any other at i."""
        if len(free[term]) == 2:
            return binary[term, j]
        vector = vectors[term]
        apart = _at_j(vector) if free[term] in ((), (j,)) else vector
        return apart, vector, apart

    def related(term: Term, j: str) -> _Regions:
        if term.op is Op.EQUAL:
            return FALSE, TRUE, FALSE
        if term.op is Op.LESS:
            return (TRUE, FALSE, FALSE) if term.label[0] == j else (FALSE, FALSE, TRUE)
        by_region = zip(*(regions(arg, j) for arg in term.args), strict=True)
        return tuple(connected(term.op, *operands) for operands in by_region)

    for term, variables in free.items():
        if len(variables) == 2:
            binary.update({(term, j): related(term, j) for j in variables})
        elif term.op is Op.EXISTS:
            before, here, after = regions(term.args[0], term.label)
            elsewhere = connected(Op.OR, _some(Mask.BEFORE, before), _some(Mask.AFTER, after))
            vectors[term] = connected(Op.OR, here, elsewhere)
        elif term.op is Op.LETTER:
            vectors[term] = symbol(term.label[0])
        elif term.args:
            vectors[term] = connected(term.op, *(vectors[arg] for arg in term.args))
        else:  # A constant, x = x or x < x.
            vectors[term] = TRUE if term.op in (Op.TRUE, Op.EQUAL) else FALSE

    def at_marker(term: Term, operands: list[Term]) -> Term:
        if term.op is Op.EXISTS:
            return _some(Mask.BEFORE, _at_j(vectors[term.args[0]]))
        return connected(term.op, *operands) if operands else term

    vector = fold(sentence.term, at_marker, is_connective)
    return Program(sentence.alphabet, Readout.END, vector, inferred=sentence.inferred)


def _at_j(vector: Term) -> Term:
    return vector if vector in (TRUE, FALSE) else at_j(vector)


def _some(mask: Mask, score: Term) -> Term:
    """Whether a visible position has the score. Either side would do; it takes the weaker."""
    side = Side.LEFTMOST if mask is Mask.BEFORE else Side.RIGHTMOST
    return FALSE if score is FALSE else attend(side, mask, score, TRUE, FALSE)
