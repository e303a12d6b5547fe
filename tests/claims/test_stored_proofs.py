from pathlib import Path

import pytest

from uhaverify import InputError, equiv, proofs

pytestmark = pytest.mark.usefixtures("checkout")


def rerun(name, old, new):
    path = Path("proofs", name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    (result,) = proofs(path.with_name(f"{name.split('.')[0]}.toml"))
    return result


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("past-is-strict.toml", '"refuted"', '"proved"', "expected proved, got refuted"),
        ("past-is-strict.toml", "P P a", "P a", "expected refuted, got proved"),
        ("past-is-strict.toml", '["a"]', '["a", "a"]', "is no counterexample"),
        ("past-is-strict.toml", '["a"]', '["_", "a"]', "is shorter"),
        ("short-words-agree.toml", "max_len = 4", "max_len = 5", "expected bounded, got refuted"),
        ("first-occurrence.toml", "P(a & !P a)", "F a", "about other models"),
        ("dyck.toml", "min_len = 1", "min_len = 2", "another question"),
    ],
)
def test_any_change_fails(name, old, new, problem):
    result = rerun(name, old, new)
    assert not result and problem in result.problem


def test_a_certificate_for_another_circuit_is_said_to_be_proved_afresh(cli):
    name, proof = "first-occurrence.certificate.json", "proofs/first-occurrence.toml"
    assert equiv("ltl:P a", "ltl:P(a & !P a)", certificate=f"proofs/{name}")
    assert "afresh" not in cli("proofs", proof)[1]
    result = rerun(name, '"fingerprint": "circuit:', '"fingerprint": "circuit:00')
    assert result and result.afresh
    assert "made afresh" in cli("proofs", proof)[1]


def test_a_tampered_certificate_fails_its_proof():
    name = "first-occurrence.certificate.json"
    assert equiv("ltl:P a", "ltl:P(a & !P a)", certificate=f"proofs/{name}")
    result = rerun(name, '"lemmas": [', '"lemmas": [{"clauses": [[9]], "equal": []},')
    assert not result and "lemma 1" in result.problem


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('expect = "refuted"', 'expect = "maybe"', r"toml:5:1: expect: unknown verdict"),
        ('expect = "refuted"', "expect = refuted", r"toml:5:10: not valid TOML"),
        pytest.param('"refuted"', "9" * 5000, "toml: a number has too many digits", id="long"),
        ('expect = "refuted"', 'expected = "refuted"', r"toml:5:1: expected: unknown key"),
        ('expect = "refuted"', "", r"toml:1:1: expect: this key is missing"),
        ('["a"]', '"a"', r"toml:6:1: counterexample: expected a list of strings"),
        ("P P a", "P P", r"toml:4:1: models: ltl:P P:1:"),
        ("equiv", "empty", r"toml:3:1: question: empty takes 1 model"),
        ("proof/1", "proof/3", r"toml:2:1: format"),
    ],
)
def test_bad_proof_file_names_its_place(old, new, message):
    with pytest.raises(InputError, match=message):
        rerun("past-is-strict.toml", old, new)


def test_command_reruns_the_folder_and_fails_on_one_change(cli):
    for path in Path("proofs").glob("*.toml"):  # As Windows saves them.
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    model = Path("examples/first-symbol.json")
    model.write_text(model.read_text().replace("leftmost", "rightmost"))
    code, out, _ = cli("proofs")
    failed = [line for line in out.splitlines() if not line.startswith("ok")]
    total = len(list(Path("proofs").glob("*.toml")))
    assert code == 1 and failed[0].startswith("FAILED  proofs/first-symbol.toml")
    assert failed[1:] == [f"{total - 1} of {total} stored proofs hold"]
