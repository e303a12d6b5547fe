"""Reading and writing UTF-8 files, and places in their text."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from uhaverify.errors import InputError, Place

FilePath = str | os.PathLike[str]

MAX_FILE_BYTES = 256_000_000
_USUAL_BYTES = 1 << 16

LINE_BREAK = re.compile(r"\r\n?|\n")

_CARRIED: ContextVar[Mapping[str, bytes | InputError] | None] = ContextVar("files", default=None)


def place_at(name: str, text: str, offset: int) -> Place:
    lines = LINE_BREAK.split(text[:offset])
    return Place(name, len(lines), len(lines[-1]) + 1)


@contextmanager
def only_files(files: Mapping[str, bytes | InputError]) -> Iterator[None]:
    """Inside this context, files are read from this mapping and never from the disk."""
    token = _CARRIED.set(files)
    try:
        yield
    finally:
        _CARRIED.reset(token)


def read_bytes(path: FilePath) -> bytes:
    name = os.fspath(path)
    if (files := _CARRIED.get()) is not None:
        if isinstance(content := files[name], InputError):
            raise content
        return content
    with _refusing("read", path), Path(path).open("rb") as file:
        # A read allocates all that it asks for, which costs more than most files do.
        if len(data := file.read(_USUAL_BYTES)) == _USUAL_BYTES:
            data += file.read(MAX_FILE_BYTES)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {MAX_FILE_BYTES:,} bytes", Place(name))
    return data


def read_text(path: FilePath) -> str:
    """The text as it stands, line endings included."""
    name, data = os.fspath(path), read_bytes(path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        place = place_at(name, before, len(before))
        raise InputError("this is not UTF-8 text; save the file as UTF-8", place) from None


def write_text(path: FilePath, text: str | bytes) -> None:
    """Replaces a regular file in one step, so that a failure leaves it as it was."""
    check_writable(path)
    with _refusing("write", path):
        data = text.encode() if isinstance(text, str) else text
        if (stream := _stream(Path(path))) is not None:
            with open(stream, "wb", closefd=isinstance(stream, Path)) as file:
                file.write(data)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".uhaverify-{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                file.write(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def check_writable(path: FilePath) -> None:
    """Refuses a path that `write_text` would fail on, and creates nothing."""
    with _refusing("write", path):
        target = Path(os.path.realpath(path))
        if target.is_dir() or os.fspath(path).endswith(os.sep):
            raise OSError("it names a directory")
        if _stream(Path(path)) is not None:
            return
        if not target.parent.is_dir():
            raise OSError("its directory does not exist")
        if not os.access(target.parent, os.W_OK | os.X_OK):
            raise OSError("its directory is read-only")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError("it is read-only")


def _stream(path: Path) -> Path | int | None:
    """What to open if `path` must not be replaced: a device, a pipe or our own output."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    for descriptor in (1, 2):  # Under `> log`, /dev/stdout is a regular file.
        with suppress(OSError):
            if os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None if path.is_file() else path


@contextmanager
def _refusing(action: str, path: FilePath) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot {action} the file: {reason}", Place(os.fspath(path))) from None
