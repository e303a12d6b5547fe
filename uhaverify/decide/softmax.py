"""Races the engines for transformers that cannot be tabulated, and adds up what they clear."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import islice
from math import inf
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from uhaverify.decide.results import Result
from uhaverify.decide.verdict import softmax_task
from uhaverify.engines.portfolio import Report
from uhaverify.errors import LimitError
from uhaverify.models.base import Word
from uhaverify.models.comparison import Comparison
from uhaverify.queries.verdicts import EVERY_LENGTH, Bounded, Refuted
from uhaverify.runtime.batches import usable_cores
from uhaverify.runtime.memory import keep_freed_memory, out_of_memory
from uhaverify.runtime.processes import Job, raced, slow_down_after
from uhaverify.softmax.bounds import Bounds
from uhaverify.softmax.counts import Counts
from uhaverify.softmax.enumeration import each_length
from uhaverify.softmax.one_word import fails_in_any_kernel
from uhaverify.softmax.reader import Care, Reader
from uhaverify.softmax.search import Search
from uhaverify.softmax.task import Cleared, Task
from uhaverify.softmax.walk import Share, Walk, pass_lengths

_SEARCH_SPRINT = 3.0
"""Seconds of work after which the search seldom finds more, and yields the cores to the proofs."""
_MOST_WALKERS = 8
_FEW_WORDS = 10_000

_Message = tuple[str, int, Cleared | Refuted]
"""An engine, which of its passes this is, and a finding."""


class Race:
    """`margins[n]` is a proved margin for the words of length n, or NaN while they are open."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.margins = np.full(task.longest + 2, np.nan)
        self.margins[: task.shortest] = inf
        self.any_kernel = np.arange(task.longest + 2) < task.shortest
        self._bound, self._findings = task.shortest - 1, 0
        self._failures: list[tuple[int, ...]] = []
        self._judged = cache(self._judgement)
        self._always_fails = cache(partial(fails_in_any_kernel, task))
        self._details: tuple[object, dict[str, Any]] = None, {}

    def reports(self, searching: bool = True) -> Generator[Report]:
        """Goes on until every engine has given up, so the caller stops once it knows enough."""
        keep_freed_memory()
        threadpool_limits(1, "blas")  # Each core gets a worker of its own.
        task, passes = self.task, pass_lengths(self.task)
        jobs = [partial(_searched, task)] * searching
        walkers = min(usable_cores(), _MOST_WALKERS)
        engines: dict[str, Iterable[Cleared | Refuted]] = {}
        for name, engine in (("counts", Counts), ("bounds", Bounds)) * _has_many_words(task):
            with suppress(LimitError):
                engines[name] = engine(task)
        if engines:
            jobs.append(partial(_in_turn, engines))
            # On one layer these go much further than the walk, so they get a whole core.
            walkers = max(1, walkers - (len(task.models[0].layers) == 1))
        try:
            walk = Walk(task)
        except LimitError:
            jobs.append(partial(_enumerated, task))
        else:
            # The first pass is too short to be worth a process, and ends many questions.
            for length in islice(passes, int(task.shortest < 8)):
                for finding in walk.up_to(length):
                    yield "walk", self._noted(finding)
            jobs += [partial(_walked, walk, Share(k, walkers), passes) for k in range(walkers)]
        shares: dict[int, list[Cleared]] = defaultdict(list)
        starved = False
        for message in raced(*(partial(_noting_memory, job) for job in jobs)):
            match message:
                case "memory":
                    starved = True
                case "walk", int(number), Cleared() as share:
                    shares[number].append(share)
                    if len(shares[number]) == walkers:
                        yield "walk", self._noted(_common(shares.pop(number)))
                case str(name), _, Cleared() | Refuted() as finding:
                    yield name, self._noted(finding)
                case _:
                    yield "", None
        if starved:
            raise out_of_memory()

    def _noted(self, finding: Cleared | Refuted) -> Bounded | Refuted:
        if isinstance(finding, Refuted):
            # Of two failures of one length, the clearer is more likely to show in other kernels.
            self._failures.append(finding.word)
            least = min(map(len, self._failures))
            self._failures = [word for word in self._failures if len(word) == least]
            return Refuted(min(self._failures, key=lambda word: (self._judged(word)[0], word)))
        self._findings += 1
        lengths = slice(finding.first, finding.first + len(finding.margins))
        old, robust = self.margins[lengths], self.any_kernel[lengths]
        better = np.isnan(old) | (finding.any_kernel & ~robust)
        better |= (finding.any_kernel == robust) & (finding.margins > old)
        self.margins[lengths] = np.where(better, finding.margins, old)
        self.any_kernel[lengths] |= finding.any_kernel
        self._bound = int(np.isnan(self.margins).argmax()) - 1
        # A word with as many symbols as there are states can be pumped.
        longer = islice(self.task.counts(), min(self._bound + 1, len(self.task.next)), None)
        return Bounded(self._bound if next(longer, None) else EVERY_LENGTH)

    def detailed(self, result: Result) -> Result:
        """With the margins, and the number of words that are cleared."""
        word = result.counterexample
        bound = min(self._bound, self.task.longest if word is None else len(word) - 1)
        if (key := (bound, word, self._findings)) != self._details[0]:
            self._details = key, self._details_of(bound, word, result.alphabet)
        return replace(result, **self._details[1])

    def _details_of(self, bound: int, word: Word | None, alphabet: Word) -> dict[str, Any]:
        task, margins = self.task, self.margins[: bound + 1]
        details: dict[str, Any] = {
            "margin_by_length": tuple(x if x < inf else None for x in margins.tolist()),
            "covered": task.covered(bound) if bound >= task.shortest else None,
        }
        if word is not None:
            failure = tuple(map(alphabet.index, word))
            margin, robust = self._judged(failure)
            robust = robust or self._always_fails(failure)
            return details | {
                "margin": min(max(0.0, -margin), 1e30),
                "any_kernel": robust and not task.tabulated_floats,
            }
        if np.isfinite(margins).any():
            robust = bool(self.any_kernel[: bound + 1].all())
            return details | {
                "margin": float(margins.min()),
                "any_kernel": robust and not task.tabulated_floats,
            }
        return details

    def _judgement(self, failure: tuple[int, ...]) -> tuple[float, bool]:
        """Its margin, and whether it fails in every kernel."""
        margin, error, _ = self._reader.last(np.array([failure], int))
        return margin.item(), error is not None and bool(-margin.item() > error.item())

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self.task, Care.DOUBLES)


