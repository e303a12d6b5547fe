"""A language as a given kind of model under a given readout, or the reason why there is none.

The constructions that search for cycles are imported late, since networkx is slow to load.
"""

from contextlib import suppress
from typing import NamedTuple

from uhaverify.automata.cycle import Counter, Cycle
from uhaverify.automata.minimise import minimise
from uhaverify.automata.words import shortest_word
from uhaverify.errors import LimitError
from uhaverify.lowering.sentence_vector import fo_to_brasp
from uhaverify.models.attention import Pooling
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout, Word
from uhaverify.models.brasp import Program
from uhaverify.models.cascade import Cascade
from uhaverify.models.first_order import Sentence
from uhaverify.models.logic import Logical
from uhaverify.models.ltl import Formula
from uhaverify.models.regex import Regex
from uhaverify.models.terms import FALSE, TRUE, any_of, fold, symbol
from uhaverify.models.transformer import Transformer
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp
from uhaverify.translations.dfa_to_regex import dfa_to_regex, pofa_to_regex
from uhaverify.translations.ltl_to_pooling import ltl_to_pooling
from uhaverify.translations.mirror import MIRRORED_READOUT, mirror
from uhaverify.translations.pofa_to_cascade import pofa_to_cascade
from uhaverify.translations.readouts import with_readout
from uhaverify.translations.routes import convert, convert_to, translatable

_READABLE_LETTERS = 100


class Obstacle(NamedTuple):
    """Why no such model exists: a certificate, or else words that the reason speaks of.

    If `mirrored`, the certificate is about the reversed language.
    """

    reason: str
    certificate: Cycle | Counter | None = None
    words: tuple[Word, ...] = ()
    mirrored: bool = False


def translation(model: Model, kind: str, readout: Readout, leftmost: bool) -> Model | Obstacle:
    """The language as a model of this kind, or why there is none.

    Only formulas, programs and transformers take the `readout`. For other kinds, `leftmost` asks
    for the R-trivial form: a POFA, an R-expression or a sentence of PFO².
    """
    model = translatable(model)
    match kind:
        case "dfa" if not leftmost:
            return minimal_dfa(model)
        case "dfa" | "pofa":
            return _pofa(minimal_dfa(model))
        case "cascade":
            pofa = _pofa(minimal_dfa(model))
            return pofa if isinstance(pofa, Obstacle) else pofa_to_cascade(pofa)
        case "regex":
            return _regex(model, leftmost)
        case "fo":
            return _sentence(model, leftmost)
        case _:
            return _attending(model, kind, readout, leftmost)


def dual_translation(model: Model, kind: str, readout: Readout) -> Model | Obstacle:
    """The language in L-trivial form, such as `F` alone or rightmost under i<j, or why not."""
    model = _without_extras(translatable(model))
    if model.readout is Readout.LAST:
        model = with_readout(convert_to(model, Formula), Readout.END)
    result = translation(mirror(model), kind, MIRRORED_READOUT[readout], leftmost=True)
    if isinstance(result, Obstacle):
        reason = f"no model that only has F, or rightmost heads under i<j, has it at {readout}"
        if result.certificate:
            reason = "the language is not L-trivial, so it has no dual form"
        words = tuple(word[::-1] for word in result.words)
        return Obstacle(reason, result.certificate, words, mirrored=True)
    return mirror(result)


def pooling_translation(model: Model, pooling: Pooling, readout: Readout) -> Model | Obstacle:
    formula = translation(model, "ltl", readout, leftmost=True)
    if not isinstance(formula, Obstacle):
        assert isinstance(formula, Formula)
        return ltl_to_pooling(formula, pooling)
    reason = f"{formula.reason}, so neither does {pooling} attention at finite precision"
    return formula._replace(reason=reason) if formula.certificate else formula


def minimal_dfa(model: Model) -> Automaton:
    return minimise(convert_to(model, Automaton))


def _pofa(automaton: Automaton) -> Automaton | Obstacle:
    from uhaverify.automata.partial_order import partial_order

    ordered = partial_order(automaton)
    if isinstance(ordered, Cycle):
        return Obstacle("the language is not R-trivial, so no POFA recognises it", ordered)
    return ordered


def _if_dual(model: Model, kind: str) -> Model | None:
    """The dual form, where the language has one and it is not too large to find."""
    with suppress(LimitError):
        if isinstance(result := dual_translation(model, kind, Readout.START), Model):
            return result
    return None


