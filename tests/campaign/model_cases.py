"""Seeded questions about models of every kind, mask, readout and precision."""

from dataclasses import replace
from math import inf

import numpy as np

from campaign.case import Case, written
from random_expressions import random_regex
from samples import finite_formula
from uhaverify.encode.machine import machine
from uhaverify.errors import LimitError, NotANumber
from uhaverify.formats.load import dumps
from uhaverify.generators.descriptions import random_cascade
from uhaverify.generators.models import (
    PARTS,
    random_automaton,
    random_formula,
    random_program,
    random_trained,
    random_transformer,
)
from uhaverify.generators.sentences import random_sentence
from uhaverify.models.attention import Mask, Pooling, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.logic import Logical
from uhaverify.models.precision import FLOAT_FORMATS, Fixed, Float
from uhaverify.models.reversed import Reversed
from uhaverify.models.syntactic import Syntactic
from uhaverify.models.terms import Op, postorder
from uhaverify.models.transformer import Transformer
from uhaverify.translations.readouts import with_readout
from uhaverify.translations.translation import (
    Obstacle,
    dual_translation,
    minimal_dfa,
    pooling_translation,
    translation,
)

_LONGEST_TEXT = 8000
_NODES_TO_TRANSLATE = 150
"""A transformer with a larger circuit takes seconds to become a text that is too long."""
TARGETS = ("ltl", "brasp", "uhat", "dfa", "pofa", "cascade", "regex", "fo")
AWKWARD = (0.0, -0.0, 1, -1, 1, -1, 0.5, -1.5, 2.0**-14, 3, 200)


def _plain(rng, alphabet, readout):
    layers, heads = rng.choice([(1, 1), (1, 2), (2, 1), (2, 1), (2, 2), (3, 1)])
    precision = rng.choice([Fixed(2, 0), Fixed(3, 0), Fixed(4, 1), Fixed(8, 2), Fixed(53, 1)])
    dim = rng.randint(1, 3 if layers * heads < 3 else 2)
    masks = rng.choice([list(Mask), [Mask.BEFORE], [Mask.UP_TO]])
    model = random_transformer(
        rng, alphabet, dim, layers, heads, tuple(Side), masks, readout, precision, 3
    )
    return model if rng.random() < 0.7 else _sparse(rng, model)


def _sparse(rng, model):
    for head in model.heads:
        head.value[...] *= np.eye(model.dim, dtype=np.int64)[
            rng.sample(range(model.dim), model.dim)
        ]
    return model


def _trained(rng, alphabet, readout):
    precision = rng.choice([*map(Float, FLOAT_FORMATS), Fixed(8, 3)])
    parts = [part for part in PARTS if rng.random() < 0.35]
    layers, heads = rng.choice([(1, 1), (1, 2), (2 - ("positions" in parts), 1)])
    masks, pool = rng.choice([list(Mask), [Mask.UP_TO]]), rng.choice([None, None, AWKWARD])
    options = {"heads": heads, "masks": masks, "readout": readout, "parts": parts, "pool": pool}
    return random_trained(rng, alphabet, rng.randint(1, 3), layers, precision, **options)


def _pooling(rng, alphabet, _):
    precision = rng.choice([Fixed(3, 0), Fixed(3, 1), Float("float8_e5m2")])
    return random_trained(
        rng,
        alphabet,
        1 + (len(alphabet) < 3 and rng.random() < 0.5),
        1,
        precision,
        sides=list(Pooling),
        masks=[Mask.BEFORE, Mask.UP_TO],
        readout=rng.choice([Readout.END, Readout.LAST]),
        parts=[part for part in ("bos", "signed", "scale") if rng.random() < 0.3],
    )


DRAWS = {
    "ltl": lambda rng, letters, at: random_formula(rng, letters, rng.randint(2, 24), readout=at),
    "brasp": lambda rng, letters, at: random_program(rng, letters, rng.randint(1, 4), readout=at),
    "plain": _plain,
    "trained": _trained,
    "pooling": _pooling,
    "dfa": lambda rng, x, _: random_automaton(rng, x, rng.randint(1, 7), rng.random() < 0.5),
    "regex": lambda rng, letters, _: random_regex(rng, letters, rng.randint(2, 16)),
    "cascade": lambda rng, letters, _: random_cascade(rng, letters, rng.randint(1, 5)),
    "reversed": lambda rng, x, _: Reversed(x, random_automaton(rng, x, rng.randint(2, 4))),
    "fo": lambda rng, letters, _: random_sentence(rng, letters, rng.randint(3, 10)),
}
WEIGHTS = (5, 4, 3, 3, 1, 1, 2, 1, 1, 1)


