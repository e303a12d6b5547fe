"""Transformers at finite precision: one file for each block, and the plain evaluator."""

from uhaverify.models.transformer.feed_forward import Activation, FeedForward
from uhaverify.models.transformer.head import Head, Sums
from uhaverify.models.transformer.layer import Layer
from uhaverify.models.transformer.model import NO_PICK, Stage, Transformer
from uhaverify.models.transformer.norm import Norm, Placement
from uhaverify.models.transformer.output import Output
from uhaverify.models.transformer.positions import Extend, Positions

__all__ = [
    "NO_PICK", "Activation", "Extend", "FeedForward", "Head", "Layer", "Norm", "Output",
    "Placement", "Positions", "Stage", "Sums", "Transformer",
]  # fmt: skip
