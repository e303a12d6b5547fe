"""Which commands of a race run, how often, and beside what. `race.py` states the rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import Case
from process_models import ProcessModel
from runs import INCONSISTENT, OURS, SKIPPED, TIMEOUT, Run
from scores import Row
from tools import prepare

QUICK_SECONDS = 0.25
PEERS_AT_ONCE = 2

Cases = Sequence[Case | ProcessModel]
Command = Callable[[], Run]


def race(cases: Cases, tools: Sequence[str], folder: Path, cap: float) -> Iterator[Row]:
    """Every input is written first, so that this process is idle while anything is timed."""
    commands = {(t, case.name): prepare(t, case, folder, cap) for case in cases for t in tools}
    peers = [tool for tool in tools if tool != OURS]
    series: dict[tuple[str, str], list[Command]] = defaultdict(list)
    for case in cases:
        for peer in peers:
            series[peer, case.series or case.name].append(commands[peer, case.name])
    with ThreadPoolExecutor(PEERS_AT_ONCE) as pool:
        finished = map(iter, pool.map(_until_timeout, series.values()))
        first_runs = dict(zip(series, finished, strict=True))
    for case in cases:
        runs = {p: next(first_runs[p, case.series or case.name], Run(SKIPPED)) for p in peers}
        best = min(runs.values(), key=_rank, default=None)
        for tool in tools:
            command = commands[tool, case.name]
            first = command() if tool == OURS else runs[tool]
            runs[tool] = steadied(first, command, first is best)
        yield Row(case.name, case.expected, {tool: runs[tool] for tool in tools})


def _until_timeout(commands: Sequence[Command]) -> list[Run]:
    runs = []
    for command in commands:
        runs.append(command())
        if runs[-1].outcome == TIMEOUT:
            break
    return runs


def steadied(first: Run, again: Command, is_best_peer: bool) -> Run:
    """The median of three runs or the better of two, with the highest memory of any."""
    if not first.solved:
        return first
    repeats = 2 if first.seconds <= QUICK_SECONDS else int(is_best_peer)
    runs = sorted([first, *(again() for _ in range(repeats))], key=_rank)
    if any(run.contradicts(first.outcome) for run in runs):
        return first._replace(outcome=INCONSISTENT)
    return runs[repeats // 2]._replace(megabytes=max(run.megabytes for run in runs))


def _rank(run: Run) -> tuple[bool, float]:
    return not run.solved, run.seconds
