"""How many activations a layer has, and what attention sees of them (appendix D.1)."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from uhaverify.automata.search import BreadthFirst
from uhaverify.claims import families
from uhaverify.claims.claim import Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import BEFORE, LEFT
from uhaverify.claims.obligations import Obligation, Violation
from uhaverify.claims.paper.transformers import LEFTMOST_TRANSFORMER
from uhaverify.lowering.transducers import Transducer, transducers
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout, Word
from uhaverify.models.precision import Fixed
from uhaverify.models.transformer import Head, Transformer

Activation = bytes
"""An activation vector as its bytes, so that a NaN equals itself."""

_Reading = tuple[int, int, tuple[Activation, ...]]
"""The states of two layers, and the lower one's activations so far, by first occurrence."""

_REPLAYED_LENGTH = 4


def _emitted(machine: Transducer, state: int, letter: int) -> Activation:
    return bytes(machine.x[machine.emits[state, letter]])


def _layers(model: Transformer) -> tuple[list[Transducer], list[Violation]]:
    """Each layer as an automaton, and a violation if one disagrees with the plain evaluator."""
    machines, symbols = transducers(model), range(len(model.alphabet))
    first = model.readout is Readout.START  # The marker comes before the symbols.
    length = _REPLAYED_LENGTH if len(symbols) <= 4 else 2
    codes = list(product(symbols, repeat=length))
    words = [tuple(model.alphabet[k] for k in code) for code in codes]
    for depth, (machine, stage) in enumerate(zip(machines, model.stages(words), strict=True)):
        states = np.zeros(len(words), dtype=np.int64)
        for i, letters in enumerate(np.array(codes).T):
            ours, theirs = machine.x[machine.emits[states, letters]], stage.x[:, i + first]
            wrong = ((ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))).any(axis=1)
            if wrong.any():
                cause = f"the automaton of layer {depth} has a wrong activation"
                return machines, [Violation(cause, words[wrong.argmax()][: i + 1])]
            states = machine.next[states, letters]
    return machines, []


def _at_most(bound: Callable[[int, int], int], model: Transformer) -> Iterator[Obligation]:
    machines, faults = _layers(model)
    yield from faults
    symbols = len(model.alphabet)
    for depth, machine in enumerate(machines):
        count = len(set(map(bytes, machine.x[machine.emits[:, :symbols].ravel()])))
        most = bound(symbols, 2 ** min(depth, 6))  # Past 2^64 no count can come near it.
        word = model.alphabet * count if symbols == 1 else None
        if count > most:
            yield Violation(f"layer {depth} has {count} activations, not {most}", word)


class _Sight(NamedTuple):
    """At the end of `word`: the inputs before it by first occurrence, its own, and its output."""

    word: Word
    before: tuple[Activation, ...]
    own: Activation
    output: Activation

    @property
    def including(self) -> tuple[Activation, ...]:
        return tuple(dict.fromkeys([*self.before, self.own]))


def _sights(alphabet: tuple[str, ...], below: Transducer, above: Transducer) -> Iterator[_Sight]:
    """What the layer `above` sees and gives, on words of any length, shortest first."""

    def successors(state: _Reading) -> Iterator[_Reading]:
        p, q, before = state
        for k in range(len(alphabet)):
            including = tuple(dict.fromkeys([*before, _emitted(below, p, k)]))
            yield int(below.next[p, k]), int(above.next[q, k]), including

    start: _Reading = (0, 0, ())
    search = BreadthFirst(alphabet, start, successors)
    for p, q, before in search:
        word = search.word((p, q, before))
        for k, name in enumerate(alphabet):
            yield _Sight((*word, name), before, _emitted(below, p, k), _emitted(above, q, k))


def _determined_by(key: Callable[[_Sight], object], model: Transformer) -> Iterator[Obligation]:
    machines, faults = _layers(model)
    yield from faults
    for depth, (below, above) in enumerate(pairwise(machines), 1):
        first: dict[object, _Sight] = {}
        for sight in _sights(model.alphabet, below, above):
            if (twin := first.setdefault(key(sight), sight)).output != sight.output:
                cause = f"layer {depth} gives another output than on {' '.join(twin.word)}"
                yield Violation(cause, sight.word)


def _smallest_first(sweep: Sweep, sides: tuple[Side, ...], heads: int) -> Iterator[Family]:
    def unary(value: int) -> Transformer:
        head = Head(Side.LEFTMOST, Mask.BEFORE, *np.array([0, 0, value]).reshape(3, 1, 1))
        return families.of_width_one(Readout.END, Fixed(3, 0), [1, 0], head)

    yield Family("transformers of width 1 over one symbol", map(unary, (0, 1, -1)))
    yield from families.transformers(sweep, sides, BEFORE, tuple(Readout)[::-1], heads)


_ONE_HEAD = Hypothesis(
    "a transformer with at most one head in each layer, under j<i",
    Transformer,
    lambda m: all([head.mask for head in x.heads] in ([], [Mask.BEFORE]) for x in m.layers),
)
_COUNTED = "the activations that occur at any length are counted exactly"
_EXPLORED = "every order of first occurrences that can arise is visited"

CLAIMS = (
    Claim(
        "lemD.1",
        "With one head, layer l has fewer than (|alphabet| + 1)^(2^l) activations at symbols.",
        _COUNTED,
        _ONE_HEAD,
        partial(_at_most, lambda symbols, power: int((symbols + 1) ** power) - 1),
        lambda sweep: _smallest_first(sweep, tuple(Side), 1),
    ),
    Claim(
        "lemD.1-as-worded",
        "With one head, layer l has at most |alphabet|^(2^l) activations at symbols.",
        _COUNTED,
        _ONE_HEAD,
        partial(_at_most, pow),
        lambda sweep: _smallest_first(sweep, tuple(Side), 1),
        correction="The first position attends to nothing, which is one more case: there are "
        "fewer than (|alphabet| + 1)^(2^l). See lemD.1.",
    ),
    Claim(
        "lemD.2",
        "A leftmost layer's output at i depends only on its input at i, and on the order in which "
        "inputs first occur before i.",
        _EXPLORED,
        LEFTMOST_TRANSFORMER,
        partial(_determined_by, lambda sight: (sight.before, sight.own)),
        lambda sweep: _smallest_first(sweep, LEFT, 2),
    ),
    Claim(
        "lemD.2-as-worded",
        "A leftmost layer's output at the last position depends only on the order in which its "
        "inputs first occur.",
        _EXPLORED,
        LEFTMOST_TRANSFORMER,
        partial(_determined_by, lambda sight: sight.including),
        lambda sweep: _smallest_first(sweep, LEFT, 2),
        correction="The order must be taken over the positions before i, and the inputs at i must "
        "be equal, as they are at the marker. See lemD.2.",
    ),
)
