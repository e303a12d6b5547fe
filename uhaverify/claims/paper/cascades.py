"""Half-resets, cascades and partially ordered automata as leftmost programs (appendix C.1)."""

from collections.abc import Iterator, Sequence
from itertools import compress, product

from uhaverify.automata.minimise import minimise
from uhaverify.automata.partial_order import cycle, partial_order
from uhaverify.claims import families
from uhaverify.claims.claim import Case, Claim, Family, Hypothesis, Sweep
from uhaverify.claims.families import AB, ABC, Free, free_operands
from uhaverify.claims.obligations import Obligation, is_leftmost, require, same_language
from uhaverify.generators.descriptions import random_cascade
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program
from uhaverify.models.cascade import Cascade, Pattern, Trigger
from uhaverify.models.terms import Term
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp, flips, half_reset
from uhaverify.translations.pofa_to_cascade import pofa_to_cascade


def _simulates(cascade: Cascade) -> Iterator[Obligation]:
    program = cascade_to_brasp(cascade)
    yield same_language(cascade, program)
    for k in range(len(cascade.half_resets)):
        vector = program.changed(term=program.names[f"On{k}"])
        yield from require(vector.is_leftmost, f"the vector of half-reset {k} is not leftmost")
        yield same_language(cascade.changed(accepting=(Pattern((k,), ()),)), vector)


def _step(free: Free, vector: Term, flipping: Sequence[bool]) -> Case:
    """The case that `vector` is the state of a half-reset that flips on the flagged symbols."""
    program = Program(free.alphabet, free.readout, vector)
    # Off; just flipped; on. The last position still sees the state before its own symbol.
    table = [list(map(int, flipping)), *[[2] * len(flipping)] * 2]
    accepts = [False, free.readout is Readout.END, True]
    automaton = Automaton.from_lists(free.alphabet, table, accepts)
    unfit = require(program.is_leftmost, "the vector is not leftmost")
    return Case(program, [*unfit, same_language(automaton, program)])


def _read_forwards(count: int) -> Iterator[Free]:
    return (free for free in free_operands(count) if free.readout is not Readout.START)


def _half_reset_steps() -> Family:
    cases = (_step(free, half_reset(*free.operands), [False, True]) for free in _read_forwards(1))
    return Family("steps: a half-reset that flips on a free vector, at last and at end", cases)


def _cascade_steps() -> Family:
    """The steps of lemC.2. A symbol's bits are a letter and two earlier half-resets' states."""

    def cases() -> Iterator[Case]:
        patterns = [
            Pattern(*(tuple(k for k in (0, 1) if wanted[k] == bit) for bit in "10"))
            for wanted in product("-01", repeat=2)
        ]
        for free in _read_forwards(3):
            _, *states = free.operands
            on = {name: [bit == "1" for bit in name[1:]] for name in free.alphabet}
            letters = [tuple(name for name in free.alphabet if name[0] == bit) for bit in "01"]
            singles = [[Trigger(letters[1], pattern)] for pattern in patterns]
            pairs = [[*one, Trigger(letters[0], Pattern((1,), (0,)))] for one in singles]
            corners = [Trigger(letters[k % 2], patterns[k]) for k in (4, 5, 7, 8)]
            for triggers in ([], *singles, *pairs, corners[:3], corners):
                flipping = [
                    any(name in names and when.matches(on[name]) for names, when in triggers)
                    for name in free.alphabet
                ]
                yield _step(free, half_reset(flips(triggers, states)), flipping)

    description = "steps: a half-reset on top of two free states, with each kind of trigger"
    return Family(description, cases())


def _half_resets(sweep: Sweep) -> Iterator[Family]:
    alphabet = tuple(f"s{k}" for k in range(3 + sweep.size))
    subsets = (tuple(compress(alphabet, bits)) for bits in product((0, 1), repeat=len(alphabet)))
    always, on = Pattern((), ()), (Pattern((0,), ()),)
    cascades = (Cascade(alphabet, ((Trigger(subset, always),),), on) for subset in subsets)
    yield Family(f"half-resets: all over {len(alphabet)} symbols", cascades)


def cascades(sweep: Sweep) -> Iterator[Family]:
    def draw(_: Readout) -> Cascade:
        return random_cascade(sweep.rng, sweep.rng.choice([AB, ABC]), sweep.rng.randint(2, most))

    most = 6 * sweep.size
    yield families.seeded(sweep, 30, f"cascades of 2 to {most} half-resets", draw)


def _pofa_is_uhat(automaton: Automaton) -> Iterator[Obligation]:
    ordered = partial_order(minimise(automaton))
    assert isinstance(ordered, Automaton)
    program = cascade_to_brasp(pofa_to_cascade(ordered))
    for result in (program, brasp_to_uhat(program)):
        yield from require(is_leftmost(result), f"its translation to {result.kind} is not leftmost")
        yield same_language(automaton, result)


CLAIMS = (
    Claim(
        "lemC.1",
        "A leftmost B-RASP program simulates every half-reset.",
        "the translator is run on a half-reset that flips on a free vector",
        Hypothesis("a cascade of one half-reset", Cascade, lambda m: len(m.half_resets) == 1),
        _simulates,
        _half_resets,
        _half_reset_steps,
    ),
    Claim(
        "lemC.2",
        "If a leftmost B-RASP program simulates an automaton, one also simulates its cascade "
        "with a half-reset.",
        "induction on the cascade: the translator adds a half-reset to free state vectors",
        Hypothesis("a cascade of half-resets", Cascade),
        _simulates,
        cascades,
        _cascade_steps,
    ),
    Claim(
        "thmC.1",
        "Every partially ordered automaton is equivalent to a leftmost transformer.",
        "the program and the transformer built from each automaton are proved equal to it",
        Hypothesis("a partially ordered automaton", Automaton, lambda x: not cycle(minimise(x))),
        _pofa_is_uhat,
        lambda sweep: families.automata(sweep, ordered=True),
    ),
)
