"""Every construction against brute force."""

from random import Random

import pytest
from automata.fa.dfa import DFA

import oracle
from samples import AB, KINDS, sample
from uhaverify.errors import InputError
from uhaverify.models.attention import Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import query_parts
from uhaverify.models.ltl import Formula, past
from uhaverify.models.minimise import minimise
from uhaverify.models.random_models import (
    random_automaton,
    random_formula,
    random_program,
    random_transformer,
)
from uhaverify.models.terms import TRUE, Op, postorder, symbol
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp
from uhaverify.translations.leftmost_to_rightmost import leftmost_to_rightmost
from uhaverify.translations.partial_order import Cycle, partial_order
from uhaverify.translations.pofa_to_cascade import pofa_to_cascade
from uhaverify.translations.readouts import with_readout
from uhaverify.translations.routes import CONSTRUCTIONS, convert
from uhaverify.translations.simplify import simplify
from uhaverify.translations.translation import Obstacle, translation
from uhaverify.translations.unary_form import unary_form

ABC = ("a", "b", "c")


def language(model, max_len=5):
    by_length = [
        [w for w in oracle.words(model.alphabet, n) if len(w) == n] for n in range(max_len + 1)
    ]
    return [model.accepts_each(words) for words in by_length]


def assert_same_columns(first, second, max_len=4):
    for word in oracle.words(first.alphabet, max_len):
        assert first.column(word) == second.column(word), word


def leftmost_model(kind, rng, readout=Readout.END):
    if kind == "ltl":
        return random_formula(rng, AB, 12, [Op.PAST], readout)
    shape = {"sides": [Side.LEFTMOST], "masks": [Mask.BEFORE], "readout": readout}
    if kind == "brasp":
        return random_program(rng, AB, 3, **shape)
    return random_transformer(rng, AB, 3, 2, **shape)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize(
    "step", [step for step in CONSTRUCTIONS if step[0] != "cascade"], ids="-".join
)
def test_construction_keeps_language_and_readout(step, seed):
    model = sample(step[0], seed)
    result = CONSTRUCTIONS[step](model)
    assert result.kind == step[1]
    assert result.readout in (model.readout, None)
    assert language(result, 4) == language(model, 4)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("source", KINDS[:3])
@pytest.mark.parametrize("target", KINDS[:3])
def test_leftmost_stays_leftmost(source, target, seed):
    model = leftmost_model(source, Random(seed), [Readout.END, Readout.LAST][seed % 2])
    result = convert(model, target)
    assert result.is_leftmost
    assert language(result) == language(model)


@pytest.mark.parametrize("seed", range(40))
def test_rewritings_of_programs_keep_every_position(seed):
    program = random_program(Random(seed), ABC, 4)
    unary = unary_form(program)
    assert not any(query_parts(*operation.args[:2]) for operation in unary.operations)
    rightmost = leftmost_to_rightmost(program)
    assert (Side.LEFTMOST, Mask.BEFORE) not in {term.label for term in rightmost.operations}
    for rewritten in (unary, rightmost, simplify(program), simplify(unary)):
        assert_same_columns(rewritten, program, 3)


@pytest.mark.parametrize("seed", range(60))
def test_simplified_formula_keeps_every_position(seed):
    formula = random_formula(Random(seed), AB, 30)
    assert_same_columns(simplify(formula), formula)


def test_simplifier_keeps_what_only_looks_redundant():
    for term in (past(TRUE), past(past(symbol("a")))):
        assert simplify(Formula(AB, Readout.END, term)).term is term


@pytest.mark.parametrize("via", ["brasp", "uhat"])
@pytest.mark.parametrize("seed", range(10))
def test_round_trip_stays_readable(via, seed):
    formula = simplify(random_formula(Random(seed), ABC, 20))
    back = convert(convert(formula, via), "ltl")
    assert len(postorder(back.term)) <= 2 * len(postorder(formula.term))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("readout", Readout)
def test_change_of_readout(readout, seed):
    formula = sample("ltl", seed)
    expected = language(formula)
    if readout is Readout.LAST:
        expected[0] = [False]
    assert language(with_readout(formula, readout)) == expected


@pytest.mark.parametrize("seed", range(60))
def test_minimal_size_agrees_with_automata_lib(seed):
    rng = Random(seed)
    automaton = random_automaton(rng, ABC[: rng.randint(1, 3)], rng.randint(1, 30), seed % 2)
    reference = DFA(
        states=set(range(len(automaton.next))),
        input_symbols=set(automaton.alphabet),
        transitions={
            state: dict(zip(automaton.alphabet, row, strict=True))
            for state, row in enumerate(automaton.next)
        },
        initial_state=0,
        final_states=set(automaton.accepting),
    )
    minimal = minimise(automaton)
    assert len(minimal.next) == len(reference.minify().to_complete().states)
    assert language(minimal) == language(automaton)


@pytest.mark.parametrize("seed", range(40))
def test_pofa_through_cascade_or_cycle(seed):
    automaton = minimise(random_automaton(Random(seed), AB, 7, seed % 2))
    ordered = partial_order(automaton)
    if isinstance(ordered, Cycle):
        assert not seed % 2
        for layers in range(4):
            assert len(set(map(automaton.accepts, ordered.confused(layers)))) == 2
        return
    assert all(min(row) >= state for state, row in enumerate(ordered.next))
    cascade = pofa_to_cascade(ordered)
    for k, triggers in enumerate(cascade.half_resets):
        assert all(read < k for _, when in triggers for read in when.on + when.off)
    program = cascade_to_brasp(cascade)
    assert program.is_leftmost
    assert language(program, 7) == language(cascade, 7) == language(automaton, 7)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("readout", Readout)
@pytest.mark.parametrize("kind", KINDS)
def test_leftmost_translation_or_obstacle(kind, readout, seed):
    model = sample(kind, seed)
    result = translation(model, "brasp", readout, leftmost=True)
    if not isinstance(result, Obstacle):
        assert result.is_leftmost and result.readout is readout
        assert language(result) == language(model)
    elif result.cycle:
        words = result.cycle.confused(2)
        assert len(set(map(model.accepts, words))) == 2
        rival = leftmost_model("uhat", Random(seed), readout)
        assert len(set(map(rival.accepts, words))) == 1
    elif readout is Readout.LAST:
        assert model.accepts(())
    else:
        assert readout is Readout.START and len(set(map(model.accepts, result.words))) == 2


def test_counting_automaton_is_refused():
    parity = random_automaton(Random(0), AB, 2).changed(next=((1, 0), (0, 1)), accepting={0})
    with pytest.raises(InputError, match="partially ordered"):
        translation(parity, "ltl", Readout.END, leftmost=False)
