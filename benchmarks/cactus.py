"""The cactus plot: how many cases each tool solves within a given time for each."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from runs import OURS
from scores import Row


def plot_cactus(rows: Sequence[Row], cap: float, path: Path) -> None:
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for tool, marker in zip(rows[0].runs, cycle("os^vD")):
        times = sorted(row.runs[tool].seconds for row in rows if row.runs[tool].solved)
        label, width = f"{tool} ({len(times)})", 2.2 if tool == OURS else 1.1
        axes.plot(range(1, len(times) + 1), times, label=label, marker=marker, ms=4, lw=width)
    axes.axhline(cap, color="grey", linestyle="--", linewidth=1, label=f"cap, {cap:g} s")
    axes.set(xlabel=f"cases solved, of {len(rows)}", xlim=(0, len(rows) + 1))
    axes.set(ylabel="seconds for a case, start-up included", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=150)
