"""Transformer to LTL (Theorem 7.1). Leftmost heads under j<i need only `P`."""

from uhaverify.models.ltl import Formula
from uhaverify.models.transformer import Transformer
from uhaverify.translations.activation_names import acceptance
from uhaverify.translations.brasp_to_ltl import select


def uhat_to_ltl(model: Transformer, undefined: bool = False) -> Formula:
    """A formula for the accepted words or, with `undefined`, for those whose output is NaN."""
    return Formula(model.alphabet, model.readout, acceptance(model, select, undefined))
