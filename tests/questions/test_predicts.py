import json
import re
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest

import uhaverify
from oracle import bad_on
from prediction_oracle import is_mistake, legal_after
from uhaverify import InputError, InternalError, load, predicts, recheck
from uhaverify.encode.machine import machine
from uhaverify.generators.models import random_predictor
from uhaverify.inputs.question import Kind, Question
from uhaverify.models.attention import Mask, Side
from uhaverify.models.precision import Fixed, Float
from uhaverify.models.prediction import Allow
from uhaverify.questions.posing import posed

HARD, SOFT = "examples/one-letter.json", "examples/one-letter-soft.json"
ONE_LETTER = "re:(a[ac]*)|(b[bc]*)"
RULES = ("top", "positive", "p>0.1")
PATTERNS = ("(ab)*", "a*b*", "(a(ab)*b)*", "(a|b)*ab", "b(a|b)*", "ab|bab")


@cache
def legal_in(pattern, text):
    return legal_after(lambda word: re.fullmatch(pattern, "".join(word)), "ab", text)


def is_wrong(model, pattern, allow, text):
    """With Python's own expressions."""
    if not (legal := legal_in(pattern, text)) or not (text or model.bos is not None):
        return False
    return is_mistake(model.tokens, model.logits([tuple(text)])[0], allow, legal)


def hard_predictor(seed):
    rng = Random(seed)
    parts = [x for x in ("bos", "biases", "positions", "norm") if rng.random() < 0.5]
    precision = Float("float16") if "norm" in parts or seed % 2 else Fixed(8, 2)
    masks = (Mask.UP_TO, Mask.BEFORE) if seed % 4 else tuple(Mask)
    specials = ("<bos>", "<eos>")["bos" not in parts :]
    shape = {"sides": tuple(Side), "masks": masks, "parts": parts, "specials": specials}
    return random_predictor(rng, ("a", "b"), 3, rng.choice((1, 2)), precision, **shape)


def texts(longest):
    return ["".join(word) for n in range(longest + 1) for word in product("ab", repeat=n)]


@pytest.mark.sampled
@pytest.mark.parametrize("allow", RULES)
@pytest.mark.parametrize("seed", range(12))
def test_the_circuit_has_exactly_the_mistakes(seed, allow):
    model, pattern = hard_predictor(seed), PATTERNS[seed % len(PATTERNS)]
    question = Question(Kind.PREDICTS, (model, f"re:{pattern}"), allow=allow)
    query = machine(posed(question, question.loaded()))
    found = [bad_on(query, tuple(map("ab".index, text))) for text in texts(5)]
    assert found == [is_wrong(model, pattern, allow, text) for text in texts(5)]


@pytest.mark.parametrize("allow", RULES)
def test_a_rule_keeps_its_name_and_judges_each_row_of_logits_alone(allow):
    rng, rule = np.random.default_rng(0), Allow.named(allow)
    logits, legal = rng.normal(size=(6, 20, 3)) * 2, rng.random((6, 20, 3)) < 0.6
    rows = zip(logits.reshape(-1, 3), legal.reshape(-1, 3), strict=True)
    expected = [is_mistake(range(3), row, allow, set(np.flatnonzero(x))) for row, x in rows]
    assert rule.is_wrong(logits, legal).ravel().tolist() == expected and str(rule) == allow
    each = [
        [is_mistake(range(3), row, allow, set(np.flatnonzero(x))) for x in legal[0]]
        for row in logits[0]
    ]
    assert rule.is_wrong_for_each(logits[0], legal[0]).tolist() == each


@pytest.mark.parametrize("allow", RULES)
def test_hard_attention_is_proved_at_every_length(checkout, allow):
    result = predicts(HARD, ONE_LETTER, allow=allow, certificate="c.json", save_proof="p.toml")
    assert (result.verdict, result.allow, result.context) == ("proved", allow, None)
    assert recheck("c.json") and not recheck("c.json").afresh
    assert all(uhaverify.proofs("p.toml"))


def test_a_counterexample_has_its_tokens(cli):
    code, out, _ = cli("predicts", HARD, "re:(a|b)c*", "--allow", "positive", "--json")
    data = json.loads(out)
    assert (code, len(data["counterexample"]), data["shortest"]) == (1, 1, True)
    assert data["allowed"] == [*data["counterexample"], "c", "<eos>"]
    assert (data["legal"], data["logits"]["c"]) == (["c", "<eos>"], 1)