def model(rng, alphabet):
    """Most random models accept all or nothing, so a few tries go to finding one that does not."""
    (draw,) = rng.choices(list(DRAWS.values()), WEIGHTS)
    probes = [tuple(rng.choices(alphabet, k=3)) for _ in range(8)]
    for _ in range(6):
        drawn = draw(rng, alphabet, rng.choice(list(Readout)))
        try:
            answers = (
                iter(drawn.accepts_each(probes)) if drawn.weights else map(drawn.accepts, probes)
            )
            if (not next(answers)) in answers:
                break
        except NotANumber:
            if rng.random() < 0.3:
                break
    return drawn


def _circuit(source):
    return machine(Comparison(Relation.EMPTY, (source,))).circuit


def translated(rng, source):
    kind, readout, way = rng.choice(TARGETS), rng.choice(list(Readout)), rng.random()
    try:
        if source.weights and len(_circuit(source)) > _NODES_TO_TRANSLATE:
            result = minimal_dfa(source)
        elif way < 0.15:
            result = dual_translation(source, "dfa" if kind == "pofa" else kind, Readout.START)
        elif way < 0.18:
            result = pooling_translation(source, rng.choice(list(Pooling)), Readout.END)
        else:
            result = translation(source, kind, readout, leftmost=way < 0.35)
        if not isinstance(result, Obstacle):
            return result if len(dumps(result)) < _LONGEST_TEXT else source
        if result.certificate:
            words = (
                word[:: -1 if result.mirrored else 1] for word in result.certificate.confused(2)
            )
            assert len(set(map(source.accepts, words))) == 2, "the certificate is wrong"
        return minimal_dfa(source)
    except LimitError, NotANumber:
        return source


def near_twin(rng, source):
    """It differs by one small edit, which often shows on few words or on none."""
    if isinstance(source, Transformer):
        if rng.random() < 0.5:
            return source.with_side(rng.choice(list(Side)))
        embedding = source.embedding.copy()
        embedding.flat[rng.randrange(embedding.size)] = embedding.flat[
            rng.randrange(embedding.size)
        ]
        return source.changed(embedding=embedding)
    if isinstance(source, Automaton):
        table = list(map(list, source.next))
        rng.choice(table)[rng.randrange(len(source.alphabet))] = rng.randrange(len(table))
        return source.changed(next=tuple(map(tuple, table)))
    if source.kind == "ltl" and rng.random() < 0.5:
        rare = finite_formula([rng.choices(source.alphabet, k=rng.randint(5, 14))], source.alphabet)
        return source.changed(term=source.term | with_readout(rare, source.readout).term)
    if isinstance(source, Syntactic):
        chosen = rng.choice(postorder(source.term))
        return source.rewritten(
            lambda term, args: _edited(term, args) if term is chosen else term.over(args)
        )
    return source


def _edited(term, operands):
    if term.op is Op.ATTEND:
        return type(term)(term.op, tuple(operands), (term.label[0].mirrored, term.label[1]))
    if term.op in (Op.OR, Op.SINCE, Op.UNTIL, Op.CONCAT):
        return operands[0] if term.op is Op.OR else term.over(operands[::-1])
    return operands[0] | operands[1] if term.op is Op.AND else term.over(operands)


def exhaustive(rng, alphabet):
    """The plain evaluators are the dearest judge, so only some cases get all their short words."""
    return inf if rng.random() < 0.15 else (6, 4, 3)[len(alphabet) - 1]


def models(rng):
    alphabet = ("a", "b", "c")[: rng.choice((1, 2, 2, 2, 2, 3))]
    first, way = model(rng, alphabet), rng.random()
    if way < 0.35:
        second = translated(rng, first)
    elif way < 0.6:
        second = near_twin(rng, first)
    elif way < 0.85:
        second = near_twin(rng, translated(rng, first))
    else:
        second = model(rng, alphabet)
    relation = rng.choices(list(Relation), (6, 2, 1))[0]
    comparison = Comparison(relation, (first, second)[: 2 - (relation is Relation.EMPTY)])
    if rng.random() < 0.15:
        comparison = replace(comparison, assuming=model(rng, alphabet))
    if rng.random() < 0.15:
        comparison = replace(comparison, min_len=rng.randint(1, 4))
    positional = relation is Relation.EQUIV and all(isinstance(m, Logical) for m in (first, second))
    everywhere = positional and rng.random() < 0.25
    equal = way < 0.35 and relation is not Relation.EMPTY and not everywhere
    comparison = written(replace(comparison, every_position=everywhere))
    return Case(comparison, equal=equal, exhaustive=exhaustive(rng, alphabet))
