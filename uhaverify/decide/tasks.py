"""A comparison as a task for the softmax engines: its transformers, and one automaton."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from uhaverify.automata.product import in_step
from uhaverify.automata.reachable import GONE, reachable
from uhaverify.automata.search import BreadthFirst
from uhaverify.errors import LimitError
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Model
from uhaverify.models.combination import Combination, operands_in
from uhaverify.models.comparison import Comparison
from uhaverify.models.precision import Fixed, Numbers
from uhaverify.models.prediction import Mistakes
from uhaverify.models.transformer import Transformer, parts
from uhaverify.softmax.chunks import Truths
from uhaverify.softmax.network import network_of
from uhaverify.softmax.task import Answers, NextTokens, Rule, Task

MAX_LENGTH = 100_000

ProvedAutomaton = Callable[[Model], Automaton]
"""A model's automaton, proved equal to it. Raises `LimitError`."""


def has_no_table(model: Model) -> bool:
    """Whether tabulating it is sure to fail. A sum of float32 shares has millions of values."""
    if isinstance(model, Combination):
        return any(map(has_no_table, model.operands))
    model = model.predictor if isinstance(model, Mistakes) else model
    if not isinstance(model, Transformer):
        return False
    unknown = model.parts_beyond(parts.FINITE_STATE | {"Predictor", "Logits.norm"})
    return bool(unknown) or (model.pools and model.arithmetic == "float32")


def task_of(comparison: Comparison, longest: int | None, automaton_of: ProvedAutomaton) -> Task:
    """Raises `LimitError` if a model that is no transformer has too large an automaton."""
    alphabet, models = comparison.alphabet, comparison.everything
    if any(isinstance(model, Combination) and has_no_table(model) for model in models):
        raise LimitError("a combination has an operand with no automaton")
    mistakes = models[0] if isinstance(models[0], Mistakes) else None
    # If none is hopeless, tabulating has just failed, and it is not known for which.
    others_have_tables = any(map(has_no_table, models))
    automata: dict[int, Automaton] = {0: mistakes.language} if mistakes else {}
    for k, model in enumerate(models):
        if k not in automata and not isinstance(model, Transformer):
            automata[k] = automaton_of(model)
        elif k not in automata and others_have_tables and not has_no_table(model):
            with suppress(LimitError):
                automata[k] = automaton_of(model)
    networks = {
        k: x for k, x in enumerate(models) if isinstance(x, Transformer) and k not in automata
    }
    if mistakes and networks:
        raise LimitError("the assumed model has no automaton")
    if not (mistakes or networks):
        raise LimitError("there is no transformer")
    step = in_step(
        *(automaton.table(alphabet) for automaton in automata.values()), [[0] * len(alphabet)]
    )
    tuples, table = reachable((*(automaton.start for automaton in automata.values()), 0), step)
    states = dict(zip(automata, np.array(tuples).T, strict=False))
    accepts = {k: np.isin(states[k], list(automata[k].accepting)) for k in automata}
    assumed = np.ones(len(table), bool) & accepts.get(len(comparison.models), True)
    rule: Rule
    if mistakes:
        rule = NextTokens(mistakes.allow, mistakes.legal[states[0]])
        asked = assumed & np.isin(states[0], list(mistakes.live))
    else:
        rule = Answers(bad := _bad_answers(comparison, accepts, list(networks), len(table)))
        asked = np.asarray(bad.any(axis=1))
        if (assumed & ~asked).any() and any(map(_may_give_nan, networks.values())):
            asked = assumed

    def refutes(words: Sequence[Sequence[int]]) -> list[bool]:
        return comparison.refuted_by([tuple(alphabet[k] for k in word) for word in words])

    ends = [x for x in (longest, comparison.longest) if x is not None]
    tabulated = [x for k, x in enumerate(models) if k in automata]
    tabulated = operands_in(*tabulated)
    return Task(
        (mistakes.predictor,) if mistakes else tuple(_over(x, alphabet) for x in networks.values()),
        _pruned(np.array(table), asked),
        asked,
        rule,
        max(comparison.min_len, int(mistakes is not None and mistakes.predictor.bos is None)),
        min([*ends, max(MAX_LENGTH, comparison.min_len)]),
        refutes,
        any(not isinstance(x.precision, Fixed) for x in tabulated if isinstance(x, Transformer)),
    )


def _bad_answers(
    comparison: Comparison, accepts: dict[int, Truths], networks: list[int], states: int
) -> Truths:
    """[state, k]: whether the comparison fails if just the networks in the bits of k accept."""
    count, bad = len(comparison.models), np.zeros((states, 1 << len(networks)), bool)
    for answers in product((False, True), repeat=len(comparison.everything)):
        if comparison.relation.fails(*answers[:count]) and all(answers[count:]):
            fits = np.all([np.ones(states, bool), *(accepts[k] == answers[k] for k in accepts)], 0)
            bad[fits, sum(answers[k] << bit for bit, k in enumerate(networks))] = True
    return bad


def _pruned(table: Numbers, asked: Truths) -> Numbers:
    """Without the moves after which no asked state can come."""
    sources: list[list[int]] = [[] for _ in table]
    for state, row in enumerate(table.tolist()):
        for target in row:
            sources[target].append(state)
    # One search backward, from an extra state whose sources are the asked ones.
    sources.append(np.flatnonzero(asked).tolist())
    useful = list(BreadthFirst((), len(table), sources.__getitem__))
    return np.where(np.isin(table, useful), table, GONE)


def _over(model: Transformer, alphabet: tuple[str, ...]) -> Transformer:
    rows = [*map(model.alphabet.index, alphabet), len(alphabet)]
    return model.changed(alphabet=alphabet, embedding=model.embedding[rows])


def _may_give_nan(model: Transformer) -> bool:
    """A NaN must be reported even on a word whose answer would not matter."""
    with suppress(LimitError):
        return not (isinstance(model.precision, Fixed) or network_of(model, np.float64))
    return True
