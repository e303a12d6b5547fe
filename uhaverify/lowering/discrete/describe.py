"""Names every value of every variable of a network by a condition, in any Boolean logic."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from uhaverify.lowering.discrete.variables import NEVER, Count, Lookup, Network, Pick, Variable
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.precision import Numbers

Values = tuple[int, ...]


@dataclass
class Logic[B]:
    """How to build conditions on a position.

    `letters` holds one for each symbol, then the marker's. `attend(side, mask, levels, values)`
    says whether a position is picked, and whether each of `values` holds there. `levels` are the
    scores from best to worst; a position with none of them is never picked. Each value comes with
    the numbers of the levels at which it can hold. `cycle` names a periodic `Count`.
    """

    true: B
    letters: Sequence[B]
    negate: Callable[[B], B]
    conj: Callable[[B, B], B]
    any_of: Callable[[Iterable[B]], B]
    attend: Callable[[Side, Mask, Sequence[B], Sequence[tuple[B, Values]]], tuple[B, list[B]]]
    cycle: Callable[[int], Sequence[B]] | None = None

    def count(self, size: int, periodic: bool) -> Sequence[B]:
        if periodic:
            assert self.cycle is not None
            return self.cycle(size)
        past = [self.true]  # The count is past k where a position that is past k - 1 is visible.
        for _ in range(size - 1):
            past.append(self.attend(Side.LEFTMOST, Mask.BEFORE, past[-1:], [])[0])
        return [*(self.conj(a, self.negate(b)) for a, b in pairwise(past)), past[-1]]


def describe[B](network: Network, logic: Logic[B], guarded: Readout | None = None) -> list[B]:
    """The conditions for acceptance by each output and, last, for NaN, at the readout position.

    If that position is given as `guarded`, the last also holds on each word that meets an entry
    `NEVER` where it matters. On any other word, then, what the tables left out changes nothing.
    """
    needed, attended = {network.output}, set[Variable]()
    for variable in reversed(network.variables):
        if variable in needed and isinstance(variable, Lookup | Pick):
            needed.update(variable.inputs)
            attended.update(variable.inputs if variable in attended else ())
            attended.update((variable.key, variable.value) if isinstance(variable, Pick) else ())
    names, output = _Names(logic), network.output
    variables = [variable for variable in network.variables if variable in needed]
    for variable in variables:
        names.add(variable)
    *accepts, undefined = (names.among(output, x) for x in (*network.accepting, network.undefined))
    if guarded is None:
        return [*accepts, undefined]
    # A variable that some head reads matters at every position, and any other only at the readout.
    anywhere = logic.any_of([names.leaves_table(x) for x in variables if x in attended])
    here = [names.leaves_table(x) for x in variables if x not in attended]
    whole_word = Mask.FROM if guarded is Readout.START else Mask.UP_TO
    somewhere, _ = logic.attend(Side.LEFTMOST, whole_word, [anywhere], [])
    return [*accepts, logic.any_of([undefined, somewhere, *here])]


class _Query(NamedTuple):
    """All that a pick needs to know about one query."""

    levels: tuple[Values, ...]  # The keys of each score, from best to worst.
    results: tuple[tuple[int, Values, Values], ...]  # Each with its values and their levels.
    uniform: bool  # Whether every pick gives the same result.
    unpicked: int


class _Names[B]:
    def __init__(self, logic: Logic[B]) -> None:
        self.logic = logic
        self._conditions: dict[Variable, Sequence[B]] = {}
        self._sets: dict[tuple[Variable, Values], B] = {}

    def add(self, variable: Variable) -> None:
        logic = self.logic
        if isinstance(variable, Pick):
            ways = self._pick(variable)
        elif isinstance(variable, Lookup):
            ways = self._lookup(variable, variable.inputs, variable.table, {})
        elif isinstance(variable, Count):
            self._conditions[variable] = logic.count(variable.size, variable.periodic)
            return
        else:
            self._conditions[variable] = logic.letters
            return
        if variable.size == 2:
            one = logic.any_of(ways[1])
            self._conditions[variable] = logic.negate(one), one
        else:
            self._conditions[variable] = [logic.any_of(ways[k]) for k in range(variable.size)]

    def leaves_table(self, variable: Variable) -> B:
        """A condition that holds wherever the variable's entry is `NEVER`."""
        if isinstance(variable, Pick) and (missing := variable.results == NEVER).any():
            # Under a strict mask, only keys that the query cannot see are left out. Putting them
            # first asks just whether one is seen, which takes far fewer latches than the pick.
            scores = variable.scores if variable.mask.sees_self else missing[:, :-1] * 1
            guard = replace(variable, size=2, scores=scores, results=missing * 1)
            return self.logic.any_of(self._pick(guard)[1])
        if isinstance(variable, Lookup) and (missing := variable.table == NEVER).any():
            ways = self._lookup(replace(variable, size=2), variable.inputs, missing * 1, {})
            return self.logic.any_of(ways[1])
        return self.logic.any_of([])

    def among(self, variable: Variable, values: Values) -> B:
        if len(values) == variable.size:
            return self.logic.true
        if (key := (variable, values)) not in self._sets:
            conditions = self._conditions[variable]
            if len(values) > variable.size // 2:
                others = sorted(set(range(variable.size)).difference(values))
                self._sets[key] = self.logic.negate(self.among(variable, tuple(others)))
            else:
                self._sets[key] = self.logic.any_of([conditions[value] for value in values])
        return self._sets[key]

    def _lookup(
        self,
        variable: Lookup,
        inputs: Sequence[Variable],
        table: Numbers,
        done: dict[tuple[int, bytes], dict[int, B]],
    ) -> dict[int, list[B]]:
        """The disjoint ways to each result, by cases on the first input."""
        logic = self.logic
        ways: dict[int, list[B]] = defaultdict(list)
        if not inputs:
            ways[int(table)].append(logic.true)
            return ways
        groups = defaultdict(list)
        for value in np.flatnonzero(table.reshape(len(table), -1).max(axis=1) != NEVER).tolist():
            groups[len(inputs), table[value].tobytes()].append(value)
        for key, values in groups.items():
            if key not in done:
                rest = self._lookup(variable, inputs[1:], table[values[0]], done)
                done[key] = {r: logic.any_of(rest[r]) for r in rest if _is_needed(variable, r)}
            case = self.among(inputs[0], tuple(values))
            for result, condition in done[key].items():
                ways[result].append(logic.conj(case, condition))
        return ways

    def _pick(self, pick: Pick) -> dict[int, list[B]]:
        logic = self.logic
        queries = defaultdict(list)
        for query in np.flatnonzero(pick.results.max(axis=1) != NEVER).tolist():
            queries[_query(pick, query)].append(query)
        ways: dict[int, list[B]] = defaultdict(list)
        for (levels, results, uniform, unpicked), asking in queries.items():
            asked = self.among(pick.query, tuple(asking))
            wanted = [
                (logic.true if uniform else self.among(pick.value, values), at)
                for _, values, at in results
            ]
            scores = [self.among(pick.key, keys) for keys in levels]
            found, picked = logic.attend(pick.side, pick.mask, scores, wanted)
            for (result, _, _), condition in zip(results, picked, strict=True):
                ways[result].append(logic.conj(asked, condition))
            if _is_needed(pick, unpicked):
                ways[unpicked].append(logic.conj(asked, logic.negate(found)))
        return ways


