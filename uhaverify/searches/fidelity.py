"""Holds the minimal automaton of a language against the model that it was made from."""

from collections.abc import Sequence
from dataclasses import replace

from uhaverify.decide.results import Result, Verdict
from uhaverify.errors import InternalError, LimitError
from uhaverify.languages.targets import Language, Task
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Word, accepted
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.runtime.processes import limited

PROOF_SECONDS = 2.0
"""How long `classify` and `synth` wait for the proof before they go on without it."""


def is_proved_equal(language: Language, seconds: float) -> bool:
    """Whether the automaton is proved equal in time. Raises `InternalError` if it differs."""
    source, automaton = language.source, language.automaton
    if isinstance(source, Automaton):
        _check_quotient(source, automaton)
        return True
    from uhaverify.decide.verdict import decide  # Automata are spared loading the engines.

    def answer() -> Result:
        results = decide(Comparison(Relation.EQUIV, (source, automaton)))
        return replace(next(x for x in results if x.verdict is not Verdict.UNKNOWN), proof=None)

    try:
        result = limited(answer, seconds)
    except LimitError:
        return False
    if not result:
        raise InternalError(f"{source.name} and its automaton differ on {result.counterexample}")
    return True


def replayed(target: Task, words: Sequence[Word]) -> list[bool | None]:
    """The words' labels. Raises `InternalError` if the source model answers otherwise."""
    labels = list(map(target.label, words))
    if isinstance(target, Language) and accepted(target.source, list(words)) != labels:
        raise InternalError(f"{target.source.name} and its automaton differ on one of {words}")
    return labels


def _check_quotient(source: Automaton, minimal: Automaton) -> None:
    """Each reachable state of `source` must act as one state of `minimal`, from the start on."""
    table, image = minimal.table(source.alphabet), {source.start: minimal.start}
    pending = [source.start]
    for state in pending:
        agrees = (state in source.accepting) == (image[state] in minimal.accepting)
        for target, wanted in zip(source.next[state], table[image[state]], strict=True):
            if target not in image:
                image[target] = wanted
                pending.append(target)
            agrees = agrees and image[target] == wanted
        if not agrees:
            raise InternalError(f"the minimal automaton of {source.name} is wrong at state {state}")
