"""Each softmax engine alone. Its margins are held to those of brute force."""

from contextlib import suppress
from functools import lru_cache
from itertools import islice

from uhaverify.decide.verdict import softmax_task
from uhaverify.errors import LimitError
from uhaverify.queries.verdicts import Refuted
from uhaverify.softmax.bounds import Bounds
from uhaverify.softmax.counts import Counts
from uhaverify.softmax.enumeration import each_length
from uhaverify.softmax.search import Search
from uhaverify.softmax.task import Cleared
from uhaverify.softmax.walk import Walk

_ROUNDING = 1e-3
"""The engines that evaluate words give their own margin, not a bound on the plain evaluator's."""
_SEARCH_ROUNDS = 2
_BOUNDING_STEPS = 6
_ENUMERATED_LENGTHS = 7


@lru_cache(1)
def _task(case):
    return softmax_task(case.comparison, case.max_len)


def _held(case, findings, slack):
    for finding in findings:
        if isinstance(finding, Cleared):
            for length, margin in enumerate(finding.margins.tolist(), finding.first):
                least = case.margins.get(length, margin)
                assert margin <= least + slack, f"{margin} at length {length}, but it is {least}"
        yield finding


def walk(case):
    return _held(case, Walk(_task(case)).up_to(case.longest), _ROUNDING)


def enumeration(case):
    return _held(case, islice(each_length(_task(case)), _ENUMERATED_LENGTHS), _ROUNDING)


def counts(case):
    return _held(case, Counts(_task(case)), _ROUNDING)


class _ShortSearch(Search):
    """With no failure to find, the search would go on for ever."""

    rounds = 0

    def _lengths(self):
        self.rounds += 1
        return super()._lengths() if self.rounds <= _SEARCH_ROUNDS else []


def search(case):
    return map(Refuted, _ShortSearch(_task(case)))


class _ShortBounds(Bounds):
    """A length that barely passes would be split for seconds."""

    steps = 0

    def _bounded(self, *arguments, **options):
        self.steps += 1
        if self.steps > _BOUNDING_STEPS:
            raise LimitError("enough")
        return super()._bounded(*arguments, **options)


class _BlindBounds(_ShortBounds):
    """It tries no extreme path, so that finding a failure cannot hide a bound that misses it."""

    def _tried(self, *_):
        return iter(())


def bounds(case, engine=_ShortBounds):
    with suppress(LimitError):
        yield from _held(case, engine(_task(case)), 1e-9)


def blind_bounds(case):
    return bounds(case, _BlindBounds)
