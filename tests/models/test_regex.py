"""Regular expressions, against Python's re, automata-lib and brute force."""

import pickle
import re
import subprocess
import sys
from itertools import product
from random import Random

import pytest
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

import uhaverify
from random_expressions import random_regex
from uhaverify.automata.minimise import minimise
from uhaverify.automata.partial_order import partial_order
from uhaverify.encode.machine.regex import regex_accepts
from uhaverify.errors import InputError, LimitError
from uhaverify.formats.load import dumps, load, parse
from uhaverify.generators.descriptions import random_r_expression
from uhaverify.lowering.subsets import regex_to_dfa
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Source
from uhaverify.queries.circuit import Circuit
from uhaverify.translations.dfa_to_regex import dfa_to_regex, pofa_to_regex
from uhaverify.translations.mirror import mirror

AB, ABC = ("a", "b"), ("a", "b", "c")


def words(alphabet, longest):
    return ["".join(w) for n in range(longest + 1) for w in product(alphabet, repeat=n)]


def read(text, alphabet=None, syntax="re"):
    return parse(Source("model.re", syntax, text), alphabet)


def body(model):
    return dumps(model).splitlines()[1]


def minimal(model):
    return minimise(regex_to_dfa(model))


def assert_matches_like_python(model, pattern, tried):
    compiled = re.compile(pattern, re.DOTALL)
    assert list(filter(model.accepts, tried)) == list(filter(compiled.fullmatch, tried)), pattern


