"""The tools in the race: how each is asked, and how its answer is read."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cases import PROVED, REFUTED, Case
from measure import measure
from peers.aiger import aiger_input
from peers.mona import mona_input
from peers.question import Inexpressible
from peers.spot import spot_input
from runs import OURS, UNKNOWN, Run, as_run, ask_ours, write_model
from uhaverify.models.ltl import Formula


class Peer(NamedTuple):
    """`command` names its input as `{}`. `verdicts` are tried on its output, in order."""

    command: tuple[str, ...]
    ending: str
    encode: Callable[[Formula, Formula], bytes]
    verdicts: dict[str, str]

    @property
    def installed(self) -> bool:
        return shutil.which(self.command[0]) is not None

    def ask(self, case: Case, folder: Path, cap: float) -> Run:
        path = folder / f"{case.name}.{self.ending}"
        try:
            path.write_bytes(self.encode(case.a, case.b))
        except Inexpressible as reason:
            return Run(f"n/a ({reason})")
        command = [part.format(path.name) for part in self.command]
        measured = measure(command, folder, cap, deep_stack=True)
        said = (v for v, pattern in self.verdicts.items() if re.search(pattern, measured.output))
        return as_run(measured, next(said, None) if measured.exit_code == 0 else None)


def _abc(engine: str) -> Peer:
    verdicts = {
        PROVED: "Property proved|Networks are equivalent",
        REFUTED: "was asserted in frame|(?i:Networks are not equivalent)",
        UNKNOWN: "UNDECIDED",
    }
    return Peer(
        ("berkeley-abc", "-c", f"read {{}}; strash; {engine}"), "aig", aiger_input, verdicts
    )


PEERS = {
    "mona": Peer(
        ("mona", "-q", "{}"),
        "mona",
        mona_input,
        {PROVED: "Formula is valid", REFUTED: "A counter-example|Formula is unsatisfiable"},
    ),
    # Statistics spare it the printing of a large automaton. A minimal one with a single node is
    # constant, and no pair is complementary; Spot 2.16 names the wrong constant.
    "spot": Peer(
        ("ltlf2dfa", "--mtdfa-stats=nodes", "-F", "{}"),
        "ltlf",
        spot_input,
        {PROVED: r"total nodes: 1\b", REFUTED: "total nodes:"},
    ),
    "pdr": _abc("pdr"),
    "dprove": _abc("dprove"),
}
TOOLS = (OURS, *PEERS)


def write_pair(case: Case, folder: Path) -> list[str]:
    return [write_model(folder, f"{case.name}.{side}", getattr(case, side)) for side in "ab"]


def ask(tool: str, case: Case, folder: Path, cap: float) -> Run:
    """Writing the input is not timed."""
    if tool == OURS:
        return ask_ours(["equiv", *write_pair(case, folder)], folder, cap)
    return PEERS[tool].ask(case, folder, cap)
