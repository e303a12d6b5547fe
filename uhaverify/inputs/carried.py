"""Jobs that take their files along, for a machine that has no copy of them."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from uhaverify.errors import InputError
from uhaverify.formats.files import only_files, read_bytes
from uhaverify.formats.load import is_inline


def _with_files[T](
    job: Callable[[], Iterable[T]], files: dict[str, bytes | InputError]
) -> Iterator[T]:
    with only_files(files):
        yield from job()


def carrying[T](
    job: Callable[[], Iterable[T]], specs: Iterable[object], scheduler: str | None
) -> Callable[[], Iterable[T]]:
    """The job, with the content of the files among `specs` packed in if it goes to a cluster."""
    if scheduler is None:
        return job
    files: dict[str, bytes | InputError] = {}
    for spec in specs:
        if isinstance(spec, os.PathLike) or (isinstance(spec, str) and not is_inline(spec)):
            try:
                files[os.fspath(spec)] = read_bytes(spec)
            except InputError as error:
                files[os.fspath(spec)] = error
    return partial(_with_files, job, files)
