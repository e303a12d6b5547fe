"""The tools in the race: how each is asked, and how its answer is read."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cases import PROVED, REFUTED, Case
from measure import measure
from peers.aiger import aiger_input, aiger_process
from peers.mona import mona_input, mona_process
from peers.question import Inexpressible
from peers.spot import spot_input, spot_process
from process_models import ProcessModel
from runs import OURS, UNKNOWN, Run, as_run, ask_ours, write_model
from uhaverify.models.ltl import Formula


class Peer(NamedTuple):
    """`command` names its input as `{}`. `verdicts` are tried on its output, in order."""

    command: tuple[str, ...]
    ending: str
    encode_pair: Callable[[Formula, Formula], bytes]
    encode_process: Callable[[ProcessModel], bytes]
    verdicts: dict[str, str]

    @property
    def installed(self) -> bool:
        return shutil.which(self.command[0]) is not None

    def write(self, case: Case | ProcessModel, folder: Path) -> str:
        """Returns the name of the file."""
        path = folder / f"{_stem(case)}.{self.ending}"
        path.write_bytes(
            self.encode_pair(case.a, case.b)
            if isinstance(case, Case)
            else self.encode_process(case)
        )
        return path.name

    def run(self, file: str, folder: Path, cap: float) -> Run:
        command = [part.format(file) for part in self.command]
        measured = measure(command, folder, cap, deep_stack=True)
        said = (v for v, pattern in self.verdicts.items() if re.search(pattern, measured.output))
        return as_run(measured, next(said, None) if measured.exit_code == 0 else None)


def _abc(engine: str) -> Peer:
    verdicts = {
        PROVED: "Property proved|Networks are equivalent|UNSATISFIABLE",
        REFUTED: "was asserted in frame|(?i:Networks are not equivalent)|SATISFIABLE",
        UNKNOWN: "UNDECIDED",
    }
    command = ("berkeley-abc", "-c", f"read {{}}; strash; {engine}")
    return Peer(command, "aig", aiger_input, aiger_process, verdicts)


PEERS = {
    "mona": Peer(
        ("mona", "-q", "{}"),
        "mona",
        mona_input,
        mona_process,
        {PROVED: "Formula is valid", REFUTED: "A counter-example|Formula is unsatisfiable"},
    ),
    # Statistics spare it the printing of a large automaton. A minimal one with a single node is
    # constant, and no pair is complementary; Spot 2.16 names the wrong constant.
    "spot": Peer(
        ("ltlf2dfa", "--mtdfa-stats=nodes", "-F", "{}"),
        "spot",
        spot_input,
        spot_process,
        {PROVED: r"total nodes: 1\b", REFUTED: "total nodes:"},
    ),
    "pdr": _abc("pdr"),
    "dprove": _abc("dprove"),
}
TOOLS = (OURS, *PEERS)


def _stem(case: Case | ProcessModel) -> str:
    """ABC splits its command at blanks and semicolons."""
    return re.sub(r"[^\w.-]", lambda sign: f"+{ord(sign[0]):x}+", case.name.replace("/", "-"))


def our_arguments(case: Case | ProcessModel, folder: Path) -> list[str]:
    """Writes the files of a pair. A process model is read from its own file."""
    if isinstance(case, ProcessModel):
        return ["empty", str(case.path), "--alphabet", ",".join(case.activities)]
    return ["equiv", *(write_model(folder, f"{case.name}.{x}", getattr(case, x)) for x in "ab")]


def prepare(tool: str, case: Case | ProcessModel, folder: Path, cap: float) -> Callable[[], Run]:
    """Writes the tool's input, which is not timed. Each call of the result is one timed run."""
    if tool == OURS:
        return partial(ask_ours, our_arguments(case, folder), folder, cap)
    try:
        return partial(PEERS[tool].run, PEERS[tool].write(case, folder), folder, cap)
    except Inexpressible as reason:
        return partial(Run, f"n/a ({reason})")
