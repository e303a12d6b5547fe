"""DOT, OpenFst and JFLAP."""

import csv
import json
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path
from random import Random

import pytest

import uhaverify
from conftest import DATA
from uhaverify import InputError, LimitError
from uhaverify.automata import reachable
from uhaverify.formats.automata.dot_graph import Graph
from uhaverify.formats.load import dumps, parse
from uhaverify.models.automaton import Automaton
from uhaverify.models.base import Source

CORPUS = DATA / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="UHAVERIFY_DATA has no corpus")


def read(syntax, text, alphabet=None):
    return parse(Source("x", syntax, text), alphabet)


def dot(body, head="digraph"):
    return "dot", f"{head} {{ s [shape=point]; q [shape=doublecircle]; s -> p;\n{body}\n}}"


def jff(*transitions, kind="fa", start="<initial/>"):
    arcs = "".join(
        f"<transition><from>{p}</from><to>{q}</to>{label}</transition>\n"
        for p, q, label in transitions
    )
    states = f'<state id="0" name="1">{start}</state><state id="1" name="0"><final/></state>'
    body = f"<type>{kind}</type>\n<automaton>{states}\n{arcs}</automaton>"
    return "jff", f'<?xml version="1.0" encoding="UTF-8"?><structure>{body}</structure>'


def words(alphabet, most=4):
    return [word for n in range(most + 1) for word in product(alphabet, repeat=n)]


OLD_JFLAP = re.sub("</?automaton>", "", jff((0, 1, "<read>a</read>"))[1])

LANGUAGES = [
    (dot('p -> q [label="a, b"]'), "a b", "[ab]"),
    (dot(r'p -> q [label="a\nb\l"]'), "a b", "[ab]"),
    (dot("p -> q [label=ab]"), "ab", "ab"),
    (dot('p -> q [label="ε"]; q -> q [label=a]'), "a", "a*"),
    (dot('p -> q [label="&epsilon;,a"]'), "a", "a?"),
    (dot("p -> q [label=<<b>a</b><br/>&lt;>]"), "a <", "[a<]"),
    (dot('p -> q [label="a," + "b\\\nc"]'), "a bc", "a|bc"),
    (dot("edge [label=a]; p -> r -> q; { edge [label=b]; p -> q } q -> q"), "a b", "(aa|b)a*"),
    (dot("node [shape=doublecircle]; p -> r [label=a]"), "a", "a"),
    (dot("subgraph x {node [shape=doublecircle]} subgraph x {r} p -> r, t [label=a]"), "a", "a"),
    (dot("p:e -> {r q} [label=a] /* c */ r -> q:n:s [label=b] // d\n# e"), "a b", "ab?"),
    (dot("r [peripheries=2]; q [peripheries=1]; p->r [label=a]; p->q [label=b]"), "a b", "a"),
    (dot("s -> q; p -> q [label=a]; q -> p [style=invis]", "STRICT DiGraph G"), "a", "a?"),
    (dot("p -> q [key=1, label=a]; p -> q [key=2, label=b]"), "a b", "[ab]"),
    (dot("p -> q [label=a]; p -> q [label=a]", "strict digraph"), "a", "a"),
    (dot('p -> q [label=","]; p -> q [label="(, )"]'), ", ( )", "[,()]"),
    (("dot", "digraph { p [root=true]; p -> p [label=a] }"), "a", "(?!)"),
    (("att", "3 1 a\n1 3 b 0\n1\n"), "a b", "a(ba)*"),
    (("att", "1\n0\t1\ta\ta\n1\t0\tb\tb\t0.0\n"), "a b", "(ba)*"),
    (("att", "0 1 <eps> <eps>\n1 1 a a\n0 1 b b Infinity\n1 0\n"), "a b", "a*"),
    (("att", "0 1 1 1\n0 2 2 2\n1\n2 Infinity\n"), "1 2", "1"),
    (("att", "0 0 0\n0 1 1\n1 0 0\n1 1 1\n1\n"), "0 1", "[01]*1"),
    (("att", "0 1 0\n1 1 a\n1\n"), "0 a", "0a*"),
    (("att", "0\t1\t\t\n1\t2\ta\ta\n2\n"), "a", "a"),
    (("att", "0\t1\ta\ta\r\n1\t0\t\t\r\n1\t2\tb\tb\r\n2\r\n"), "a b", "a+b"),
    (("att", "0\t1\t\n1\t2\ta\n2\t0\t\t0\n2\n"), "a", "a+"),
    (("att", "0\t1\t\t\t0\n1\t2\ta\ta\t0\n2\t0\t\t<eps>\t0\n2\t0\n"), "a", "a+"),
    (("att", "0\t1\ta\ta\n1\t0\t\t\n"), "a", "a"),
    (("att", "0\t1\t\ta\n1\n"), "a", "a"),
    (("att", "0\t0\t0\t0\n0\t1\t1\t1\n1\t0\t0\t0\n1\t1\t1\t1\n1\n"), "0 1", "[01]*1"),
    (dot('p -> q [label="*"]; q -> p [label="."]'), "* .", r"\*(\.\*)*"),
    (dot('p -> q [label="any, a*"]; q -> q [label="any, a*"]'), "any a*", r"(any|a\*)+"),
    (jff((0, 1, "<read>ab</read>")), "a b", "ab"),
    (jff((0, 1, "<read/>"), (1, 1, "<read>&lt;</read>")), "<", "<*"),
    (jff((0, 1, ""), (0, 0, "<read>\n  a\n</read>")), "a", "a*"),
    (("jff", OLD_JFLAP), "a", "a"),
]


