"""The base class that makes models and results display in a notebook, and results print."""

from collections.abc import Callable
from typing import ClassVar

Bundle = dict[str, str | bytes]
"""One object in several forms, by MIME type."""


class Displayed:
    renderer: ClassVar[Callable[[Displayed], Bundle]]
    """Calls `notebook.bundle`, which this layer may not import. `__init__.py` sets it."""

    reporter: ClassVar[Callable[[Displayed], str]]
    """Calls `cli.printed.printed`, likewise."""

    def __str__(self) -> str:
        return Displayed.reporter(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> Bundle:
        return Displayed.renderer(self)
