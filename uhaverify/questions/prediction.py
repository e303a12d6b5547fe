"""`predicts` as a comparison, and what its counterexample means."""

from dataclasses import replace
from itertools import compress

from uhaverify.automata.words import shortest_word
from uhaverify.decide.results import Prediction, Result, Subject
from uhaverify.decide.verdict import decide
from uhaverify.errors import InputError, InternalError, LimitError, Place
from uhaverify.inputs.question import Question
from uhaverify.languages.targets import Language
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Word, accepted
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.prediction import Allow, Mistakes
from uhaverify.models.transformer.predictor import EOS, Predictor
from uhaverify.searches.fidelity import is_proved_equal

_UNTIL_TIMEOUT = 1e6


def prediction(question: Question, loaded: list[Model]) -> Comparison:
    """The statement that the model makes no mistake. Refuses one that is about no prefix."""
    predictor, source = question.subjects(loaded)
    assert isinstance(predictor, Predictor)
    automaton = _proved_automaton(source, predictor.alphabet)
    if not automaton.accepting:
        raise InputError("the language is empty, so there is no prefix", Place(source.name))
    # In a minimal automaton, all words that cannot be completed lead to one state.
    dead = automaton.absorbing() - automaton.accepting
    live = frozenset(range(len(automaton.next))) - dead
    allow = Allow.named(question.allow or "top")
    mistakes = Mistakes(predictor.alphabet, predictor, automaton, live, allow)
    assuming = None if question.assuming is None else loaded[-1]
    least = max(question.min_len, int(predictor.bos is None))
    comparison = Comparison(Relation.EMPTY, (mistakes,), assuming, least)
    if assuming or least:
        prefixes = replace(comparison, models=(automaton.changed(accepting=live),))
        _check_some_prefix(prefixes, question.bound(loaded), source)
    return comparison


def _proved_automaton(source: Model, alphabet: tuple[str, ...]) -> Automaton:
    language = Language(source)
    if not is_proved_equal(language, _UNTIL_TIMEOUT):
        raise LimitError(f"the automaton of {source.name} could not be proved equal to it")
    table = tuple(map(tuple, language.automaton.table(alphabet)))
    return language.automaton.changed(alphabet=alphabet, next=table)


def _check_some_prefix(prefixes: Comparison, bound: int | None, source: Model) -> None:
    if any(result.counterexample is not None for result in decide(prefixes, bound)):
        return
    lengths = f"{prefixes.min_len} " + ("or more" if bound is None else f"to {bound}")
    assumed = f" that {prefixes.assuming.name} accepts" if prefixes.assuming else ""
    cause = f"nothing is left to ask about: no word has a prefix of {lengths} symbols{assumed}"
    raise InputError(cause, Place(source.name))


def explained(found: Result, comparison: Comparison, source: Model) -> Prediction:
    """The result with both models named, and with the tokens after its counterexample."""
    (mistakes,) = comparison.models
    assert isinstance(mistakes, Mistakes)
    predictor, prefix = mistakes.predictor, found.counterexample
    models = (
        Subject(predictor.name, None, predictor.arithmetic),
        Subject(source.name, source.readout, source.arithmetic),
    )
    result = replace(
        Prediction(**vars(found)), models=models, answers=(), allow=str(mistakes.allow)
    )
    if prefix is None:
        return result
    (logits,) = predictor.logits([prefix])
    allowed = tuple(compress(predictor.tokens, mistakes.allow.allowed(logits)))
    legal = mistakes.legal_after(prefix)
    _replay(mistakes.language, source, prefix, [token for token in legal if token != EOS])
    by_token = dict(zip(predictor.tokens, logits.tolist(), strict=True))
    return replace(result, allowed=allowed, legal=legal, logits=by_token)


def _replay(automaton: Automaton, source: Model, prefix: Word, legal: list[str]) -> None:
    """Checks the automaton against its source, on the prefix and after each legal symbol."""
    words = [prefix]
    for start in ((*prefix, symbol) for symbol in legal):
        state = automaton.states(start)[-1]
        words.append(start + shortest_word(automaton, state, automaton.accepting.__contains__))
    if accepted(source, words) != accepted(automaton, words):
        raise InternalError(f"{source.name} and its automaton differ after {list(prefix)}")
