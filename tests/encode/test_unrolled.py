"""The unrolled query, held against brute force over the definitions."""

import itertools
import os
import pickle
import subprocess
import sys
from io import StringIO
from pathlib import Path
from random import Random

import numpy as np
import pytest
import z3
from pysmt.environment import Environment
from pysmt.smtlib.parser import SmtLibParser

import oracle
from samples import AB, KINDS, sample
from uhaverify.encode.unrolled.arithmetic import FixedArithmetic, constant
from uhaverify.encode.unrolled.comparison import unrolled
from uhaverify.encode.unrolled.script import Script
from uhaverify.engines.smt import check
from uhaverify.errors import InputError, LimitError
from uhaverify.generators.models import random_transformer
from uhaverify.models.attention import Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout, Source
from uhaverify.models.brasp import Program, at_j, attend
from uhaverify.models.comparison import Comparison, Relation
from uhaverify.models.ltl import Formula, past
from uhaverify.models.precision import Fixed
from uhaverify.models.terms import FALSE, TRUE, symbol
from uhaverify.models.transformer import Output, Transformer
from uhaverify.queries.verdicts import Bounded, Refuted

ABC = ("a", "b", "c")


def refutes(comparison, word):
    if len(word) < comparison.min_len:
        return False
    if comparison.assuming and not oracle.accepts(comparison.assuming, word):
        return False
    if comparison.every_position:
        a, b = comparison.models
        positions = list(range(1, len(word) + 1))
        if a.readout == b.readout != "last":
            positions.append(0 if a.readout == "start" else len(word) + 1)
        return any(
            oracle.holds(a.term, word, i) != oracle.holds(b.term, word, i) for i in positions
        )
    answers = [oracle.accepts(model, word) for model in comparison.models]
    wrong = {"equiv": [[True, False], [False, True]], "subset": [[True, False]], "empty": [[True]]}
    return answers in wrong[comparison.relation]


def assert_agrees_with_brute_force(comparison, max_len):
    words = oracle.words(comparison.alphabet, max_len)
    shortest = next((word for word in words if refutes(comparison, word)), None)
    verdicts = list(check(unrolled(comparison, max_len)))
    if shortest is None:
        assert verdicts == [Bounded(max_len)]
        return
    assert all(isinstance(verdict, Refuted) for verdict in verdicts)
    found = [tuple(comparison.alphabet[k] for k in verdict.word) for verdict in verdicts]
    assert all(refutes(comparison, word) for word in found)
    assert all(len(a) > len(b) for a, b in itertools.pairwise(found))
    assert len(found[0]) <= max_len and len(found[-1]) == len(shortest)


@pytest.mark.sampled
@pytest.mark.parametrize(("first", "second"), list(itertools.product(KINDS, repeat=2)))
def test_every_pair_of_kinds(first, second):
    rng = Random(f"{first} {second}")
    for relation in Relation:
        alphabet = rng.choice([AB, ABC])
        models = (
            sample(first, rng.random(), alphabet),
            sample(second, rng.random(), alphabet[::-1]),
        )
        comparison = Comparison(
            relation,
            models[:1] if relation is Relation.EMPTY else models,
            rng.choice([None, sample(rng.choice(KINDS), rng.random(), alphabet[::-1])]),
            rng.choice([0, 0, 1, 2, 4]),
        )
        assert_agrees_with_brute_force(comparison, rng.choice([0, 2, 3, 3]))


def equiv(*models, **options):
    return Comparison(Relation.EQUIV, models, **options)


def table_of(model, max_len, flipped=None):
    """An automaton that answers as the definitions do up to a length, except on one word."""
    alphabet = model.alphabet[::-1]
    words = list(oracle.words(alphabet, max_len))
    table = tuple(tuple(words.index((*w, s)[:max_len]) for s in alphabet) for w in words)
    accepting = (k for k, w in enumerate(words) if oracle.accepts(model, w) != (w == flipped))
    return Automaton(alphabet, 0, frozenset(accepting), table)


