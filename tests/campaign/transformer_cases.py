"""Seeded questions about next-token models and softmax classifiers.

A random model fails on the first word. So its output layer is fitted to the language on the short
words, and its bias is often moved to where the hardest of them barely passes or barely fails.
"""

from dataclasses import replace
from functools import cache
from math import inf

import numpy as np

from campaign.case import Case, reread, short_words
from campaign.language_cases import with_sink
from prediction_oracle import is_mistake, legal_after
from softmax.bounded_cases import OPTIONAL
from uhaverify.generators.models import random_automaton, random_predictor, random_trained
from uhaverify.inputs.question import Kind, Question
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed, Float
from uhaverify.models.prediction import Allow
from uhaverify.models.transformer.norm import normed
from uhaverify.questions.posing import posed

_CAUSAL = (Mask.BEFORE, Mask.UP_TO)
_GAPS = (-0.01, -1e-6, 1e-6, 0.01, 0.01, 0.1)
_RULES = ("top", "positive", "p>0.1", "p>0.01")


def _soft(rng):
    """The arguments of `random_trained`. Small weights keep most sets of the bounds finite."""
    layers, dim = rng.choice((1, 1, 1, 2)), rng.choice((3, 4, 6))
    parts = [part for part in OPTIONAL if rng.random() < 0.45]
    parts += ["norm"] * (layers > 1 and "gate" in parts)
    weights = np.random.default_rng(rng.getrandbits(32)).normal(size=99)
    return {
        "dim": dim,
        "layers": layers,
        "precision": Float("float32"),
        "heads": rng.choice((1, 2)),
        "sides": (Pooling.SOFT,) * 9 + (Pooling.AVERAGE,),
        "parts": [*parts, rng.choice(("relu", "gelu", "gelu_tanh", "silu"))],
        "pool": weights * rng.choice((0.7, 1.5)) / dim**0.5,
        "context": rng.choice((None, None, 5, 7, 13)),
    }


def _hard(rng):
    parts = [x for x in ("bos", "biases", "positions", "norm", "projection") if rng.random() < 0.4]
    context = rng.choice((None, None, 4, 6))
    return {
        "dim": rng.randint(2, 4),
        "layers": rng.choice((1, 1, 1 if "positions" in parts else 2)),
        "precision": rng.choice([Fixed(8, 3), *map(Float, ("float16", "bfloat16", "float32"))]),
        "sides": tuple(Side),
        "parts": parts,
        "context": context,
    }


def _alphabet(rng):
    return ("a", "b", "c")[: rng.choice((2, 2, 2, 3))]


def _max_len(rng, model, short):
    """Past the short words, the engines are each other's only judges."""
    wanted = len(short) - 1 if rng.random() < 0.85 else 6 if len(model.alphabet) > 2 else 11
    return min(wanted, model.longest or inf)


def _hidden(model, batches):
    """What the output layer reads after each word."""
    last = [model.final(x, model.readout.position(len(x[0])) or 0) for x in batches if x]
    return np.concatenate(last)


def _logits(model, hidden):
    return model.precision.real(model.output.of(model.precision, hidden))


def _with_output(model, **reals):
    shapes = {name: getattr(model.output, name).shape for name in reals}
    numbers = {
        k: model.precision.nearest(np.asarray(x)).reshape(shapes[k]) for k, x in reals.items()
    }
    return model.changed(output=replace(model.output, **numbers))


def _fitted(model, hidden, wanted):
    """By ridge regression, so that a logit is near 3 where it is `wanted` and near -3 elsewhere."""
    read = model.precision.real(normed(model.output.norm, None, model.precision, hidden))
    x = np.c_[np.nan_to_num(read).clip(-99, 99), np.ones(len(read))]
    solution = np.linalg.solve(x.T @ x + 0.01 * np.eye(x.shape[1]), x.T @ np.where(wanted, 3, -3))
    return _with_output(model, weight=solution[:-1].T, bias=solution[-1])


def _nudged(rng, model, hidden, margins, direction):
    """With the bias moved along `direction` until the least of the `margins` is near zero."""
    logits, gap = _logits(model, hidden), rng.choice(_GAPS)
    steps = np.arange(-16.0, 17)
    passing = [step for step in steps if margins(logits + step * direction).min() > gap]
    if not passing or passing[-1] == steps[-1]:
        return model
    step = passing[-1]
    for halvings in range(1, 24):
        step += 0.5**halvings * (margins(logits + (step + 0.5**halvings) * direction).min() > gap)
    return _with_output(model, bias=model.precision.real(model.output.bias) + step * direction)


def _least(short, margins, fails):
    """For each length. `margins` has the words on which another answer would be a failure."""
    return {
        length: -inf if any(map(fails, words)) else min(margins.get(x, inf) for x in words)
        for length, words in enumerate(short)
    }


def _scope(rng, alphabet):
    assuming = random_automaton(rng, alphabet, rng.randint(2, 3)) if rng.random() < 0.3 else None
    return assuming and reread(assuming), rng.choice((0, 0, 0, 1, 3))


