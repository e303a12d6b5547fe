"""`synth`: the smallest model of a shape for a language or for labelled words."""

from uhaverify.questions.synthesis.question import synth
from uhaverify.questions.synthesis.results import Synthesis

__all__ = ["Synthesis", "synth"]
