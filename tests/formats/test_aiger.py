import shutil
import subprocess
from itertools import product

import pytest

import oracle
from samples import KINDS, sample
from uhaverify import empty, equiv
from uhaverify.translations.routes import convert

ABC = ("a", "b", "c")


def accepted_words(text, length):
    """Runs ASCII AIGER on every input, and gives the symbol codes after which the output is on."""
    header, *lines = (line.split() for line in text.split("\nc\n")[0].splitlines())
    _, inputs, latches, _, _ = map(int, header[1:])
    rows = [list(map(int, line)) for line in lines]
    updates, (output,), gates = (
        rows[inputs : inputs + latches],
        rows[inputs + latches],
        rows[inputs + latches + 1 :],
    )

    def evaluate(state, bits):
        value = {0: 0} | {row[0]: bit for row, bit in zip(rows, (*bits, *state), strict=False)}
        for gate, a, b in gates:
            value[gate] = (value[a & ~1] ^ a & 1) & (value[b & ~1] ^ b & 1)
        return tuple(value[x & ~1] ^ x & 1 for _, x in updates), value[output & ~1] ^ output & 1

    runs, found = {((), (0,) * latches)}, set()
    for _ in range(length + 1):
        following = set()
        for (word, state), bits in product(runs, product((0, 1), repeat=inputs)):
            after, bad = evaluate(state, bits)
            found |= {word} if bad else set()
            if not after[-1]:
                following.add(((*word, bits[0] + 2 * bits[1]), after))
        runs = following
    return found


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["ltl", "dfa"])
def test_output_marks_exactly_the_counterexamples(kind, seed, tmp_path):
    model = sample(kind, seed, ABC)
    empty(model, emit_aiger=tmp_path / "m.aag")
    text = (tmp_path / "m.aag").read_text()
    step = -1 if "from the right" in text else 1
    found = {tuple(ABC[code] for code in word[::step]) for word in accepted_words(text, 3)}
    assert found == {word for word in oracle.words(ABC, 3) if oracle.accepts(model, word)}


@pytest.mark.sampled
@pytest.mark.skipif(not shutil.which("berkeley-abc"), reason="ABC is not installed")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS[:3])
def test_abc_agrees(kind, seed, tmp_path):
    model = sample(kind, seed)
    for other in (convert(model, "dfa"), sample("ltl", seed + 9)):
        result = equiv(model, other, emit_aiger=tmp_path / "m.aig")
        command = ["berkeley-abc", "-c", "read m.aig; strash; pdr"]
        said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert ("Property proved" if result else "was asserted") in said.stdout
