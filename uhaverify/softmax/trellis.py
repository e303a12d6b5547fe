"""The words of a task as paths through columns, and the best path under given weights.

A column has an edge for each move that a word can make at one position. An edge reads one key,
known by its `slot` in the column. Many queries are handled at once, each with the paths to it.
"""

from typing import NamedTuple

import numpy as np

from uhaverify.automata.reachable import GONE
from uhaverify.models.precision import Doubles, Numbers
from uhaverify.softmax.chunks import Truths


class Column(NamedTuple):
    """Edge e reads `tokens[e]`, from node `sources[e]` of the column before to `targets[e]`.

    `incoming[k, node]` is the k-th edge to a node; one with fewer repeats its first.
    """

    sources: Numbers
    tokens: Numbers
    targets: Numbers
    states: Numbers
    incoming: Numbers

    @classmethod
    def of(cls, sources: Numbers, tokens: Numbers, reached: Numbers) -> Column:
        states, targets, counts = np.unique(reached, return_inverse=True, return_counts=True)
        order, rank = np.argsort(targets, kind="stable"), np.arange(counts.max(initial=1))[:, None]
        incoming = order[counts.cumsum() - counts + rank * (rank < counts)]
        return cls(sources, tokens, targets, states, incoming)

    @classmethod
    def after(cls, states: Numbers, table: Numbers) -> Column:
        sources, tokens = np.nonzero(table[states] != GONE)
        return cls.of(sources, tokens, table[states[sources], tokens])


class Paths:
    """For each query, the paths through the first `ends[query]` columns to the node `nodes[query]`
    that take only slots which are `allowed[column, slot, query]`.

    `slots[column]` gives each edge's slot. `usable` marks the slots that some such path takes.
    """

    def __init__(
        self,
        columns: list[Column],
        slots: list[Numbers],
        ends: Numbers,
        nodes: Numbers,
        allowed: Truths,
    ) -> None:
        self._columns, self._slots, self.ends, self._nodes = columns, slots, ends, nodes
        self._ending = [np.flatnonzero(ends == end) for end in range(len(columns) + 1)]
        self._open: list[Truths] = []  # For each edge: a path from the start can take it.
        reached: Numbers = np.ones((1, len(ends)), bool)
        for column, slot, may in zip(columns, slots, allowed, strict=True):
            self._open.append(reached[column.sources] & may[slot])
            reached = np.asarray(self._open[-1][column.incoming].any(axis=0))
        self.usable = np.zeros_like(allowed)
        leading = np.zeros_like(reached)
        for end in range(len(columns), 0, -1):
            column, queries = columns[end - 1], self._ending[end]
            leading[nodes[queries], queries] = True
            edges, queries = np.nonzero(leading[column.targets] & self._open[end - 1])
            self.usable[end - 1, slots[end - 1][edges], queries] = True
            leading = np.zeros((len(columns[end - 2].states) if end > 1 else 1, len(ends)), bool)
            leading[column.sources[edges], queries] = True

    def longest(self, terms: Numbers, kept: list[Numbers] | None = None) -> Numbers:
        """[query, k]: the greatest sum of `terms[column, slot, query, k]` along a path.

        Complex terms compare by their real part. `kept` gets each edge's best sum.
        """
        terms = np.where(self.usable[..., None], terms, -np.inf)
        best = np.zeros((1, *terms.shape[2:]), terms.dtype)
        result = best[0].copy()
        for column, slot, term, queries in zip(
            self._columns, self._slots, terms, self._ending[1:], strict=True
        ):
            sums = best[column.sources] + term[slot]
            best = sums[column.incoming[0]]
            for edges in column.incoming[1:]:
                np.maximum(best, sums[edges], out=best)
            result[queries] = best[self._nodes[queries], queries]
            if kept is not None:
                kept.append(sums)
        return np.asarray(result)

    def best_edges(self, terms: Doubles) -> Numbers:
        """[column, query, k]: the edges of those paths. Past a query's end they mean nothing."""
        sums: list[Numbers] = []
        self.longest(terms, sums)
        return self._traced(sums, terms.shape[3])

    def random_edges(self, count: int, rng: np.random.Generator) -> Numbers:
        """The same for so many random paths, each of which leans to some tokens."""
        tokens = max((int(column.tokens.max(initial=0)) for column in self._columns), default=0) + 1
        leanings = rng.normal(size=(tokens, 1, count)) * rng.choice([0, 0.5, 2], count)
        scores = [
            np.where(
                taken[..., None],
                leanings[column.tokens] + rng.gumbel(size=(len(taken), 1, count)),
                -np.inf,
            )
            for column, taken in zip(self._columns, self._open, strict=True)
        ]
        return self._traced(scores, count)

    def _traced(self, scores: list[Numbers], count: int) -> Numbers:
        """Back from each query, by the incoming edge of highest `scores[column][edge, query]`."""
        queries, k = np.arange(len(self.ends))[:, None], np.arange(count)
        edges = np.zeros((len(scores), len(self.ends), count), int)
        nodes = np.zeros(edges.shape[1:], int)
        for at in reversed(range(len(scores))):
            column, ending = self._columns[at], self._ending[at + 1]
            nodes[ending] = self._nodes[ending, None]
            options = column.incoming[:, nodes]
            choice = scores[at][options, queries, k].argmax(axis=0)
            edges[at] = np.take_along_axis(options, choice[None], 0)[0]
            nodes = column.sources[edges[at]]
        return edges

    def slots_of(self, edges: Numbers) -> Numbers:
        return np.array(
            [slot[at] for slot, at in zip(self._slots, edges, strict=True)], int
        ).reshape(edges.shape)

    def tokens_of(self, edges: Numbers) -> Numbers:
        return np.array(
            [x.tokens[at] for x, at in zip(self._columns, edges, strict=True)], int
        ).reshape(edges.shape)
