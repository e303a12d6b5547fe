"""What `print` shows for a result: the report of the command that gives it."""

from importlib import import_module

# By name, since importing every result class would load the libraries of every question.
_COMMAND_FILES = {
    "BuiltIn": "languages",
    "ClaimResult": "check",
    "Classification": "classify",
    "Imported": "weights",
    "Margins": "margin",
    "Picture": "show",
    "ProofResult": "proofs",
    "Recheck": "recheck",
    "Result": "compare",
    "RunResult": "run",
    "Sample": "sample",
    "SearchResult": "search",
    "Synthesis": "synth",
    "Translation": "translate",
}


def printed(value: object) -> str:
    """The report of a result. A model has none, and gets its `repr`."""
    for kind in type(value).__mro__:
        if file := _COMMAND_FILES.get(kind.__name__):
            _, lines = import_module(f"uhaverify.cli.{file}").report(value)
            return "\n".join(lines)
    return repr(value)
