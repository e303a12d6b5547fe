"""Finds the parts of a formula that can never hold here, though they can in other tools.

Those tools let several propositions hold at a position, and read a formula at the first one.
"""

import re
from typing import NamedTuple, NoReturn

from uhaverify.errors import InputError
from uhaverify.formats.symbols import show_symbol
from uhaverify.formats.text.ltl import TRY_LTLF, label, place_of
from uhaverify.inputs.atoms import is_ltlf
from uhaverify.models.base import Readout
from uhaverify.models.ltl import LOOKS_AHEAD, LOOKS_BACK, Formula
from uhaverify.models.terms import FALSE, Op, Term, fold, is_connective, postorder

_IF_MEANT = "if that is meant, declare the alphabet"
_FARTHEST = 4
_MOST_SYMBOLS = 64

_Symbols = dict[int, frozenset[str]]
"""By distance from the current position: the symbols of which one must stand there."""


class _Needs(NamedTuple):
    to_hold: _Symbols
    to_fail: _Symbols


def check_formula(formula: Formula, every_position: bool) -> None:
    """Refuses a formula with such a part. With `every_position`, its readout does not matter."""
    _check_one_symbol_a_position(formula)
    if not every_position:
        _check_readout(formula)


def _refuse(formula: Formula, part: Term, cause: str) -> NoReturn:
    advice = _IF_MEANT if is_ltlf(formula) else f"{_IF_MEANT}; {TRY_LTLF}"
    raise InputError(f"{cause}; {advice}", place_of(formula, part))


def _check_one_symbol_a_position(formula: Formula) -> None:
    def both(term: Term, first: _Symbols, second: _Symbols) -> _Symbols:
        joint = first | second
        for distance in first.keys() & second.keys():
            joint[distance] = first[distance] & second[distance]
            if not joint[distance]:
                one, other = (show_symbol(min(needs[distance])) for needs in (first, second))
                outcome = "hold" if term.op is Op.AND else "fail"
                cause = f"a position has one symbol, so {one} and {other} exclude each other"
                _refuse(formula, term, f"{label(formula, term)} can never {outcome}: {cause}")
        return joint

    def needs(term: Term, operands: list[_Needs]) -> _Needs:
        match term.op, operands:
            case Op.SYMBOL, _:
                if glued := re.fullmatch(r"([a-z][0-9]*)([SU])([a-z][0-9]*)", term.label):
                    spaced = " ".join(glued.groups())
                    _refuse(formula, term, f"{term.label} is one symbol, and not {spaced}")
                return _Needs({0: frozenset([term.label])}, {})
            case Op.NOT, [f]:
                return _Needs(f.to_fail, f.to_hold)
            case Op.AND, [f, g]:
                return _Needs(both(term, f.to_hold, g.to_hold), _either(f.to_fail, g.to_fail))
            case Op.OR, [f, g]:
                return _Needs(_either(f.to_hold, g.to_hold), both(term, f.to_fail, g.to_fail))
            case Op.SINCE | Op.UNTIL, [_, g] if term.args[0] is FALSE:
                step = 1 if term.op is Op.UNTIL else -1
                return _Needs({k + step: x for k, x in g.to_hold.items() if abs(k) < _FARTHEST}, {})
            case _:
                return _Needs({}, {})

    fold(formula.term, needs)


def _either(first: _Symbols, second: _Symbols) -> _Symbols:
    unions = {k: first[k] | second[k] for k in first.keys() & second.keys()}
    return {k: symbols for k, symbols in unions.items() if len(symbols) <= _MOST_SYMBOLS}


def _check_readout(formula: Formula) -> None:
    outermost, readout = postorder(formula.term, enter=is_connective), formula.readout
    symbols = [part for part in outermost if part.op is Op.SYMBOL]
    if symbols and readout is not Readout.LAST:
        name = label(formula, symbols[0])
        nearest = "first symbol is X" if readout is Readout.START else "last symbol is Y"
        cause = (
            f"{name} can never hold: readout {readout} reads it at a marker outside the word, "
            f"from where the {nearest} {name}"
        )
        _refuse(formula, formula.term, cause)
    temporal = [part for part in outermost if part.op in LOOKS_BACK | LOOKS_AHEAD]
    way, outward = ("back", LOOKS_BACK) if readout is Readout.START else ("ahead", LOOKS_AHEAD)
    if temporal and all(part.op in outward for part in temporal):
        cause = (
            f"{label(formula, temporal[0])} can never hold: operators are strict, and at readout "
            f"{readout} one that looks {way} sees no position of the word"
        )
        _refuse(formula, temporal[0], cause)
