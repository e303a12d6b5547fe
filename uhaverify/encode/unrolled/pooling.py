"""Soft and average-hard attention at one position."""

from typing import Any

from uhaverify.encode.unrolled.doubles import Double
from uhaverify.encode.unrolled.script import Script
from uhaverify.encode.unrolled.word import Column
from uhaverify.models.attention import Pooling
from uhaverify.models.transformer import Head
from uhaverify.models.transformer.functions import exp

Number = Any


def pooled(
    script: Script,
    arithmetic: Any,
    head: Head,
    labels: list[str],
    visible: Column,
    scores: dict[int, Number],
    best: Number,
    values: dict[int, list[Number]],
) -> list[Number]:
    """The mean of the `values`, with a coordinate for each of the `labels`."""
    zero, name = arithmetic.zero, f"{labels[0]}.share"

    def share(score: Number) -> Number:
        if head.side is Pooling.AVERAGE:
            return arithmetic.first(name, [(arithmetic.less(score, best), zero)], arithmetic.one)
        gap = arithmetic.to_double(name, score) - arithmetic.to_double(name, best)
        return arithmetic.from_double(name, exp(gap, Double))

    def summed(label: str, terms: dict[int, Number]) -> Number:
        total = zero
        for j, term in terms.items():
            total = arithmetic.first(
                label, [(visible[j], arithmetic.add(label, [total, term]))], total
            )
        return total

    shares = {j: share(score) for j, score in scores.items()}
    whole = arithmetic.to_double(name, summed(name, shares))
    means = []
    for k, label in enumerate(labels):
        terms = {j: arithmetic.dot(label, [(shares[j], values[j][k])]) for j in shares}
        if head.signed:
            total = summed(label, terms)
        else:
            positive = {j: arithmetic.relu(label, term) for j, term in terms.items()}
            negative = {
                j: arithmetic.first(label, [(arithmetic.less(zero, term), zero)], term)
                for j, term in terms.items()
            }
            total = arithmetic.add(label, [summed(label, positive), summed(label, negative)])
        mean = arithmetic.from_double(label, arithmetic.to_double(label, total) / whole)
        means.append(arithmetic.first(label, [(whole.equals(0.0), zero)], mean))
    return means
