"""Whether some leftmost model under j<i answers as a given model does, at that model's readout."""

from collections.abc import Iterator

from uhaverify.automata.cycle import Cycle
from uhaverify.automata.exploration import side_by_side
from uhaverify.automata.minimise import minimise
from uhaverify.automata.partial_order import cycle
from uhaverify.decide.results import Beyond
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model, Readout
from uhaverify.translations.translation import minimal_dfa


def leftmost_rival(model: Model, assuming: Model | None) -> Beyond:
    """Whether the model is beyond all leftmost ones. With `assuming`, it may stay open."""
    language, assumed = minimal_dfa(model), minimal_dfa(assuming) if assuming else None
    claim = f"leftmost model under j<i at readout {model.readout} " + (
        "answers the assumed words as rightmost does" if assumed else "has the rightmost language"
    )
    for automaton in _alike(language, assumed):
        found = cycle(automaton, at_last=model.readout is Readout.LAST)
        if found is None:
            return Beyond(False, f"another {claim}")
        if assumed is None or _stays_inside(found, assumed):
            return Beyond(True, f"no {claim}", found)
    return Beyond(None, "each certificate that was found has words outside the assumption")


def _alike(language: Automaton, assumed: Automaton | None) -> Iterator[Automaton]:
    """Minimal automata that differ from the language only outside the assumed words."""
    yield language
    if assumed is None:
        return
    table, accepts = side_by_side((language, language.start), (assumed, assumed.start))
    for outside in (False, True):
        answers = (accepted if inside else outside for accepted, inside in accepts.tolist())
        yield minimise(Automaton.from_lists(language.alphabet, table.tolist(), answers))


def _stays_inside(found: Cycle, assumed: Automaton) -> bool:
    """Whether both words are assumed for every number of rounds."""
    state, seen = assumed.after(assumed.start, found.u), set()
    while state not in seen:
        seen.add(state)
        if not {assumed.after(state, v + found.z) for v in ((), found.v)} <= assumed.accepting:
            return False
        state = assumed.after(state, found.v + found.w)
    return True
