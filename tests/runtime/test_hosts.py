"""Inside a program with threads, signals, children and limits of its own."""

import faulthandler
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from test_control import eventually, on_linux

from conftest import ROOT
from uhaverify import LimitError
from uhaverify.runtime.batches import once, outcomes
from uhaverify.runtime.forking import NEEDED_PACKAGES
from uhaverify.runtime.processes import limited

pytestmark = on_linux

PRELUDE = """
import os, resource, signal, sys, threading, time, uhaverify as u
from concurrent.futures import ThreadPoolExecutor
from uhaverify.runtime.processes import limited, raced
def failure(work):
    try:
        limited(work, 30)
    except u.LimitError as error:
        return error
"""
SLOW_MODULE = "import __main__, time\n__main__.begun.set()\ntime.sleep(0.5)\nwhole = True"


def printed(program, folder=None):
    command = [sys.executable, "-c", PRELUDE + program]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_mixed_calls_from_threads_of_a_fresh_process():
    program = """
calls = [
    lambda: u.equiv("ltl:P a", "re:.*a.*", timeout=30),
    lambda: u.classify("re:(ab)*", timeout=30).error is None,
    lambda: u.translate("re:a.*", "uhat", timeout=30),
    lambda: u.sample("re:a.*", 2, timeout=30) is not None,
    lambda: u.equiv("re:a", "re:a|a", engine="smt", max_len=2, timeout=30).verdict != "unknown",
    lambda: u.load("lang:parity"),
]
print(all(ThreadPoolExecutor(6).map(lambda call: call(), calls)))
"""
    assert printed(program) == "True"


def test_a_library_that_the_host_is_importing_is_awaited(tmp_path):
    (tmp_path / "tomli_w.py").write_text(SLOW_MODULE)
    program = """
begun = threading.Event()
threading.Thread(target=__import__, args=["tomli_w"]).start()
begun.wait()
print(limited(lambda: __import__("tomli_w").whole, 10))
"""
    assert printed(program, tmp_path) == "True"


def test_an_import_that_begins_at_the_moment_of_the_fork(tmp_path):
    (tmp_path / "tomli_w.py").write_text(SLOW_MODULE)
    program = """
forking, begun = threading.Event(), threading.Event()
threading.Thread(target=lambda: forking.wait() and __import__("tomli_w")).start()
os.register_at_fork(before=lambda: forking.set() or begun.wait())
print(limited(lambda: __import__("tomli_w").whole, 10))
"""
    assert printed(program, tmp_path) == "True"


def test_every_library_that_a_worker_imports_is_awaited():
    source = "\n".join(path.read_text() for path in (ROOT / "uhaverify").rglob("*.py"))
    imported = re.findall(r"^ *(?:import|from(?= \S+ import )) (\w+)", source, re.MULTILINE)
    assert set(imported) - NEEDED_PACKAGES == {"distributed", "torch"}  # Only the host does.


def test_a_host_that_forks_meanwhile():
    program = """
import logging, warnings
warnings.simplefilter("ignore")
def fork():
    if not (pid := os.fork()):
        os._exit(limited(int, 30))
    return os.waitpid(pid, 0)[1]
with ThreadPoolExecutor(3) as pool:
    print(set(pool.map(lambda k: limited(int, 30) if k % 2 else fork(), range(100))))
"""
    assert printed(program) == "{0}"


def test_an_import_that_waits_for_our_answer_is_not_awaited(tmp_path):
    (tmp_path / "app.py").write_text(
        "from __main__ import *\n"
        "print(ThreadPoolExecutor().submit(u.empty, 're:a', timeout=20).result().verdict)"
    )
    assert printed("import app", tmp_path) == "refuted"


def test_a_property_that_another_thread_is_computing():
    program = """
from functools import cached_property
begun = threading.Event()
class Slow:
    @cached_property
    def value(self):
        return os.getpid() != host or begun.set() or time.sleep(100)
host = os.getpid()
threading.Thread(target=lambda: Slow().value, daemon=True).start()
begun.wait()
print(limited(lambda: Slow().value, 10))
"""
    assert printed(program) == "True"


