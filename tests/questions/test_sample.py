"""Samples are right, balanced, seeded and uniform; hard pairs defeat leftmost models."""

import json
import re
from collections import Counter
from random import Random

import pytest

import oracle
from uhaverify import InputError, load, sample, synth
from uhaverify.formats.data.labelled import read_labelled
from uhaverify.generators.models import random_transformer
from uhaverify.models.attention import Side

AB = ("a", "b")


@pytest.mark.parametrize("expression", ["(ab)*", ".*aa.*", "a*", "a|.{3}b*"])
def test_uniform_within_a_length(expression):
    drawn = Counter(sample(f"re:{expression}", 16_000, min_len=4, max_len=4, alphabet=AB))
    labels = {w: bool(re.fullmatch(expression, "".join(w))) for w in oracle.words(AB, 4) if w[3:]}
    assert drawn.keys() == set(labels.items())
    for (_, label), times in drawn.items():
        expected = 8000 / list(labels.values()).count(label)
        assert abs(times - expected) <= 4 * expected**0.5


def test_long_words_of_a_rare_language():
    examples = sample("re:a*b", 21, min_len=3000, max_len=4000, alphabet=AB).examples
    assert all(bool(re.fullmatch("a*b", "".join(word))) == label for word, label in examples)
    lengths = [Counter(len(word) for word, x in examples if x is label) for label in (False, True)]
    assert lengths[0] < lengths[1] and lengths[1].total() == 11
    assert 3000 <= min(lengths[1]) < max(lengths[1]) <= 4000


def test_seeds_assumptions_and_labels_that_only_length_tells():
    def drawn(seed):
        return sample("re:.*a", seed=seed, assuming="re:b.*", alphabet=AB).examples

    assert drawn(1) == drawn(1) != drawn(2) and all(word[0] == "b" for word, _ in drawn(1))
    assert all(label == (len(w) % 2 == 0) for w, label in sample("re:(aa)*", alphabet="a"))
    with pytest.raises(InputError, match="rejects no word"):
        sample("re:.*")
    with pytest.raises(InputError, match="too large"):
        sample("re:a", 10**9)


@pytest.mark.parametrize("layers", [1, 3])
@pytest.mark.parametrize("name", ["examples/flip-flop.re", "examples/dyck.json", "re:.*a"])
def test_no_leftmost_model_gets_a_hard_pair_right(name, layers, checkout):
    language = load(name)
    examples = sample(name, 40, hard=True, layers=layers, min_len=10, max_len=30).examples
    assert len(examples) == 40 and len(set(examples)) > 10
    assert all(language.accepts(word) == x and 10 <= len(word) <= 30 for word, x in examples)
    for seed in range(3):
        rival = random_transformer(Random(seed), language.alphabet, 6, layers, 2, [Side.LEFTMOST])
        right = [rival.accepts(word) == label for word, label in examples]
        assert all(a != b for a, b in zip(right[::2], right[1::2], strict=True))


def test_hard_pairs_of_a_leftmost_language(cli):
    command = ["sample", "re:.*a.*b.*a.*", "--alphabet", "a,b", "--hard", "--layers"]
    code, out, _ = cli(*command, 2)
    assert (code, {json.loads(line)["label"] for line in out.splitlines()}) == (0, {False, True})
    assert cli(*command, 3)[:2] == (1, "")
    assert cli("sample", "re:(ab)*", "--hard", "--layers", 9, "--max-len", 5)[0] == 2


@pytest.mark.parametrize("name", ["words.tsv", "words.jsonl"])
def test_a_written_sample_reads_back(name, cli, checkout):
    alphabet = ("w0", "\t", '"', "é")
    spelt = ",".join(map(json.dumps, alphabet))
    assert cli("sample", 're:.*"w0"', "--alphabet", spelt, "--max-len", 4, "-o", name)[0] == 0
    labels = read_labelled(name, alphabet).labels
    assert labels == dict(sample('re:.*"w0"', alphabet=alphabet, max_len=4).examples)
    assert synth(name, "rightmost", alphabet=alphabet).shape["layers"] == 1
