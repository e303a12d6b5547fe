"""Two-variable first-order logic to B-RASP. PFO² gives a leftmost program."""

from uhaverify.lowering.sentence_vector import as_vector
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program
from uhaverify.models.first_order import Sentence


def fo_to_brasp(sentence: Sentence) -> Program | None:
    """An equal program, or None if the sentence relates three variables."""
    if (vector := as_vector(sentence)) is None:
        return None
    return Program(sentence.alphabet, Readout.END, vector, inferred=sentence.inferred)
