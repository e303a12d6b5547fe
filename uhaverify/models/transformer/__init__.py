"""Transformers at finite precision: one file for each block, and the plain evaluator."""

from uhaverify.models.transformer.attention import NO_PICK as NO_PICK
from uhaverify.models.transformer.feed_forward import Activation as Activation
from uhaverify.models.transformer.feed_forward import FeedForward as FeedForward
from uhaverify.models.transformer.head import Head as Head
from uhaverify.models.transformer.head import Sums as Sums
from uhaverify.models.transformer.layer import Layer as Layer
from uhaverify.models.transformer.model import Stage as Stage
from uhaverify.models.transformer.model import Transformer as Transformer
from uhaverify.models.transformer.norm import Norm as Norm
from uhaverify.models.transformer.norm import NormKind as NormKind
from uhaverify.models.transformer.norm import Placement as Placement
from uhaverify.models.transformer.output import Output as Output
from uhaverify.models.transformer.positions import Extend as Extend
from uhaverify.models.transformer.positions import Positions as Positions
from uhaverify.models.transformer.predictor import Logits as Logits
from uhaverify.models.transformer.predictor import Predictor as Predictor
from uhaverify.models.transformer.rotary import Rotary as Rotary
