import json
from itertools import product
from pathlib import Path

import pytest

import uhaverify
from uhaverify import InputError, load


@pytest.mark.parametrize("to", ["ltl", "brasp", "uhat", "dfa", "rpofa", "cascade", "regex", "fo"])
def test_every_kind_of_model(to):
    model = uhaverify.translate("lang:subsequence", to).model
    names = {"a": "b", "b": "a", "c": ","}
    renamed = load(model, rename=names)
    assert set(renamed.alphabet) == set(names.values())
    for word in product("abc", repeat=3):
        assert renamed.accepts([names[x] for x in word]) == model.accepts(word)


@pytest.mark.parametrize(
    ("a", "b", "rename", "alphabet"),
    [
        ("examples/dyck.brasp", "lang:dyck", "l=(,r=)", None),
        ("lang:tomita-2", "re:(ab)*", "1=a, 0=b", None),
        ("lang:tomita-2", "re:(01)*", "1=0,0=1", None),
        ("lang:tomita-2", "re:(ab)*", "1=a,0=b", "b,a,0"),
        ("lang:first", "re:a.*", "1=a,0=b", "a,b,c"),
        ("re:[^x]*", "ltl:H !a", "x=a,y=b", None),
        ("re:x*", "lang:tomita-1", "x=1,y=0", None),
        ("ltl:P a", "re:.*b.*", "a=b", "a,b"),
    ],
)
def test_certificates_and_stored_proofs(checkout, a, b, rename, alphabet):
    files = {"certificate": "c.json", "save_proof": "p.toml"}
    assert uhaverify.equiv(a, b, rename=rename, alphabet=alphabet, min_len=1, **files)
    assert uhaverify.recheck("c.json")
    assert all(uhaverify.proofs("p.toml"))


def test_evidence_is_about_one_renaming(checkout):
    files = {"certificate": "c.json", "save_proof": "p.toml"}
    assert uhaverify.equiv("lang:tomita-2", "re:(01)*", rename={"0": "1", "1": "0"}, **files)
    data = json.loads(Path("c.json").read_text())
    assert data["models"][0].pop("rename") == "0=1,1=0"
    Path("c.json").write_text(json.dumps(data))
    assert not uhaverify.recheck("c.json")
    assert "other models" in uhaverify.proofs("p.toml")[0].problem


def test_commands(cli):
    assert "renamed 1=a" in cli("subset", "lang:tomita-1", "re:a*", "--rename", "1=a")[1]
    out = cli("run", "lang:parity", "ab", "bb", "--rename", "0=a,1=b", "--json")[1]
    assert json.loads(out)["accepted"] == [True, False]
    assert '"x"' in cli("translate", "lang:parity", "--to", "dfa", "--rename", "0=x")[1]


@pytest.mark.parametrize(
    ("model", "rename", "alphabet", "cause"),
    [
        ("lang:parity", "0=1", None, "would merge"),
        ("lang:tomita-1", "0=1", "1", "would merge"),
        ("re:ab", "a=b", None, "would merge"),
        ("re:ab", "a=b", "a,b", "not in the alphabet"),
        ("re:ab", "_=c", None, "all others"),
        ("lang:parity", "a=0", None, "first model"),
        ("lang:parity", "0=a,1=a", None, "two symbols"),
        ("lang:parity", "0=a,0=b", None, "twice"),
        ("lang:parity", "0=a,1", None, "1:5: expected OLD=NEW"),
    ],
)
def test_refusal(model, rename, alphabet, cause):
    with pytest.raises(InputError, match=cause):
        load(model, alphabet, rename=rename)