@pytest.mark.parametrize(("file", "symbols", "pattern"), LANGUAGES)
def test_language(file, symbols, pattern):
    model = read(*file)
    assert model.alphabet == tuple(symbols.split())
    for word in words(model.alphabet):
        assert model.accepts(word) == bool(re.fullmatch(pattern, "".join(word))), word


@pytest.mark.parametrize(
    ("file", "line", "cause"),
    [
        (("dot", "digraph { p -> p [label=a] }"), 1, "no start state"),
        (("dot", "graph { p }"), 1, "digraph"),
        (("dot", "digraph {}\ndigraph {}"), 2, "one graph, but 'digraph' follows it"),
        (("dot", "digraph " + "{" * 3000 + "}" * 3000), 1, "nested too deeply"),
        (("dot", 'digraph {\np [root=true, label="p/1"] p -> p [label=a] }'), 2, "Moore"),
        (("dot", "digraph { p [root=true]\nq [color=red] p -> q [label=a] }"), 2, "drawn alike"),
        (dot('p -> q [label="a/1"]'), 2, "transducer"),
        (dot('p -> q [label="a:b"]'), 2, "transducer"),
        (dot("p -> q"), 2, "no label"),
        (dot("p -> ;"), 2, "expected a name, found ';'"),
        (dot("p -> q [label=5c]"), 2, "starts with a digit"),
        (dot('p -> q [label="a]'), 2, "never closed"),
        (dot('p -> q [label="a,,b"]'), 2, "missing"),
        (dot('p -> q [label="α, λ"]'), 2, "Greek"),
        (dot("p -> q [label=<a<sub>1</sub>>]"), 2, "HTML"),
        (dot("p -> q [label=a, dir=back]"), 2, "dir=back"),
        (dot("q [root=true]; p -> q [label=a]"), 1, "disagree"),
        (dot("p -> q [label=a]; p -> q [label=b]", "strict digraph"), 2, "'strict' merges"),
        *((dot(f'p -> q [label="{x}"]'), 2, "several") for x in ("a b", "a-z", "Σ", "f(1,2)")),
        (("att", "0 1 a a\n1 1 a b\n"), 2, "transducer"),
        (("att", "0 1 a a\n1 0.5\n"), 2, "weighted"),
        (("att", "0 1 a\n1 1 b b\n"), 2, "expected a weight"),
        (("att", "0 1 a\n1 1 b b 0\n"), 2, "has an output"),
        (("att", "0 1 1\n1 2 0\n2\n"), 2, "label 0 is epsilon"),
        (("att", "from to label\n0 1 a\n"), 1, "number of a state"),
        (("att", "0 1 <rho>\n"), 1, "special label"),
        (("att", "0\t1\ta\ta\n1\t0\t \t \n"), 2, "blank"),
        (("att", "0\t1\ta\ta\t0\n1\t0\t \t \t0\n"), 2, "blank"),
        (("att", "0\t1\ta\ta\n1\t0\t\tb\n1\n"), 2, "transducer"),
        (("att", "0\t1\ta\ta\n1\t0\t\t\t0.5\n1\n"), 2, "weighted"),
        *(
            (dot(f'p -> q [label=a]; q -> q [label="{x}"]'), 2, "may stand for other")
            for x in ("*", "true", "any", "Σ*", "b*", "^a", "A-Za-z", "Λ", r"$\epsilon$")
        ),
        (dot("p -> q [label=a, headlabel=b]"), 2, "headlabel"),
        (("dot", "digraph MONA_DFA { p [root=true] p -> p [label=X] }"), 1, "MONA"),
        (("dot", "digraph { p [root=true,\naccepting=true] p -> p [label=a] }"), 2, "accepting"),
        (jff((0, 1, "<symbol>a</symbol>")), 3, "expected <read>"),
        (jff((0, 1, "<read>a|b</read>")), 3, "not a choice"),
        (jff((0, 1, "<read>a-z</read>")), 3, "not a choice"),
        (jff((0, 1, "<read>epsilon</read>")), 3, "empty word"),
        (jff(start="<initial/><Final/>"), 2, "expected <final/>"),
        (jff(start="<initial/><final>false</final>"), 2, "for true"),
        (("jff", jff()[1].replace("</automaton>", "</automaton><transition/>")), 3, "outside"),
        (("att", "0\n"), None, "--alphabet"),
        (("jff", jff()[1].replace("<structure>", '<structure type="editor">')), 1, "JFLAP 7"),
        (jff(kind="pda"), 1, "pushdown"),
        (jff(kind="mealy"), 1, "transducer"),
        (jff(start=""), 2, "no start state"),
        (jff((0, 7, "<read>a</read>")), 3, "no state has the id"),
        (jff((0, 1, "<read>a,b</read>")), 3, "commas"),
        (jff((0, 1, "<read>[0-9]</read>")), 3, "range"),
        (jff((0, 1, "<read>λ</read>")), 3, "empty word"),
        (jff((0, 1, "<read>&x;</read>")), 3, "undefined entity"),
        (("jff", '\n<!DOCTYPE s [<!ENTITY x "a">]><structure/>'), 2, "DOCTYPE"),
    ],
)
def test_refusal(file, line, cause, capfd):
    with pytest.raises(InputError, match=re.escape(cause)) as refusal:
        read(*file)
    assert refusal.value.place.line == line
    assert capfd.readouterr() == ("", "")