def assert_has_exactly_its_language(model, max_len, rng):
    assert list(check(unrolled(equiv(model, table_of(model, max_len)), max_len))) == [
        Bounded(max_len)
    ]
    flipped = rng.choice(list(oracle.words(model.alphabet, max_len)))
    twins = equiv(model, table_of(model, max_len, flipped))
    assert list(check(unrolled(twins, max_len))) == [
        Refuted(tuple(map(model.alphabet.index, flipped)))
    ]


@pytest.mark.sampled
@pytest.mark.parametrize("kind", KINDS)
def test_every_word_gets_the_answer_of_the_definitions(kind):
    for seed in range(10):
        assert_has_exactly_its_language(sample(kind, seed, (AB, ABC)[seed % 2]), 3, Random(seed))


@pytest.mark.sampled
@pytest.mark.parametrize(("mask", "readout"), list(itertools.product(Mask, Readout)))
def test_every_mask_side_and_readout(mask, readout):
    rng = Random(f"{mask} {readout}")
    a, b = map(symbol, AB)
    for side in Side:
        inner = attend(side, mask, at_j(a) | b, at_j(b), a)
        term = attend(side, mask, ~at_j(a) | ~inner, at_j(inner) & ~b, TRUE)
        assert_has_exactly_its_language(Program(AB, readout, term), 3, rng)
    model = random_transformer(rng, AB, 2, 2, masks=[mask], readout=readout, precision=Fixed(3, 1))
    assert_has_exactly_its_language(model, 3, rng)


@pytest.mark.parametrize("kind", ["brasp", "uhat"])
def test_twins_that_differ_in_the_tie_rule(kind):
    for seed in range(6):
        assert_agrees_with_brute_force(equiv(*map(sample(kind, seed).with_side, Side)), 3)


def test_every_position():
    for seed, kinds in enumerate(itertools.product(["ltl", "brasp"], repeat=2)):
        first, second = sample(kinds[0], seed), sample(kinds[1], seed + 10)
        for readout in Readout:
            for other in (first, second):
                pair = first, other.changed(readout=readout)
                assert_agrees_with_brute_force(equiv(*pair, every_position=True), 3)


@pytest.mark.parametrize("readouts", list(itertools.product(Readout, repeat=2)))
def test_only_a_shared_marker_is_compared(readouts):
    pair = map(Formula, [AB, AB], readouts, [symbol("a") | symbol("b"), TRUE], strict=True)
    shared = readouts[0] is readouts[1] is not Readout.LAST
    *_, verdict = check(unrolled(equiv(*pair, every_position=True), 2))
    assert verdict == (Refuted(()) if shared else Bounded(2))


def test_the_bound_is_sharp():
    term = TRUE
    for _ in range(9):
        term = past(symbol("a") & term)
    nine = Comparison(Relation.EMPTY, (Formula(AB, Readout.END, term),))
    assert list(check(unrolled(nine, 8))) == [Bounded(8)]
    assert list(check(unrolled(nine, 31)))[-1] == Refuted((0,) * 9)
    with pytest.raises(InputError, match="negative"):
        unrolled(nine, -1)


