"""The names that load on first use are those that type checkers see."""

import ast
from pathlib import Path

import uhaverify


def test_type_checkers_see_each_public_name_in_its_module():
    tree = ast.parse(Path(uhaverify.__file__).read_text("utf-8"))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    exported = {x.asname: node.module for node in imports for x in node.names if x.asname}
    assert exported == uhaverify._HOMES
