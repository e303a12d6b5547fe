"""What all the peers' encodings start from."""

from collections.abc import Sequence

from uhaverify.models.ltl import LOOKS_AHEAD, Formula
from uhaverify.models.terms import FALSE, Op, Term, fold, is_connective

Cube = list[tuple[int, bool]]
"""Bit numbers, each with its value."""

_MIRROR = {Op.PAST: Op.FUTURE, Op.FUTURE: Op.PAST, Op.SINCE: Op.UNTIL, Op.UNTIL: Op.SINCE}


class Inexpressible(Exception):
    """The peer's input language cannot state this question. The message goes in the table."""


def at_end_marker(formula: Formula) -> Term:
    """The formula where no symbol holds and nothing follows. What is left of it looks back."""

    def settled(term: Term, operands: list[Term]) -> Term:
        if term.op is Op.SYMBOL or term.op in LOOKS_AHEAD:
            return FALSE
        return term.over(operands) if operands else term

    return fold(formula.term, settled, is_connective)


def mirrored(term: Term) -> Term:
    """What holds at the same position of the reversed word."""
    return fold(term, lambda t, operands: Term(_MIRROR.get(t.op, t.op), tuple(operands), t.label))


def code_width(alphabet: Sequence[str]) -> int:
    return max(1, (len(alphabet) - 1).bit_length())


def symbol_codes(alphabet: Sequence[str]) -> dict[str, Cube]:
    """A binary code in which every bit pattern is a symbol, so that it needs no constraint."""
    width = code_width(alphabet)
    top = 1 << width - 1

    def cube(code: int) -> Cube:
        top_bit_is_free = code < top and code + top >= len(alphabet)
        return [(bit, bool(code >> bit & 1)) for bit in range(width - top_bit_is_free)]

    return {name: cube(code) for code, name in enumerate(alphabet)}