def _regex(model: Model, leftmost: bool) -> Model | Obstacle:
    """An R-expression if there is one, else an L-expression, unless another is far shorter."""
    automaton = minimal_dfa(model)
    pofa = _pofa(automaton)
    if leftmost:
        return pofa if isinstance(pofa, Obstacle) else pofa_to_regex(pofa)
    special: Model | None = None
    with suppress(LimitError):
        special = None if isinstance(pofa, Obstacle) else pofa_to_regex(pofa)
    special = special or _if_dual(automaton, "regex")
    if special and _letters(special) <= _READABLE_LETTERS:
        return special
    try:
        general = model if isinstance(model, Regex) else dfa_to_regex(automaton)
    except LimitError:
        if special is None:
            raise
        return special
    return special if special and _letters(special) <= 4 * _letters(general) else general


def _letters(model: Model) -> int:
    """How many symbols and classes an expression has when it is written out."""
    assert isinstance(model, Regex)
    return fold(model.term, lambda _, below: sum(below) or 1)


def _sentence(model: Model, leftmost: bool) -> Model | Obstacle:
    """A first-order sentence. Made from an automaton, it is in PFO² or FFO² where possible."""
    if isinstance(model, Sentence) and (model.is_pfo2 or not leftmost):
        return model
    model = _without_extras(model)
    if not leftmost and model.readout is None:
        model = minimal_dfa(model)
        if isinstance(_pofa(model), Obstacle) and (dual := _if_dual(model, "fo")):
            return dual
    readout = Readout.END if leftmost else model.readout or Readout.END
    formula = _attending(model, "ltl", readout, leftmost)
    return convert(formula, "fo") if isinstance(formula, Model) else formula


def _attending(model: Model, kind: str, readout: Readout, leftmost: bool) -> Model | Obstacle:
    """A formula, program or transformer. It keeps the source's structure wherever that will do."""
    if readout is Readout.LAST and model.accepts(()):
        return Obstacle("the language has the empty word, which readout last rejects", words=((),))
    model = _without_extras(model)
    if direct := _with_same_structure(model):
        direct = _at(direct, readout)
        if not leftmost or direct.is_leftmost:
            return convert(direct, kind)
    automaton = minimal_dfa(model)
    if not leftmost and readout is Readout.START and (dual := _if_dual(automaton, kind)):
        return dual
    judged_at = Readout.END if readout is Readout.START and not leftmost else readout
    result: Logical | Obstacle = _leftmost_program(automaton, judged_at)
    if isinstance(result, Obstacle) and not leftmost:
        from uhaverify.translations.dfa_to_ltl import dfa_to_ltl

        formula = dfa_to_ltl(automaton)
        reason = "the language is not star-free, which hard attention without positions needs"
        result = Obstacle(reason, formula) if isinstance(formula, Counter) else formula
    return result if isinstance(result, Obstacle) else convert(_at(result, readout), kind)


def _with_same_structure(model: Model) -> Logical | Transformer | None:
    """The model as a formula, program or transformer, if that needs no automaton in between."""
    match model:
        case Logical() | Transformer():
            return model
        case Sentence():
            return fo_to_brasp(model)
        case Cascade():
            return cascade_to_brasp(model)
    return None


def _without_extras(model: Model) -> Model:
    """A transformer that is not plain becomes a program or automaton; other models are kept."""
    if not isinstance(model, Transformer) or model.is_plain:
        return model
    return convert(model, "brasp") if model.has_formula else minimal_dfa(model)


def _at(model: Logical | Transformer, readout: Readout) -> Logical | Transformer:
    return model if model.readout is readout else with_readout(convert_to(model, Formula), readout)


def _leftmost_program(automaton: Automaton, readout: Readout) -> Program | Obstacle:
    """A leftmost program that stays leftmost when it is given `readout`."""
    from uhaverify.automata.partial_order import partial_order

    alphabet, table, accepting = automaton.alphabet, automaton.next, automaton.accepting
    if readout is Readout.START:
        if len(table) == 1:
            return Program(alphabet, readout, TRUE if accepting else FALSE)
        other = shortest_word(automaton, 0, lambda state: (state in accepting) != (0 in accepting))
        reason = "under j<i the start marker sees nothing, yet the language tells two words apart"
        return Obstacle(reason, words=((), other))
    reason = f"no leftmost model recognises the language under readout {readout}"
    ordered = partial_order(automaton)
    if not isinstance(ordered, Cycle):
        return cascade_to_brasp(pofa_to_cascade(ordered))
    if readout is Readout.END:
        return Obstacle(reason, ordered)
    # The last symbol is in view, so only the words that may precede each symbol need a POFA.
    cases = []
    for k, name in enumerate(alphabet):
        preceding = frozenset(state for state, row in enumerate(table) if row[k] in accepting)
        ordered = partial_order(minimise(automaton.changed(accepting=preceding)))
        if isinstance(ordered, Cycle):
            return Obstacle(reason, ordered._replace(z=(*ordered.z, name)))
        cases.append(symbol(name) & cascade_to_brasp(pofa_to_cascade(ordered)).term)
    return Program(alphabet, readout, any_of(cases))
