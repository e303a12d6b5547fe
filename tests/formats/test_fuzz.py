"""Every damaged input ends in a model or in a refusal. UHAVERIFY_FUZZ sets the tries for each."""

import json
import os
import re
import shutil
from contextlib import suppress
from random import Random

import pytest
from safetensors.numpy import load_file, save_file

from conftest import ROOT
from uhaverify import (
    InputError,
    LimitError,
    dumps,
    equiv,
    import_weights,
    load,
    predicts,
    run,
    subset,
    translate,
)
from uhaverify.formats.data.labelled import read_labelled
from uhaverify.formats.evidence.proof import ProofFile
from uhaverify.formats.words import read_words
from uhaverify.generators.models import LLAMA_PARTS, random_predictor, random_trained
from uhaverify.models.precision import Float
from uhaverify.questions.recheck import read_certificate, rechecked
from uhaverify.questions.weights import export
from uhaverify.runtime.processes import limited

TRIES = int(os.environ.get("UHAVERIFY_FUZZ", "150"))
AB = ("a", "b")

DEBRIS = [
    *(bytes([byte]) for byte in b"()[]{}<>\"'\\,;:=.|&!*+?#$^-_/ \t\n\r\0\x7f\xff0a"),
    *b'null true -1 1e999 NaN 0.5 99999999999999999999999 [] {} "" \\u0000 \\ud800'.split(),
    *(text.encode() for text in ("\ufeff", "\u2028", "é", "²", "٣", "∀", "9" * 5000, "(" * 3000)),
]
TOKEN = re.compile(rb'"[^"\n]*"|[\w.]+|\s+|.', re.DOTALL)


def damaged(rng, data):
    tokens = TOKEN.findall(data)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, other = rng.randrange(len(tokens) + 1), rng.randrange(len(tokens) + 1)
        span = tokens[other : other + rng.choice((1, 1, 3, 20))]
        new = rng.choice([[], [rng.choice(DEBRIS)], [rng.choice(DEBRIS)], span])
        tokens[at : at + rng.choice((0, 1, 1, 1, 5))] = new
    return b"".join(tokens)


def used(path):
    model = load(path)
    model.accepts(model.alphabet[:2])
    dumps(model)


def written(kind, **options):
    return lambda path: translate("re:a.*b.*", kind, alphabet=AB, **options).text


def example(name):
    return lambda path: (ROOT / name).read_text()


def trained(path):
    model = random_trained(Random(0), AB, 2, 1, Float("float16"))
    return dumps(model) if path.suffix == ".json" else export(model, path) and None


def predictor(path):
    model = random_predictor(Random(0), AB, 2, 1, Float("float32"), parts=LLAMA_PARTS, context=8)
    return dumps(model) if path.suffix == ".json" else export(model, path) and None


def predicting(path):
    model = load(path)
    model.logits([model.alphabet[:2]])
    dumps(model)


def combination(_):
    automaton = translate("re:a.*", "dfa", alphabet=AB).model
    return dumps(~(load("ltlf:a U b", AB) & automaton) | load("ltl:P a") - load("re:.*b"))


def prediction_saved_as(keyword):
    def make(path):
        shutil.copy(ROOT / "examples/one-letter.json", model := path.with_name("model.json"))
        options = {"allow": "p>0.1", "assuming": "re:a.*", keyword: path}
        predicts(model, "re:a[ac]*|b[bc]*", **options)

    return make


def recheck(path):
    return rechecked("saved", read_certificate(path))


VOCABULARY = {"a": 0, "b": 1, "<s>": 2, "</s>": 3}
TOKENIZER = {
    "vocab.json": dict(list(VOCABULARY.items())[:3]),
    "added_tokens.json": {"</s>": 3},
    "special_tokens_map.json": {"bos_token": {"content": "<s>"}},
    "tokenizer_config.json": {"eos_token": "</s>", "pad_token": None},
}
FAST_TOKENIZER = {
    "added_tokens": [{"id": 2, "content": "<s>", "special": True}],
    "model": {"vocab": [[token, 0.0] for token in VOCABULARY]},
}
SHARDS = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
INDEX = "model.safetensors.index.json"


def hugging_face(path):
    """Writes the whole folder, with its weights in shards."""
    source, folder = ROOT / "examples/next-token/dyck", path.parent
    shutil.copy(source / "config.json", folder)
    tensors = load_file(source / "model.safetensors")
    shard_of = {name: SHARDS[k > 0] for k, name in enumerate(sorted(tensors))}
    for shard in SHARDS:
        save_file({k: x for k, x in tensors.items() if shard_of[k] == shard}, folder / shard)
    files = TOKENIZER | {INDEX: {"weight_map": shard_of}}
    files |= {path.name: FAST_TOKENIZER} if path.name == "tokenizer.json" else {}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))


