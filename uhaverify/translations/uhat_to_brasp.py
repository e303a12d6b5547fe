"""Transformer to B-RASP (Theorem 5.1). Each head's operations keep its side and mask."""

from uhaverify.models.attention import Mask, Side
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.terms import Term
from uhaverify.models.transformer import Transformer
from uhaverify.translations.activation_names import acceptance


def uhat_to_brasp(model: Transformer) -> Program:
    return Program(model.alphabet, model.readout, acceptance(model, _select))


def _select(side: Side, mask: Mask, score: Term, value: Term, default: Term) -> Term:
    return attend(side, mask, at_j(score), at_j(value), default)