def test_a_certificate_is_for_its_own_rule(checkout):
    assert predicts(HARD, ONE_LETTER, allow="p>0.1", certificate="c.json")
    path = Path("c.json")
    path.write_text(path.read_text().replace("p>0.1", "p>0.01"))
    assert "counterexample" in recheck(path).problem


def test_the_language_may_list_its_symbols_in_another_order(checkout):
    language = uhaverify.translate(ONE_LETTER, "dfa", alphabet="c,b,a").model
    assert predicts(HARD, language, allow="positive").verdict == "proved"


def test_renaming_goes_into_the_certificate(checkout):
    assert predicts(HARD, "re:a[ax]*|b[bx]*", allow="positive", rename="c=x", certificate="c.json")
    assert recheck("c.json")


def test_a_wrong_automaton_is_caught(checkout, monkeypatch):
    wrong = uhaverify.translate(ONE_LETTER, "dfa", alphabet="a,b,c").model
    monkeypatch.setattr("uhaverify.languages.targets.minimal_dfa", lambda _: wrong)
    with pytest.raises(InternalError, match="differ"):
        predicts(HARD, "re:a[ac]*|b[bc]{0,30}")


def test_with_no_bos_the_empty_prefix_is_left_out():
    model = next(x for x in map(hard_predictor, range(20)) if x.bos is None)
    result = predicts(model, "re:a*b*")
    assert result.min_len == 1 and "no <bos>" in result.conditions[0]
    with pytest.raises(InputError, match="nothing is left"):
        predicts(model, "re:()")
    with pytest.raises(InputError, match="no <bos>"):
        uhaverify.run(model, "", trace=True)


def test_a_question_covers_the_whole_context(cli):
    arguments = SOFT, ONE_LETTER, "--allow", "positive", "--assuming", "re:a*"
    code, out, _ = cli("predicts", *arguments, "--certificate", "c.json", "--save-proof", "p.toml")
    assert code == 0 and "up to length 63, which is the whole context" in out
    assert "right on all 64 prefixes" in out
    assert (recheck("c.json").bound, recheck("c.json").problem) == (63, None)
    assert all(uhaverify.proofs("p.toml"))
    path = Path("c.json")
    path.write_text(path.read_text().replace('"bounded"', '"proved"'))
    assert "context" in recheck(path).problem


@pytest.fixture
def short(checkout):
    """A classifier for the words that start with a, which reads at most six symbols."""
    uhaverify.save(load("examples/first-symbol.json").changed(context=7), "short.json")
    return "short.json"


def test_a_classifier_is_compared_on_its_context(short):
    for language, verdict in (("re:a.{0,5}", "bounded"), ("re:a.{0,4}", "refuted")):
        result = uhaverify.equiv(short, language, certificate="c.json")
        assert (result.verdict, result.context) == (verdict, 6) and recheck("c.json")
    assert uhaverify.equiv("re:a.*", "re:a.{0,5}", assuming=short).bound == 6
    assert uhaverify.separate(short).beyond is None
    examples = uhaverify.sample(short, 50).examples
    assert all(len(word) <= 6 and label == (word[:1] == ("a",)) for word, label in examples)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"predicts {HARD} re:a --min-len 2", "nothing is left"),
        (f"predicts {HARD} re:a* --assuming re:b+", "nothing is left"),
        (f"predicts {HARD} ltl:false", "language is empty"),
        (f"predicts {HARD} {HARD}", "accepts no words"),
        (f"predicts {HARD} re:a --assuming {HARD}", "accepts no words"),
        (f"predicts re:a {HARD}", "it comes first"),
        ("predicts short.json re:a", "use `equiv`"),
        (f"predicts {HARD} re:d", "alphabet"),
        (f"predicts {HARD} re:a --allow p>2", "--allow is"),
        (f"predicts {HARD} re:a --max-len 2 --engine smt", "no SMT query"),
        (f"predicts {HARD} re:a --max-len 2 --emit-smt q.smt2", "no SMT query"),
        (f"predicts {SOFT} re:a* --max-len 64", "context ends at length 63"),
        (f"predicts {SOFT} re:a* --min-len 64", "context ends at length 63"),
        *((f"{x} {HARD}", "`predicts`") for x in ("empty", "separate", "classify", "sample")),
        (f"equiv re:a {HARD}", "`predicts`"),
        (f"classify re:a {HARD}", "`predicts`"),
        (f"translate {HARD} --to dfa", "`predicts`"),
        (f"synth {HARD} --attention leftmost --layers 1", "`predicts`"),
        ("equiv short.json re:a --max-len 7", "context ends at length 6"),
        ("equiv short.json re:a --emit-aiger m.aig", "has a context"),
        ("classify short.json", "context ends"),
        ("translate short.json --to dfa", "context ends"),
        ("synth short.json --attention leftmost --layers 1", "context ends"),
        ("sample short.json --hard", "context ends"),
        ("sample short.json --max-len 7", "context ends"),
        ("show short.json --view automaton -o x.svg", "context ends"),
        (f"show {SOFT} -o x.svg", "give a WORD"),
        (f"show {SOFT} --view margin -o x.svg", "needs the --language"),
        (f"show {SOFT} a --language re:a -o x.svg", "WORD is for"),
        (f"show {SOFT} a --max-len 0 -o x.svg", "goes with --language"),
        (f"show {HARD} --language {ONE_LETTER} -o x.svg", "only soft attention"),
        (f"sample {SOFT} --language re:a", "goes with --hard"),
        ("sample re:a --hard --language re:a", "for a transformer"),
        ("sample short.json --hard --language re:a --allow top", "for a next-token model"),
    ],
)
def test_what_is_not_meant_is_refused(cli, short, command, cause):
    code, out, err = cli(*command.split())
    assert code == 2 and cause in out + err