SEEDS = {
    "a.ltl": (lambda _: 'alphabet: a "("\n$x := a S (Y "(" -> F a) # c\nP $x <-> ¬H true', used),
    "a.ltlf": (lambda _: 'G(a -> WX "b c") # c\n& (a R X[!] last) | O True', used),
    "a.brasp": (example("examples/dyck.brasp"), used),
    "a.re": (lambda _: 'alphabet: a b w0\n(a|[^b]{1,3}"w0")*.?b+', used),
    "a.fo": (lambda _: "$n(x,y) := x < y & !exists z. x<z<y\n∀x. a(x) -> ∃y. $n(x,y)", used),
    "trained.json": (trained, used),
    "trained.safetensors": (trained, used),
    "plain.json": (example("examples/first-symbol.json"), used),
    "dfa.json": (written("dfa"), used),
    "cascade.json": (written("cascade"), used),
    "reversed.json": (lambda _: translate("re:.*a", "rpofa", alphabet=AB).text, used),
    "combination.json": (combination, used),
    "next-token.json": (predictor, predicting),
    "next-token.safetensors": (predictor, predicting),
    **dict.fromkeys(
        ("config.json", "tokenizer.json", *TOKENIZER, INDEX, SHARDS[0]),
        (hugging_face, lambda path: import_weights(path.parent)),
    ),
    "a.dot": (
        lambda _: (
            'digraph g { node [shape=circle]; s [style=invis]; s -> 0; 1 [shape="doublecircle"]'
            '\n0 -> 1 [label="a, b"] subgraph { 1 -> {0 1} [label=<b>] } /* c */ }'
        ),
        used,
    ),
    "a.att": (lambda _: "0\t1\ta\ta\n1\t0\t<eps>\t<eps>\n1\t1\tb\tb\t0\n1\n", used),
    "a.jff": (
        lambda _: (
            '<?xml version="1.0"?><structure><type>fa</type><automaton><state id="0">'
            "<initial/><final/></state><transition><from>0</from><to>0</to><read>ab</read>"
            "</transition></automaton></structure>"
        ),
        used,
    ),
    "certificate.json": (
        lambda path: equiv("ltl:Y Y a", "re:.*a.", certificate=path) and None,
        recheck,
    ),
    "ltlf-certificate.json": (
        lambda path: subset("ltlf:G !a & b", ~load("ltlf:F a"), certificate=path) and None,
        recheck,
    ),
    "predicts-certificate.json": (prediction_saved_as("certificate"), recheck),
    "predicts.toml": (prediction_saved_as("save_proof"), ProofFile),
    "a.toml": (lambda _: next((ROOT / "proofs").glob("*.toml")).read_text(), ProofFile),
    "words": (lambda _: 'a b\n\n"a" b\nba\n', lambda path: read_words(path, AB)),
    "a.tsv": (lambda _: "word\tlabel\na b\t1\n\t0\n", lambda path: read_labelled(path, None)),
    "a.csv": (lambda _: 'word,label\n"a b",1\n,0\n', lambda path: read_labelled(path, None)),
    "a.jsonl": (
        lambda _: '{"word": ["a"], "label": true}\n{"word": "ab", "label": 0}\n',
        lambda path: read_labelled(path, None),
    ),
}


@pytest.mark.sampled
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(name, tmp_path):
    make, read = SEEDS[name]
    if (text := make(path := tmp_path / name)) is not None:
        path.write_text(text)
    clean, rng = path.read_bytes(), Random(name)
    read(path)

    def tries():
        refused, crashes = 0, {}
        for _ in range(TRIES):
            path.write_bytes(data := damaged(rng, clean))
            try:
                with suppress(LimitError):
                    read(path)
            except InputError as error:
                refused += bool(str(error))
            except Exception as error:
                crashes.setdefault(repr(error)[:60], data[:600])
        return refused, crashes

    refused, crashes = limited(tries, 60 + TRIES)
    assert not crashes and 0 < refused <= TRIES


DEEP = 100_000


@pytest.mark.sweep
@pytest.mark.parametrize(
    "text",
    [
        f"ltl:{'(' * DEEP}P a{')' * DEEP}",
        f"ltl:{'!' * DEEP}P a",
        f"ltl:{'P b & P !b & !P true | (' * (DEEP // 4)}P a{')' * (DEEP // 4)}",
        f"brasp:readout: end\nY(i) := leftmost [j<i, {'!(' * DEEP}Q_a(j){')' * DEEP}] 1 : 0",
        f"re:.*{'(' * DEEP}a{')' * DEEP}.*",
        f"fo:exists x. {'!(' * DEEP}a(x){')' * DEEP}",
    ],
    ids=["brackets", "negations", "connectives", "brasp", "regex", "fo"],
)
def test_deep_nesting(text):
    model = load(text, AB)
    assert run(model, ["ba", "b"]).accepted == [True, False]
    assert equiv(model, "ltl:P a").verdict == "proved"
