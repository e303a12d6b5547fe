"""An answered question as a stored proof."""

import os
from collections.abc import Mapping
from pathlib import Path

from uhaverify.errors import InputError, Place
from uhaverify.formats.files import FilePath, write_text
from uhaverify.formats.load import is_inline
from uhaverify.formats.words import parse_alphabet
from uhaverify.models.base import Model

_DEFAULTS = (("min_len", 0), ("engine", "auto"), ("size", 1), ("seed", 0), ("models", ()))


def saved_question(
    path: FilePath, question: str, options: Mapping[str, object]
) -> dict[str, object]:
    """The keys that repeat the question from the proof's folder. Call it before the work."""
    if Path(path).suffix.lower() != ".toml":
        raise InputError("the name of a stored proof must end in .toml", Place(os.fspath(path)))
    folder = os.path.realpath(Path(path).parent)

    def located(spec: object) -> str:
        if isinstance(spec, Model):
            raise InputError("a stored proof names its models; give files or inline text")
        assert isinstance(spec, str | os.PathLike)
        if isinstance(spec, str) and is_inline(spec):
            return spec
        real = Path(os.path.realpath(Path(spec).parent)) / Path(spec).name
        relative = os.path.relpath(real, folder)
        return f"./{relative}" if is_inline(relative) else relative

    values: dict[str, object] = {"question": question}
    for key, value in options.items():
        if value is None or value is False or (key, value) in _DEFAULTS:
            continue
        if key == "models" and isinstance(value, tuple):
            value = list(map(located, value))
        elif key in ("assuming", "certificate"):
            value = located(value)
        elif key == "alphabet" and isinstance(value, str):
            value = parse_alphabet(value)
        values[key] = value
    return values


def save_proof(path: FilePath, question: Mapping[str, object], **answer: object) -> None:
    from uhaverify.formats.evidence import proof

    write_text(path, proof.dumps({**question, **answer}))
