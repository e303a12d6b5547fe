"""Every construction against brute force."""

from random import Random

import pytest
from automata.fa.dfa import DFA

import oracle
from samples import AB, KINDS, sample
from uhaverify import load, translate
from uhaverify.automata.cycle import Cycle
from uhaverify.automata.minimise import minimise
from uhaverify.automata.monoid import Monoid
from uhaverify.automata.partial_order import partial_order
from uhaverify.generators.models import (
    random_automaton,
    random_formula,
    random_program,
    random_transformer,
)
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout
from uhaverify.models.brasp import query_parts
from uhaverify.models.ltl import Formula, past
from uhaverify.models.terms import TRUE, Op, postorder, symbol
from uhaverify.translations.cascade_to_brasp import cascade_to_brasp
from uhaverify.translations.dfa_to_ltl import dfa_to_ltl
from uhaverify.translations.leftmost_to_rightmost import leftmost_to_rightmost
from uhaverify.translations.mirror import mirror
from uhaverify.translations.pofa_to_cascade import pofa_to_cascade
from uhaverify.translations.readouts import with_readout
from uhaverify.translations.routes import CONSTRUCTIONS, convert
from uhaverify.translations.simplify import simplify
from uhaverify.translations.translation import Obstacle, minimal_dfa, translation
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


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("step", [step for step in CONSTRUCTIONS if step[0] in KINDS], ids="-".join)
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


@pytest.mark.sampled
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


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("readout", Readout)
@pytest.mark.parametrize("kind", KINDS)
def test_leftmost_translation_or_obstacle(kind, readout, seed):
    model = sample(kind, seed)
    result = translation(model, "brasp", readout, leftmost=True)
    if not isinstance(result, Obstacle):
        assert result.is_leftmost and result.readout is readout
        assert language(result) == language(model)
    elif result.certificate:
        words = result.certificate.confused(2)
        assert len(set(map(model.accepts, words))) == 2
        rival = leftmost_model("uhat", Random(seed), readout)
        assert len(set(map(rival.accepts, words))) == 1
    elif readout is Readout.LAST:
        assert model.accepts(())
    else:
        assert readout is Readout.START and len(set(map(model.accepts, result.words))) == 2


def is_counter_free(automaton):
    """By the definition: no word moves states in a cycle."""
    states = range(len(automaton.next))
    maps, queue = {tuple(states)}, [tuple(states)]
    for known in queue:
        longer = {
            tuple(automaton.next[q][k] for q in known) for k in range(len(automaton.alphabet))
        }
        queue += longer - maps
        maps |= longer

    def settles(moves, state):
        for _ in states:
            state = moves[state]
        return moves[state] == state

    return all(settles(moves, state) for moves in maps for state in states)


def monotone_automaton(rng, alphabet, states):
    """Maps that keep the order of the states have no counter, and make many cycles."""
    columns = [sorted(rng.choices(range(states), k=states)) for _ in alphabet]
    accepts = [rng.random() < 0.5 for _ in range(states)]
    return Automaton.from_lists(alphabet, zip(*columns, strict=True), accepts)


@pytest.mark.parametrize("seed", range(120))
def test_star_free_language_or_counter(seed):
    rng = Random(seed)
    draw = (random_automaton, monotone_automaton)[seed % 2]
    automaton = minimise(draw(rng, ABC[: rng.randint(2, 3)], rng.randint(2, 5 + 3 * (seed % 2))))
    result = dfa_to_ltl(automaton)
    assert isinstance(result, Formula) == is_counter_free(automaton)
    if isinstance(result, Formula):
        rebuilt = minimise(convert(result, "dfa"))
        assert (rebuilt.next, rebuilt.accepting) == (automaton.next, automaton.accepting)
        assert language(result, 4) == language(automaton, 4)
    else:
        for layers in range(4):
            words = result.confused(layers)
            assert len(set(map(automaton.accepts, words))) == 2
        rival = random_transformer(rng, automaton.alphabet, 3, 3)
        assert len(set(map(rival.accepts, words))) == 1


@pytest.mark.parametrize(
    ("expression", "alphabet", "nodes"),
    [
        ("(ab)*", "a,b", 15),
        (".*aa.*", "a,b", 6),
        ("(l(lr)*r)*", "l,r", 35),
        ("(w0(r0|i[01])*|w1(r1|i[01])*)*", "w,r,i,0,1", 80),
    ],
)
def test_well_known_languages_come_out_small(expression, alphabet, nodes):
    result = translate(f"re:{expression}", "ltl", alphabet=alphabet)
    assert result.check.verdict == "proved"
    assert len(postorder(result.model.term)) <= nodes


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("kind", KINDS)
def test_mirror_reverses_the_language(kind, seed):
    model = sample(kind, seed)
    if model.readout is Readout.LAST:
        model = model.changed(readout=Readout.END)
    image = mirror(model)
    for word in oracle.words(AB, 4):
        assert image.accepts(word[::-1]) == oracle.accepts(model, word)


SOURCES = ["re:a.*", "re:.*a", "re:(ab)*", "re:(aa)*", "fo:exists x. exists y < x. a(y) & b(x)"]


@pytest.mark.sampled
@pytest.mark.parametrize("fragment", [None, "leftmost", "dual"])
@pytest.mark.parametrize(
    "target", ["ltl", "brasp", "uhat", "dfa", "pofa", "cascade", "regex", "fo"]
)
@pytest.mark.parametrize("source", SOURCES)
def test_every_description_to_every_other(source, target, fragment):
    model = load(source, AB)
    monoid = Monoid(minimal_dfa(model))
    if fragment == "dual":
        exists = monoid.is_l_trivial
    elif fragment or target in ("pofa", "cascade"):
        exists = monoid.is_r_trivial
    else:
        exists = monoid.is_aperiodic or target in ("dfa", "regex")
    result = translate(model, target, **({fragment: True} if fragment else {}))
    assert result.exists == exists
    if exists:
        assert language(result.model) == language(model)
        back = translate(result.model, "ltl" if monoid.is_aperiodic else "dfa")
        assert language(back.model) == language(model)


def test_monoid_tells_left_from_right():
    first, last = (Monoid(minimal_dfa(load(f"re:{x}", AB))) for x in ("a.*", ".*a"))
    assert (first.is_r_trivial, first.is_l_trivial) == (True, False)
    assert (last.is_r_trivial, last.is_l_trivial) == (False, True)