@pytest.mark.parametrize(
    "pattern",
    r"""a{2,} a{,2} a{,} a{0} (a?){2,3} (a*)+b a*?b+?c?? a{1,2}? (?:ab)* (?P<x>a|b)c a| |a (|a|)b ()
    [a-c]+ [^a-b] []a] [^]a] [a-] [-a] [a\-c] [\]-a] [a^] [.*] [#] \. \x61\u0062 \U00000061 \141
    \N{HYPHEN-MINUS} \n. \0 [\0-\n] ^a|b$ a] a} \\ \"\#""".split(),  # noqa: SIM905
)
def test_notation_is_pythons(pattern):
    model = load(f"re:{pattern}")
    alphabet = sorted({*model.alphabet[-5:], *"abc]-\n"})
    assert_matches_like_python(model, pattern, words(alphabet, 3))
    assert read(dumps(model)).term is model.term


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_any_text_is_refused_or_read_as_python_reads_it():
    pieces = [*"aaabbb(())||**+?.[]^$-{},\\2", "(?:", "{2}", "{,1}", "{1,}", "[^a]"]
    rng, accepted = Random(0), 0
    for _ in range(4000):
        pattern = "".join(rng.choices(pieces, k=rng.randint(1, 7)))
        try:
            model = read(pattern)
        except InputError as error:
            assert error.place.column
        else:
            accepted += 1
            assert_matches_like_python(model, pattern, words("ab", 3) + list("-]^,2}"))
    assert accepted > 400


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(60))
def test_evaluator_writer_and_automaton_agree_with_python(seed):
    model = random_regex(Random(seed), ABC, 4 + seed // 5)
    automaton = regex_to_dfa(model)
    for same in (model, read(dumps(model)), automaton, dfa_to_regex(minimise(automaton))):
        assert_matches_like_python(same, body(model), words(ABC, 4))


@pytest.mark.parametrize("pattern", ["(ab)*", "(a|b)*a(a|b){4}", "(a(ab)*b)+|b?", "(a?b){2,5}"])
def test_automaton_equals_that_of_automata_lib(pattern):
    ours = regex_to_dfa(read(pattern, AB))
    moves = {state: dict(zip(AB, row, strict=True)) for state, row in enumerate(ours.next)}
    assert DFA.from_nfa(NFA.from_regex(pattern, input_symbols=set(AB))) == DFA(
        states=set(moves),
        input_symbols=set(AB),
        transitions=moves,
        initial_state=ours.start,
        final_states=ours.accepting,
    )


@pytest.mark.sampled
@pytest.mark.parametrize("options", [{}, {"engine": "smt", "max_len": 5}], ids=["machine", "smt"])
@pytest.mark.parametrize("seed", range(12))
def test_encodings(seed, options):
    rng = Random(seed)
    one, other = (random_regex(rng, AB, 10) for _ in range(2))
    assert uhaverify.equiv(one, minimal(one), **options).verdict in ("proved", "bounded")
    differences = [w for w in words(AB, 5) if one.accepts(w) != other.accepts(w)]
    found = uhaverify.equiv(one, other, shortest=True, **options).counterexample
    assert len(found) == len(differences[0]) if differences else found is None or len(found) > 5


def test_circuit_is_linear():
    for pattern, letters in (("(a|b)*a(a|b){40}", 83), ("(a?){1000}", 1000)):
        circuit = Circuit(2)
        regex_accepts(circuit, {"a": circuit.symbol(0), "b": circuit.symbol(1)}, read(pattern, AB))
        assert len(circuit.registers) == letters + 1
        assert len(circuit) < 6 * letters


def test_files_and_alphabets():
    model = read(
        '# calls\r\nalphabet: w0 "#" a\r\nreadout: last\r\n("w0"+ "#"\r\n a)\r\n| ε # or none'
    )
    assert (model.alphabet, model.readout, model.inferred) == (("w0", "#", "a"), None, False)
    assert model.accepts(["w0", "w0", "#", "a"]) and model.accepts([]) and not model.accepts("a")
    inferred = load("re:.*a[^b]")
    assert (inferred.alphabet, inferred.inferred) == (("a", "b", "_"), True)
    assert inferred.accepts("_a_") and not inferred.accepts("ab")
    assert uhaverify.equiv("re:.*a", "re:a+").counterexample is not None
    assert uhaverify.equiv("re:.*a.*", "ltl:P a").verdict == "proved"
    assert not any(map(read("∅", AB).accepts, words(AB, 2)))


def test_awkward_symbols_are_read_back():
    alphabet = (*' \t\n"\\#,^-]$ε∅Σ:é', "alphabet:", "w0")
    for seed in range(30):
        model = random_regex(Random(seed), alphabet, 20)
        again = read(dumps(model))
        assert (again.alphabet, again.mentioned) == (alphabet, model.mentioned)
        assert regex_to_dfa(again).next == regex_to_dfa(model).next


def test_plus_as_union():
    model = load("re:(a + b)*+c", plus="union")
    assert model.source.syntax == "re-plus-union"
    assert model.term is parse(model.source).term is read("(a|b)*|c").term
    with pytest.raises(InputError, match=r"1:2: .*between two expressions"):
        load("re:a+", plus="union")
    with pytest.raises(InputError, match="expected union"):
        load("re:a", plus="or")


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("a + b", "1:3", "--plus union"),
        ("a* + b*", "1:4", "--plus union"),
        ("a*+b", "1:2", "possessive"),
        ("a(b(c)", "1:2", "never closed"),
        ("alphabet: a\n\na)", "3:2", "closes nothing"),
        ("alphabet: a b\na[a-c]", "2:3", '"c" is not in the alphabet'),
        ("a|*", "1:3", "nothing to repeat"),
        ("a**", "1:3", "follows another repeat"),
        ("a{3,2}", "1:2", "least count"),
        ("a{3", "1:2", "starts no repeat"),
        ("a[b", "1:2", "never closed"),
        ("[ ]", "1:1", "empty"),
        ("[ab-a]", "1:3", "backwards"),
        ('["w0"-"w9"]', "1:2", "single characters"),
        (r"[\0-\uffff]", "1:2", "limit"),
        ("[[:alpha:]]", "1:2", "POSIX"),
        (r"(a)\1", "1:4", "backreference"),
        ("a(?=b)", "1:2", "lookahead"),
        ("(?<!a)", "1:1", "lookbehind"),
        ("(?i)a", "1:1", "flags"),
        (r"[a\d]", "1:3", "Unicode category"),
        (r"\q", "1:1", "not a known escape"),
        (r"\Uffffffff", "1:1", "no character"),
        ("a\\", "1:2", "backslash"),
        ("a^*", "1:2", "anchor"),
        ("Σ*a", "1:1", "any symbol"),
        ('a"b', "1:2", "quotation mark"),
        ("a*\nb*", "2:1", "second expression"),
        ("# nothing\n", "1:10", "no expression"),
        ("(a{1000}){1000}", "1:10", "limit"),
        pytest.param("a{" + "9" * 5000 + "}", "1:2", "limit", id="long count"),
        pytest.param("[" * 100_000, "1:1", "never closed", id="many brackets"),
    ],
)
def test_bad_input(text, place, cause):
    with pytest.raises(InputError, match=rf"^model.re:{place}: .*{re.escape(cause)}"):
        read(text)