def test_only_predicts_takes_a_rule():
    with pytest.raises(InputError, match="predicts only"):
        uhaverify.equiv("re:a", "re:a", allow="top")


def test_run_gives_logits(cli):
    _, out, _ = cli("run", HARD, "", "b c^50", "ac", "--json", "--trace")
    data = json.loads(out)
    assert data["tokens"] == ["a", "b", "c", "<bos>", "<eos>"] and "accepted" not in data
    assert data["logits"] == [[1, 1, -1, -8, -1], [-3, 1, 1, -8, 1], [1, -3, 1, -8, 1]]
    assert dict(data["traces"][2]["rows"])["logit b"] == [1, -3, -3]


def test_the_margin_of_a_predictor_is_the_lead_of_its_top_token():
    model = hard_predictor(1)
    margins = uhaverify.margin(model)
    words = [tuple(text) for text in texts(6) if text or model.bos is not None]
    leads = {word: np.diff(np.sort(model.logits([word])[0]))[-1] for word in words}
    assert margins.output.size == min(leads.values()) == leads[margins.output.word]


def test_failures_are_data(cli):
    options = "--hard", "--language", ONE_LETTER, "--allow", "positive", "--max-len", 30
    code, out, _ = cli("sample", SOFT, *options, "-n", 5)
    rows = list(map(json.loads, out.splitlines()))
    assert code == 0 and len({tuple(row["word"]) for row in rows}) == 5
    for row in rows:
        assert (row["label"], row["legal"]) == (True, ["a", "c", "<eos>"])
        assert 11.5 * row["word"].count("a") < len(row["word"]) + 1 <= 31


def test_a_classifiers_failures_have_the_right_labels(short):
    examples = uhaverify.sample(short, 4, hard=True, language="re:.*a", min_len=3).examples
    assert len(set(examples)) == 4
    assert all(label == (word[-1] == "a") != (word[0] == "a") for word, label in examples)


def test_no_failure_is_no_sample(cli):
    code, out, err = cli("sample", HARD, "--hard", "--language", ONE_LETTER, "--timeout", 2)
    assert (code, out) == (3, "") and "unknown" in err


def test_margins_are_plotted(checkout):
    result = predicts(SOFT, ONE_LETTER, allow="positive", shortest=True)
    assert (result.counterexample, result.covered) == (("a", *"c" * 10), 2**11 - 1)
    assert "first wrong at 11" in uhaverify.show(result).data.decode()
    assert "<svg" in result._repr_mimebundle_()["text/html"]
    for form, start in (("png", b"\x89PNG"), ("pdf", b"%PDF"), ("tex", b"\\documentclass")):
        assert uhaverify.show(result, output=f"m.{form}").data.startswith(start)
    assert "->" not in Path("m.tex").read_text()


def test_attention_is_drawn_with_the_prediction(checkout):
    assert uhaverify.show(HARD, "").top == ("a", "b")
    assert "predicts b" in uhaverify.show(SOFT, "bc").data.decode()
    assert "b c^50" in uhaverify.show(SOFT, "b c^50").data.decode()