def test_the_alphabet_settles_what_zero_means():
    text = "0 1 1\n1 2 0\n2\n"
    assert read("att", text, ["1"]).accepts("1")
    assert read("att", text, ["0", "1"]).accepts("10")


def test_damaged_files_are_read_or_refused():
    rng = Random(0)
    for (syntax, text), _, _ in LANGUAGES * 40:
        k = rng.randrange(len(text))
        debris = rng.choice(["", *'"<>[]{}=+,\\\n\0 0é', "->", "subgraph", "node"])
        try:
            read(syntax, text[:k] + debris + text[k + rng.randrange(4) :])
        except InputError as error:
            assert error.place


@pytest.mark.parametrize("seed", range(20))
def test_nfas_against_automata_lib(seed):
    from automata.fa.nfa import NFA

    rng = Random(seed)
    arcs = [(0, 1, "a"), (1, 2, "b")]
    arcs += [(rng.randrange(5), rng.randrange(5), rng.choice(["a", "b", ""])) for _ in range(8)]
    moves = {p: {} for p in range(5)}
    for p, q, x in arcs:
        moves[p].setdefault(x, set()).add(q)
    nfa = NFA(
        states=set(moves),
        input_symbols={"a", "b"},
        transitions=moves,
        initial_state=0,
        final_states={2},
    )
    edges = " ".join(f'{p} -> {q} [label="{x or "ε"}"]' for p, q, x in arcs)
    for model in (
        read("att", "".join(f"{p} {q} {x or '<eps>'}\n" for p, q, x in arcs) + "2"),
        read("dot", f"digraph {{ 0 [root=true] 2 [shape=doublecircle] {edges} }}"),
    ):
        assert all(model.accepts(w) == nfa.accepts_input("".join(w)) for w in words("ab", 5))


def test_determinising_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(reachable, "MAX_STATES", 100)
    chain = "".join(f"{k} {k + 1} {x}\n" for k in range(1, 9) for x in "ab")
    with pytest.raises(LimitError, match="100 states"):
        read("att", f"0 0 a\n0 0 b\n0 1 a\n{chain}9\n")


AWKWARD = (*'",\\ \n\t\0&#/<éελΣ_0', "a b", "a,b", "a/b", "a-z", "<eps>", '"a"', '"a', "a\\")
AWKWARD += ("*", "any", "Σ*", "01", "+1")
AWKWARD += ("&amp;", "\\N", "\\n", "@_SPACE_@", "<phi>", "eps", "\u00a0", "f(", '"];x->y[label="')


@pytest.mark.parametrize("syntax", ["dot", "att"])
@pytest.mark.parametrize("alphabet", [("1", "0"), ("0",), ("α", "λ"), AWKWARD])
def test_round_trip(syntax, alphabet):
    rng = Random(0)
    for accepting in (frozenset(), frozenset({0, 2})):
        table = tuple(tuple(rng.randrange(3) for _ in alphabet) for _ in range(3))
        back = read(syntax, dumps(Automaton(alphabet, 1, accepting, table), syntax))
        assert (back.alphabet, back.start, back.next) == (alphabet, 1, table)
        assert back.accepting == accepting


