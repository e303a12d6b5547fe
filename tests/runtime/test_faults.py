"""A full disk, a closed pipe, little memory, Ctrl-C: no verdict, half file or stray process."""

import os
import resource
import signal
import subprocess
import sys

import pytest
from test_control import HARD, eventually, on_linux, session_of

pytestmark = on_linux

MAIN = "from uhaverify.__main__ import main; main()"
WRITERS = [
    ["translate", "re:(ab)*", "--to", "uhat", "-o", "out.json"],
    ["equiv", "ltl:Y Y a", "re:.*a.", "--certificate", "out.json"],
    ["synth", "re:.*a.*", "-o", "out.json"],
    ["export", "examples/first-symbol.json", "-o", "out.safetensors"],
    ["sample", "re:a.*", "-o", "out.jsonl"],
    ["proofs", "proofs/first-occurrence.toml", "--junit", "out.xml"],
]


def finished(arguments, prelude="", **options):
    """The exit code and both streams, once every process of the command has gone."""
    command = [sys.executable, "-c", f"{prelude}\n{MAIN}", *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        out, err = process.communicate()
    assert eventually(lambda: not session_of(process.pid)) and "Traceback" not in err
    return process.returncode, out, err


@pytest.mark.parametrize("arguments", WRITERS, ids=lambda arguments: arguments[0])
def test_a_full_disk_leaves_the_old_file(arguments, checkout):
    (checkout / arguments[-1]).write_text("old")
    before = set(checkout.iterdir())
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (50, 50))"
    # Otherwise the limit would cut short the bytecode that Python caches, and break later imports.
    code, _, err = finished(arguments, f"import sys; sys.dont_write_bytecode = True; {limit}")
    assert (code, (checkout / arguments[-1]).read_text()) == (2, "old") and "cannot write" in err
    assert set(checkout.iterdir()) == before


@pytest.mark.parametrize("arguments", [["empty", "re:a"], ["classify", "re:a", "re:b", "--json"]])
def test_a_report_that_is_lost_is_no_verdict(arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        code, _, err = finished(arguments, stdout=full)
    assert code == 2 and "No space" in err
    reader, writer = os.pipe()
    os.close(reader)
    assert finished(arguments, stdout=writer)[0] == -signal.SIGPIPE
    os.close(writer)


@pytest.mark.sampled
@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize(("question", "code"), [("empty re:a", 1), ("classify re:a re:b", 0)])
def test_a_closed_stream_changes_no_exit_code(question, code, closed):
    command = ["sh", "-c", f'"$0" -m uhaverify {question} {closed}', sys.executable]
    assert subprocess.run(command, capture_output=True, check=False).returncode == code


@pytest.mark.sampled
@pytest.mark.parametrize(
    "arguments",
    [
        ["classify", "re:(a|b)*a(a|b){40}"],
        ["translate", "re:(a|b)*a(a|b){40}", "--to", "dfa"],
        ["empty", f"ltl:{'Y ' * 20_000}a", "--engine", "smt", "--max-len", "2000"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_little_memory_is_unknown(arguments):
    prelude = "import numpy, z3, uhaverify.runtime.memory as m; m.MEMORY_CAP = 60 << 20"
    code, out, err = finished(arguments, prelude)
    assert code == 3 and "memory" in out + err


# Each phase presses Ctrl-C on itself, for the whole group as a terminal would.
PHASES = {
    "loading": ("formats.load", "parse"),
    "encoding": ("decide.verdict", "machine"),
    "solving": ("engines.portfolio", "slow_down_after"),
    "checking": ("engines.portfolio", "verified_reduction"),
    "writing": ("formats.files", "Path.replace"),
}


@pytest.mark.parametrize("phase", PHASES)
def test_ctrl_c_in_each_phase(phase, checkout):
    module, name = PHASES[phase]
    prelude = (
        f"import os, time, uhaverify.{module} as m\n"
        f"m.{name} = lambda *_: os.killpg(0, {int(signal.SIGINT)}) or time.sleep(60)"
    )
    (checkout / "out.json").write_text("old")
    before = set(checkout.iterdir())
    question = "re:a" if phase == "writing" else HARD
    code, out, _ = finished(["empty", question, "--certificate", "out.json"], prelude)
    assert (code, out, (checkout / "out.json").read_text()) == (130, "", "old")
    assert set(checkout.iterdir()) == before


@pytest.mark.parametrize(
    "arguments",
    [["classify", "re:a", "re:b"], ["synth", "re:(ab)*"], ["check", "thm6.1", "thm6.2"]],
)
def test_ctrl_c_in_a_batch_or_a_race(arguments):
    prelude = (
        "import os, time, uhaverify.models.terms as t\n"
        f"stop = lambda *_: os.killpg(0, {int(signal.SIGINT)}) or time.sleep(60)\n"
        "import uhaverify.models.automaton as a; a.Automaton.without_synonyms = t.Term.over = stop"
    )
    assert finished(arguments, prelude)[0] == 130


def test_a_second_ctrl_c_while_ending_changes_nothing():
    prelude = (
        "import atexit, os, time, uhaverify.formats.load as m\n"
        f"press = lambda: os.killpg(0, {int(signal.SIGINT)})\n"
        "m.parse = lambda *_: press() or time.sleep(60)\n"
        "atexit.register(lambda: press() or time.sleep(0.05))"
    )
    assert finished(["empty", "re:a"], prelude)[0] == 130


def test_ctrl_c_while_starting():
    prelude = (
        "import builtins, signal, sys\n"
        "load = builtins.__import__\n"
        "def slow(name, *rest, **more):\n"
        "    if name == 'click':\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "    return load(name, *rest, **more)\n"
        "builtins.__import__ = slow"
    )
    assert finished(["empty", "re:a"], prelude)[0] == 130