def failures(comparison: Comparison, max_len: int | None, seed: int = 0) -> Iterator[Word]:
    """Distinct counterexamples, each replayed. It may go on for ever, with or without more."""
    for codes in Search(softmax_task(comparison, max_len), seed, shortening=False):
        yield tuple(comparison.alphabet[k] for k in codes)


def _common(shares: list[Cleared]) -> Cleared:
    count = min(len(share.margins) for share in shares)
    margins = np.min([share.margins[:count] for share in shares], axis=0)
    return Cleared(0, margins, np.all([share.any_kernel[:count] for share in shares], axis=0))


def _noting_memory(job: Job[_Message]) -> Iterator[_Message | str]:
    """Otherwise a race would take the lack of memory for the job's end."""
    with suppress(MemoryError):
        yield from job()
        return
    yield "memory"


def _walked(walk: Walk, share: Share, passes: Iterator[int]) -> Iterator[_Message]:
    walk.share = share
    for length in passes:
        failed = False
        for finding in walk.up_to(length):
            failed |= isinstance(finding, Refuted)
            yield "walk", length, finding
        if failed:
            return


def _has_many_words(task: Task) -> bool:
    """Otherwise the walk is quick enough, and its margins are exact."""
    return any(total > _FEW_WORDS for total in task.totals())


def _in_turn(engines: dict[str, Iterable[Cleared | Refuted]]) -> Iterator[_Message]:
    return ((name, 0, finding) for name, engine in engines.items() for finding in engine)


def _enumerated(task: Task) -> Iterator[_Message]:
    return (("enumeration", 0, finding) for finding in each_length(task))


def _searched(task: Task) -> Iterator[_Message]:
    slow_down_after(_SEARCH_SPRINT)
    return (("search", 0, Refuted(word)) for word in Search(task))
