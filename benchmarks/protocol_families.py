"""Families that are mostly protocols and schedules: locks, turns, buffers and deadlines."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from random import Random

from cases import Family, Spellings, ago, chain, first, letters, repeated
from uhaverify.models.ltl import (
    historically,
    iff,
    implies,
    past,
    since,
    tomorrow,
    until,
    yesterday,
)
from uhaverify.models.terms import FALSE, TRUE, Term, all_of, any_of


def only_if(event: Term, condition: Term) -> Term:
    return historically(implies(event, condition))


def lock(k: int) -> Spellings:
    """k threads take and release one lock properly: by who holds it, and by the last operation.

    The edit lets the last thread release twice once all have had a turn in order.
    """
    alphabet, (*operations, work) = letters(2 * k + 1)
    takes, releases = operations[::2], operations[1::2]
    holds = [since(~release, take) for take, release in zip(takes, releases, strict=True)]
    by_holder = all_of(
        only_if(take, ~any_of(holds)) & only_if(release, held)
        for take, release, held in zip(takes, releases, holds, strict=True)
    )

    def by_last_operation(excuse: Term) -> Term:
        after_take = [since(work, take) for take in takes]
        after_take[-1] |= excuse
        free = ~since(work, any_of(takes))
        return only_if(any_of(takes), free) & all_of(
            map(only_if, releases, after_take, strict=True)
        )

    edited = by_last_operation(chain(past, operations))
    return Spellings(alphabet, by_holder, by_last_operation(FALSE), edited)


def round_robin(k: int) -> Spellings:
    """k clients are served in turn, with pauses: by who came last, and by pairs that alternate."""
    alphabet, (*clients, pause) = letters(k + 1)
    by_last = all_of(only_if(t, since(pause, s)) for s, t in pairwise(clients))
    by_last &= only_if(clients[0], ~since(pause, any_of(clients[:-1])))
    pairs = [*pairwise(clients), (clients[0], clients[-1])]
    alternating = all_of(only_if(t, since(~t, s)) & only_if(s, ~since(~t, s)) for s, t in pairs)
    return Spellings(alphabet, by_last, alternating, None)


def rate_limit(k: int) -> Spellings:
    """No k symbols in a row have over k / 3 a's: by a tally of the window, and by a recurrence.

    The edit shortens the window by one.
    """
    alphabet, (a, _) = letters(2)

    def at_most(step: Callable[[int, Term, Term], Term], width: int) -> Term:
        at_least = [TRUE] + [FALSE] * (k // 3)
        for age in range(1, width):
            at_least[1:] = [step(age, fewer, enough) for fewer, enough in pairwise(at_least)]
        return only_if(a, ~at_least[-1])

    def tally(age: int, fewer: Term, enough: Term) -> Term:
        return enough | (fewer & ago(age, a))

    def recurrence(_: int, fewer: Term, enough: Term) -> Term:
        return yesterday(enough | (fewer & a))

    equal, edited = at_most(recurrence, k), at_most(recurrence, k - 1)
    return Spellings(alphabet, at_most(tally, k), equal, edited)


def buffer(k: int) -> Spellings:
    """Puts and gets fit a buffer of k places, at some initial level: looking back, and ahead.

    The edit overlooks running empty.
    """
    alphabet, (put, get, _) = letters(3)

    def excesses(nearest: Callable[[Term, Term], Term]) -> tuple[Term, Term]:
        up, down = put, get
        for _ in range(k):  # Dropping one move from each run narrows the range of levels by one.
            up, down = up & nearest(~down, up), down & nearest(~up, down)
        return up, down

    full, empty = excesses(until)
    return Spellings(alphabet, ~past(any_of(excesses(since))), ~past(full | empty), ~past(full))


def sums(k: int) -> Spellings:
    """A symbol has one bit of each of k numbers, low bits first, and their sum's last bit is 1.

    The numbers are added from the left, and from the right.
    """
    alphabet, symbols = letters(1 << k)
    tracks = [any_of(s for code, s in enumerate(symbols) if code >> bit & 1) for bit in range(k)]

    def plus(x: Term, y: Term) -> Term:
        return iff(iff(x, y), since(x | y, x & y))

    left, right = (yesterday(reduce(plus, order)) for order in (tracks, tracks[::-1]))
    return Spellings(alphabet, left, right, None)


def deadlines(k: int) -> Spellings:
    """Each request of two clients is granted within k steps: ahead from it, and by its age.

    The edit gives the second client one more step.
    """
    alphabet, symbols = letters(4)
    clients = list(zip(symbols[::2], symbols[1::2], strict=True))

    def in_time(request: Term, grant: Term) -> Term:
        return only_if(request, repeated(lambda f: tomorrow(grant | f), k, FALSE))

    def never_overdue(request: Term, grant: Term, steps: int) -> Term:
        overdue = repeated(lambda f: ~grant & yesterday(f), steps, request)
        return ~past(overdue) & ~since(~grant, request)

    ahead = all_of(in_time(*client) for client in clients)
    equal, edited = (
        never_overdue(*clients[0], k) & never_overdue(*clients[1], steps) for steps in (k, k + 1)
    )
    return Spellings(alphabet, ahead, equal, edited)


def build_order(k: int) -> Spellings:
    """All k tasks ran, none before what it needs: through all ancestors, and by direct needs.

    The edit forgets that the last task needs the one before it.
    """
    alphabet, tasks = letters(k)
    rng = Random(k)
    needs = [sorted(rng.sample(range(max(0, n - 8), n), min(n, 2))) for n in range(k - 1)]
    needs.append([0, k - 2])
    ancestors: list[set[int]] = []
    for direct in needs:
        ancestors.append(set(direct).union(*(ancestors[n] for n in direct)))

    def ran(numbers: Sequence[int]) -> Term:
        return all_of(past(tasks[n]) for n in numbers)

    def by_needs(lists: Sequence[Sequence[int]]) -> Term:
        ready = zip(tasks, map(ran, lists), strict=True)
        return all_of(past(first(task) & condition) for task, condition in ready)

    in_order = all_of(
        map(only_if, tasks, (ran(sorted(earlier)) for earlier in ancestors), strict=True)
    )
    edited = by_needs([*needs[:-1], [0]])
    return Spellings(alphabet, in_order & ran(range(k)), by_needs(needs), edited)


def elevator(k: int) -> Spellings:
    """A lift moves a floor at a time, and has been on all k floors: on each, and on both ends.

    The edit lets it pass the middle floor on the way up.
    """
    alphabet, floors = letters(k)
    near = [any_of(floors[max(0, n - 1) : n + 2]) for n in range(k)]

    def arrivals(origins: Sequence[Term]) -> Term:
        return all_of(
            map(only_if, floors, (~yesterday(~origin) for origin in origins), strict=True)
        )

    departures = all_of(map(only_if, map(yesterday, floors), near, strict=True))
    ends = past(floors[0]) & past(floors[-1])
    express = [*near]
    express[k // 2 + 1] |= floors[k // 2 - 1]
    everywhere = departures & all_of(map(past, floors))
    return Spellings(alphabet, everywhere, arrivals(near) & ends, arrivals(express) & ends)


PROTOCOL_FAMILIES = (
    Family("lock", lock, (12, 32), tiny=2),
    Family("round-robin", round_robin, (14, 32)),
    Family("rate-limit", rate_limit, (21,), tiny=6),
    Family("buffer", buffer, (12,), tiny=2),
    Family("sums", sums, (7, 8)),
    Family("deadlines", deadlines, (12, 40), tiny=2),
    Family("build-order", build_order, (24, 60), tiny=4),
    Family("elevator", elevator, (64,), tiny=4),
)