@pytest.mark.parametrize("frac", range(4))
def test_arithmetic_on_every_three_bit_number(frac):
    script = Script("")
    arithmetic = FixedArithmetic(script, Fixed(3, frac))
    x, y = arithmetic.unknown("x", 3), arithmetic.unknown("y", 3)

    def rounded(exact):
        return max(-4, min(3, exact // 2**frac))

    cases = [
        (arithmetic.dot("r", [(x, y), (x, x)], y), lambda x, y: x * y + x * x + y * 2**frac),
        (arithmetic.dot("r", [(constant(-4), x), (y, constant(3))]), lambda x, y: 3 * y - 4 * x),
        (arithmetic.dot("r", [(constant(-1), x)], constant(-4)), lambda x, y: -x - 4 * 2**frac),
        (arithmetic.add("r", [x, y, x]), lambda x, y: (2 * x + y) * 2**frac),
        (arithmetic.relu("r", x), lambda x, y: max(0, x) * 2**frac),
    ]

    def unequal(number, value):
        return script.any_of(
            arithmetic.less(number, constant(value)), arithmetic.less(constant(value), number)
        )

    mistakes = [
        script.all_of(
            script.negation(script.any_of(unequal(x, a), unequal(y, b))),
            unequal(number, rounded(exact(a, b))),
        )
        for a, b in itertools.product(range(-4, 4), repeat=2)
        for number, exact in cases
    ]
    script.require(script.any_of(*mistakes))
    solver = z3.Solver()
    solver.from_string(script.query().text)
    assert solver.check() == z3.unsat


@pytest.mark.parametrize(("bits", "frac"), [(1, 0), (2, 2), (8, 0), (8, 7), (53, 0), (53, 50)])
def test_weights_at_the_ends_of_the_range(bits, frac):
    precision, rng = Fixed(bits, frac), Random(bits + frac)
    ends = (precision.lowest, precision.highest, -1, 0)
    rows = np.array([*itertools.product(ends, repeat=2), (0, 0)])
    alphabet = tuple("abcdefghijklmnop")
    for _ in range(3):
        weight, bias = np.array(rng.choices(ends[:3], k=2)), rng.choice(ends)
        model = Transformer(alphabet, Readout.LAST, precision, rows, (), Output.plain(weight, bias))
        assert_has_exactly_its_language(model, 1, rng)


HOSTILE = ("a|b", "a\\b", 'x"\n(assert false)', "\r(assert false)", ";", "é\u2028\ud800", "", "1")


def hostile_query():
    first, second = (past(symbol(name)) for name in HOSTILE[:2])
    names = {HOSTILE[2]: first & second, "f1": second, "accepts": first}
    source = Source("\n(assert false)\n|", "ltl", "")
    model = Formula(HOSTILE, Readout.END, first & second, names, source=source)
    return unrolled(Comparison(Relation.EMPTY, (model,)), 2, "\n".join(HOSTILE))


def test_users_text_stays_text():
    query = hostile_query()
    assert query.text.startswith("; a|b\n; a\\b\n")
    assert all(line.isascii() and line.isprintable() for line in query.text.split("\n"))
    (verdict,) = check(pickle.loads(pickle.dumps(query)))
    assert sorted(verdict.word) == [0, 1]


def texts():
    pairs = (equiv(sample(kind, 0), sample(kind, 1)) for kind in KINDS)
    return [hostile_query().text, *(unrolled(pair, 2).text for pair in pairs)]


def test_a_second_parser_reads_the_script():
    for text in texts():
        with Environment() as environment:
            commands = SmtLibParser(environment).get_script(StringIO(text)).commands
        assert [commands[1].name, commands[-1].name] == ["set-logic", "check-sat"]


def test_the_text_is_the_same_under_another_hash_seed():
    printed = subprocess.check_output(
        [sys.executable, "-c", "import test_unrolled; print(*test_unrolled.texts(), end='')"],
        cwd=Path(__file__).parent,
        env=os.environ | {"PYTHONHASHSEED": "1234", "PYTHONPATH": os.pathsep.join(sys.path)},
        text=True,
    )
    assert printed == " ".join(texts())


def test_deep_shared_terms_give_a_linear_text():
    a, b = map(symbol, AB)
    formula, score = a, at_j(a)
    for _ in range(1100):
        formula, score = formula & (formula | b), score & (score | b)
    program = Program(AB, Readout.END, attend(Side.LEFTMOST, Mask.BEFORE, score, TRUE, FALSE))
    query = unrolled(equiv(Formula(AB, Readout.END, past(formula)), program), 1)
    assert len(query.text) < 1100 * 1000
    assert list(check(query)) == [Bounded(1)]


def test_unknown_is_no_verdict(monkeypatch):
    monkeypatch.setattr(z3.Solver, "check", lambda *_: z3.unknown)
    with pytest.raises(LimitError, match="gave up"):
        list(check(hostile_query()))
