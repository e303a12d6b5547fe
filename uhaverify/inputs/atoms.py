"""Decides what a position holds for LTLf formulas that were given no alphabet."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, TypeGuard, cast

from uhaverify.errors import InputError, Place
from uhaverify.formats import load as formats
from uhaverify.formats.symbols import atoms_in, excerpt, quote, set_symbol
from uhaverify.models.base import Model
from uhaverify.models.combination import Combination

if TYPE_CHECKING:
    from uhaverify.formats.text.ltlf import LtlfFormula

MAX_ATOMS = 10

_ADVICE = "for one atom at each position, list them with --alphabet"


def is_ltlf(model: object) -> TypeGuard[LtlfFormula]:
    return isinstance(model, Model) and model.source is not None and model.source.syntax == "ltlf"


def awaits_alphabet(model: Model) -> bool:
    if isinstance(model, Combination):  # Its operands were settled together, so one tells.
        return awaits_alphabet(cast(Model, model.nodes[0]))
    return is_ltlf(model) and model.undeclared


def reread(model: Model, alphabet: Sequence[str] | None) -> Model:
    if isinstance(model, Combination):
        return model.with_operands([reread(operand, alphabet) for operand in model.operands])
    assert model.source
    return formats.parse(model.source, alphabet)


def settled(models: Sequence[Model]) -> list[Model]:
    """The models, with each such formula over the alphabet that another model declares.

    If there are only such formulas, a symbol is any set of their atoms. Beside a model whose
    alphabet is inferred, and whose positions hold one symbol, each atom is a symbol.
    """
    others = [model for model in models if not awaits_alphabet(model)]
    if len(others) == len(models):
        return others
    if declared := next((model.alphabet for model in others if not model.inferred), None):
        return [reread(model, declared) if awaits_alphabet(model) else model for model in models]
    plain = [reread(x, None) if awaits_alphabet(x) and not x.inferred else x for x in models]
    if not others:
        sets = _all_sets(plain)
        return [_marked(reread(model, sets), undeclared=True) for model in plain]
    for other in others:
        if any(atoms_in(name) is not None for name in other.alphabet):
            cause = "beside LTLf, a model over sets of atoms must declare its alphabet"
            raise InputError(cause, Place(other.name))
    for model in filter(awaits_alphabet, plain):  # Refuses `last` where another model has it.
        reread(model, sorted({name for each in plain for name in each.alphabet}))
    return [_marked(model, undeclared=False) for model in plain]


def _settled_operands(first: Model, second: Model) -> Sequence[Model]:
    """As `settled`, but a long chain of formulas is read again only when it gains an atom."""
    if (
        awaits_alphabet(first)
        and awaits_alphabet(second)
        and not (first.inferred or second.inferred)
    ):
        if set(second.alphabet) <= set(first.alphabet):
            return first, _marked(reread(second, first.alphabet), undeclared=True)
        if set(first.alphabet) <= set(second.alphabet):
            return _marked(reread(first, second.alphabet), undeclared=True), second
    return settled([first, second])


Combination.settle = _settled_operands


def _marked(model: Model, undeclared: bool) -> Model:
    if isinstance(model, Combination) and awaits_alphabet(model) != undeclared:
        return model.with_operands([_marked(operand, undeclared) for operand in model.operands])
    return replace(model, undeclared=undeclared) if is_ltlf(model) else model


def _all_sets(formulas: Sequence[Model]) -> list[str]:
    atoms: set[str] = set()
    for formula in formulas:
        place, own = Place(formula.name), formula.alphabet[:-1]
        atoms.update(own)
        if len(atoms) > MAX_ATOMS:
            count = f"{len(atoms)} atoms" + " with the other formula's" * (len(own) < len(atoms))
            cause = f"there are {count}, and a position can hold any set of at most {MAX_ATOMS}"
            raise InputError(f"{cause}; {_ADVICE}", place)
        for atom in own:
            if atoms_in(set_symbol([atom])) != [atom]:
                cause = f"the atom {excerpt(quote(atom))} has one of {{ }} + , which spell sets"
                raise InputError(f"{cause}; {_ADVICE}", place)
    sizes = range(len(atoms) + 1)
    return [set_symbol(chosen) for size in sizes for chosen in combinations(sorted(atoms), size)]
