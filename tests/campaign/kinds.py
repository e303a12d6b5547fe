"""The kinds of case, how often each is drawn, and who judges it."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from campaign import counting_judges, judges, language_cases, model_cases, transformer_cases
from campaign import softmax_judges as soft


class Kind(NamedTuple):
    """`judges` gives each judge and the share of the cases that it hears; the dear ones rest."""

    share: int
    draw: Callable
    judges: dict


def _always(**named):
    return {name.replace("_", " "): (judge, 1) for name, judge in named.items()}


_ON_CIRCUITS = _always(**judges.ON_CIRCUITS) | {
    "recheck": (judges.rechecking, 1 / 12),
    "abc": (judges.abc, 1 / 48),
}
_UNROLLED = {"z3": (judges.z3, 1 / 24), "bitwuzla": (judges.bitwuzla, 1 / 24)}
_DEFINITION = _always(definition=judges.definition)
_ON_SOFTMAX = _always(brute_force=judges.brute_force, walk=soft.walk, counts=soft.counts) | {
    "default": (judges.default, 1 / 3),
    "enumeration": (soft.enumeration, 1 / 3),
    "search": (soft.search, 1 / 2),
    "bounds": (soft.bounds, 1 / 3),
    "blind bounds": (soft.blind_bounds, 1 / 3),
    "recheck": (judges.rechecking, 1 / 12),
}
_ON_COUNTING = _always(
    counters=counting_judges.counters,
    null_spaces=counting_judges.null_spaces,
    neighbours=counting_judges.neighbours,
)

KINDS = {
    "models": Kind(48, model_cases.models, _ON_CIRCUITS | _UNROLLED),
    "ltlf": Kind(15, language_cases.ltlf, _ON_CIRCUITS | _UNROLLED | _DEFINITION),
    "combined": Kind(4, language_cases.combined, _ON_CIRCUITS | _UNROLLED | _DEFINITION),
    "hard next-token": Kind(6, transformer_cases.hard_next_token, _ON_CIRCUITS | _DEFINITION),
    "softmax next-token": Kind(3, transformer_cases.softmax_next_token, _ON_SOFTMAX | _DEFINITION),
    "softmax classifier": Kind(3, transformer_cases.softmax_classifier, _ON_SOFTMAX),
    "c_rasp": Kind(21, language_cases.counting, _ON_COUNTING),
}
_IN_TURN = [name for name, kind in KINDS.items() for _ in range(kind.share)]
Random(0).shuffle(_IN_TURN)


def kind_of(seed):
    return _IN_TURN[seed % len(_IN_TURN)]


def case(seed):
    return KINDS[kind_of(seed)].draw(Random(f"campaign {seed}"))


def judges_for(seed):
    rng, panel = Random(f"judges {seed}"), KINDS[kind_of(seed)].judges
    return {name: judge for name, (judge, share) in panel.items() if rng.random() < share}