def test_an_inline_hash_is_not_taken_for_a_comment():
    with pytest.raises(InputError, match=r"1:2: .*comment"):
        load("re:a#b")


def test_deep_and_ambiguous_expressions():
    deep = pickle.loads(pickle.dumps(read("(" * 3000 + "a" + ")?b?" * 3000)))
    assert deep.accepts("a") and not deep.accepts("aa")
    assert read(dumps(deep)).term is deep.term
    assert not read("((a*)*|aa)*b").accepts("a" * 5000)


def test_loading_needs_no_numpy():
    code = "import sys, uhaverify.formats.load as f; f.load('re:a*'); print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("pattern", "forms"),
    [
        ("b*a.*", (True, False)),
        (".*ab*", (False, True)),
        ("(a|b)*c|ε|∅", (True, True)),
        ("[^a]*ab*c", (True, True)),
        ("a*b*", (False, False)),
        ("(ab)*", (False, False)),
        ("a(b|cc)", (False, False)),
    ],
)
def test_forms(pattern, forms):
    model = read(pattern, ABC)
    assert (model.is_r_expression, mirror(model).is_r_expression) == forms


@pytest.mark.parametrize("seed", range(30))
def test_r_expressions_and_pofas(seed):
    model = random_r_expression(Random(seed), ABC, seed // 4)
    written = pofa_to_regex(partial_order(minimal(model)))
    assert model.is_r_expression and written.is_r_expression
    assert_matches_like_python(written, body(model), words(ABC, 4))


@pytest.mark.parametrize("seed", range(40))
def test_state_elimination_keeps_the_language(seed):
    rng, states = Random(seed), range(1 + seed // 6)
    table = tuple(tuple(rng.choices(states, k=3)) for _ in states)
    accepting = frozenset(state for state in states if rng.random() < 0.5)
    automaton = minimise(Automaton(ABC, rng.choice(states), accepting, table))
    again = minimal(dfa_to_regex(automaton))
    assert (again.next, again.accepting) == (automaton.next, automaton.accepting)


@pytest.mark.parametrize("pattern", ["(ab)*", "(a(ab)*b)*", "a+b?", ".*", "∅", "()"])
def test_state_elimination_is_tidy(pattern):
    assert body(dfa_to_regex(minimal(read(pattern, ABC)))) == pattern


def test_large_translations_are_refused():
    with pytest.raises(LimitError, match="each path"):
        pofa_to_regex(partial_order(minimal(read(".{200}", AB))))
    with pytest.raises(LimitError, match="100,000"):
        dfa_to_regex(minimal(read(".*a.{7}", AB)))


def test_large_expressions_are_compared_as_automata(tmp_path):
    rng = Random(0)
    words = ["".join(rng.choices("abc", k=9)) for _ in range(200)]
    every, fewer = (f"re:{'|'.join(some)}" for some in (words, words[1:]))
    assert uhaverify.subset(fewer, every, certificate=tmp_path / "c.json").engine == "product"
    assert uhaverify.recheck(tmp_path / "c.json").verdict == "proved"
    assert uhaverify.recheck(tmp_path / "c.json")
    assert uhaverify.equiv(every, fewer).counterexample == tuple(words[0])