@pytest.mark.parametrize("handler", ["signal.SIG_IGN", "reap"])
def test_a_host_that_takes_the_exit_codes(handler):
    program = f"""
def reap(*_):
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        pass
signal.signal(signal.SIGCHLD, {handler})
print(u.empty("re:a").verdict, *[row.error for row in u.classify_each(["re:a", "re:b"])])
print(failure(lambda: os.kill(os.getpid(), signal.SIGKILL)))
"""
    assert printed(program).startswith("refuted None None\na worker process ")


def test_a_host_with_threads_gets_no_warning_about_forks():
    program = """
import threading, warnings
threading.Thread(target=threading.Event().wait, daemon=True).start()
with warnings.catch_warnings(record=True, action="always") as seen:
    print(u.empty("re:a").verdict, [str(warning.message) for warning in seen])
"""
    assert printed(program) == "refuted []"


def test_questions_do_not_make_the_host_repeat_its_warnings():
    program = """
import warnings
with warnings.catch_warnings(record=True, action="default") as seen:
    for _ in range(3):
        limited(int, 10)
        warnings.warn("once")
print(len(seen))
"""
    assert printed(program) == "1"


def test_signals_of_workers_do_not_reach_the_host():
    program = """
import asyncio
def nested():
    for _ in raced(lambda: [time.sleep(100)]):
        pass
async def main():
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, print, "terminated")
    signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b"handled"))
    limited(lambda: signal.raise_signal(signal.SIGUSR1), 30)
    try:
        await asyncio.to_thread(limited, nested, 0.5)
    except u.LimitError as error:
        await asyncio.sleep(0.1)
        print(error)
asyncio.run(main())
"""
    assert printed(program) == "time ran out after 0.5 s"


def test_closed_standard_streams():
    program = """
import ctypes
out = os.dup(1)
os.closerange(0, 3)
def noisy():
    for stream in (1, 2):
        ctypes.CDLL(None).write(stream, b"a library's warning", 19)
    return b"answer"
os.write(out, limited(noisy, 10))
"""
    assert printed(program) == "answer"


def test_daemons_of_multiprocessing():
    program = """
import multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*[result.verdict for result in pool.map(u.empty, ["re:a", "re:b"])])
"""
    assert printed(program) == "refuted refuted"


def test_a_batch_outlives_the_thread_that_began_it(tmp_path):
    def late():
        yield eventually((tmp_path / "go").exists)

    batch = outcomes([partial(once, int), late], 60, 2)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(next, batch).result()
    time.sleep(0.2)
    (tmp_path / "go").touch()
    assert [(each.latest, each.error) for each in batch] == [(True, None)]
    assert eventually(lambda: all(x.name != "uhaverify" for x in threading.enumerate()))


def test_a_slow_reader_loses_no_row():
    batch = outcomes([partial(once, partial(time.sleep, x)) for x in (0, 0.2, 0.2)], 1, 3)
    next(batch)
    time.sleep(1.2)
    assert [each.error for each in batch] == [None, None]


def test_a_batch_keeps_to_the_cores_allowed():
    program = """
from uhaverify.runtime import batches
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
def job():
    start = time.monotonic()
    time.sleep(0.2)
    yield start, time.monotonic()
first, second = (each.latest for each in batches.outcomes([job, job], 30))
print(first[1] <= second[0])
"""
    assert printed(program) == "True"


def test_an_abort_is_not_called_lack_of_memory():
    with pytest.raises(LimitError, match="aborted; a library does so on a fault, or"):
        limited(lambda: (faulthandler.disable(), os.abort()), 30)


def test_the_limit_that_applies_is_named():
    program = """
print(failure(lambda: limited(lambda: bytearray(1 << 33), 30)))
resource.setrlimit(resource.RLIMIT_AS, (2_000_000 << 10,) * 2)
print(failure(lambda: bytearray(1 << 31)))
"""
    assert printed(program).splitlines() == [
        "memory ran out (the cap is 4 GiB)",
        "memory ran out (`ulimit -v` is 2000000 KiB)",
    ]


@pytest.mark.parametrize("kib", [2_000_000, 600_000])
def test_diagrams_under_a_limit_on_address_space(kib):
    program = f"""
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, ({kib} << 10,) * 2)
from uhaverify.engines import portfolio
portfolio._SMALL, portfolio.induction.lemmas = 0, lambda *_: ()
portfolio.ENGINES = dict.fromkeys(portfolio.ENGINES, portfolio.ENGINES["bdd"])
print(u.empty("ltl:Y Y Y a & !Y Y P true").verdict)
"""
    assert printed(program) == "proved"
