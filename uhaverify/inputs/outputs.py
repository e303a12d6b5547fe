"""Checks of the files that a question will write, made before its work starts."""

import os
from collections.abc import Iterable

from uhaverify.errors import InputError, Place
from uhaverify.formats import load as formats
from uhaverify.formats.files import FilePath, check_writable


def check_ending(path: FilePath, kind: str) -> None:
    """Refuses a name under which this kind of model would be read as another."""
    formats.written_format(kind, formats.ending_syntax(path), Place(os.fspath(path)))


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[object]) -> None:
    """Refuses an output that cannot be written, or that is also an input or another output."""
    taken = {os.path.realpath(spec) for spec in inputs if isinstance(spec, str | os.PathLike)}
    for path in outputs:
        if path is not None:
            check_writable(path)
            if (real := os.path.realpath(path)) in taken and not real.startswith("/dev/"):
                raise InputError(
                    "this file is named twice, and would be lost", Place(os.fspath(path))
                )
            taken.add(real)
