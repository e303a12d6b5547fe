"""The manual's list of trusted files is exact, and mutation testing can reach all of it."""

import ast
from pathlib import Path

from mutation.mutants import mutants
from mutation.targets import ORACLES, ROOT, TARGETS, files, listed

TRUSTED = set(files(TARGETS))
UNTRUSTED = listed("What they use without trusting it")
ENTRY_POINTS = files(
    f"questions/{x}.py" for x in ("compare", "recheck", "classify", "synth", "search")
)


def imports(path):
    """The package's files that this one imports, even inside a function."""
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + x.name for x in node.names):
                module = Path(*name.split("."))
                options = (
                    x for m in (module, module.parent) for x in (f"{m}.py", m / "__init__.py")
                )
                if name.startswith("uhaverify."):
                    yield next(Path(x) for x in options if (ROOT / x).is_file())


def test_every_listed_path_exists():
    paths = [*files([*TARGETS, *UNTRUSTED]), *(Path("tests", name) for name in ORACLES)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_trusted_files_import_only_what_is_listed():
    used = {target for path in TRUSTED for target in imports(path)}
    assert sorted(map(str, used - TRUSTED - set(files(UNTRUSTED)))) == []
    assert [name for name in UNTRUSTED if not used & set(files([name])) - TRUSTED] == []


def test_every_trusted_file_serves_a_verdict():
    reached = list(ENTRY_POINTS)
    for path in reached:
        reached += (set(imports(path)) & TRUSTED) - set(reached)
    assert set(ENTRY_POINTS) <= TRUSTED
    assert sorted(str(x) for x in TRUSTED - set(reached) if any(mutants(ROOT / x))) == []
