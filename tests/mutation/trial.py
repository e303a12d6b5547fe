"""A pytest plugin that, in place of one run of the tests, forks a short run for each mutant."""

import gc
import json
import os
import select
import signal
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from mutation.reach import lines_reached
from uhaverify.runtime.forking import end_with_parent

_WARMING_STRIDE = 40


class Trial:
    """`record` keeps what each test costs and reaches, and each mutant's fate, between runs."""

    def __init__(self, paths, mutants, seconds, cap, cases):
        self.cases = cases
        self.paths, self.mutants, self.seconds, self.cap = paths, mutants, seconds, cap
        self.record = Path("record.json").resolve()
        saved = json.loads(self.record.read_text()) if self.record.exists() else {}
        self.tests, self.fates = saved.get("tests", {}), saved.get("fates", {})
        self.passed = saved.get("passed", {})  # So that a survivor meets other tests next time.
        self.kills, self.sound = defaultdict(Counter), set()

    @pytest.fixture
    def tmp_path(self):
        """Pytest's own needs its reports. In the copy, what a stopped mutant leaves goes too."""
        with TemporaryDirectory(dir=self.record.parent) as folder:
            yield Path(folder)

    def pytest_runtestloop(self, session):
        assert not session.testsfailed, "the tests cannot be collected"
        by_function = defaultdict(list)
        for item in session.items:
            by_function[item.function].append(item)
        reaching = self._baseline([x for each in by_function.values() for x in each[: self.cases]])
        gc.freeze()
        try:
            for mutant in self.mutants:
                if self.fates.get(str(mutant), [None])[0] != "killed":
                    self._try(mutant, reaching)
        finally:
            self._save()
        return True

    def _try(self, mutant, reaching):
        lines = range(mutant.old.lineno, mutant.old.end_lineno + 1)
        items = {item: None for line in lines for item in reaching[mutant.path, line]}
        items = items or reaching[mutant.path, mutant.statement.lineno]
        passed = self.passed.setdefault(str(mutant), [])
        chosen = self._chosen(mutant, [x for x in items if x.nodeid not in passed])
        fate, killer = self._fate(mutant, chosen) if items else ("unreached", None)
        if killer and killer not in self.sound:
            control = self._fate(None, [item for item in chosen if item.nodeid == killer][:1])
            assert control[0] != "killed", f"{killer} fails without a mutant"
            self.sound.add(killer)
        self.fates[str(mutant)] = fate, killer
        if fate == "survived":
            passed += (item.nodeid for item in chosen)
        if fate != "killed":
            print(f"{fate} {mutant}", flush=True)
        elif killer and killer != chosen[0].nodeid:  # Any test notices a crash.
            self.kills[mutant.path][killer] += 1
            self.kills[mutant.function][killer] += 10

    def _save(self):
        parts = {"tests": self.tests, "fates": self.fates, "passed": self.passed}
        self.record.write_text(json.dumps(parts))

    def _baseline(self, items):
        reaching = defaultdict(list)
        for item in items[::_WARMING_STRIDE]:  # The children inherit libraries and parsers.
            _run(item)
        for item in items:
            if item.nodeid not in self.tests:
                self.tests[item.nodeid] = self._measured(item)
            for path, lines in self.tests[item.nodeid][1].items():
                for line in lines:
                    reaching[path, line].append(item)
        self._save()
        return reaching

    def _measured(self, item):
        """A test's processor time and the lines that it reaches. One that is too slow has none."""
        started = sum(os.times()[:4])
        (fate, _), lines = lines_reached(self.paths, lambda: self._fate(None, [item]))
        if fate != "survived":
            print(f"left out, as it is {fate} without a mutant: {item.nodeid}", flush=True)
        return sum(os.times()[:4]) - started, lines if fate == "survived" else {}

    def _chosen(self, mutant, items):
        """What fits the budget: cheap and often fatal ones first, and tests of many kinds."""
        near, far, turns, rank = self.kills[mutant.function], self.kills[mutant.path], Counter(), {}
        for item in items:
            name = item.nodeid
            turns[item.function] += 1
            promise = near[name] + far[name] + turns[item.function] ** -0.7
            rank[item] = (self.tests[name][0] + 0.01) / promise
        chosen, left = [], self.seconds
        for item in sorted(items, key=rank.get):
            if (cost := self.tests[item.nodeid][0]) <= left or not chosen:
                chosen.append(item)
                left -= cost
        return chosen

    def _fate(self, mutant, items):
        parent, (reader, writer) = os.getpid(), os.pipe()
        if (pid := os.fork()) == 0:
            answer = "uninstallable"
            try:
                _confine(parent)
                if mutant:
                    mutant.install()
                for number, item in enumerate(items):
                    answer = number
                    _run(item)
                answer = "survived"
            finally:
                os.write(writer, str(answer).encode())
                os._exit(0)
        os.close(writer)
        ended = select.select([reader], [], [], self.cap)[0]
        answer = os.read(reader, 100).decode() if ended else "capped"
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(reader)
        # No answer means that a solver crashed.
        return (
            ("killed", items[int(answer)].nodeid)
            if answer.isdigit()
            else (answer or "killed", None)
        )


def _confine(parent):
    os.setpgid(0, 0)
    end_with_parent(parent)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


def _run(item):
    """Without pytest's reports, since describing a failure takes longer than finding it."""
    item._initrequest()
    item.session._setupstate.setup(item)
    item.runtest()
    item.session._setupstate.teardown_exact(None)
