"""First-order sentences, against a literal reading of the definition."""

import pickle
from itertools import product
from random import Random

import pytest

import uhaverify
from uhaverify.automata.minimise import minimise
from uhaverify.errors import InputError, LimitError
from uhaverify.formats.text import first_order as text_format
from uhaverify.formats.text import variables as renaming
from uhaverify.generators.models import random_formula
from uhaverify.generators.sentences import random_pfo2, random_sentence
from uhaverify.lowering import sentence_automaton
from uhaverify.lowering.sentence_automaton import as_automaton
from uhaverify.lowering.sentence_vector import fo_to_brasp
from uhaverify.models.base import Readout, Source
from uhaverify.models.first_order import Sentence, exists, letter
from uhaverify.models.terms import Op, postorder
from uhaverify.translations.fo_to_dfa import fo_to_dfa
from uhaverify.translations.ltl_to_fo import ltl_to_fo

AB = ("a", "b")
WORDS = [word for length in range(5) for word in product(AB, repeat=length)]


def read(text, alphabet=AB):
    return text_format.parse(Source("s.fo", "fo", text), alphabet, None)


def holds(term, word, at):
    match term.op:
        case Op.LETTER:
            return word[at[term.label[1]]] == term.label[0]
        case Op.LESS:
            return at[term.label[0]] < at[term.label[1]]
        case Op.EQUAL:
            return at[term.label[0]] == at[term.label[1]]
        case Op.EXISTS:
            return any(holds(term.args[0], word, at | {term.label: i}) for i in range(len(word)))
        case Op.NOT:
            return not holds(term.args[0], word, at)
        case Op.AND | Op.OR:
            return (all if term.op is Op.AND else any)(holds(arg, word, at) for arg in term.args)
    return term.op is Op.TRUE


def defined(sentence):
    return [holds(sentence.term, word, {}) for word in WORDS]


def language(model):
    return [model.accepts(word) for word in WORDS]


def sentences(count, variables):
    """Those that tell some nonempty words apart, and a few that do not."""
    rng, found = Random(variables), 0
    while found < count:
        sentence = random_sentence(rng, AB, rng.randint(2, 18), variables)
        if len(set(defined(sentence)[1:])) == 2 or rng.random() < 0.2:
            found += 1
            yield sentence


@pytest.mark.sampled
@pytest.mark.parametrize("variables", [1, 2, 3, 4])
def test_every_reading_agrees_with_the_definition(variables):
    for sentence in sentences(50, variables):
        expected, automaton = defined(sentence), as_automaton(sentence)
        assert language(sentence) == language(automaton) == expected
        other = minimise(fo_to_dfa(sentence))
        assert (other.next, other.accepting) == (automaton.next, automaton.accepting)
        program = fo_to_brasp(sentence)
        assert language(program) == expected if program else variables > 2
        assert [sentence.mirrored().accepts(word[::-1]) for word in WORDS] == expected
        assert read(text_format.dumps(sentence), None).term is sentence.term


@pytest.mark.sampled
@pytest.mark.parametrize("variables", [2, 3])
def test_both_encodings(variables):
    for sentence in sentences(6, variables):
        automaton = as_automaton(sentence)
        assert uhaverify.equiv(sentence, automaton).verdict == "proved"
        assert uhaverify.equiv(sentence, automaton, engine="smt", max_len=4).verdict == "bounded"
        for options in ({}, {"engine": "smt", "max_len": 4}):
            if any(defined(sentence)):
                assert holds(sentence.term, uhaverify.empty(sentence, **options).counterexample, {})


def test_pfo2_is_leftmost():
    rng = Random(0)
    for _ in range(60):
        sentence = random_pfo2(rng, AB, rng.randint(1, 20))
        program = fo_to_brasp(sentence)
        assert sentence.is_pfo2 and sentence.mirrored().is_ffo2 and program.is_leftmost
        assert language(program) == defined(sentence)


@pytest.mark.parametrize(
    ("text", "past", "future"),
    [
        ("exists x. a(x)", True, True),
        ("forall x. forall y. y < x -> a(y)", True, False),
        ("exists x. exists y > x. exists x > y. a(x)", False, True),
        ("exists x. exists y. y < x | a(y)", False, False),
        ("exists x. exists y. y < y", False, False),
        ("exists x. exists y < x. exists z < y. true", False, False),
        ("$f(x) := !exists y < x. true\nexists x. exists y < x. $f(y)", True, False),
    ],
)
def test_fragments(text, past, future):
    assert (read(text).is_pfo2, read(text).is_ffo2) == (past, future)


@pytest.mark.parametrize("readout", Readout)
def test_ltl_to_fo(readout):
    rng = Random(1)
    for _ in range(40):
        formula = random_formula(rng, AB, rng.randint(1, 10), readout=readout)
        for anywhere in (formula, formula.changed(readout=rng.choice(list(Readout)))):
            assert defined(ltl_to_fo(anywhere)) == language(anywhere)