def _language(rng, alphabet):
    """In half of them the last symbol decides what may follow, which a small model can learn."""
    if rng.random() < 0.5:
        return with_sink(rng, alphabet, rng.randint(1, 3), 0.25)
    sink, size = len(alphabet) + 1, len(alphabet)
    rows = [[sink if rng.random() < 0.25 else k + 1 for k in range(size)] for _ in range(sink)]
    accepts = [rng.random() < 0.6 for _ in rows]
    return Automaton.from_lists(alphabet, [*rows, [sink] * size], [*accepts, False])


def _asked(short, assuming, min_len, keep):
    return [
        [
            x
            for x in words
            if len(x) >= min_len and keep(x) and (not assuming or assuming.accepts(x))
        ]
        for words in short
    ]


def softmax_classifier(rng):
    alphabet = _alphabet(rng)
    masks, readout = _CAUSAL if rng.random() < 0.8 else tuple(Mask), rng.choice(list(Readout))
    model = random_trained(rng, alphabet, masks=masks, readout=readout, **_soft(rng))
    short, (assuming, min_len) = short_words(alphabet, model.longest or inf), _scope(rng, alphabet)
    language = reread(random_automaton(rng, alphabet, rng.randint(1, 3), rng.random() < 0.3))
    relation, model_first = rng.choices(list(Relation), (1, 4, 1))[0], rng.random() < 0.5
    order = slice(1) if relation is Relation.EMPTY else slice(None, None, 1 if model_first else -1)

    def fails(word, answer):
        return relation.fails(*(answer, language.accepts(word))[order])

    unread = model.readout is Readout.LAST  # The empty word is then rejected, with no logit.
    min_len = max(min_len, int(unread and fails((), False)))
    batches = _asked(short, assuming, min_len, lambda word: word or not unread)
    words = [word for batch in batches for word in batch]
    signs = np.array([fails(word, False) - fails(word, True) for word in words])
    if not signs.any():
        return softmax_classifier(rng)
    hidden = _hidden(model, batches)
    if relation is Relation.EQUIV or rng.random() < 0.5:
        model = _fitted(model, hidden, [language.accepts(word) for word in words])

    def margins(logits):
        return np.where(signs, signs * logits[:, 0], inf)

    model = _nudged(rng, model, hidden, margins, -rng.choice(signs[signs != 0].tolist()))
    logits = _logits(model, hidden)
    answers = dict(zip(words, logits[:, 0] > 0, strict=True))
    by_word = dict(zip(words, margins(logits), strict=True))
    return Case(
        Comparison(relation, (reread(model), language)[order], assuming, min_len),
        max_len=_max_len(rng, model, short),
        margins=_least(short, by_word, lambda x: x in answers and fails(x, answers[x])),
    )


def _next_token(rng, soft):
    alphabet, shape, allow = _alphabet(rng), (_soft if soft else _hard)(rng), rng.choice(_RULES)
    specials = ("<bos>", "<eos>")["bos" not in shape["parts"] :]
    model = random_predictor(rng, alphabet, masks=_CAUSAL, specials=specials, **shape)
    language, (assuming, min_len) = reread(_language(rng, alphabet)), _scope(rng, alphabet)
    short, by_state = short_words(alphabet, model.longest or inf), {}

    def legal(word):
        if (state := language.states(word)[-1]) not in by_state:
            by_state[state] = legal_after(language.accepts, alphabet, word)
        return by_state[state]

    def is_predicted(word):
        return bool(legal(word) and (word or model.bos is not None))

    batches = _asked(short, None, 0, is_predicted)
    words = [word for batch in batches for word in batch]
    asked = np.array([bool(_asked([[word]], assuming, min_len, legal)[0]) for word in words])
    if not asked.any():
        return _next_token(rng, soft)
    hidden = _hidden(model, batches)
    wanted = np.array([[token in legal(word) for token in model.tokens] for word in words])
    model = _fitted(model, hidden, wanted)

    def margins(logits):
        return np.where(asked, Allow.named(allow).margin(logits, wanted), inf)

    if rng.random() < 0.6:
        direction = (
            rng.choice((1, -1)) * np.eye(len(model.tokens))[rng.randrange(len(model.tokens))]
        )
        model = _nudged(rng, model, hidden, margins, direction)
    logits = _logits(model, hidden)
    known = dict(zip(words, logits, strict=True))

    @cache
    def is_wrong(word):
        if not is_predicted(word):
            return False
        row = known[word] if word in known else model.logits([word])[0]
        return is_mistake(model.tokens, row, allow, legal(word))

    max_len, pair = _max_len(rng, model, short) if soft else None, (reread(model), language)
    question = Question(Kind.PREDICTS, pair, min_len=min_len, assuming=assuming, allow=allow)
    by_word = {x: m for x, m, counts in zip(words, margins(logits), asked, strict=True) if counts}
    return Case(
        posed(question, question.loaded()),
        meanings=(is_wrong,),
        max_len=max_len,
        predicts=pair,
        allow=allow,
        margins=_least(short, by_word, lambda word: word in by_word and is_wrong(word)),
    )


def hard_next_token(rng):
    return _next_token(rng, soft=False)


def softmax_next_token(rng):
    return _next_token(rng, soft=True)
