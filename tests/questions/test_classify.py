"""The classes and depths, against their definitions."""

import csv
import json
from collections import Counter
from itertools import product
from random import Random

import pytest

import oracle
from uhaverify import InputError, classify, classify_each, load, translate
from uhaverify.automata.exploration import reversal
from uhaverify.automata.minimise import minimise
from uhaverify.automata.monoid import Monoid
from uhaverify.generators.models import random_automaton, random_transformer
from uhaverify.languages import classes
from uhaverify.languages.confusion import confused_words
from uhaverify.languages.views import Views
from uhaverify.models.attention import HeadScheme, Mask, Side
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Readout

AB, ABC = ("a", "b"), ("a", "b", "c")
LEFT, RIGHT = (Side.LEFTMOST,), (Side.RIGHTMOST,)
CLASSES = ("star_free", "leftmost", "leftmost_last", "dual", "stutter_invariant")


def draw(seed):
    rng = Random(seed)
    automaton = random_automaton(rng, ABC[: rng.randint(2, 3)], rng.randint(1, 4), seed % 3 > 0)
    return minimise(reversal(minimise(automaton)) if seed % 3 == 2 else automaton)


def times(m, n):
    return tuple(n[q] for q in m)


def monoid(automaton):
    elements = [tuple(range(len(automaton.next)))]
    for m in elements:
        products = dict.fromkeys(times(m, a) for a in zip(*automaton.next, strict=True))
        elements += [x for x in products if x not in elements]
    return elements


def is_trivial(automaton, multiply):
    elements = monoid(minimise(automaton))
    return len({frozenset(multiply(m, n) for n in elements) for m in elements}) == len(elements)


def is_aperiodic(automaton):
    def settles(m):
        power = m
        for _ in m:
            power = times(power, m)
        return times(power, m) == power

    return all(map(settles, monoid(automaton)))


def by_definition(automaton):
    def before(k):
        states = range(len(automaton.next))
        accepting = frozenset(q for q in states if automaton.next[q][k] in automaton.accepting)
        return automaton.changed(accepting=accepting)

    return (
        is_aperiodic(automaton),
        is_trivial(automaton, times),
        all(is_trivial(before(k), times) for k in range(len(automaton.alphabet))),
        is_trivial(automaton, lambda m, n: times(n, m)),
        all(times(a, a) == a for a in zip(*automaton.next, strict=True)),
    )


RIVALS = {
    "star_free": (tuple(Side), [Mask.BEFORE], Readout.END),
    "leftmost": (LEFT, [Mask.BEFORE], Readout.END),
    "leftmost_last": (LEFT, [Mask.BEFORE], Readout.LAST),
    "dual": (RIGHT, [Mask.AFTER], Readout.START),
    "stutter_invariant": (tuple(Side), [Mask.UP_TO], Readout.END),
}


def test_a_monoid_is_aperiodic_as_the_definition_says():
    automata = [draw(seed) for seed in range(20)]
    answers = [Monoid(automaton).is_aperiodic for automaton in automata]
    assert answers == list(map(is_aperiodic, automata)) and len(set(answers)) == 2


@pytest.mark.parametrize("cap", [50_000, 1])
def test_classes_agree_with_their_definitions(cap):
    automata = [draw(seed) for seed in range(200)]
    seen = Counter()
    for automaton, row in zip(automata, classify_each(automata, monoid_cap=cap), strict=True):
        answers = tuple(getattr(row, name) for name in CLASSES)
        assert answers == by_definition(automaton)
        size = len(monoid(automaton))
        assert (row.states, row.monoid) == (len(automaton.next), size if size <= cap else None)
        seen.update(zip(CLASSES, answers, strict=True))
        assert row.confused.keys() == {name for name in CLASSES if not getattr(row, name)}
        for name, words in row.confused.items():
            assert len(set(map(automaton.accepts, words))) == 2
            sides, (mask,), readout = RIVALS[name]
            assert Views(HeadScheme(sides, mask, readout), 2).confuse(words)
    assert min(seen[pair] for pair in product(CLASSES, (False, True))) >= 10


def test_the_dual_without_the_reversal(monkeypatch):
    monkeypatch.setattr(classes, "_SMALL_REVERSAL", 0)
    for automaton in map(draw, range(200)):
        found = classes.mirrored_cycle(automaton)
        assert (found is None) == by_definition(automaton)[3]
        for layers in range(4) if found else ():
            assert len(set(map(automaton.accepts, found.confused(layers)))) == 2


def test_left_is_not_right():
    first, last = classify_each(["re:a.*", "re:.*a"], alphabet=AB)
    assert (first.leftmost, first.dual, first.leftmost_last) == (True, False, True)
    assert (last.leftmost, last.dual, last.leftmost_last) == (False, True, True)
    assert translate("re:.*a", "uhat", leftmost=True, to_readout="last", alphabet=AB)


def view(word, architecture, layers):
    """The model that forgets nothing, with no numbering and no automaton."""
    sides, mask, readout, ordered = architecture
    x = [None, *word, None]
    for _ in range(layers):
        seen = [[x[j] for j in mask.visible(i, len(word))] for i in range(len(x))]
        orders = [[row if side is Side.LEFTMOST else row[::-1] for side in sides] for row in seen]
        listed = (lambda row: tuple(dict.fromkeys(row))) if ordered else frozenset
        x = [(own, *map(listed, rows)) for own, rows in zip(x, orders, strict=True)]
    position = readout.position(len(word))
    return () if position is None else x[position]