def test_one_operator_needs_two_variables():
    rng = Random(2)
    for size in range(1, 30):
        assert ltl_to_fo(random_formula(rng, AB, size, [Op.PAST])).is_pfo2
        assert ltl_to_fo(random_formula(rng, AB, size, [Op.FUTURE], Readout.START)).is_ffo2


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("∃x∀y (x ≤ y ∧ Q_a(x))", "exists x. forall y. !(y < x) & a(x)"),
        ('exists x y: x > y && Q_"a"(y)', "exists y. a(y) & (exists x. y < x)"),
        ("forall x (a(x)) -> false", "exists x. b(x)"),
        ("forall x. a(x) -> false", "!(exists x. a(x))"),
        ("true & exists x. a(x) | b(x) <-> a(x)", "exists x. a(x)"),
        ("exists x, y, z. x < y < z", "exists x. exists y > x. exists x > y. true"),
        ("exists x, x' >= x. x != x'", "exists x. exists y < x. true"),
        ("exists x. a(x) & exists x. b(x)", "(exists x. a(x)) & (exists y. b(y))"),
        ("exists x. true", "!(forall y. false)"),
        ("readout: last\n$s := ⊤ # all\n", "true"),
        (
            "$p(x) := exists y < x. a(y)\nexists y. b(y) &\n  $p(y)",
            "exists u. exists v. u < v & a(u) & b(v)",
        ),
        (
            "$m(x, y) := exists z. x <= z <= y & a(z)\nforall z. $m(z, z)",
            "forall x. a(x)",
        ),
    ],
)
def test_syntax(text, plain):
    assert defined(read(text)) == defined(read(plain))
    assert read(text_format.dumps(read(text))).term is read(text).term


def test_renaming_never_captures():
    rng, renamer, word = Random(3), renaming.Renamer(), "aba"
    for sentence in sentences(30, 3):
        for term in postorder(sentence.term):
            names = {x: rng.choice("xyzw") for x in "xyz"}
            at = {x: rng.randrange(len(word)) for x in "xyzw"}
            expected = holds(term, word, {x: at[y] for x, y in names.items()})
            assert holds(renamer.renamed(term, names), word, at) == expected


def test_awkward_symbols_round_trip():
    alphabet = ("(", "exists", "not", "Q_a", "A", "0", "é", "a b", "#", "alphabet", "_")
    for name in alphabet:
        sentence = Sentence(alphabet, exists("x", letter(name, "x")))
        again = read(text_format.dumps(sentence), None)
        assert (again.alphabet, again.term) == (alphabet, sentence.term)


def test_inferred_alphabet():
    sentence = read("forall x. b(x) | a(x)", None)
    assert (sentence.alphabet, sentence.inferred) == (("a", "b", "_"), True)
    assert not as_automaton(sentence).accepts("a_")


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("", 1, 1, "no sentence"),
        ("(exists x. a(x)) & b(x)", 1, 22, "binds the variable x"),
        ("exists x a(x) & b(x)", 1, 19, "without a dot"),
        ("exists x < y. a(x)", 1, 12, "binds the variable y"),
        ("$p(x) := x < y", 1, 14, "not a parameter"),
        ("$p(x) := a(x)", 1, 1, "has parameters"),
        ("$p(x, x) := a(x)", 1, 7, "twice"),
        ("$p := true\n$p := true", 2, 1, "already defined"),
        ("$p(x) := a(x)\nexists x. $p(x, x)", 2, 11, "takes 1 variable, not 2"),
        ("exists x. $p(x)", 1, 11, "not defined"),
        ("exists x. c(x)", 1, 11, "not in the alphabet"),
        ("exists x. a", 1, 11, "takes one variable"),
        ('exists x. "a"', 1, 11, "takes one variable"),
        ("exists x. A(x)", 1, 11, '"A"(x)'),
        ("exists x. a(x) and b(x)", 1, 16, "written &"),
        ("exists . true", 1, 1, "expected a variable"),
        ("exists x.", 1, 10, "expected a formula"),
        ("exists x. (a(x)", 1, 11, "never closed"),
        ("exists x, y. y = x + 1", 1, 20, "only compared"),
        ("exists x < x. true", 1, 12, "bound before"),
        ("exists x < y < z. true", 1, 14, "one bound"),
        ("exists z. exists x, y < z. true", 1, 21, "unclear"),
        ("exists x. a(x)\nexists x. b(x)", 2, 1, "second sentence"),
    ],
)
def test_bad_input(text, line, column, cause):
    with pytest.raises(InputError) as caught:
        read(text)
    assert caught.value.place == ("s.fo", line, column)
    assert cause in caught.value.cause


def test_a_sentence_has_no_free_variable():
    with pytest.raises(InputError, match="variable x"):
        Sentence(AB, letter("a", "x"))


def test_deep_sentences_stay_linear():
    depth = 1200
    lines = [f"$p{k + 1}(x) := exists y < x. $p{k}(y) & !$p{k}(x)" for k in range(depth)]
    sentence = read("\n".join(["$p0(x) := a(x)", *lines, f"exists x. $p{depth}(x)"]))
    text = text_format.dumps(sentence)
    assert len(text) < 200 * depth and read(text).term is sentence.term
    assert sentence.is_pfo2 and len(fo_to_brasp(sentence).operations) == depth + 1
    assert not pickle.loads(pickle.dumps(sentence)).accepts("ab")


def test_long_words_and_limits(monkeypatch):
    assert read("exists x. exists y < x. a(y) & b(x)").accepts("a" * 3000 + "b")
    three = read("exists x, y, z. x < y < z")
    with pytest.raises(LimitError):
        three.accepts("a" * 3000)
    assert uhaverify.empty(three, engine="smt", max_len=200).verdict == "unknown"
    monkeypatch.setattr(sentence_automaton, "MAX_TRANSITIONS", 10)
    with pytest.raises(LimitError):
        as_automaton(three)
    monkeypatch.setattr(renaming, "MAX_COPIES", 1)
    with pytest.raises(InputError, match="expand"):
        read("$p(x) := a(x) & b(x)\nexists y. $p(y)")
