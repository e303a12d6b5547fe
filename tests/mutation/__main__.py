"""In the folder tests: python -m mutation [paths]. Prints the mutants that no test kills."""

import os
import shutil
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest

from mutation.mutants import mutants
from mutation.targets import ORACLES, ROOT, TARGETS, files

parser = ArgumentParser(description=__doc__)
parser.add_argument("paths", nargs="*", default=TARGETS, help="trusted files or folders")
parser.add_argument("--tests", nargs="+", default=ORACLES, help="files in tests/ to judge by")
parser.add_argument("--cases", type=int, help="how many cases of each test to use; by default all")
parser.add_argument("--sample", type=int, help="how many mutants to draw")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--seconds", type=float, default=1, help="of tests for each mutant")
parser.add_argument("--cap", type=float, default=3, help="seconds until a mutant is stopped")
parser.add_argument(
    "--keep", type=Path, help="a folder; the next run there tries other tests on what is left"
)
parser.add_argument("--only", type=Path, help="a file with some lines of an earlier output")
options = parser.parse_args()


def copy_tree(folder):
    """The record is about one version of the source, so only the tests are copied anew."""
    for name in ("uhaverify", "examples", "proofs", "encodings", "tests"):
        if name == "tests" or not (folder / name).exists():
            shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
    shutil.copy(ROOT / "pyproject.toml", folder)


only = options.only and {x.partition(" ")[2] for x in options.only.read_text().splitlines()}
with TemporaryDirectory() as temporary:
    copy_tree(folder := (options.keep or Path(temporary)).resolve())
    os.chdir(folder)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sys.path[:0] = str(folder), str(folder / "tests")
    del sys.modules["mutation"]  # From here on, this package and `uhaverify` mean the copies.
    from mutation.trial import Trial

    chosen = generated = [mutant for path in files(options.paths) for mutant in mutants(path)]
    if options.sample:
        chosen = Random(options.seed).sample(generated, len(generated))[: options.sample]
    chosen = [mutant for mutant in chosen if not only or str(mutant) in only]
    trial = Trial(files(TARGETS), chosen, options.seconds, options.cap, options.cases)
    tests = [f"tests/{name}" for name in options.tests]
    quiet = ["-qq", "-s", "--assert=plain", "-p", "no:faulthandler", "-p", "no:tmpdir"]
    code = pytest.main([*quiet, "-m", "", *tests], [trial])
fates = Counter(trial.fates[x][0] for x in map(str, chosen) if x in trial.fates)
print(f"generated: {len(generated)}", f"run: {fates.total()}", sep="\n")
print(*(f"{fate}: {count}" for fate, count in fates.most_common()), sep="\n")
sys.exit(code)
