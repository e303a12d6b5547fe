"""What a race adds up to."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from runs import INCONSISTENT, OURS, Run

SLOW_SECONDS = 1.0
"""Below this, a ratio mostly compares start-up times."""

SLACK_SECONDS = 0.15
"""We are slow on a case if we take more than twice the best peer's time and this much more."""


class Row(NamedTuple):
    """`expected` is None where only the tools can say."""

    case: str
    expected: str | None
    runs: dict[str, Run]

    @property
    def verdict(self) -> str:
        """The expected one, or else the peers'."""
        said = {run.outcome for tool, run in self.runs.items() if tool != OURS and run.solved}
        return self.expected or " or ".join(sorted(said)) or "unconfirmed"

    @property
    def wrong(self) -> list[str]:
        """With no expected verdict, both sides of a disagreement count."""
        said = [run.outcome for run in self.runs.values() if run.solved]
        standards = [self.expected] if self.expected else said
        return [
            tool
            for tool, run in self.runs.items()
            if run.outcome == INCONSISTENT or any(map(run.contradicts, standards))
        ]

    @property
    def best_peer_seconds(self) -> float | None:
        solved = (run for tool, run in self.runs.items() if tool != OURS and run.solved)
        return min((run.seconds for run in solved), default=None)


def charged(run: Run, cap: float) -> float:
    return run.seconds if run.solved else 2 * cap


def par2(rows: Sequence[Row], tool: str, cap: float) -> float:
    return sum(charged(row.runs[tool], cap) for row in rows)


def against_peers(rows: Sequence[Row], cap: float) -> Iterator[str]:
    """Nothing unless we and a peer both ran. A ratio above 1 is in our favour."""
    peers = [tool for tool in rows[0].runs if tool != OURS]
    if not peers or OURS not in rows[0].runs:
        return
    best = min(peers, key=lambda tool: par2(rows, tool, cap))
    ratio = par2(rows, best, cap) / par2(rows, OURS, cap)
    yield f"PAR-2 of the best single peer ({best}) over ours: {ratio:.1f}x"
    contested = [(row, seconds) for row in rows if (seconds := row.best_peer_seconds) is not None]
    ratios = [s / charged(row.runs[OURS], cap) for row, s in contested if s > SLOW_SECONDS]
    mean = f"{geometric_mean(ratios):.1f}x" if ratios else "none"
    yield (
        f"Best peer's time over ours, geometric mean of the {len(ratios)} cases that it solves "
        f"in over {SLOW_SECONDS:g} s: {mean}"
    )
    lost = [row.case for row, _ in contested if not row.runs[OURS].solved]
    yield f"Solved by a peer and not by us: {', '.join(lost) or 'none'}"
    alone = sum(row.runs[OURS].solved and row.best_peer_seconds is None for row in rows)
    yield f"Solved by us and by no peer: {alone}"
    slow = [
        f"{row.case} ({ours.seconds:.2f} s against {seconds:.2f} s)"
        for row, seconds in contested
        if (ours := row.runs[OURS]).solved and ours.seconds > 2 * seconds + SLACK_SECONDS
    ]
    yield (
        f"Solved by us in over twice the best peer's time plus {SLACK_SECONDS:g} s "
        f"({len(slow)}): {', '.join(slow) or 'none'}"
    )
