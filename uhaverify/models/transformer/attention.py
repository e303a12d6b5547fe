"""What a head fetches, in the stated arithmetic. Arrays have a leading axis of words."""

import numpy as np
from numpy.typing import NDArray

from uhaverify.models.attention import Pooling, Side
from uhaverify.models.precision import Numbers, Precision, quietly
from uhaverify.models.transformer.head import Head

NO_PICK = -1

_PAIRS_AT_ONCE = 1 << 18
_LONG = 128


def attend_spans(
    precision: Precision,
    head: Head,
    queries: Numbers,
    keys: Numbers,
    values: Numbers,
    spans: Numbers,
) -> tuple[Numbers, Numbers]:
    """As `attend`, where each query sees the keys from `spans[0]` to before `spans[1]`."""
    (starts, stops), (words, count) = spans, keys.shape[:2]
    picks = np.full(queries.shape[:2], NO_PICK)
    fetched = np.zeros((*picks.shape, values.shape[-1]), values.dtype)
    if isinstance(head.side, Side) and min(count, len(starts)) > _LONG:
        for word in range(words):
            picks[word], undefined = _scanned(precision, head, queries[word], keys[word], spans)
            fetched[word] = _picked(values[word][picks[word]], picks[word], undefined)
        return picks, fetched
    size = max(1, _PAIRS_AT_ONCE // (words * count or 1))
    for rows in (slice(row, row + size) for row in range(0, len(starts), size)):
        seen = slice(starts[rows].min(), stops[rows].max())
        j = np.arange(count)[seen]
        if (visible := (starts[rows, None] <= j) & (j < stops[rows, None])).any():
            pick, fetched[:, rows] = attend(
                precision, head, queries[:, rows], keys[:, seen], values[:, seen], visible
            )
            picks[:, rows] = np.where(pick == NO_PICK, NO_PICK, pick + seen.start)
    return picks, fetched


@quietly
def attend(
    precision: Precision,
    head: Head,
    queries: Numbers,
    keys: Numbers,
    values: Numbers,
    visible: NDArray[np.bool_],
) -> tuple[Numbers, Numbers]:
    """The key that each query picks, and what it fetches. Keys are in the order of the word."""
    scores = head.scores(precision, queries, keys)
    least = scores.min(where=scores == scores, initial=0)
    best = np.where(visible, scores, least).max(axis=-1, keepdims=True)
    if isinstance(head.side, Pooling):
        shares = np.where(visible, head.shares(precision, scores, best), 0)
        return np.full(best.shape[:2], NO_PICK), _pooled(precision, head, shares, values, visible)
    tied = visible & (scores == best)
    first = tied[..., :: 1 if head.side is Side.LEFTMOST else -1].argmax(axis=-1)
    picks = first if head.side is Side.LEFTMOST else tied.shape[-1] - 1 - first
    picks = np.where(visible.any(axis=-1), picks, NO_PICK)
    chosen = np.take_along_axis(values, picks[..., None], axis=1)
    return picks, _picked(chosen, picks, np.isnan(best[..., 0]))


def _picked(chosen: Numbers, picks: Numbers, undefined: NDArray[np.bool_]) -> Numbers:
    chosen[picks == NO_PICK] = 0
    if undefined.any():
        chosen[undefined] = np.nan
    return chosen


def _pooled(
    precision: Precision, head: Head, shares: Numbers, values: Numbers, visible: NDArray[np.bool_]
) -> Numbers:
    """A hidden key has the share 0, which adds nothing unless its value is infinite."""
    finite = np.isfinite(values).all()
    sums = np.zeros_like(head.terms(precision, shares[..., 0], values[:, :1]))
    for j, share in enumerate(np.ascontiguousarray(np.moveaxis(shares, -1, 0))):
        terms = head.terms(precision, share, values[:, j, None])
        sums = precision.total(sums, [terms if finite else np.where(visible[:, j, None], terms, 0)])
    return head.mean(precision, sums)


@quietly
def _scanned(
    precision: Precision, head: Head, queries: Numbers, keys: Numbers, spans: Numbers
) -> tuple[Numbers, NDArray[np.bool_]]:
    """The picks on one word, and where a score is NaN, by one scan for each distinct query.

    The spans of a mask share a start or a stop, so a running best serves them all.
    """
    (starts, stops), forward = spans, head.mask.sees_before
    picks, undefined = np.full(len(queries), NO_PICK), np.zeros(len(queries), bool)
    groups: dict[tuple[bytes, int], list[int]] = {}
    for row in np.flatnonzero(starts < stops).tolist():
        anchor = int(starts[row] if forward else stops[row])
        groups.setdefault((queries[row].tobytes(), anchor), []).append(row)
    for rows in groups.values():
        order = np.arange(starts[rows].min(), stops[rows].max())[:: 1 if forward else -1]
        scores = head.scores(precision, queries[rows[:1]], keys[order])[0]
        best = np.maximum.accumulate(scores)
        first_wins = (head.side is Side.LEFTMOST) is forward
        leads = scores[1:] > best[:-1] if first_wins else scores[1:] >= best[:-1]
        leader = np.maximum.accumulate(np.arange(len(order)) * np.r_[True, leads])
        last = stops[rows] - starts[rows] - 1
        picks[rows], undefined[rows] = order[leader[last]], np.isnan(best[last])
    return picks, undefined
