"""Seeded questions about LTLf, combined languages and C-RASP, with what each model means."""

import operator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from campaign.case import Case, reread, short_words, written
from campaign.model_cases import exhaustive, model, near_twin, translated
from ltlf_oracle import BINARY, SETS, SINGLE, UNARY, inline, random_tree, satisfies
from uhaverify import NotANumber, load
from uhaverify.generators.models import random_automaton
from uhaverify.models.automaton import Automaton
from uhaverify.models.comparison import Comparison, Relation

_CONNECTIVES = (
    (operator.and_, lambda x, y: x and y),
    (operator.or_, lambda x, y: x or y),
    (operator.sub, lambda x, y: x and not y),
)


def _compared(rng, first, meaning, other):
    """The model against its translation, or against `other`, which draws a model and meaning."""
    relation, equal = rng.choices(list(Relation), (6, 2, 1))[0], False
    pairs = [(first, meaning)]
    if relation is not Relation.EMPTY:
        equal = rng.random() < 0.35
        pairs.append((reread(translated(rng, first)), meaning) if equal else other())
    models, meanings = zip(*pairs, strict=True)
    min_len = rng.choice((0, 0, 0, 0, 1, 3))
    return Case(Comparison(relation, models, min_len=min_len), equal=equal, meanings=meanings)


def _edited(rng, tree):
    """With one other operator or atom."""
    op, *args = tree
    if not args:
        return random_tree(rng, 0)
    if rng.random() < 0.3:
        return (rng.choice(BINARY if op in BINARY else UNARY), *args)
    k = rng.randrange(len(args))
    return (op, *args[:k], _edited(rng, args[k]), *args[k + 1 :])


def ltlf(rng):
    alphabet, atoms = rng.choice([(None, SETS), (tuple(SINGLE), SINGLE)])

    def meant(tree):
        meaning = cache(lambda word: satisfies(tree, [atoms[symbol] for symbol in word]))
        return load(inline(tree), alphabet), meaning

    tree = random_tree(rng, rng.choice((1, 2, 2, 3, 3, 4)))
    return _compared(rng, *meant(tree), lambda: meant(_edited(rng, tree)))


def _shape(rng, size):
    """A function from operands to their combination, and one from their answers to its answer."""
    if size == 1:
        k = rng.randrange(3)
        build, answer = operator.itemgetter(k), lambda x: x[k]()
    else:
        (left, f), (right, g) = _shape(rng, cut := rng.randrange(1, size)), _shape(rng, size - cut)
        join, truth = rng.choice(_CONNECTIVES)
        build, answer = (lambda x: join(left(x), right(x))), (lambda x: truth(f(x), g(x)))
    if rng.random() < 0.3:
        return (lambda x: ~build(x)), (lambda x: not answer(x))
    return build, answer


def _answers(operand, short):
    """A transformer takes about as long for all the words of a length as for one."""

    @cache
    def of_length(length):
        with suppress(NotANumber, IndexError):
            return dict(zip(short[length], operand.accepts_each(short[length]), strict=True))

    return lambda word: known[word] if (known := of_length(len(word))) else operand.accepts(word)


def combined(rng):
    alphabet = ("a", "b", "c")[: rng.choice((2, 2, 2, 3))]
    first, second = model(rng, alphabet), model(rng, alphabet[::-1])
    operands = first, second, near_twin(rng, first)
    answers = [_answers(operand, short_words(alphabet)) for operand in operands]

    def drawn():
        build, answer = _shape(rng, rng.randint(2, 4))
        return reread(build(operands)), lambda word: answer([partial(f, word) for f in answers])

    return replace(_compared(rng, *drawn(), drawn), exhaustive=exhaustive(rng, alphabet))


def with_sink(rng, alphabet, states, leak):
    """Each move leads to a last, rejecting state with the probability `leak`."""
    rows = [
        tuple(states if rng.random() < leak else rng.randrange(states) for _ in alphabet)
        for _ in range(states)
    ]
    accepting = frozenset(rng.sample(range(states), rng.randint(1, states)))
    return Automaton(alphabet, 0, accepting, (*rows, (states,) * len(alphabet)))


def counting(rng):
    """Without moves to a sink, few random languages would be star-free."""
    alphabet, states = ("a", "b", "c", "d")[: rng.randint(2, 4)], rng.randint(2, 8)
    for _ in range(10):
        if rng.random() < 0.1:
            automaton = random_automaton(rng, alphabet, states, rng.random() < 0.5)
            break
        automaton = with_sink(rng, alphabet, states, rng.choice((0.3, 0.5, 0.6)))
        if len(set(automaton.next[0]) - {0, states}) > 0:
            break
    return Case(written(Comparison(Relation.EMPTY, (automaton,))))
