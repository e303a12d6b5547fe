"""Time, memory, signals and processes."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from uhaverify import LimitError, empty, translate
from uhaverify.engines import portfolio
from uhaverify.engines.entrants import Entrant
from uhaverify.runtime import memory

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def pigeons(holes):
    """A word of `holes` symbols in which `holes + 1` different ones occur: no engine can count."""
    symbols = [f"s{k}" for k in range(holes + 1)]
    return f"ltl:{' & '.join(f'P {s}' for s in symbols)} & !{'Y ' * holes}P true"


HARD = pigeons(60)


def session_of(leader):
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session, *_ = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        members += [stat.parent.name] * (int(session) == leader and state != "Z")
    return members


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_out_of_time_is_unknown_with_a_bound():
    seen = []
    result = empty(HARD, timeout=3, progress=seen.append)
    assert result.verdict == "unknown" and "time ran out" in result.reason and not result
    assert 0 <= result.bound == seen[-1].bound


def test_out_of_time_while_loading(tmp_path):
    os.mkfifo(tmp_path / "never.ltl")
    result = empty(tmp_path / "never.ltl", timeout=0.2, certificate=tmp_path / "c.json")
    assert (result.verdict, result.bound) == ("unknown", None)
    assert not (tmp_path / "c.json").exists()
    with pytest.raises(LimitError):
        translate(tmp_path / "never.ltl", "dfa", timeout=0.2)


@pytest.mark.sweep
def test_translation_that_reached_only_a_bound_is_unknown(monkeypatch, cli):
    monkeypatch.setattr(portfolio, "_SMALL", 0)
    monkeypatch.setattr(portfolio.induction, "lemmas", lambda *_: ())
    monkeypatch.setattr(
        portfolio, "ENGINES", dict.fromkeys(portfolio.ENGINES, portfolio.ENGINES["bmc"])
    )
    code, out, err = cli("translate", "ltl:a S b", "--to", "dfa", "-o", "out.json", "--timeout", 2)
    assert code == 3 and (out + err).startswith("unknown:") and "up to length" in out + err


@on_linux
def test_out_of_memory_is_unknown(monkeypatch):
    monkeypatch.setattr(
        "uhaverify.decide.verdict.machine", lambda _: bytearray(memory.MEMORY_CAP * 2)
    )
    result = empty("ltl:P a")
    assert result.verdict == "unknown" and "memory" in result.reason


def test_the_race_survives_a_killed_engine(monkeypatch):
    killed = Entrant(lambda _: os.kill(os.getpid(), signal.SIGKILL), 60, True)
    monkeypatch.setattr(portfolio, "_SMALL", 0)
    question = "ltl:Y Y Y a & !Y Y P true"
    monkeypatch.setattr(portfolio.induction, "lemmas", lambda *_: ())
    monkeypatch.setitem(portfolio.ENGINES, "reachability", killed)
    assert empty(question).verdict == "proved"
    monkeypatch.setattr(portfolio, "ENGINES", dict.fromkeys(portfolio.ENGINES, killed))
    result = empty(question)
    assert result.verdict == "unknown" and "SIGKILL" in result.reason


@on_linux
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_is_left_behind(how):
    command = [sys.executable, "-m", "uhaverify", "empty", HARD]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE) as process:
        assert eventually(lambda: len(session_of(process.pid)) >= 5)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if how is signal.SIGINT else os.kill)(process.pid, how)
        assert process.wait() == (130 if how is signal.SIGINT else -how)
        assert eventually(lambda: not session_of(process.pid))
        assert b"Traceback" not in process.stderr.read()


@pytest.mark.sweep
def test_a_terminal_shows_engine_bound_and_time():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "uhaverify", "empty", HARD, "--timeout", "4", "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=False)
    shown = os.read(ours, 1 << 16).decode()
    assert " s  " in shown and ": holds up to length" in shown
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (3, "unknown")


def test_script_without_a_main_guard_and_from_a_thread(tmp_path):
    (tmp_path / "script.py").write_text(
        "from concurrent.futures import ThreadPoolExecutor\n"
        "import uhaverify\n"
        "print('start')\n"
        "def ask(k):\n"
        "    ago = 'Y ' * k\n"
        "    return uhaverify.equiv(f'ltl:Y {ago}a', f'ltl:!Y {ago}!a & {ago}P true').verdict\n"
        "print(ask(200), *ThreadPoolExecutor(3).map(ask, [2, 150, 160]))\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.split() == [b"start", *[b"proved"] * 4]
