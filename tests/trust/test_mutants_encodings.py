"""What mutation testing showed that no other test would notice: the encodings."""

import re
from itertools import combinations_with_replacement, product
from random import Random

import numpy as np
import pytest
from test_machine import assert_encodes
from test_mutants import columns

import oracle
from samples import AB, sample
from uhaverify import load
from uhaverify.encode.machine.cases import exclusive
from uhaverify.encode.machine.transformer import _cycle
from uhaverify.encode.sketch import Sketch
from uhaverify.encode.unrolled.arithmetic import FixedArithmetic, constant
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.encode.unrolled.script import Script
from uhaverify.encode.unrolled.shape import Shape, filled
from uhaverify.encode.unrolled.unknowns import Grid, fitting, fitting_tables, separation
from uhaverify.engines import smt
from uhaverify.engines.sat import Solver
from uhaverify.models.attention import HeadScheme, Mask, Side
from uhaverify.models.base import Readout
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.precision import Fixed, Float
from uhaverify.models.terms import FALSE, TRUE, Op, postorder, symbol
from uhaverify.models.transformer import Extend, Head, Layer, Output, Positions, Transformer
from uhaverify.queries.circuit import BACKWARD, FORWARD, Circuit, Query


def test_literals_that_are_called_exclusive_never_meet():
    rng, circuit = Random(0), Circuit(3)
    for direction, hold, set_ in product((FORWARD, BACKWARD), range(7), range(1, 7)):
        circuit.latch(direction, hold, set_)
    for _ in range(40):
        circuit.conj(*rng.choices(range(2 * len(circuit)), k=2))
    runs = [columns(circuit, word) for word in product(range(3), repeat=3)]
    where = [
        int.from_bytes(bytes(x for run in each for x in run)) for each in zip(*runs, strict=True)
    ]
    pairs = combinations_with_replacement(range(len(where)), 2)
    assert not any(where[x] & where[y] and exclusive(circuit, x, y) for x, y in pairs)


@pytest.mark.parametrize("seed", range(4))
def test_an_automaton_may_start_in_any_state(seed):
    model = sample("dfa", seed)
    for start in range(len(model.next)):
        assert_encodes(model.changed(start=start), 3)


@pytest.mark.parametrize(("side", "mask"), list(product(Side, Mask)))
def test_a_tie_between_regions_goes_to_the_side_of_the_head(side, mask):
    picked = attend(side, mask, TRUE, at_j(symbol("a")), FALSE)
    at_first = attend(Side.LEFTMOST, Mask.BEFORE, TRUE, at_j(picked), FALSE)
    for term in (picked, at_first):
        assert_encodes(Program(AB, Readout.LAST, term), 3)


def test_a_class_of_some_symbols():
    assert_encodes(load("re:[ab]c", ("a", "b", "c")), 2)


@pytest.mark.parametrize("period", range(1, 5))
def test_a_ring_counts_positions(period):
    ring = _cycle(circuit := Circuit(1), period)
    for length in range(9):
        holding = [oracle.bad_on(Query(circuit, literal), [0] * length) for literal in ring]
        assert holding == [k == length % period for k in range(period)]


LEFT, RIGHT = Side.LEFTMOST, Side.RIGHTMOST


def tables_fit(pattern, sides, heads, alphabet="ab", readout=Readout.END, bits=2):
    words = oracle.words(alphabet, 3)
    labels = {tuple(word): bool(re.fullmatch(pattern, "".join(word))) for word in words}
    query = fitting_tables(HeadScheme(sides, Mask.BEFORE, readout), 1, heads, bits, labels)
    return next(smt.solutions(query), None) is not None


@pytest.mark.parametrize("heads", [1, None])
@pytest.mark.parametrize("sides", [(LEFT,), (RIGHT,), (LEFT, RIGHT)])
def test_tables_see_the_ends_that_their_sides_can(sides, heads):
    assert tables_fit("a.*", sides, heads) == (LEFT in sides)
    assert tables_fit(".*a", sides, heads) == (RIGHT in sides)


def test_free_tables_see_which_of_two_symbols_comes_first():
    assert tables_fit("c*a.*", (LEFT,), None, "abc")


def test_tables_may_change_a_position_that_sees_nothing():
    assert tables_fit(".|.*a", (LEFT,), 1, readout=Readout.LAST, bits=1)


