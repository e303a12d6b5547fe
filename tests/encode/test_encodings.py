import shlex
from pathlib import Path

import pytest
import z3

from conftest import ROOT

LINES = (ROOT / "encodings/README.md").read_text().splitlines()
COMMANDS = [shlex.split(line)[1:] for line in LINES if line.startswith("uhaverify ")]


def test_every_file_has_a_command():
    files = {f"encodings/{path.name}" for path in (ROOT / "encodings").iterdir()}
    assert files == {"encodings/README.md", *(command[-1] for command in COMMANDS)}


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[-1])
def test_file_is_current_and_has_its_answer(command, cli):
    path = Path(command[-1])
    stored = path.read_text()
    path.unlink()
    cli(*command)
    assert path.read_text() == stored
    solver = z3.Solver()
    solver.from_string(stored)
    assert solver.check() == (z3.sat if command[0] == "separate" else z3.unsat)
