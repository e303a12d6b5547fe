import gc
import inspect
import os
import shutil
import sys
from collections import defaultdict
from importlib import import_module
from math import ceil
from pathlib import Path
from random import Random
from types import FunctionType

import pytest

from uhaverify.cli.main import exit_code

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("UHAVERIFY_DATA") or os.devnull).absolute()
"""Files that others wrote. Tests that need them skip if they are not there."""


def pytest_configure():
    # The command line's settings, which spare threads that only spin and collections in vain.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)
    # Otherwise each of hundreds of child processes would compile the product again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    cases = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sampled"):
            cases[item.nodeid.partition("[")[0]].append(item)
    for name, each in cases.items():
        for item in Random(name).sample(each, len(each) - ceil(len(each) / 5)):
            item.add_marker("sweep")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The working directory is a copy of the data folders."""
    for folder in ("examples", "proofs", "encodings"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(checkout, capsys):
    """Runs a command, and gives its exit code, standard output and standard error."""

    def run(*arguments):
        code = exit_code(list(map(str, arguments)))
        return code, *capsys.readouterr()

    return run


def _functions(namespace, module):
    for name, member in namespace.items():
        value = member.fget if isinstance(member, property) else member
        value = inspect.unwrap(value) if isinstance(value, FunctionType) else value
        if isinstance(value, FunctionType) and value.__module__ == module:
            yield name, value
        elif isinstance(value, type) and value.__module__ == module:
            yield from (((name, k), f) for k, f in _functions(vars(value), module))


@pytest.fixture
def mutate(monkeypatch):
    """Replaces text in a module's source, for every caller, until the test ends."""

    def replace(name, old, new):
        module = import_module(f"uhaverify.{name}")
        source = inspect.getsource(module)
        assert old in source
        namespace = {"__name__": module.__name__}
        exec(compile(source.replace(old, new), module.__file__, "exec"), namespace)
        mutants = dict(_functions(namespace, module.__name__))
        for key, function in _functions(vars(module), module.__name__):
            if function.__code__.co_filename == module.__file__:
                monkeypatch.setattr(function, "__code__", mutants[key].__code__)

    return replace
