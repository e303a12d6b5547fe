"""Batches give the same rows in the same order on any number of cores, and on a cluster."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
import tomllib
from functools import partial
from xml.etree import ElementTree

import pytest
from slow_job import slow
from tblib import pickling_support

from conftest import ROOT
from uhaverify import InputError, classify_each, equiv, load, proofs
from uhaverify.runtime.batches import outcomes
from uhaverify.runtime.cluster import outcomes_anywhere
from uhaverify.runtime.processes import limited

# Dask finds its own address by opening a route to a public one; here that must never happen.
LOOPBACK_ONLY = """
import distributed.utils
def loopback(host, port, family):
    if host != "127.0.0.1":
        raise OSError(f"refused to look up a route to {host}")
    return host
distributed.utils._get_ip = loopback
"""
SCHEDULER = """
async with distributed.Scheduler(host="127.0.0.1", port=0, dashboard=False) as scheduler:
    print(scheduler.address, flush=True)
    await scheduler.finished()
"""
WORKER = """
async with distributed.Worker(sys.argv[1], host="127.0.0.1", nthreads=2, dashboard=False) as worker:
    print(worker.address, flush=True)
    await worker.finished()
"""


def node(body, folder, *arguments):
    indented = "\n".join(f"    {line}" for line in body.splitlines())
    code = f"{LOOPBACK_ONLY}import asyncio, sys\nasync def main():{indented}\nasyncio.run(main())"
    folders = [ROOT, ROOT / "tests", ROOT / "tests/runtime"]  # Jobs come from here too.
    process = subprocess.Popen(
        [sys.executable, "-c", code, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    return process, process.stdout.readline().strip()


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """Its workers run in an empty folder, so they cannot read ours by relative names."""
    import distributed.utils

    monkeypatch.setattr(distributed.utils, "_get_ip", None)
    exec(LOOPBACK_ONLY, {})
    folder = tmp_path_factory.mktemp("elsewhere")
    scheduler, address = node(SCHEDULER, folder)
    workers = [node(WORKER, folder, address)[0] for _ in range(2)]
    yield address, workers
    for process in (*workers, scheduler):
        process.kill()
        process.communicate()


def job(number):
    yield "started"
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 20:
        time.sleep(100)
    if number == 21:
        raise InputError("bad")
    yield number


@pytest.mark.parametrize("at_once", [1, 3])
def test_no_failure_stops_another_job(at_once):
    results = list(outcomes([partial(job, number) for number in range(60)], 1.0, at_once))
    failed = {k: str(result.error) for k, result in enumerate(results) if result.error}
    assert failed == {
        3: "a worker process was ended by SIGKILL",
        20: "time ran out after 1 s",
        21: "bad",
    }
    assert [x.latest for x in results] == ["started" if k in failed else k for k in range(60)]


@pytest.mark.sweep
def test_a_cluster_gives_the_same_results_without_our_disk(cluster, cli):
    address, _ = cluster
    for command in (
        ["classify", "examples/dyck.json", "missing.ltl", "re:a*", "examples/flip-flop.re"],
        ["check", "thm6.2", "thm5.1", "--model", "examples/dyck.brasp"],
        ["proofs"],
    ):
        assert cli(*command, "--json", "--scheduler", address) == cli(*command, "--json")


@pytest.mark.sweep
def test_a_lost_worker_loses_no_result(cluster):
    address, workers = cluster
    results = outcomes_anywhere([partial(slow, k) for k in range(40)], 30, None, address)
    first = next(results)
    workers[0].kill()
    assert [outcome.latest for outcome in (first, *results)] == list(range(40))


def test_a_terminal_shows_a_bar_and_every_row():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "uhaverify", "classify", "re:a", "re:b", "re:c", "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=True)
    assert b"2/3" in os.read(ours, 10_000) and len(done.stdout.splitlines()) == 3
    os.close(ours)
    os.close(theirs)


def test_saved_proofs_hold_from_anywhere_until_a_model_changes(cli, checkout, monkeypatch):
    (checkout / "mine/deep").mkdir(parents=True)
    (checkout / "mine/pyproject.toml").write_text('[project]\nname = "mine"\n')
    model = checkout / 'é "x".ltl'
    model.write_text("P(a & !P a)")
    for number, command in enumerate(
        (
            ["equiv", model.name, "ltl:P a", "--alphabet", "a,b", "--certificate", "c.json"],
            ["subset", "ltl:P a", "ltl:Y a", "--min-len", 3, "--assuming", model.name],
            ["separate", "examples/first-symbol.json", "--max-len", 1, "--engine", "smt"],
            ["check", "lemC.1", "--seed", 2],
            ["empty", "re:a + b", "--plus", "union"],
        )
    ):
        assert cli(*command, "--save-proof", f"mine/deep/{number}.toml")[0] in (0, 1)
    saved = tomllib.loads((checkout / "mine/deep/1.toml").read_text())
    assert (saved["expect"], len(saved["counterexample"])) == ("refuted", 3)
    monkeypatch.chdir("mine")
    assert [bool(result) for result in proofs(".")] == [True] * 5
    model.write_text("P(a & P a) & !P b")
    code, out, _ = cli("proofs", ".", "--junit", "report.xml", "--json", "--jobs", 2)
    (suite,) = ElementTree.parse("report.xml").getroot()
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert (code, suite.get("tests"), failed) == (1, "5", ["deep/0.toml", "deep/1.toml"])
    assert [json.loads(line)["holds"] for line in out.splitlines()] == [False] * 2 + [True] * 3


def test_what_cannot_be_saved_is_refused_first(cli, checkout):
    assert cli("empty", "re:a", "--save-proof", "p.json")[0] == 2
    assert cli("check", "--all", "--save-proof", "p.toml")[0] == 2
    assert (
        cli("separate", "examples/first-symbol.json", "--per-head", "--save-proof", "p.toml")[0]
        == 2
    )
    with pytest.raises(InputError, match="names its models"):
        equiv(load("re:a"), "re:a", save_proof="p.toml")
    assert not list(checkout.glob("p.*"))


def test_a_child_leaves_the_workers_of_an_abandoned_batch_alone():
    abandoned = [outcomes([partial(slow, k) for k in range(4)], 30, 2)]
    assert next(abandoned[0]).latest == 0
    assert limited(lambda: abandoned.pop().close() or "done", 30) == "done"
    assert [outcome.latest for outcome in abandoned[0]] == [1, 2, 3]


def test_errors_arrive_once_dask_has_taken_over_their_pickling():
    pickling_support.install()
    with pytest.raises(InputError, match="expected"):
        equiv("ltl:P P", "ltl:P a")
    assert "expected" in next(classify_each(["ltl:P P"])).error