def _is_needed(variable: Variable, result: int) -> bool:
    """A variable with two values is named by its second alone."""
    return result != NEVER and (variable.size != 2 or result == 1)


def _query(pick: Pick, query: int) -> _Query:
    scores = pick.scores[query].tolist()
    *results, unpicked = pick.results[query].tolist()
    keyed = pick.key is pick.value
    keys = [key for key in range(len(scores)) if not keyed or results[key] != NEVER]
    keys.sort(key=scores.__getitem__, reverse=True)
    levels = [list(tied) for _, tied in groupby(keys, scores.__getitem__)]
    if keyed:
        levels, unpicked = _coarsest(levels, results, unpicked)
    values, heights = defaultdict(set), defaultdict(set)
    for height, level in enumerate(levels):
        for value in level if keyed else range(len(results)):
            values[results[value]].add(value)
            heights[results[value]].add(height)
    return _Query(
        tuple(tuple(sorted(level)) for level in levels),
        tuple(
            (result, tuple(sorted(values[result])), tuple(sorted(heights[result])))
            for result in sorted(values)
            if _is_needed(pick, result)
        ),
        len(values) == 1,
        unpicked,
    )


def _coarsest(
    levels: list[list[int]], results: list[int], unpicked: int
) -> tuple[list[list[int]], int]:
    """Merges neighbouring levels that give one result, and drops a last one that acts as none."""
    merged: list[list[int]] = []
    previous: set[int] = set()
    for level in levels:
        outcomes = {results[key] for key in level}
        if len(outcomes) == 1 and outcomes == previous:
            merged[-1] += level
        else:
            merged.append(level)
        previous = outcomes
    if len(previous) == 1 and unpicked in (NEVER, *previous):
        return merged[:-1], previous.pop()
    return merged, unpicked
