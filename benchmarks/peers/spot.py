"""Spot's input: LTLf, which for a pair is the mirror image, since Spot has no past operators."""

import re

from peers.question import Cube, Inexpressible, at_end_marker, symbol_codes
from process_models import ProcessModel
from uhaverify.models.ltl import LOOKS_AHEAD, Formula
from uhaverify.models.terms import FALSE, Op, Term, fold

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
                return _spelt(codes[term.label])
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

    left, right = (fold(at_end_marker(formula), spell) for formula in (a, b))
    return f"{left} xor {right}\n".encode()


def spot_process(model: ProcessModel) -> bytes:
    """The file's own text, with each activity as its code and with X marked as strong.

    A fresh atom keeps the formula from being valid, so that only an unsatisfiable one is constant.
    """
    spelling = {name: _spelt(cube) for name, cube in symbol_codes(model.activities).items()}
    spelling |= {"X": "X[!]", "WX": "X", "wX": "X", "X[!]": "X[!]"}
    text = " ".join(model.path.read_text(encoding="utf-8").split())
    coded = re.sub(r"X\[!]|\w+", lambda word: spelling.get(word[0], word[0]), text)
    return f"({coded}) & fresh\n".encode()


def _spelt(cube: Cube) -> str:
    bits = "&".join(f"{'' if on else '!'}b{bit}" for bit, on in cube)
    return f"({bits or 'true'})"
