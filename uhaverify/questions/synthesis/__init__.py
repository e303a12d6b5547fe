"""`synth`: the smallest model of a shape for a language or for labelled words."""

from uhaverify.questions.synthesis.question import Synthesis, synth

__all__ = ["Synthesis", "synth"]
