"""Transformers at finite precision: one file for each block, and the plain evaluator."""

from uhaverify.models.transformer.attention import NO_PICK
from uhaverify.models.transformer.feed_forward import Activation, FeedForward
from uhaverify.models.transformer.head import Head, Sums
from uhaverify.models.transformer.layer import Layer
from uhaverify.models.transformer.model import Stage, Transformer
from uhaverify.models.transformer.norm import Norm, NormKind, Placement
from uhaverify.models.transformer.output import Output
from uhaverify.models.transformer.positions import Extend, Positions
from uhaverify.models.transformer.predictor import Logits, Predictor
from uhaverify.models.transformer.rotary import Rotary

__all__ = [
    "NO_PICK",
    "Activation",
    "Extend",
    "FeedForward",
    "Head",
    "Layer",
    "Logits",
    "Norm",
    "NormKind",
    "Output",
    "Placement",
    "Positions",
    "Predictor",
    "Rotary",
    "Stage",
    "Sums",
    "Transformer",
]  # fmt: skip
