"""A two-variable sentence as a B-RASP vector.

Invariant: a subformula with at most one free variable has a vector that gives its truth at each
position of the word. Its value at the marker means nothing, and is never read.
"""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.brasp import at_j, attend
from uhaverify.models.first_order import Sentence, free_variables
from uhaverify.models.terms import FALSE, TRUE, Op, Term, fold, is_connective, symbol

_Regions = tuple[Term, ...]
"""A subformula where j < i, where j = i and where i < j. The middle one is a vector."""


def as_vector(sentence: Sentence) -> Term | None:
    """A vector with this language under readout `end`; None if that needs three variables."""
    free = free_variables(sentence.term)
    if any(len(variables) > 2 for variables in free.values()):
        return None
    if any(term.op is Op.EXISTS and len(variables) > 1 for term, variables in free.items()):
        return None
    vectors: dict[Term, Term] = {}
    binary: dict[tuple[Term, str], _Regions] = {}

    def regions(term: Term, j: str) -> _Regions:
        """With the variable `j` at j, and any other at i."""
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
        return tuple(_connected(term.op, *operands) for operands in by_region)

    for term, variables in free.items():
        if len(variables) == 2:
            binary.update({(term, j): related(term, j) for j in variables})
        elif term.op is Op.EXISTS:
            before, here, after = regions(term.args[0], term.label)
            elsewhere = _connected(Op.OR, _some(Mask.BEFORE, before), _some(Mask.AFTER, after))
            vectors[term] = _connected(Op.OR, here, elsewhere)
        elif term.op is Op.LETTER:
            vectors[term] = symbol(term.label[0])
        elif term.args:
            vectors[term] = _connected(term.op, *(vectors[arg] for arg in term.args))
        else:  # A constant, x = x or x < x.
            vectors[term] = TRUE if term.op in (Op.TRUE, Op.EQUAL) else FALSE

    def at_marker(term: Term, operands: list[Term]) -> Term:
        if term.op is Op.EXISTS:
            return _some(Mask.BEFORE, _at_j(vectors[term.args[0]]))
        return _connected(term.op, *operands) if operands else term

    vector: Term = fold(sentence.term, at_marker, is_connective)
    return vector


def _at_j(vector: Term) -> Term:
    return vector if vector in (TRUE, FALSE) else at_j(vector)


def _some(mask: Mask, score: Term) -> Term:
    """Whether a visible position has the score. Either side would do; it takes the weaker."""
    side = Side.LEFTMOST if mask is Mask.BEFORE else Side.RIGHTMOST
    return FALSE if score is FALSE else attend(side, mask, score, TRUE, FALSE)


def _connected(op: Op, *operands: Term) -> Term:
    """Folds constants, so that a bounded quantifier attends in one direction only."""
    if op is Op.NOT:
        (f,) = operands
        return f.args[0] if f.op is Op.NOT else {TRUE: FALSE, FALSE: TRUE}.get(f, ~f)
    deciding, neutral = (FALSE, TRUE) if op is Op.AND else (TRUE, FALSE)
    f, g = operands
    if deciding in operands:
        return deciding
    return g if f is neutral else f if g is neutral else Term(op, operands)
