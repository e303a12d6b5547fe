"""Reads a page of the manual, and follows its blocks in order as a reader would."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

import uhaverify
from conftest import ROOT
from uhaverify.formats.load import FORMATS

MODEL_KINDS = {ending.lstrip(".") for row in FORMATS for ending in row.endings}
OUTSIDE_PROGRAMS = ("berkeley-abc", "fstcompile", "pdflatex")
OUTSIDE_MODULES = ("torch", "transformers")

# Tests install nothing, so the lines that do are held to the one that CI runs.
TEST_COMMAND = re.search(
    r"^python3 -m venv .*(?= \|\| exit$)", (ROOT / ".ci/run").read_text(), re.M
)[0]
INSTALL = " && ".join(TEST_COMMAND.split(" && ")[:2]).replace("-e '.[test]'", ".")


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def blocks(page):
    return [token for token in tokens(page) if token.type in ("fence", "code_block")]


def links(page):
    parts = (part for token in tokens(page) for part in token.children or ())
    return [target for part in parts if (target := part.attrGet("href") or part.attrGet("src"))]


def anchors(page):
    """The names that GitHub gives to the headings."""
    names = []
    for opening, heading in zip(tokens(page), tokens(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            names.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{k}".removesuffix("-0") for name in names for k in range(names.count(name))}


def missing_tools(block):
    """What the block needs that is not installed."""
    if block.info in ("python", "pycon"):
        imported = re.findall(r"\b(?:from|import) (?:uhaverify\.)?(\w+)", block.content)
        return {name for name in OUTSIDE_MODULES if name in imported and not find_spec(name)}
    return {name for name in OUTSIDE_PROGRAMS if name in block.content and not shutil.which(name)}


class Reader:
    """Keeps the files, the working directory and Python's names from one block to the next."""

    def __init__(self, cli):
        self.cli, self.names = cli, {}
        self.bin = Path(".venv/bin").absolute()  # Stands in for what INSTALL makes.
        self.bin.mkdir(parents=True)
        (self.bin / "activate").touch()
        (self.bin / "uhaverify").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m uhaverify "$@"')
        (self.bin / "uhaverify").chmod(0o755)

    def follow(self, block):
        actions = {
            "console": self.console,
            "pycon": self.pycon,
            "python": self.python,
            "sh": self.script,
            "toml": self.stored_proof,
            "yaml": self.workflow,
        }
        if block.info in MODEL_KINDS:
            uhaverify.load(self.saved(block.content, block.info))
        else:
            assert block.info in actions, f"nothing runs a block of kind {block.info!r}"
            actions[block.info](block.content)

    def console(self, text):
        """Each command prints what is shown, where … is any part of a line."""
        before, *examples = re.split(r"^\$ ", text, flags=re.MULTILINE)
        assert examples and not before, "a console block starts with a command"
        for example in examples:
            command, shown = (part.strip() for part in example.split("\n", 1))
            program, *arguments = shlex.split(command)
            if program == "uhaverify":
                printed = "".join(self.cli(*arguments)[1:]).strip()
            else:
                printed = self.shell(command).strip()
            if not re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed):
                assert printed == shown, command

    def pycon(self, text):
        session = doctest.DocTestParser().get_doctest(text, self.names, "pycon", None, 0)
        failed, attempted = doctest.DocTestRunner(verbose=False).run(session, clear_globs=False)
        assert attempted and not failed, "the session failed"
        self.names = session.globs

    def python(self, text):
        """A parametrised test that the code defines is run too, on its first case."""
        exec(text, self.names)
        for name in re.findall(r"^def (test_\w+)", text, re.MULTILINE):
            test = self.names[name]
            test(test.pytestmark[0].args[1][0])

    def script(self, text):
        if text.strip() != TEST_COMMAND:
            self.shell(text.replace(INSTALL, "true"))

    def workflow(self, text):
        """The commands of a GitHub Actions job, after the one that installs uhaverify."""
        for job in yaml.safe_load(text)["jobs"].values():
            install, *commands = (step["run"] for step in job["steps"] if "run" in step)
            assert install == "pip install ./uhaverify" and commands
            self.shell("\n".join(commands))

    def stored_proof(self, text):
        (result,) = uhaverify.proofs(self.saved(text, "toml"))
        assert result, result.problem

    def saved(self, text, ending):
        path = Path(f"block.{ending}")
        path.write_text(text)
        return path

    def shell(self, script):
        assert not re.search(r"\bpip\b|-m venv", script), "it installs otherwise than CI does"
        assert not re.search(r"(?<!&)&$", script, re.MULTILINE), "it leaves a process running"
        # With set -e alone, a failure before && would pass.
        checked = re.sub(r"^(.* && .*)$", r"{ \1; } || exit", script, flags=re.MULTILINE)
        paths = {"PATH": f"{self.bin}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", f"{checked}\npwd"],
            env=os.environ | paths,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        *printed, folder = done.stdout.splitlines()
        os.chdir(folder)
        return "\n".join(printed)
