import json
import re
from itertools import groupby, product

import pytest

import uhaverify
from uhaverify import InputError, load


def balanced(word, depth):
    nesting = [sum(1 if x in "([" else -1 for x in word[:k]) for k in range(len(word) + 1)]
    while word != (word := word.replace("()", "").replace("[]", "")):
        pass
    return not word and max(nesting) <= depth


def flip_flop(word):
    if not re.fullmatch("(w[01]([wri][01])*)?", word):
        return False
    return all(word[k + 1] == word[word.rindex("w", 0, k) + 1] for k in indices(word, "r"))


def indices(word, symbol):
    return [k for k, x in enumerate(word) if x == symbol]


def tomita_3(word):
    odd_runs = "".join(x for x, run in groupby(word) if len(list(run)) % 2)
    return "10" not in odd_runs


def tomita_3_directly(word):
    return not re.search("(?<!1)1(11)*0(00)*(?!0)", word)


PREDICATES = {
    "first": lambda w: w.startswith("1"),
    "last": lambda w: w.endswith("1"),
    "parity": lambda w: w.count("1") % 2 == 1,
    "even-pairs": lambda w: (w.count("ab") + w.count("ba")) % 2 == 0,
    "prefix": lambda w: w.startswith("ab"),
    "suffix": lambda w: w.endswith("ab"),
    "suffix:word=aba": lambda w: w.endswith("aba"),
    "subsequence": lambda w: re.search("a.*b", w),
    "subsequence:word=xyx": lambda w: re.search("x.*y.*x", w),
    "n-gram": lambda w: "aa" not in w,
    "ngram:forbid=abab+ba+cc": lambda w: "ba" not in w and "cc" not in w,
    "locally-testable": lambda w: "ab" in w and "ba" not in w,
    "locally-testable:require=aba+b+bb": lambda w: "aba" in w and "bb" in w,
    "dyck": lambda w: balanced(w, 2),
    "dyck:depth=3": lambda w: balanced(w, 3),
    "Dyck(kinds=2, depth=2)": lambda w: balanced(w, 2),
    "flip-flop": flip_flop,
    "flip-flop-fused": lambda w: flip_flop(w.replace("i", "i0")),
    "flip-flop:end=read": lambda w: flip_flop(w) and w.endswith(("r0", "r1")),
    "flip-flop-fused:end=read": lambda w: (
        flip_flop(w.replace("i", "i0")) and w.endswith(("r0", "r1"))
    ),
    "tomita-1": lambda w: "0" not in w,
    "tomita-2": lambda w: w == "10" * (len(w) // 2),
    "tomita-3": tomita_3,
    "tomita-3:after=directly": tomita_3_directly,
    "tomita-4": lambda w: "000" not in w,
    "tomita-5": lambda w: w.count("0") % 2 == w.count("1") % 2 == 0,
    "tomita-6": lambda w: (w.count("0") - w.count("1")) % 3 == 0,
    "tomita-7": lambda w: re.fullmatch("0*1*0*1*", w),
}


@pytest.mark.parametrize("name", PREDICATES)
def test_definition(name):
    model = load(f"lang:{name}")
    for length in range({2: 11, 3: 8}.get(len(model.alphabet), 7)):
        for word in product(model.alphabet, repeat=length):
            assert model.accepts(word) == bool(PREDICATES[name]("".join(word))), word


def test_the_variants_of_tomita_3_first_differ_at_100110():
    assert uhaverify.subset("lang:tomita-3", "lang:tomita-3:after=directly")
    result = uhaverify.equiv("lang:tomita-3", "lang:tomita-3:after=directly")
    assert "".join(result.counterexample) == "100110" and result.shortest


def test_the_final_read_at_every_length():
    block = "w0([wi]0|i1|r0)*|w1([wi]1|i0|r1)*"
    last_block = "w0(i[01]|r0)*r0|w1(i[01]|r1)*r1"
    assert uhaverify.equiv("lang:flip-flop:end=read", f"re:({block})*({last_block})")


def test_the_listing_names_each_variant(cli):
    _, out, _ = cli("languages")
    assert re.search(r"lang:flip-flop:end=any .*\n.*\n.*\n  variant: .*end=read", out)
    assert re.search(r"lang:tomita-3:after=anywhere .*\n.*\n.*\n  variant: .*after=directly", out)


def test_listing(cli):
    code, out, _ = cli("languages", "--json")
    rows = list(map(json.loads, out.splitlines()))
    assert code == 0 and {row["name"] for row in rows} <= PREDICATES.keys()
    for row in rows:
        assert row["definition"] and row["source"]
        assert load(row["model"]).next == load(f"lang:{row['name']}").next
        assert list(load(row["model"]).alphabet) == row["alphabet"]


def test_landscape(cli):
    code, out, _ = cli("classify", "lang:all", "--json")
    rows = {row["model"].removeprefix("lang:"): row for row in map(json.loads, out.splitlines())}
    leftmost = {name for name in rows if rows[name]["leftmost"]}
    counting = {name for name in rows if not rows[name]["star_free"]}
    assert code == 0 and len(rows) == len(uhaverify.built_in_languages())
    assert leftmost == {"first", "prefix", "subsequence", "tomita-1", "tomita-7"}
    assert counting == {"parity", "tomita-3", "tomita-5", "tomita-6"}


def test_alphabets():
    assert load("lang:parity", "0,1,2").accepts("12")
    assert load(load("lang:parity"), "2").accepts("12")
    assert not load("lang:tomita-4", "2").accepts("12")
    assert load("lang:prefix:word=xy").alphabet == ("x", "y", "_")
    assert load("lang:dyck:kinds=5,depth=1").accepts(["(5", ")5"])


@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        ("examples/flip-flop.re", "lang:flip-flop-fused", {}),
        ("re:alphabet: c b a\n.*a.*b.*", "lang:subsequence", {}),
        ("lang:last", "ltl:Y 1", {"alphabet": "2,1,0"}),
    ],
)
def test_certificates(checkout, a, b, options):
    assert uhaverify.equiv(a, b, certificate="c.json", **options)
    assert uhaverify.recheck("c.json")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("flipflip", "did you mean flip-flop"),
        ("all", "only classify"),
        ("dyck:depth=0", "from 1 to 1,000"),
        ("dyck:3", "expected depth= or kinds="),
        ("dyck:depth=1,depth=2", "twice"),
        ("parity:n=2", "no parameter"),
        ("flip-flop:end=write", "end must be any or read"),
        ("tomita-3:after=", "after must be anywhere or directly"),
        ("prefix:word=", "words of 1 to"),
        ("prefix:word=a+b", "one word"),
    ],
)
def test_refusal(name, cause):
    with pytest.raises(InputError, match=cause):
        load(f"lang:{name}")
