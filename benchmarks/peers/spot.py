"""Spot's input: the mirror image in LTLf, since it has no past operators."""

from peers.question import Inexpressible, at_end_marker, symbol_codes
from uhaverify.models.ltl import LOOKS_AHEAD, Formula
from uhaverify.models.terms import FALSE, Op, Term, fold_all

MAX_CHARACTERS = 100_000_000
"""Spot's syntax cannot name a subformula, so sharing can make the text exponentially long."""


def spot_input(a: Formula, b: Formula) -> bytes:
    """Unsatisfiable iff the languages are equal. A trace is the marker, then the word reversed."""
    codes = symbol_codes(a.alphabet)

    def spell(term: Term, operands: list[str]) -> str:
        if term.op in LOOKS_AHEAD:
            raise Inexpressible("mixed")
        if sum(map(len, operands)) > MAX_CHARACTERS:
            raise Inexpressible("too long")
        match term.op, operands:
            case Op.SYMBOL, _:
                cube = codes[term.label]
                return "(" + "&".join(f"{'' if on else '!'}b{bit}" for bit, on in cube) + ")"
            case Op.NOT, [f]:
                return f"!{f}"
            case Op.AND | Op.OR, [f, g]:
                return f"({f}{'&' if term.op is Op.AND else '|'}{g})"
            case Op.PAST, [f]:
                return f"X[!](F({f}))"
            case Op.SINCE, [f, g]:
                return f"X[!]({g})" if term.args[0] is FALSE else f"X[!]({f} U {g})"
            case _:
                return term.op.value

    left, right = at_end_marker(a), at_end_marker(b)
    texts = fold_all([left, right], spell)
    return f"{texts[left]} xor {texts[right]}\n".encode()
