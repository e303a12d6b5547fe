"""Whether some leftmost model under j<i answers as a given model does, at that model's readout."""

from collections.abc import Iterator

import numpy as np

from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.models.exploration import Rows, explore
from uhaverify.models.minimise import minimise
from uhaverify.questions.results import Beyond, CycleWords
from uhaverify.translations.partial_order import Cycle, cycle
from uhaverify.translations.translation import minimal_dfa


def leftmost_rival(model: Model, assuming: Model | None) -> Beyond:
    """With `assuming`, only the words that it accepts count, and the answer may stay open."""
    language, assumed = minimal_dfa(model), minimal_dfa(assuming) if assuming else None
    claim = f"leftmost model under j<i at readout {model.readout} " + (
        "answers the assumed words as rightmost does" if assumed else "has the rightmost language"
    )
    for automaton in _alike(language, assumed):
        found = cycle(automaton, at_last=model.readout is Readout.LAST)
        if found is None:
            return Beyond(False, f"another {claim}")
        if assumed is None or _stays_inside(found, assumed):
            return Beyond(True, f"no {claim}", CycleWords(*found))
    return Beyond(None, "each certificate that was found has words outside the assumption")


def _alike(language: Automaton, assumed: Automaton | None) -> Iterator[Automaton]:
    """Minimal automata that differ from the language only outside the assumed words."""
    yield language
    if assumed is None:
        return
    columns = list(map(assumed.alphabet.index, language.alphabet))
    tables = np.array(language.next), np.array(assumed.next)[:, columns]

    def step(pairs: Rows) -> Rows:
        return np.stack([table[pairs[:, k]] for k, table in enumerate(tables)], axis=2)

    pairs, table = explore(np.array([language.start, assumed.start]), step)
    for outside in (False, True):
        accepts = (
            p in language.accepting if q in assumed.accepting else outside
            for p, q in pairs.tolist()
        )
        yield minimise(Automaton.from_lists(language.alphabet, table.tolist(), accepts))


def _stays_inside(found: Cycle, assumed: Automaton) -> bool:
    """Whether both words are assumed for every number of rounds."""
    state, seen = assumed.after(assumed.start, found.u), set()
    while state not in seen:
        seen.add(state)
        if not {assumed.after(state, v + found.z) for v in ((), found.v)} <= assumed.accepting:
            return False
        state = assumed.after(state, found.v + found.w)
    return True