@pytest.mark.parametrize("seed", range(24))
def test_any_solution_of_a_sketch_is_the_program_that_it_spells(seed):
    rng, solver = Random(seed), Solver(many_easy_calls=True)
    sides, mask = [(LEFT,), (RIGHT,), (LEFT, RIGHT)][seed % 3], rng.choice(list(Mask))
    layers, readout = rng.randint(1, 2), rng.choice(list(Readout))
    sizes = {"layers": layers, "operations": 3, "cubes": 1}
    sketch = Sketch(solver, AB, HeadScheme(sides, mask, readout, seed % 4 > 0), **sizes)
    accepts = {word: sketch.accepts(word) for word in oracle.words(AB, 3)}
    for _ in range(8):
        solver.prefer([rng.choice((x, -x)) for x in range(2, solver.variables + 1)])
        one, other = rng.sample(list(accepts.values()), 2)
        if solver.solve([one, -other]):
            program = sketch.program(solver.holds)
            assert all(program.accepts(w) == solver.holds(x) for w, x in accepts.items())
            used = {x.label[0] for x in postorder(program.term) if x.op is Op.ATTEND}
            assert program.depth <= layers and used <= set(sides)


def test_the_constants_of_fixed_point():
    """A pooling head counts in ones, and a leftmost one must beat `bottom` with any score."""
    script = Script("")
    for precision, one in ((Fixed(4, 1), 2), (Fixed(3, 3), 3)):
        arithmetic = FixedArithmetic(script, precision)
        assert arithmetic.one == constant(one)
        assert arithmetic.less(arithmetic.bottom, constant(precision.lowest)) is script.true


def test_no_case_counts_after_one_that_always_holds():
    script = Script("")
    cases = [(script.true, constant(1)), (script.true, constant(2))]
    assert FixedArithmetic(script, Fixed(4, 0)).first("x", cases, constant(3)) == constant(1)


def shortest(*models, relation=Relation.EMPTY):
    """The length of a shortest counterexample of the unrolled query, if it has one."""
    found = smt.solutions(unrolled(Comparison(relation, models), 3))
    return min((len(solution.word) for solution in found), default=None)


def test_variables_may_be_equal():
    assert shortest(load("fo:exists x. exists y. a(x) & a(y) & x = y", AB)) == 1
    assert shortest(load("fo:exists x. exists y. a(x) & b(y) & x = y", AB)) is None


HALF = Float("float16")


def scalar(embedding, bias, *matrices, **parts):
    """One coordinate, the same for every token, and a leftmost head if there are `matrices`."""
    head = [HALF.nearest(np.array([[entry]], float)) for entry in matrices]
    layers = (Layer((Head(LEFT, Mask.BEFORE, *head),), None),) if head else ()
    rows, one = HALF.nearest(np.full((3, 1), embedding, float)), HALF.nearest(np.ones(1))
    return Transformer(AB, Readout.END, HALF, rows, layers, Output.plain(one, bias), **parts)


def test_a_head_picks_even_a_score_of_minus_infinity():
    model = scalar(200, -300, -200, 1, 1)
    assert model.accepts("a") and not model.accepts("")
    assert shortest(model) == 1


def test_a_nan_in_one_model_refutes_whatever_the_other_is():
    overflowing = scalar(200, -300, 1000, 0, 1)  # Its score is infinity times zero.
    plain = sample("uhat", 0)
    nothing = plain.changed(output=Output.plain(0 * plain.output.weight))
    assert shortest(overflowing, nothing, relation=Relation.EQUIV) == 1
    query = unrolled(Comparison(Relation.EQUIV, (overflowing, nothing)), 1)
    assert "(set-logic QF_BVFP)" in query.text


@pytest.mark.parametrize("row", range(4))
def test_the_end_marker_takes_the_position_after_the_word(row):
    model = scalar(0, 0, positions=Positions(Extend.PERIODIC, HALF.nearest(np.eye(4)[:, [row]])))
    assert shortest(model) == next(n for n in range(4) if model.accepts("a" * n))


def test_a_separating_word_is_no_shorter_than_was_asked():
    shape = Shape(AB, 1, 1, 1, 1, 0, 2, 0, Mask.BEFORE, Readout.END)
    *_, last = smt.solutions(separation(shape, Grid(2), 3, min_len=3))
    assert len(last.word) == 3


def test_fitted_weights_give_each_word_its_label():
    shape = Shape(AB, 1, 1, 1, 1, 0, 2, 0, Mask.BEFORE, Readout.END)
    labels = {word: word[:1] == ("a",) for word in map(tuple, oracle.words(AB, 2))}
    found = next(smt.solutions(fitting(shape, Grid(2), [LEFT], labels)))
    model = filled(shape, shape, np.array(found.weights))
    assert {word: model.accepts(word) for word in labels} == labels