def test_a_written_graph_has_no_control_character():
    """Graphviz would end a label at a NUL."""
    text = dumps(Automaton(("\0", "\x1b"), 0, frozenset(), ((0, 0),)), "dot")
    assert all(line.expandtabs().isprintable() for line in text.split("\n"))


@pytest.mark.skipif(not shutil.which("fstcompile"), reason="OpenFst is not installed")
@pytest.mark.parametrize(
    "alphabet", [("0", "1"), ("1", "01", "+1"), ("1", "4294967297"), ("1", "2"), AWKWARD]
)
def test_fstcompile_reads_a_written_file_as_it_is_meant(alphabet, tmp_path):
    table = tuple(tuple((p + k) % 3 for k in range(len(alphabet))) for p in range(3))
    text = dumps(Automaton(alphabet, 0, frozenset({2}), table), "att")
    labels = [line.split("\t")[2] for line in text.splitlines()[: len(alphabet)]]
    symbols = tmp_path / "symbols"
    symbols.write_text("".join(f"{x} {k}\n" for k, x in enumerate(["<eps>", *labels])), "utf-8")
    arcs = [f"{p} {q} {k} {k}" for p, row in enumerate(table) for k, q in enumerate(row, 1)]
    for options in ([f"--isymbols={symbols}", f"--osymbols={symbols}"], []):
        run = subprocess.run(["fstcompile", *options], input=text.encode(), capture_output=True)
        if not options and alphabet != ("1", "2"):
            assert run.returncode, "without a table, these labels cannot be told apart"
            continue
        printed = subprocess.check_output(["fstprint"], input=run.stdout).decode()
        assert printed.replace("\t", " ").splitlines() == [*arcs, "2"]


@pytest.mark.skipif(not shutil.which("gvpr"), reason="Graphviz is not installed")
def test_graphs_are_those_that_graphviz_reads():
    script = (
        'N { print($.name, " ", $.shape) } E { print($.tail.name, " ", $.head.name, " ", $.label) }'
    )
    written = dumps(Automaton(AWKWARD, 0, frozenset(), ((0,) * len(AWKWARD),)), "dot")
    for text in [written, *(text for (syntax, text), _, _ in LANGUAGES if syntax == "dot")]:
        graph = Graph(Source("x", "dot", text))
        rows = [(name, node.attributes.get("shape")) for name, node in graph.nodes.items()]
        rows += [(f"{e.tail} {e.head}", e.attributes.get("label")) for e in graph.edges]
        ours = [f"{name} {value.text if value else ''}" for name, value in rows]
        run = subprocess.run(["gvpr", "-q", script], input=text.encode(), capture_output=True)
        assert sorted(run.stdout.decode().splitlines()) == sorted(ours)


@pytest.mark.parametrize("name", ["x.dot", "x.GV", "x.att"])
def test_written_files_serve_questions_and_certificates(cli, name):
    model = "re:.*a.*b.*"
    assert cli("translate", model, "--to", "pofa", "-o", name)[0] == 0
    table = uhaverify.load(name).next
    assert all(target >= state for state, row in enumerate(table) for target in row)
    assert cli("equiv", name, model, "--certificate", "c.json")[0] == 0
    stored = json.loads(Path("c.json").read_text())["models"][0]
    assert stored["text"] == Path(name).read_text()
    Path(name).unlink()
    assert uhaverify.recheck("c.json")
    uhaverify.save(uhaverify.load("lang:parity"), name)
    assert uhaverify.equiv(name, "lang:parity")


@pytest.mark.parametrize(("to", "name"), [("dfa", "x.jff"), ("ltl", "x.dot"), ("rpofa", "x.att")])
def test_what_cannot_be_read_back_is_not_written(cli, to, name):
    code, _, error = cli("translate", "lang:last", "--to", to, "-o", name)
    assert (code, "end it in" in error, Path(name).exists()) == (2, True, False)


@needs_corpus
def test_corpus():
    with (CORPUS / "expected.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    keys = ("states", "monoid", "star_free", "leftmost", "dual")
    results = uhaverify.classify_each([CORPUS / row["file"] for row in rows])
    for row, result in zip(rows, results, strict=True):
        if row["note"].startswith("refuse: "):
            assert result.bad_input and row["note"].removeprefix("refuse: ") in result.error
        else:
            assert [json.dumps(getattr(result, k)) for k in keys] == [row[k] for k in keys], row


@needs_corpus
@pytest.mark.parametrize("number", range(1, 8))
def test_tomita_against_the_corpus(number):
    """Their second language lacks the empty word."""
    theirs = CORPUS / f"aalpy/tomita_{number}.dot"
    assert uhaverify.equiv(theirs, f"lang:tomita-{number}", min_len=int(number == 2))
