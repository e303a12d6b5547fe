"""First-order logic to automaton."""

from contextlib import suppress

from uhaverify.errors import LimitError
from uhaverify.lowering.sentence_automaton import as_automaton
from uhaverify.lowering.sentence_vector import fo_to_brasp
from uhaverify.models.automaton import Automaton
from uhaverify.models.first_order import Sentence
from uhaverify.translations.brasp_to_ltl import brasp_to_ltl
from uhaverify.translations.ltl_to_dfa import ltl_to_dfa


def fo_to_dfa(sentence: Sentence) -> Automaton:
    """An equal automaton, built through LTL where possible, since that is the cheaper way."""
    if program := fo_to_brasp(sentence):
        with suppress(LimitError):
            return ltl_to_dfa(brasp_to_ltl(program))
    return as_automaton(sentence)