@pytest.mark.sampled
@pytest.mark.parametrize("readout", Readout)
@pytest.mark.parametrize("mask", Mask)
@pytest.mark.parametrize("sides", [LEFT, RIGHT, tuple(Side)])
def test_no_model_knows_more_than_the_view(sides, mask, readout):
    words, rng = list(oracle.words(AB, 6)), Random(0)
    for layers in (1, 2):
        architecture = HeadScheme(sides, mask, readout)
        views = Views(architecture, layers)
        pairs = {(views.of(word), view(word, architecture, layers)) for word in words}
        assert len(pairs) == len(dict(pairs)) == len({plain for _, plain in pairs})
        model = random_transformer(rng, AB, 4, layers, 2, sides, [mask], readout)
        answers = {(views.of(word), model.accepts(word)) for word in words}
        assert len(answers) == len(pairs)


@pytest.mark.sampled
@pytest.mark.parametrize("readout", [Readout.END, Readout.LAST])
@pytest.mark.parametrize(("sides", "ordered"), [(LEFT, True), (LEFT, False), (RIGHT, True)])
def test_confused_words_exist_iff_brute_force_finds_some(sides, ordered, readout):
    architecture, words = HeadScheme(sides, readout=readout, ordered=ordered), oracle.words(AB, 9)
    words, seen = list(words), set()
    for layers in (0, 1, 2, 3) if sides is LEFT else (0, 1, 2):
        numbers = {}
        views = {w: numbers.setdefault(view(w, architecture, layers), len(numbers)) for w in words}
        for seed in range(25):
            automaton = minimise(
                random_automaton(Random(seed), AB, 2 + seed % 4, partially_ordered=True)
            )
            suffice = len({(views[w], automaton.accepts(w)) for w in words}) == len(numbers)
            pair = confused_words(automaton, architecture, layers)
            assert (pair is None) == suffice, (seed, layers)
            if pair:
                assert len(set(map(automaton.accepts, pair))) == 2
                assert len({view(word, architecture, layers) for word in pair}) == 1
            seen.add(suffice)
    assert seen == {False, True}


@pytest.mark.parametrize(
    ("language", "leftmost", "rightmost", "past"),
    [
        (".*", 0, 0, 0),
        (".*a.*", 1, 1, 1),
        ("a.*", 1, 2, 2),
        (".*a", None, 1, None),
        (".*a.*b.*a.*", 3, 2, 3),
        ("(ab)*", None, 2, None),
        ("(a(ab)*b)*", None, 3, None),
        ("(aa)*", None, None, None),
    ],
)
def test_depth(language, leftmost, rightmost, past):
    depth = classify(f"re:{language}", alphabet=AB, depth=True).depth
    expected = {"leftmost": leftmost, "rightmost": rightmost, "past": past}
    assert {name: x[:2] for name, x in depth.items()} == {k: (n, n) for k, n in expected.items()}


@pytest.mark.sweep
def test_a_large_automaton_loses_only_its_monoid():
    chain = Automaton.from_lists(
        AB, [[min(q + 1, 20_000), q] for q in range(20_001)], [q == 19_999 for q in range(20_001)]
    )
    row = classify(chain, monoid_cap=100)
    assert (row.states, row.monoid, row.leftmost, row.star_free) == (20_001, None, True, True)


def test_rows_come_in_order_whatever_fails(cli):
    models = ["re:a.*", "missing.json", "re:(a|b)*a(a|b){40}", "examples/dyck.json", "re:("]
    code, out, _ = cli("classify", *models, "--json", "--timeout", 1.5, "--jobs", 1)
    rows = [json.loads(line) for line in out.splitlines()]
    assert (code, [row["model"] for row in rows]) == (2, models)
    assert ["error" in row for row in rows] == [False, True, True, False, True]
    assert rows[0]["certificate"] is None and rows[3]["certificate"].keys() == set("uvwz")
    assert cli("classify", models[0], models[2], "--timeout", 1)[0] == 3
    with pytest.raises(InputError):
        classify("re:(")


def test_csv_keeps_names_as_text(cli, checkout):
    (checkout / '=1,"x".re').write_text("alphabet: a b\n.*a")
    code, out, _ = cli("classify", '=1,"x".re', "re:(", "--csv", "--depth")
    first, second = csv.DictReader(out.splitlines())
    assert (code, first["model"], first["dual"]) == (2, '\'=1,"x".re', "true")
    assert (first["leftmost_depth"], first["rightmost_depth"]) == ("none", "1")
    assert "never closed" in second["error"] and not second["states"]
    assert load('=1,"x".re').alphabet == AB


@pytest.mark.sweep
def test_flip_flop_defeats_two_rightmost_layers_only_on_long_words():
    flip_flop = load("re:(w0(r0|i[01])*|w1(r1|i[01])*)*", "w,r,i,0,1")
    depth = classify(flip_flop, depth=True).depth["rightmost"]
    assert depth[:2] == (3, 3) and len(set(map(flip_flop.accepts, depth.confused))) == 2
    assert len({view(word, HeadScheme(RIGHT), 2) for word in depth.confused}) == 1


@pytest.mark.parametrize("command", [["classify"], ["classify", "re:a"], ["synth", "--to", "ltl"]])
def test_reports_say_how_formulas_are_read(command, cli):
    assert "LTLf operators are not strict" in "".join(cli(*command, "ltlf:F a")[1:])
    assert "LTL operators are strict" in "".join(cli(*command, "ltl:P a")[1:])
    assert "operators are" not in "".join(cli(*command, "re:.*a.*")[1:])
