"""Reports of `classify`, `sample`, `translate`, `show` and `synth` claim no more than is known."""

import json

import pytest

from uhaverify import LimitError, classify, load, run, sample, show, synth, translate
from uhaverify.formats.data import labelled

FLIP_FLOP = "examples/flip-flop.re"
BOTH_SIDES = """
First(i) := leftmost [j < i, 1] Q_a(j) : 0
Before(i) := rightmost [j < i, 1] Q_b(j) : 0
Y(i) := First(i) & Before(i)
"""


@pytest.fixture
def soft_mean(checkout):
    """One float32 layer that accepts when there are more w0 than w1."""
    head = {"attention": "soft", "mask": "j<i", "query": [[0]], "key": [[0]], "value": [[1]]}
    data = {
        "format": "uhaverify.transformer/1",
        "alphabet": ["w0", "w1", "r0", "r1", "i"],
        "readout": "end",
        "precision": {"type": "float", "format": "float32"},
        "embedding": {"w0": [1], "w1": [-1], "r0": [0], "r1": [0], "i": [0]},
        "marker": [0],
        "layers": [{"heads": [head]}],
        "output": {"weight": [1], "bias": 0},
    }
    (checkout / "soft.json").write_text(json.dumps(data))
    return load("soft.json")


def test_confused_words_are_said_of_hard_attention_only(cli, soft_mean):
    assert list(map(soft_mean.accepts, classify(FLIP_FLOP).confused["leftmost"])) == [True, False]
    for command in (["classify"], ["sample", "--hard"], ["sample", "--hard", "-o", "x.tsv"]):
        _, out, err = cli(*command, FLIP_FLOP)
        assert "hard attention" in out + err
        assert "soft or average attention may tell" in out + err


def test_a_table_names_an_alphabet_that_nobody_declared(cli):
    _, inferred, declared = cli("classify", "re:(aa)*", "lang:parity")[1].splitlines()
    assert "any other symbol" in inferred
    assert "any other symbol" not in declared


@pytest.fixture
def slow_check(mutate):
    mutate(
        "questions.translate",
        "    _spot_check(comparison)\n",
        "    yield Result(Verdict.UNKNOWN, bound=7)\n    raise LimitError('time ran out')\n",
    )


@pytest.mark.parametrize("limit", [[], ["--max-len", "9", "--emit-smt", "x.smt2"]])
def test_an_unfinished_check_is_unknown_and_writes_nothing(cli, checkout, slow_check, limit):
    command = "translate", "ltl:P a", "--to", "dfa", *limit
    code, out, _ = cli(*command, "-o", "x.json", "--json")
    assert (code, json.loads(out)["verdict"], json.loads(out)["bound"]) == (3, "unknown", 7)
    assert not list(checkout.glob("x.*"))
    assert cli(*command)[:2] == (3, "")
    with pytest.raises(LimitError, match="up to length 7"):
        translate("ltl:P a", "dfa")


def test_a_check_to_the_length_asked_for_is_bounded(cli, checkout):
    code, out, _ = cli("translate", "ltl:P a", "--to", "dfa", "--max-len", 3, "-o", "x.json")
    assert (code, out.split(":")[0]) == (0, "bounded")
    assert (checkout / "x.json").exists()


def test_a_picture_starts_with_the_model_itself(cli, checkout):
    (checkout / "both.brasp").write_text(BOTH_SIDES)
    picture = show("both.brasp", "abb")
    assert picture.panels == ("as given", "leftmost", "rightmost")
    assert (picture.answers, picture.tie) == ((True, False, False), None)
    assert picture.data.index(b"as given: accepts") < picture.data.index(b"all leftmost: rejects")
    assert "model          accepts" in cli("show", "both.brasp", "abb", "-o", "x.svg")[1]
    for model, words in [
        ("both.brasp", ["ab", "bab", "abab", "baba"]),
        ("examples/dyck.brasp", ["llrr", "lr", "lrr"]),
        ("examples/first-symbol.json", ["ab", "ba"]),
    ]:
        assert [show(model, x).answers[0] for x in words] == list(run(model, words).accepted)


def test_synth_says_for_how_many_layers_its_pair_is(cli):
    def report(*arguments):
        return cli("synth", "--alphabet", "a,b", *arguments)[1:]

    assert "every such model answers both" in "".join(report("re:(ab)*", "--mask", "j<=i"))
    leftmost = "re:(ab)*", "--attention", "leftmost"
    assert "every such model of 1 layer answers" in "".join(report(*leftmost))
    assert "every such model of 3 layers answers" in "".join(report(*leftmost, "--layers", 3))
    assert "j<i" not in "".join(report("re:(aa)*", "--mask", "i<j", "--to-readout", "start"))


def test_only_a_stand_in_is_drawn_as_any_other_symbol():
    assert b"any other symbol" in show("re:a.").data
    assert b"any other symbol" not in show("re:a.", alphabet="a,_").data
    assert b"any other symbol" in show("brasp:Y(i) := leftmost [j<i, 1] Q_a(j) : 0", "ax").data
    picture = show("re:_.", "_x")
    assert (picture.word, picture.answers) == (("_", picture.alphabet[-1]), (True,))
    assert f"{picture.alphabet[-1]} is any other".encode() in picture.data
    assert b"_ is any other" not in picture.data


def test_an_underscore_in_labelled_words_is_a_symbol_like_any_other(checkout):
    (checkout / "x.tsv").write_text("a_\t1\naa\t0\n")
    data = labelled.read_labelled("x.tsv", None)
    assert data.labels == {("a", "_"): True, ("a", "a"): False}
    assert (set(data.alphabet[:-1]), len(set(data.alphabet))) == ({"a", "_"}, 3)
    assert synth("x.tsv").alphabet == data.alphabet


def test_words_of_one_long_symbol_are_read_back_whole(cli):
    cli("sample", FLIP_FLOP, "--max-len", 1, "-o", "x.tsv")
    assert labelled.read_labelled("x.tsv", None).labels == dict(iter(sample(FLIP_FLOP, max_len=1)))
