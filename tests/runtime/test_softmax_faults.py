"""Ctrl-C, little memory and a full disk, while the softmax engines are at work."""

import json
import resource
import signal

import pytest
from test_control import on_linux
from test_faults import finished

pytestmark = on_linux

QUESTION = ["predicts", "model.json", "re:(a(ab)*b)*", "--certificate", "out.json"]
ENGINES = {
    "walk": "Walk._continue",
    "search": "Search._round",
    "bounds": "Bounds._grown",
}


@pytest.fixture
def untouched(checkout, cli):
    """Imports the model, and afterwards checks that no file was added or changed."""
    tokens = "a,b,<bos>,<eos>"
    assert (
        cli("import", "examples/next-token/dyck", "--alphabet", tokens, "-o", "model.json")[0] == 0
    )
    (checkout / "out.json").write_text("old")
    before = set(checkout.iterdir())
    yield
    assert set(checkout.iterdir()) == before and (checkout / "out.json").read_text() == "old"


def replaced(engine, action):
    """A prelude with which the engine does this instead of its work, once the race is on."""
    return (
        f"import os, time, uhaverify.decide.softmax as race\n"
        f"from uhaverify.softmax import {engine}\n"
        f"def raced(*jobs, raced=race.raced):\n"
        f"    {engine}.{ENGINES[engine]} = lambda *_: {action}\n"
        f"    return raced(*jobs)\n"
        f"race.raced = raced\n"
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_in_each_engine(engine, untouched):
    prelude = replaced(engine, f"os.killpg(0, {int(signal.SIGINT)}) or time.sleep(60)")
    assert finished([*QUESTION, "--shortest"], prelude)[:2] == (130, "")


def test_walkers_without_memory_clear_nothing(untouched):
    prelude = "".join(replaced(engine, "bytearray(1 << 40)") for engine in ENGINES)
    code, out, _ = finished([*QUESTION[:3], "--max-len", "37", "--json"], prelude)
    result = json.loads(out)
    assert (code, result["verdict"]) == (3, "unknown") and 0 < result["bound"] < 20
    assert "memory" in result["reason"]


def test_a_full_disk_leaves_the_old_certificate(untouched):
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (50, 50))"
    limit += "; import sys; sys.dont_write_bytecode = True"  # It would be cut short too.
    code, _, err = finished([*QUESTION, "--max-len", "8"], limit)
    assert code == 2 and "cannot write" in err
